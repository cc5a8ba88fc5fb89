//! `provefix serve`: a queue of runs in SQLite, each run as a child process, and the HTTP API over them.

mod adopt;
mod api;
mod app;
mod dashboard;
mod download;
mod entry;
mod events;
mod metrics;
mod order;
mod router;
mod schema;
mod sign_in;
mod store;
mod worker;

use std::fs::{DirBuilder, File};
use std::os::unix::fs::DirBuilderExt;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use axum::http::StatusCode;
use provefix_http::Secret;

pub use api::Named;
pub use app::App;
pub use entry::{Entry, Notice, Outcome, RunState, Starter, Tally};
pub use order::{Order, TestText};
pub use router::{router, signed_router};
pub use sign_in::sign_in_link;
pub use store::{Filter, Listing, NewRun, Store};
pub use worker::EVENTS_VARIABLE;

use crate::{Error, Refusal};

pub const TOKEN_VARIABLE: &str = "PROVEFIX_TOKEN";

pub struct Settings {
    /// The provefix binary, which carries out each run.
    pub program: PathBuf,
    /// Holds the database and the folders of the service's own runs.
    pub data: PathBuf,
    /// Where the command line leaves its runs.
    pub command_line_runs: PathBuf,
    /// An order may name only folders below these. They are canonical.
    pub roots: Vec<PathBuf>,
    /// The names that `provefix demo` knows.
    pub demos: Vec<String>,
    pub workers: u16,
    pub longest_queue: u32,
    pub longest_run: Duration,
    /// Flags for every run.
    pub machine_flags: Vec<String>,
    /// Flags for every run but a demo.
    pub job_flags: Vec<String>,
    pub token: Secret,
    pub app: Option<App>,
}

/// The state of every handler, as `State<Arc<Service>>`.
pub struct Service {
    pub settings: Settings,
    pub store: Store,
    _lock: File,
}

impl Service {
    /// Takes up what an earlier server left, and starts the workers. They end with the process.
    pub fn start(settings: Settings) -> Result<Arc<Self>, Error> {
        let data = &settings.data;
        DirBuilder::new().recursive(true).mode(0o700).create(data).map_err(Error::io(data))?;
        let lock = File::create(data.join("lock")).map_err(Error::io(data))?;
        lock.try_lock().map_err(|_| Error::DataInUse(data.clone()))?;
        let service = Arc::new(Self { store: Store::open(&data.join("runs.sqlite"))?, settings, _lock: lock });
        worker::recover(&service)?;
        let tasks = std::iter::repeat_n(worker::work as fn(&Self), service.settings.workers.into());
        for task in tasks.chain([adopt::watch as fn(&Self)]) {
            let service = Arc::clone(&service);
            std::thread::spawn(move || task(&service));
        }
        Ok(service)
    }

    /// Checks a user's order, and queues it.
    pub fn submit(&self, order: Order) -> Result<Entry, Refusal> {
        let order = order.checked(&self.settings)?;
        let run = NewRun { order: &order, title: order.title(), starter: Starter::Api, key: None, installation: None };
        Ok(self.store.enqueue(&run, self.settings.longest_queue)?.0)
    }

    pub fn entry(&self, id: i64) -> Result<Entry, Refusal> {
        self.store.get(id)?.ok_or_else(|| Refusal::new(StatusCode::NOT_FOUND, format!("there is no run {id}")))
    }

    /// A running one is killed a moment later.
    pub fn cancel(&self, id: i64) -> Result<Entry, Refusal> {
        self.store.end(id, &Outcome { state: RunState::Cancelled, ..Outcome::default() })?;
        let entry = self.entry(id)?;
        match entry.outcome.state {
            RunState::Cancelled => Ok(entry),
            _ => Err(Refusal::new(StatusCode::CONFLICT, format!("run {id} has ended already"))),
        }
    }

    /// The run folders so far, oldest first: one for each finding. The last may be unfinished.
    pub fn folders(&self, entry: &Entry) -> Vec<PathBuf> {
        if entry.starter == Starter::CommandLine {
            return entry.outcome.run_dir.iter().cloned().collect();
        }
        let found = self.attempt_folder(entry).join("runs").read_dir().into_iter().flatten().flatten();
        let mut folders: Vec<PathBuf> = found.map(|folder| folder.path()).collect();
        folders.sort_by_cached_key(|folder| folder.join(adopt::LEDGER).metadata().and_then(|own| own.modified()).ok());
        folders
    }

    /// The events after the one with this number, a thousand at most. The last of a run has the kind `ended`.
    pub fn events(&self, entry: &Entry, after: i64) -> Result<Vec<Notice>, Error> {
        match entry.starter {
            Starter::CommandLine => Ok(adopt::events(entry, after)),
            _ => self.store.events(entry.id, after),
        }
    }

    fn attempt_folder(&self, entry: &Entry) -> PathBuf {
        self.settings.data.join(format!("runs/{}/attempt-{}", entry.id, entry.attempts))
    }
}
