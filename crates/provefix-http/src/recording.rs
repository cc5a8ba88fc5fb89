//! One file for each call, which a person can read and a repository can keep.

use std::collections::BTreeMap;
use std::path::Path;
use std::{fs, io};

use serde::{Deserialize, Serialize};

use crate::{Call, Error, Response};

/// The others describe the moment or the account, and a `Location` may be a signed link.
const KEPT_HEADERS: [&str; 4] = ["content-type", "link", "message", "retry-after"];

#[derive(Serialize, Deserialize)]
struct Exchange {
    call: String,
    /// Only for people, to see why a replay missed.
    request: Option<String>,
    answer: Answer,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Answer {
    Reply { status: u16, headers: BTreeMap<String, String>, body: Content },
    Failure(String),
}

#[derive(Serialize, Deserialize)]
#[serde(untagged)]
enum Content {
    Text(String),
    Binary { hex: String },
}

pub(crate) fn write(path: &Path, call: &Call, outcome: &Result<Response, Error>) -> Result<(), Error> {
    let answer = match outcome {
        Ok(response) => {
            let mut headers = response.headers.clone();
            headers.retain(|name, _| KEPT_HEADERS.contains(&name.as_str()));
            let binary = |_| Content::Binary { hex: hex::encode(&response.body) };
            let body = String::from_utf8(response.body.clone()).map_or_else(binary, Content::Text);
            Answer::Reply { status: response.status, headers, body }
        }
        Err(error) => Answer::Failure(error.to_string()),
    };
    let exchange = Exchange { call: call.label(), request: call.recorded_text(), answer };
    let save = || -> io::Result<()> {
        let folder = path.parent().unwrap_or(Path::new("."));
        fs::create_dir_all(folder)?;
        let file = tempfile::NamedTempFile::new_in(folder)?;
        fs::write(&file, serde_json::to_string_pretty(&exchange)? + "\n")?;
        Ok(file.into_temp_path().persist(path)?)
    };
    save().map_err(|source| Error::Recording { path: path.to_owned(), source })
}

pub(crate) fn read(path: &Path, call: &Call) -> Result<Response, Error> {
    let unusable = |source| Error::Recording { path: path.to_owned(), source };
    let text = fs::read_to_string(path).map_err(|error| match error.kind() {
        io::ErrorKind::NotFound => Error::NotRecorded { call: call.label(), path: path.to_owned() },
        _ => unusable(error),
    })?;
    let exchange: Exchange =
        serde_json::from_str(text.trim_start_matches('\u{feff}')).map_err(|error| unusable(error.into()))?;
    match exchange.answer {
        Answer::Failure(reason) => Err(Error::Broken { call: call.label(), reason: format!("as recorded, {reason}") }),
        Answer::Reply { status, headers, body } => {
            let body = match body {
                Content::Text(text) => text.into_bytes(),
                Content::Binary { hex } => hex::decode(hex).map_err(|error| unusable(io::Error::other(error)))?,
            };
            Ok(Response { status, body, headers, call: call.label() })
        }
    }
}
