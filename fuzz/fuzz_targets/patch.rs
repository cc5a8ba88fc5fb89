#![no_main]

use provefix_evidence::{File, Patch, relative_path};

fn tree(path: &str) -> std::io::Result<Option<File>> {
    Ok(match path {
        "src/app.py" => Some(File::new("one\ntwo\nthree\n-- four\nfive\nsix\nseven\neight\nnine\nten\n")),
        "two words" => Some(File::new("\u{feff}one\r\ntwo\r\nend")),
        "data.bin" => Some(File::new("\0one two three four five six seven eight nine ten\n".repeat(9))),
        _ => None,
    })
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Ok(patch) = Patch::parse(bytes) else { return };
    patch.replacements();
    let Ok(changes) = patch.apply(&tree) else { return };
    for change in changes.files() {
        assert_eq!(relative_path(&change.path).unwrap(), change.path);
        assert_eq!(change.before, tree(&change.path).unwrap());
    }
    assert_eq!(Patch::parse(&changes.to_patch()).unwrap().apply(&tree).unwrap(), changes);
});
