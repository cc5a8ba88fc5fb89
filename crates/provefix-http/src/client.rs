use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use provefix_evidence::Sha256;

use crate::{Call, Error, Response, recording, wire};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Mode {
    #[default]
    Live,
    Offline,
    /// Live, and each final answer is written to the folder.
    Record(PathBuf),
    /// Each answer is read from the folder, and nothing is sent.
    Replay(PathBuf),
}

#[derive(Clone, Debug, Default)]
pub struct Client {
    mode: Mode,
    /// How often each call was made, so that a repeated one gets its answers in order. Clones share it.
    made: Arc<Mutex<HashMap<Sha256, u32>>>,
}

impl Client {
    pub fn new(mode: Mode) -> Self {
        Self { mode, made: Arc::default() }
    }

    pub fn mode(&self) -> &Mode {
        &self.mode
    }

    /// The last reply, whatever its status, once the call's retries are spent.
    pub fn send(&self, call: &Call) -> Result<Response, Error> {
        match &self.mode {
            Mode::Live => live(call),
            Mode::Offline => Err(Error::Offline { call: call.label() }),
            Mode::Record(folder) => {
                let (path, outcome) = (self.next_file(folder, call), live(call));
                recording::write(&path, call, &outcome)?;
                outcome
            }
            Mode::Replay(folder) => recording::read(&self.next_file(folder, call), call),
        }
    }

    fn next_file(&self, folder: &Path, call: &Call) -> PathBuf {
        let key = call.key();
        let mut made = self.made.lock().unwrap_or_else(PoisonError::into_inner);
        let count = made.entry(key).and_modify(|count| *count += 1).or_insert(1);
        let service = call.service.name.to_ascii_lowercase().replace(|own: char| !own.is_ascii_alphanumeric(), "-");
        folder.join(format!("{service}-{}-{count}.json", key.short()))
    }
}

fn live(call: &Call) -> Result<Response, Error> {
    let mut made = 0;
    loop {
        let outcome = wire::attempt(call);
        made += 1;
        match call.retry.pause(made, &outcome) {
            Some(pause) => std::thread::sleep(pause),
            None => return outcome,
        }
    }
}
