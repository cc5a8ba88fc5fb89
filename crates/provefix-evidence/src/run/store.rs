use std::collections::BTreeSet;
use std::fs::{self, DirBuilder};
use std::io::Write;
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::SystemTime;

use super::checksums::Inventory;
use super::layout::{self, CHECKSUMS, LEDGER, OBJECTS};
use super::ledger::Ledger;
use crate::{Error, Event, Record, Result, Sha256, SigningKey, attestation};

type Observer = Box<dyn Fn(&Event) + Send + Sync>;
type PageWriter = fn(&Path) -> Result<String>;

/// A run folder that is being written. Threads can share it.
pub struct Run {
    path: PathBuf,
    observer: Option<Observer>,
    page: Option<PageWriter>,
    key: Option<SigningKey>,
    state: Mutex<State>,
}

struct State {
    ledger: Ledger,
    ledger_file: fs::File,
    objects: BTreeSet<Sha256>,
    finished: bool,
}

impl Run {
    /// Makes a new folder in `parent` that only the user can enter, as logs may hold secrets.
    pub fn create(parent: &Path) -> Result<Self> {
        let parent = std::path::absolute(parent).map_err(Error::io("create", parent))?;
        fs::create_dir_all(&parent).map_err(Error::io("create", &parent))?;
        let time = humantime::format_rfc3339_seconds(SystemTime::now()).to_string().replace(['-', ':'], "");
        let path = parent.join(format!("run_{time}_{:08x}", fastrand::u32(..)));
        for folder in [&path, &path.join(OBJECTS)] {
            DirBuilder::new().mode(0o700).create(folder).map_err(Error::io("create", folder))?;
        }
        let ledger_file = fs::File::create_new(path.join(LEDGER)).map_err(Error::io("create", path.join(LEDGER)))?;
        let state = State { ledger: Ledger::default(), ledger_file, objects: BTreeSet::new(), finished: false };
        Ok(Self { path, observer: None, page: None, key: None, state: Mutex::new(state) })
    }

    /// The observer is called after each event is written, on the thread that recorded it.
    #[must_use]
    pub fn observed_by(self, observer: impl Fn(&Event) + Send + Sync + 'static) -> Self {
        Self { observer: Some(Box::new(observer)), ..self }
    }

    /// `page` makes `report.html` from the finished folder, just before that is sealed.
    #[must_use]
    pub fn with_page(self, page: PageWriter) -> Self {
        Self { page: Some(page), ..self }
    }

    #[must_use]
    pub fn signed_by(self, key: SigningKey) -> Self {
        Self { key: Some(key), ..self }
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn store(&self, bytes: &[u8]) -> Result<Sha256> {
        let hash = Sha256::of(bytes);
        let mut state = self.unfinished()?;
        if !state.objects.contains(&hash) {
            self.write(&layout::object(hash), bytes)?;
            state.objects.insert(hash);
        }
        Ok(hash)
    }

    pub fn record(&self, event: Event) -> Result<()> {
        self.append(&mut *self.unfinished()?, &event)?;
        self.notify(&event);
        Ok(())
    }

    pub fn trials(&self) -> u64 {
        self.state().ledger.trials
    }

    /// Writes the run's files, ends the ledger with `Finished` unless the caller has, and seals the folder.
    /// A report that does not follow from the run is refused, and nothing is written.
    pub fn finish(&self, record: &Record<'_>) -> Result<()> {
        let mut state = self.unfinished()?;
        for (name, bytes) in record.files(&state.objects, &state.ledger.cited)? {
            self.write(&name, &bytes)?;
        }
        let finished = Event::Finished { verdict: record.report.verdict, digest: record.report.digest };
        let recorded_by_caller = state.ledger.last.as_ref() == Some(&finished);
        if !recorded_by_caller {
            self.append(&mut state, &finished)?;
        }
        if let Some(page) = self.page {
            self.write(layout::PAGE, page(&self.path)?.as_bytes())?;
        }
        if let Some(key) = &self.key {
            for (name, bytes) in attestation::documents(record.report, Inventory::of(&self.path)?.files, key)? {
                self.write(name, &bytes)?;
            }
        }
        self.write(CHECKSUMS, Inventory::of(&self.path)?.checksums().as_bytes())?;
        state.finished = true;
        drop(state);
        if !recorded_by_caller {
            self.notify(&finished);
        }
        Ok(())
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn unfinished(&self) -> Result<MutexGuard<'_, State>> {
        Some(self.state()).filter(|state| !state.finished).ok_or(Error::RunFinished)
    }

    fn append(&self, state: &mut State, event: &Event) -> Result<()> {
        let line = state.ledger.next_line(event)?;
        state.ledger_file.write_all(&line).map_err(Error::io("write", self.path.join(LEDGER)))?;
        state.ledger.push(&line, event.clone());
        Ok(())
    }

    fn notify(&self, event: &Event) {
        if let Some(observer) = &self.observer {
            observer(event);
        }
    }

    fn write(&self, name: &str, bytes: &[u8]) -> Result<()> {
        let path = self.path.join(name);
        let folder = path.parent().map_or(Ok(()), fs::create_dir_all);
        folder.and_then(|()| fs::write(&path, bytes)).map_err(Error::io("write", path))
    }
}
