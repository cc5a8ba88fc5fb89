use std::fs::{self, TryLockError};
use std::io;
use std::path::Path;
use std::process::Command;

use provefix_evidence::{Isolation, Sha256};

use crate::connection::Connection;
use crate::folder::remove_folder;
use crate::protocol::Place;
use crate::schedule::{NEVER, STOP_CHECK, Stop, run_batch};
use crate::store::{FILES, Kind};
use crate::trial::PROJECT;
use crate::{Cancel, Checkpoint, Error, Executor, Outcome, Store, Tree, Trial, probe};

const NAME: &str = "local";

/// Runs trials **unconfined**, one at a time, on copies. For `allow_local` only.
#[derive(Clone, Debug)]
pub struct Local {
    store: Store,
    root: String,
}

impl Local {
    pub fn new(store: &Store) -> Result<Self, Error> {
        let path = store.folder().join(NAME);
        let root = path.to_str().ok_or_else(|| Error::cache(&path)(io::Error::other("the path is not UTF-8")))?;
        Ok(Self { store: store.clone(), root: root.to_owned() })
    }

    /// An empty layer that only this executor knows. It sets its checkpoints apart from all others.
    fn mark(&self) -> Sha256 {
        Sha256::of_parts([NAME, &self.root])
    }

    fn run_on_copy(&self, trial: &Trial, keep_in: Option<&Path>, stop: Stop) -> Result<Outcome, Error> {
        let root = Path::new(&self.root);
        let _lock = self.lock(stop)?;
        remove_folder(root).map_err(Error::cache(root))?;
        self.lay_out(&trial.checkpoint.layers)?;
        let outcome = Connection::run(&self.store, Place::Local { root: root.to_owned() }, trial, stop);
        let cleared = keep_in.map_or_else(|| remove_folder(root), |layer| fs::rename(root, layer.join(FILES)));
        cleared.map_err(Error::cache(root)).and(outcome)
    }

    fn lock(&self, stop: Stop) -> Result<fs::File, Error> {
        let file = self.store.lock_file(NAME)?;
        while !stop() {
            match file.try_lock() {
                Ok(()) => return Ok(file),
                Err(TryLockError::WouldBlock) => std::thread::sleep(STOP_CHECK),
                Err(TryLockError::Error(error)) => return Err(Error::cache(self.store.folder())(error)),
            }
        }
        Err(Error::Cancelled)
    }

    fn lay_out(&self, layers: &[Sha256]) -> Result<(), Error> {
        let root = Path::new(&self.root);
        match layers {
            [] => fs::create_dir(root),
            [only] if *only == self.mark() => fs::create_dir(root),
            [.., top] if self.store.holds(*top, Kind::Local) => copy(&self.store.files(*top), root),
            [below @ .., top] if self.store.holds(*top, Kind::Tree) => {
                self.lay_out(below)?;
                let project = root.join(PROJECT);
                remove_folder(&project).and_then(|()| copy(&self.store.files(*top).join(PROJECT), &project))
            }
            [.., top] => return Err(Error::UnknownLayer(*top)),
        }
        .map_err(Error::cache(root))
    }
}

fn copy(from: &Path, to: &Path) -> io::Result<()> {
    let output = Command::new("cp").arg("-pPR").args([from, to]).output()?;
    output.status.success().then_some(()).ok_or_else(|| io::Error::other(String::from_utf8_lossy(&output.stderr)))
}

impl Executor for Local {
    fn root(&self) -> &str {
        &self.root
    }

    fn jobs(&self) -> usize {
        1
    }

    fn probe(&self) -> Result<Isolation, Error> {
        Ok(probe::none_held(NAME))
    }

    fn run(&self, trials: &[Trial], cancel: &Cancel, done: &(dyn Fn(usize, Outcome) + Sync)) -> Result<(), Error> {
        run_batch(trials, 1, cancel, done, |trial, stop| self.run_on_copy(trial, None, stop))
    }

    fn with_tree(&self, parent: &Checkpoint, tree: &Tree) -> Result<Checkpoint, Error> {
        let parent = if parent.layers.is_empty() { &parent.with_layer(self.mark()) } else { parent };
        Ok(parent.with_layer(tree.hash()))
    }

    fn derive(&self, key: Sha256, trial: &Trial) -> Result<(Option<Checkpoint>, Outcome), Error> {
        // What is installed records its own path, so it is of no use once the cache has moved.
        let key = Sha256::of_parts([key, self.mark()]);
        self.store.derive(Kind::Local, key, trial, |layer| self.run_on_copy(trial, Some(layer), NEVER))
    }
}
