//! The `[agent]` table. A repository's own file never gets this far.

use std::num::{NonZeroU8, NonZeroU32};
use std::time::Duration;

use serde::Deserialize;

use super::Command;

#[derive(Clone, Debug, PartialEq)]
pub struct AgentConfig {
    pub route: Route,
    /// For one round.
    pub timeout: Duration,
    pub rounds: u8,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Route {
    /// With the names of the environment variables that it gets beyond the ordinary ones.
    Command(Command, Vec<String>),
    /// The address of a server for `POST /v1/patches`.
    Hermes(String),
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Table {
    mode: Option<String>,
    command: Option<Command>,
    url: Option<String>,
    #[serde(default)]
    env: Vec<String>,
    timeout_seconds: Option<NonZeroU32>,
    rounds: Option<NonZeroU8>,
}

impl AgentConfig {
    pub const DEFAULT_SECONDS: u32 = 900;
    const DEFAULT_ROUNDS: u8 = 3;

    /// `None` for `mode = "none"`.
    pub(super) fn read(table: toml::Table) -> Result<Option<Self>, String> {
        let table: Table = table.try_into().map_err(|error| error.message().replace("unknown field", "unknown key"))?;
        if table.env.iter().any(|name| name.is_empty() || name.contains(['=', '\0'])) {
            return Err("`env` takes the names of variables, without their values".to_owned());
        }
        let route = match (table.mode.as_deref(), table.command, table.url) {
            (Some("none"), ..) => return Ok(None),
            (Some("command"), Some(command), _) | (None, Some(command), None) => Route::Command(command, table.env),
            (Some("hermes"), _, Some(url)) | (None, None, Some(url)) => Route::Hermes(url),
            (Some("command"), None, _) => return Err("`mode = \"command\"` needs a `command`".to_owned()),
            (Some("hermes"), _, None) => return Err("`mode = \"hermes\"` needs a `url`".to_owned()),
            _ => return Err("`mode` must be \"command\", \"hermes\" or \"none\"".to_owned()),
        };
        let seconds = table.timeout_seconds.map_or(Self::DEFAULT_SECONDS, u32::from);
        let rounds = table.rounds.map_or(Self::DEFAULT_ROUNDS, u8::from);
        Ok(Some(Self { route, timeout: Duration::from_secs(seconds.into()), rounds }))
    }
}
