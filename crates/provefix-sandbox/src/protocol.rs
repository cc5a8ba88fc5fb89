//! What host and guest say to each other over the guest's standard input and output.
//!
//! The host sends a [`Request`] and, to a warm runner, any number of [`crate::Fork`]s. Each gets one [`Reply`].
//! The guest ends when its input is closed.

use std::borrow::Cow;
use std::fmt::Display;
use std::io::{self, Read, Write};
use std::path::PathBuf;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::{Outcome, Trial};

/// An option, so that a program that forgot [`crate::guest_main`] refuses it.
pub(crate) const GUEST_ARGUMENT: &str = "--provefix-guest";
pub(crate) const NATIVE_ROOT: &str = "/provefix";

#[derive(Serialize, Deserialize)]
pub(crate) struct Request<'a> {
    pub place: Place,
    pub trial: Cow<'a, Trial>,
}

#[derive(Serialize, Deserialize)]
pub(crate) enum Place {
    Confined(Confinement),
    Local { root: PathBuf },
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Confinement {
    pub stage: PathBuf,
    pub layers: PathBuf,
    pub purpose: Purpose,
}

#[derive(Serialize, Deserialize)]
pub(crate) enum Purpose {
    Cold,
    Warm,
    /// The trial's changes go to this folder on disk.
    Derive(PathBuf),
}

/// `Ok(None)` means that a warm runner is gone.
pub(crate) type Reply = Result<Option<Outcome>, Failure>;

/// The parts of the set-up that a host can forbid.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) enum Stage {
    Namespaces,
    Proc,
    Layers,
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Failure {
    pub stage: Option<Stage>,
    pub message: String,
}

pub(crate) trait During<T>: Sized {
    fn during(self, action: impl Display) -> Result<T, Failure>;

    fn during_stage(self, stage: Stage, action: impl Display) -> Result<T, Failure> {
        self.during(action).map_err(|failure| Failure { stage: Some(stage), ..failure })
    }
}

impl<T, E: Display> During<T> for Result<T, E> {
    fn during(self, action: impl Display) -> Result<T, Failure> {
        self.map_err(|error| Failure { stage: None, message: format!("cannot {action}: {error}") })
    }
}

pub(crate) fn send(mut writer: impl Write, message: &impl Serialize) -> io::Result<()> {
    let bytes = postcard::to_stdvec(message).map_err(io::Error::other)?;
    writer.write_all(&(bytes.len() as u64).to_le_bytes())?;
    writer.write_all(&bytes)
}

pub(crate) fn receive<T: DeserializeOwned>(mut reader: impl Read) -> io::Result<T> {
    let mut length = [0; 8];
    reader.read_exact(&mut length)?;
    let mut bytes = Vec::new();
    reader.take(u64::from_le_bytes(length)).read_to_end(&mut bytes)?;
    postcard::from_bytes(&bytes).map_err(io::Error::other)
}
