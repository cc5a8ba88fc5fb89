//! The host's end of one guest.

use std::borrow::Cow;
use std::io::{self, Read};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::Errno;
use serde::Serialize;

use crate::protocol::{self, Failure, GUEST_ARGUMENT, Place, Reply, Request};
use crate::schedule::{STOP_CHECK, Stop};
use crate::{Error, Obstacle, Outcome, Store, Trial};

/// Once it is dropped, every process of the guest has ended.
pub(crate) struct Connection {
    guest: Child,
    store: Store,
}

impl Connection {
    pub fn run(store: &Store, place: Place, trial: &Trial, stop: Stop) -> Result<Outcome, Error> {
        let outcome = Self::open(store)?.start(place, trial, stop)?;
        outcome.ok_or_else(|| Error::Guest("it reported no outcome".into()))
    }

    pub fn open(store: &Store) -> Result<Self, Error> {
        // This name holds even after the program's file has been replaced.
        let guest = Command::new("/proc/self/exe")
            .arg0("provefix")
            .arg(GUEST_ARGUMENT)
            .env_clear()
            // Ctrl-C must not end the guest before it has ended the trial.
            .process_group(0)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .map_err(Error::Connection)?;
        Ok(Self { guest, store: store.clone() })
    }

    pub fn start(&mut self, place: Place, trial: &Trial, stop: Stop) -> Result<Option<Outcome>, Error> {
        self.ask(&Request { place, trial: Cow::Borrowed(trial) }, stop)
    }

    pub fn ask(&mut self, message: &impl Serialize, stop: Stop) -> Result<Option<Outcome>, Error> {
        match self.exchange(message, stop) {
            Ok(None) => Err(Error::Cancelled),
            Ok(Some(Ok(outcome))) => Ok(outcome),
            Ok(Some(Err(Failure { stage: None, message }))) => Err(Error::Guest(message)),
            Ok(Some(Err(Failure { stage: Some(stage), message }))) => {
                Err(Error::Forbidden { obstacle: Obstacle::diagnose(stage, self.store.folder()), detail: message })
            }
            Err(error) => Err(self.last_words().map_or(Error::Connection(error), Error::Guest)),
        }
    }

    fn exchange(&mut self, message: &impl Serialize, stop: Stop) -> io::Result<Option<Reply>> {
        let (Some(input), Some(output)) = (&mut self.guest.stdin, &mut self.guest.stdout) else {
            return Err(io::ErrorKind::NotConnected.into());
        };
        protocol::send(input, message)?;
        let timeout = Timespec::try_from(STOP_CHECK).ok();
        while !stop() {
            match poll(&mut [PollFd::new(output, PollFlags::IN)], timeout.as_ref()) {
                Ok(0) | Err(Errno::INTR) => {}
                Ok(_) => return protocol::receive(output).map(Some),
                Err(error) => return Err(error.into()),
            }
        }
        Ok(None)
    }

    fn last_words(&mut self) -> Option<String> {
        self.hang_up();
        let mut words = String::new();
        self.guest.stderr.take()?.read_to_string(&mut words).ok()?;
        Some(words.trim().to_owned()).filter(|words| !words.is_empty())
    }

    fn hang_up(&mut self) {
        self.guest.stdin = None;
        self.guest.stdout = None;
    }
}

impl Drop for Connection {
    fn drop(&mut self) {
        self.hang_up();
        self.guest.wait().ok();
    }
}
