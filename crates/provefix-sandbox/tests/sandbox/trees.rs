use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};

use provefix_evidence::{File, Sha256};
use provefix_sandbox::Executor;

use crate::fixture::{Fixture, on};

tests! {
    fn the_hash_depends_on_paths_modes_and_contents_only() {
        let fixture = Fixture::new();
        let hash = |files| fixture.tree(files).hash();
        assert_eq!(hash(&[("a", "1"), ("b/c", "2")]), hash(&[("./b/c", "2"), ("a", "1")]));
        assert_ne!(hash(&[("a", "1")]), hash(&[("a", "2")]));
        assert_ne!(hash(&[("a", "1")]), hash(&[("b", "1")]));
        let folder = fixture.host_folder(&[("a", "1")]);
        fs::set_permissions(folder.join("a"), fs::Permissions::from_mode(0o700)).unwrap();
        let executable = fixture.store.import(&folder, &["a".into()]).unwrap();
        assert_ne!(executable.hash(), hash(&[("a", "1")]));
        assert!(executable.read("a").unwrap().unwrap().executable);
    }

    fn a_change_that_keeps_size_and_time_is_noticed_and_the_old_tree_stays() {
        let fixture = Fixture::new();
        let folder = fixture.host_folder(&[("a", "old")]);
        std::thread::sleep(std::time::Duration::from_millis(60));
        let old = fixture.store.import(&folder, &["a".into()]).unwrap().hash();
        let modified = fs::metadata(folder.join("a")).unwrap().modified().unwrap();
        fs::write(folder.join("a"), "new").unwrap();
        fs::File::open(folder.join("a")).unwrap().set_modified(modified).unwrap();
        assert_eq!(fixture.store.import(&folder, &["a".into()]).unwrap().file_hash("a"), Some(Sha256::of("new")));
        assert_eq!(fixture.store.tree(old).unwrap().unwrap().read("a").unwrap(), Some(File::new("old")));
        assert!(fixture.store.tree(Sha256::of("unknown")).unwrap().is_none());
    }

    fn links_are_kept_and_never_followed() {
        let fixture = Fixture::new();
        let (folder, outside) = (fixture.host_folder(&[("a/b", "")]), fixture.host_folder(&[("secret", "")]));
        symlink(&outside, folder.join("link")).unwrap();
        let paths = ["link", "link/secret", "missing", "a", "a/b"].map(String::from);
        let tree = fixture.store.import(&folder, &paths).unwrap();
        assert!(tree.paths().eq(["a/b", "link"]));
        assert!(tree.read("link").is_err() && tree.read("link/secret").is_err());
        assert_eq!((tree.read("missing").unwrap(), tree.read("../../tree").unwrap()), (None, None));
        assert!(fixture.store.import(&folder, &["../a".into()]).is_err());
        let checkpoint = fixture.native.with_tree(&Default::default(), &tree).unwrap();
        assert_eq!(fixture.output(&on(&checkpoint, "readlink -n project/link")), outside.to_str().unwrap());
    }
}
