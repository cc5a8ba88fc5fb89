use std::path::PathBuf;

use clap::Args;
use provefix_http::{Client, Mode};

#[derive(Args, Default)]
pub struct Network {
    /// Call no advisory, model or GitHub service; dependencies still install
    #[arg(long)]
    pub offline: bool,
    /// Keep each answer of those services in this folder, without secrets
    #[arg(long, value_name = "DIR", conflicts_with_all = ["offline", "replay"])]
    pub record: Option<PathBuf>,
    /// Take each answer from a folder that --record wrote; the trials still run
    #[arg(long, value_name = "DIR")]
    pub replay: Option<PathBuf>,
}

impl Network {
    pub fn client(&self) -> Client {
        Client::new(match (&self.record, &self.replay) {
            (_, Some(folder)) => Mode::Replay(folder.clone()),
            (Some(folder), _) => Mode::Record(folder.clone()),
            _ if self.offline => Mode::Offline,
            _ => Mode::Live,
        })
    }
}
