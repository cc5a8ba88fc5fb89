use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use provefix_evidence::{Edits, File, Sha256};
use provefix_sandbox::{Cancel, Checkpoint, Executor, Native, Outcome, Step, Store, Tree, Trial};

pub struct Fixture {
    folder: tempfile::TempDir,
    pub store: Store,
    pub native: Native,
}

impl Fixture {
    pub fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let store = Store::open(&folder.path().join("cache")).unwrap();
        Self { native: Native::new(&store, 2), store, folder }
    }

    pub fn cache(&self) -> PathBuf {
        self.folder.path().join("cache")
    }

    /// A folder on the host that anyone may write to, with these files.
    pub fn host_folder(&self, files: &[(&str, &str)]) -> PathBuf {
        let folder = tempfile::tempdir_in(&self.folder).unwrap().keep();
        fs::set_permissions(&folder, fs::Permissions::from_mode(0o777)).unwrap();
        for (path, text) in files {
            fs::create_dir_all(folder.join(path).parent().unwrap()).unwrap();
            fs::write(folder.join(path), text).unwrap();
            fs::set_permissions(folder.join(path), fs::Permissions::from_mode(0o666)).unwrap();
        }
        folder
    }

    pub fn tree(&self, files: &[(&str, &str)]) -> Tree {
        let paths: Vec<_> = files.iter().map(|(path, _)| path.to_string()).collect();
        self.store.import(&self.host_folder(files), &paths).unwrap()
    }

    pub fn run(&self, trial: &Trial) -> Outcome {
        self.native.run_one(trial, &Cancel::default()).unwrap()
    }

    pub fn output(&self, trial: &Trial) -> String {
        output(&self.native, trial)
    }
}

pub fn output(executor: &dyn Executor, trial: &Trial) -> String {
    executor.run_one(trial, &Cancel::default()).unwrap().steps.remove(0).output
}

pub fn derive(executor: &dyn Executor, parent: &Checkpoint, script: &str) -> Checkpoint {
    let (checkpoint, outcome) = executor.derive(Sha256::of(script), &on(parent, script)).unwrap();
    assert!(outcome.succeeded(), "{outcome:?}");
    checkpoint.unwrap()
}

pub fn step(script: &str) -> Step {
    Step { command: ["bash", "-c", script].map(String::from).into(), ..Step::default() }
}

pub fn shell(script: &str) -> Trial {
    Trial { steps: vec![step(script)], ..Trial::default() }
}

pub fn on(checkpoint: &Checkpoint, script: &str) -> Trial {
    Trial { checkpoint: checkpoint.clone(), ..shell(script) }
}

pub fn edits(files: &[(&str, &str)]) -> Edits {
    files.iter().map(|(path, text)| (path.to_string(), Some(File::new(*text)))).collect()
}

/// Two sleeping processes that the host can recognise, one of which has left its session and its parent.
pub struct Sleepers(String);

impl Sleepers {
    pub fn new() -> Self {
        static NEXT: AtomicUsize = AtomicUsize::new(0);
        Self(format!("120.{:07}{:03}", std::process::id(), NEXT.fetch_add(1, Ordering::Relaxed)))
    }

    pub fn script(&self) -> String {
        format!("(setsid sleep {0} &); sleep {0}", self.0)
    }

    pub fn count(&self) -> usize {
        let lines = fs::read_dir("/proc").unwrap().flatten().flat_map(|entry| fs::read(entry.path().join("cmdline")));
        lines.filter(|line| *line == format!("sleep\0{}\0", self.0).as_bytes()).count()
    }

    pub fn wait_for(&self, count: usize) {
        let start = Instant::now();
        while self.count() != count {
            assert!(start.elapsed() < Duration::from_secs(30), "{} sleepers, not {count}", self.count());
            std::thread::sleep(Duration::from_millis(10));
        }
    }
}
