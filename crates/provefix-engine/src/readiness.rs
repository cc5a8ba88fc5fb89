//! Whether the executor, models and agents can be used, for the dashboard. No service is called to find out.

use provefix_evidence::causes;
use provefix_pages::Part;
use provefix_project::{Config, Route};

use crate::home::Home;
use crate::{Error, Request, doctor};

/// What was seen, or `None` for something that is not set up.
type Reading = Result<Option<(Option<bool>, String)>, Error>;

pub fn readiness() -> Vec<Part> {
    let part = |name: &str, reading: Reading| {
        let reading = reading.unwrap_or_else(|error| Some((Some(false), causes(&error).join(": "))));
        let (works, detail) = reading.unwrap_or((None, "None is configured.".to_owned()));
        Part { name: name.to_owned(), works, detail }
    };
    vec![part("Executor", executor()), part("Models", models()), part("Agent", agent())]
}

fn executor() -> Reading {
    let isolation = doctor()?.sandbox?;
    let held = isolation.checks.iter().filter(|(_, held)| *held).count();
    let detail =
        format!("`{}`: {held} of {} checks of its isolation hold.", isolation.executor, isolation.checks.len());
    Ok(Some((Some(isolation.held()), detail)))
}

fn models() -> Reading {
    let (request, home) = (Request::default(), Home::find()?);
    let client = request.models.client(request.models.resolved(None, &home)?, &request, &home)?;
    Ok(client.map(|client| {
        let name = client.settings().model.as_ref().map_or("An endpoint".to_owned(), |model| format!("`{model}`"));
        (None, format!("{name} is configured, and no key is missing. It has not been called from here."))
    }))
}

/// A command or an address may hold a secret, so neither is shown.
fn agent() -> Reading {
    let agent = Config::load(None, None, Some(&Home::find()?.config))?.0.agent;
    Ok(agent.map(|agent| {
        let route = if matches!(agent.route, Route::Command(..)) { "A command" } else { "A server" };
        (None, format!("{route} is configured, for up to {} rounds. It has not been called from here.", agent.rounds))
    }))
}
