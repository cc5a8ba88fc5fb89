//! The bodies of `POST /v1/patches`, and its client.

use std::io;

use base64::prelude::{BASE64_STANDARD, Engine};
use flate2::Compression;
use flate2::write::GzEncoder;
use provefix_http::{Client, Mode, Retry, Secret, Service};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use crate::{Agent, Error, Reply, Scratch, token};

pub const PATH: &str = "/v1/patches";
pub const LARGEST_ARCHIVE_MB: usize = 96;
/// The status by which a server says that its backend gave no patch.
pub const NO_PATCH: u16 = 422;

#[derive(Serialize, Deserialize)]
pub struct PatchRequest {
    pub finding: Map<String, Value>,
    #[serde(default)]
    pub evidence: Value,
    /// The rest of what a command finds in its `{context}` file.
    #[serde(default)]
    pub context: Map<String, Value>,
    /// A tar file, gzipped, in base64.
    pub workspace_archive: String,
}

#[derive(Default, Serialize, Deserialize)]
pub struct PatchResponse {
    #[serde(alias = "diff", skip_serializing_if = "Option::is_none")]
    patch: Option<String>,
    /// For a patch that is not UTF-8.
    #[serde(skip_serializing_if = "Option::is_none")]
    patch_base64: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<String>,
}

impl PatchResponse {
    pub fn of(patch: Vec<u8>) -> Self {
        match String::from_utf8(patch) {
            Ok(text) => Self { patch: Some(text), ..Self::default() },
            Err(other) => Self { patch_base64: Some(BASE64_STANDARD.encode(other.into_bytes())), ..Self::default() },
        }
    }

    fn into_reply(self) -> Reply {
        let patch = self.patch.map(String::into_bytes).or_else(|| BASE64_STANDARD.decode(self.patch_base64?).ok());
        match (patch.filter(|patch| !patch.trim_ascii().is_empty()), self.error) {
            (Some(patch), _) => Reply::Patch(patch),
            (None, Some(reason)) => Reply::Nothing(format!("the server has no patch: {reason:.600}")),
            (None, None) => Reply::Nothing("the server's answer holds no patch".to_owned()),
        }
    }
}

pub(crate) fn ask(agent: &Agent, url: &str, scratch: &Scratch, context: Value) -> Result<Reply, Error> {
    let service = Service::new("the agent's server", url.trim_end_matches('/').trim_end_matches(PATH))?;
    let is_here = service.is_loopback();
    if !is_here && !url.trim().to_ascii_lowercase().starts_with("https:") {
        return Err(Error::PlainText);
    }
    let token = Secret::from_variable(token::VARIABLE).or_else(|| token::read(&agent.token_file).filter(|_| is_here));
    let archive = pack(scratch).map_err(Error::io(&scratch.workspace()))?;
    if archive.len() > LARGEST_ARCHIVE_MB << 20 {
        return Err(Error::TooLarge(LARGEST_ARCHIVE_MB));
    }
    let object = |value| if let Value::Object(object) = value { object } else { Map::new() };
    let mut context = object(context);
    let [finding, evidence] = ["finding", "evidence"].map(|key| context.remove(key).unwrap_or_default());
    let workspace_archive = BASE64_STANDARD.encode(archive);
    let body = json!(PatchRequest { finding: object(finding), evidence, context, workspace_archive });
    let call = service.bearer(token).post(PATH).json(&body).timeout(agent.config.timeout);
    // An agent's work is not recorded, and one on this machine is no outside service.
    let may_call = is_here || matches!(agent.http.mode(), Mode::Live | Mode::Record(_));
    match Client::new(if may_call { Mode::Live } else { Mode::Offline }).send(&call.retry(Retry::only_when_refused())) {
        Err(late @ provefix_http::Error::TimedOut { .. }) => Ok(Reply::Nothing(late.to_string())),
        Ok(response) if response.status == 401 => Err(Error::Token),
        Ok(response) if response.status == NO_PATCH => Ok(response.json::<PatchResponse>()?.into_reply()),
        other => Ok(other?.success()?.json::<PatchResponse>()?.into_reply()),
    }
}

fn pack(scratch: &Scratch) -> io::Result<Vec<u8>> {
    let mut archive = tar::Builder::new(GzEncoder::new(Vec::new(), Compression::fast()));
    for file in scratch.files() {
        let ((path, file), mut header) = (file?, tar::Header::new_gnu());
        header.set_size(file.bytes.len() as u64);
        header.set_mode(if file.executable { 0o755 } else { 0o644 });
        archive.append_data(&mut header, path, file.bytes.as_slice())?;
    }
    archive.into_inner()?.finish()
}
