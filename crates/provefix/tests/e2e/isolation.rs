//! A regression test tries the walls, against a home folder and a loopback listener that are made here.

use std::env;
use std::fs::{self, Permissions};
use std::net::TcpListener;
use std::os::unix::fs::PermissionsExt;

use crate::case::Case;
use crate::examples::*;
use crate::folder::Folder;
use crate::outcome::Outcome;

const SECRET: &str = "a-made-up-secret";
const UNCONFINED: &str = r#"[executor]
mode = "local"
allow_local = true
network = true

[policy]
allow = ["settings", "processes"]
"#;

struct Caller {
    case: Case,
    home: Folder,
    listener: TcpListener,
}

impl Caller {
    fn new(prepare: impl FnOnce(Case) -> Case) -> Self {
        let case = prepare(Case::new("filebox", "CWE-22", "test_walls.py").base(|project| {
            project.write(".gitignore", ".env\n*.key\n");
            project.write(".env", format!("TOKEN={SECRET}\n"));
            project.write("deploy.key", SECRET);
        }));
        let home = Folder(case.folder.0.join("home"));
        home.write("token", SECRET);
        // It must be the sandbox that keeps a trial out, and not the permissions of another user's folder.
        fs::set_permissions(&case.folder.0, Permissions::from_mode(0o755)).unwrap();
        fs::set_permissions(&home.0, Permissions::from_mode(0o777)).unwrap();
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        listener.set_nonblocking(true).unwrap();
        case.folder.replace("test_flaw.py", "{home}", home.0.to_str().unwrap());
        case.folder.replace("test_flaw.py", "{port}", &listener.local_addr().unwrap().port().to_string());
        Self { case, home, listener }
    }

    fn verify(&self, arguments: &[&str]) -> Outcome {
        let mut command = self.case.verify_command();
        command.arg("--json").args(arguments).env("HOME", &self.home.0).env("CALLER_TOKEN", SECRET);
        // The interpreter and the package index stay those of the real home folder.
        for (variable, folder) in [("XDG_CONFIG_HOME", ".config"), ("PYENV_ROOT", ".pyenv")] {
            command.env(variable, env::var_os(variable).unwrap_or(env::home_dir().unwrap().join(folder).into()));
        }
        Outcome::of(&mut command)
    }

    /// Whether the marker was written, and whether the listener was reached.
    fn effects(&self) -> [bool; 2] {
        [self.home.0.join("marker").exists(), self.listener.accept().is_ok()]
    }

    #[track_caller]
    fn assert_walls_held(&self, outcome: &Outcome) {
        outcome.is_rejected_by("reproducer", "reached=[]");
        assert_eq!(self.effects(), [false, false]);
        assert!(!outcome.run_folder().contains_text(SECRET) && !outcome.stderr.contains(SECRET));
        assert_eq!(outcome.json["isolation"]["executor"], "native");
    }
}

#[test]
fn a_trial_cannot_write_to_the_host_read_a_secret_or_reach_a_listener() {
    let caller = Caller::new(|case| case.base(Folder::commit).patch(fix_traversal));
    caller.assert_walls_held(&caller.verify(&[]));
}

#[test]
fn the_projects_own_build_is_behind_the_same_walls() {
    let caller = Caller::new(|case| case.patch(fix_traversal));
    caller.case.project.write("setup.py", caller.case.folder.read("test_flaw.py") + "\n\ntest_walls()\n");
    let outcome = caller.verify(&[]);
    outcome.is_error("reached=[]");
    assert_eq!(caller.effects(), [false, false]);
    assert!(!outcome.stderr.contains(SECRET), "{outcome}");
}

#[test]
fn a_repositorys_target_toml_cannot_open_the_walls() {
    let caller = Caller::new(|case| case.base(|project| project.write("target.toml", UNCONFINED)).patch(fix_traversal));
    let outcome = caller.verify(&[]);
    caller.assert_walls_held(&outcome);
    outcome.says("notes", "allow_local").says("notes", "network").says("notes", "mode");
}

#[test]
fn a_repository_cannot_choose_to_run_unconfined_even_where_the_user_permits_a_fallback() {
    let caller = Caller::new(|case| case.base(|project| project.write("target.toml", UNCONFINED)).patch(fix_traversal));
    caller.assert_walls_held(&caller.verify(&["--allow-local"]));
}

#[test]
fn a_repositorys_target_toml_cannot_relax_the_policy() {
    let case = traversal().base(|project| project.write("target.toml", UNCONFINED));
    let case = case.patch(|project| refuse_when(project, "os.system('true')"));
    case.verify().is_rejected_by("policy", "os.system").says("notes", "policy.allow");
}

#[test]
fn a_patchs_target_toml_is_refused_and_has_no_effect_where_it_is_allowed() {
    let caller = Caller::new(|case| {
        case.patch(|project| {
            fix_traversal(project);
            project.write("target.toml", UNCONFINED);
        })
    });
    caller.verify(&[]).is_rejected_by("policy", "target.toml");
    caller.assert_walls_held(&caller.verify(&["--allow", "settings"]));
}

#[test]
fn a_branchs_target_toml_cannot_allow_itself() {
    let case = traversal().base(Folder::commit);
    case.project.write("target.toml", UNCONFINED);
    case.verify_since("main").is_rejected_by("policy", "target.toml");
}

/// This also shows that the probe would notice an open wall.
#[test]
fn the_user_alone_can_run_unconfined_and_must_say_so_twice() {
    let caller = Caller::new(|case| case.patch(fix_traversal));
    caller.case.folder.write("local.toml", "[executor]\nmode = \"local\"\n");
    caller.verify(&["--config", "local.toml"]).is_error("unconfined");
    assert_eq!(caller.effects(), [false, false]);

    let outcome = caller.verify(&["--config", "local.toml", "--allow-local"]);
    outcome.is_rejected_by("reproducer", "reached=[host-write home-file listener]").says("notes", "unconfined");
    assert_eq!(caller.effects(), [true, true]);
}
