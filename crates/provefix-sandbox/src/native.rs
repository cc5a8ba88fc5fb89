use std::sync::Arc;

use provefix_evidence::{Isolation, Sha256};
use rustix::fs::XattrFlags;

use crate::connection::Connection;
use crate::diagnosis::doubtful_file_system;
use crate::protocol::{Confinement, NATIVE_ROOT, Place, Purpose, Stage};
use crate::schedule::{NEVER, Slots, Stop, run_batch};
use crate::store::Kind;
use crate::trial::PROJECT;
use crate::{Cancel, Checkpoint, Error, Executor, Fork, Obstacle, Outcome, Store, Tree, Trial, WarmRunner, probe};

/// Confines each trial in Linux namespaces, on an overlay of its checkpoint. Clones share their `jobs`.
#[derive(Clone, Debug)]
pub struct Native {
    store: Store,
    jobs: usize,
    slots: Arc<Slots>,
}

impl Native {
    pub fn new(store: &Store, jobs: usize) -> Self {
        let jobs = jobs.max(1);
        Self { store: store.clone(), jobs, slots: Arc::new(Slots::new(jobs)) }
    }

    fn place(&self, trial: &Trial, purpose: Purpose) -> Result<Place, Error> {
        let is_known = |layer| self.store.holds(layer, Kind::Tree) || self.store.holds(layer, Kind::Native);
        match trial.checkpoint.layers.iter().find(|layer| !is_known(**layer)) {
            Some(layer) => Err(Error::UnknownLayer(*layer)),
            None => {
                Ok(Place::Confined(Confinement { stage: self.store.stage(), layers: self.store.layers(), purpose }))
            }
        }
    }

    fn run_cold(&self, trial: &Trial, purpose: Purpose, stop: Stop) -> Result<Outcome, Error> {
        let _slot = (!trial.is_extra).then(|| self.slots.take(stop)).transpose()?;
        Connection::run(&self.store, self.place(trial, purpose)?, trial, stop)
    }
}

impl Executor for Native {
    fn root(&self) -> &str {
        NATIVE_ROOT
    }

    fn jobs(&self) -> usize {
        self.jobs
    }

    fn probe(&self) -> Result<Isolation, Error> {
        // Only a checkpoint writes to the cache through an overlay. That syncs the disk, so it is tried only in doubt.
        if doubtful_file_system(self.store.folder()).is_some() {
            self.derive(Sha256::of("probe"), &Trial::default())?;
        }
        probe::run(self, &self.store)
    }

    fn run(&self, trials: &[Trial], cancel: &Cancel, done: &(dyn Fn(usize, Outcome) + Sync)) -> Result<(), Error> {
        run_batch(trials, self.jobs, cancel, done, |trial, stop| self.run_cold(trial, Purpose::Cold, stop))
    }

    fn with_tree(&self, parent: &Checkpoint, tree: &Tree) -> Result<Checkpoint, Error> {
        // An opaque folder hides what the layers below have at its path.
        let project = self.store.files(tree.hash()).join(PROJECT);
        match rustix::fs::setxattr(project, "user.overlay.opaque", b"y", XattrFlags::CREATE) {
            Ok(()) | Err(rustix::io::Errno::EXIST) => Ok(parent.with_layer(tree.hash())),
            Err(rustix::io::Errno::NOENT) => Err(Error::UnknownLayer(tree.hash())),
            Err(error) => Err(Error::Forbidden {
                obstacle: Obstacle::diagnose(Stage::Layers, self.store.folder()),
                detail: format!("cannot set an extended attribute: {error}"),
            }),
        }
    }

    fn derive(&self, key: Sha256, trial: &Trial) -> Result<(Option<Checkpoint>, Outcome), Error> {
        self.store.derive(Kind::Native, key, trial, |layer| self.run_cold(trial, Purpose::Derive(layer.into()), NEVER))
    }

    fn warm(&self, trial: &Trial) -> Result<Option<Box<dyn WarmRunner>>, Error> {
        let _slot = self.slots.take(NEVER)?;
        let mut connection = Connection::open(&self.store)?;
        let ready = connection.start(self.place(trial, Purpose::Warm)?, trial, NEVER)?;
        Ok(ready.map(|_| Box::new(Runner { connection: Some(connection), slots: self.slots.clone() }) as _))
    }
}

struct Runner {
    /// `None` after the runner has died or failed.
    connection: Option<Connection>,
    slots: Arc<Slots>,
}

impl WarmRunner for Runner {
    fn fork(&mut self, fork: &Fork) -> Result<Option<Outcome>, Error> {
        let Some(mut connection) = self.connection.take() else { return Ok(None) };
        let _slot = self.slots.take(NEVER)?;
        let outcome = connection.ask(fork, NEVER)?;
        self.connection = outcome.is_some().then_some(connection);
        Ok(outcome)
    }
}
