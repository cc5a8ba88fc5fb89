//! Uploads training data, and starts and follows a LoRA job.

use std::time::Duration;

use provefix_evidence::Sha256;
use provefix_http::Retry;
use serde::Serialize;
use serde_json::{Value, json};

use crate::endpoint::Endpoint;
use crate::{Error, Server, Settings};

const LONGEST_UPLOAD: Duration = Duration::from_secs(900);
const FIRST_PAUSE: Duration = Duration::from_millis(250);
const LONGEST_PAUSE: Duration = Duration::from_secs(15);
/// Room for a question's source and for the patch.
const CONTEXT_TOKENS: u32 = 16_384;

pub struct Tuner {
    endpoint: Endpoint,
    server: Option<Server>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct TuningJob {
    pub id: String,
    pub status: String,
    pub trained_steps: Option<u64>,
    pub total_steps: Option<u64>,
    pub error: Option<String>,
    /// The name of the tuned model, or else of the last checkpoint.
    pub model: Option<String>,
}

fn text(value: &Value) -> Option<String> {
    value.as_str().filter(|text| !text.is_empty()).map(str::to_owned)
}

impl Tuner {
    pub fn new(settings: &Settings, http: provefix_http::Client) -> Result<Self, Error> {
        Ok(Self { endpoint: Endpoint::new(settings, http)?, server: settings.server })
    }

    /// Gives the file's id.
    pub fn upload(&self, name: &str, content: &[u8]) -> Result<String, Error> {
        // No content holds its own hash.
        let boundary = Sha256::of(content).to_string();
        let part = |rest: &str| format!("--{boundary}\r\nContent-Disposition: form-data; {rest}\r\n\r\n");
        let file = part(&format!("name=\"file\"; filename=\"{name}\"\r\nContent-Type: application/jsonl"));
        let (head, tail) = (part("name=\"purpose\"") + "fine-tune\r\n" + &file, format!("\r\n--{boundary}--\r\n"));
        let body = [head.as_bytes(), content, tail.as_bytes()].concat();
        let call =
            self.endpoint.service.post("/files").body(&format!("multipart/form-data; boundary={boundary}"), body);
        let reply = self.endpoint.send(&call.timeout(LONGEST_UPLOAD).retry(Retry::only_when_refused()))?;
        text(&reply["id"]).ok_or(Error::Malformed("id"))
    }

    /// Gives the job's id.
    pub fn start(&self, model: &str, training_file: &str, validation_file: Option<&str>) -> Result<String, Error> {
        let mut body = json!({ "model": model, "training_file": training_file, "suffix": "provefix" });
        if let Some(file) = validation_file {
            body["validation_file"] = file.into();
        }
        // OpenAI has other hyperparameters, and chooses its own method.
        if self.server != Some(Server::OpenAi) {
            body["hyperparameters"] = json!({ "lora": true, "context_length": CONTEXT_TOKENS });
        }
        let call = self.endpoint.service.post("/fine_tuning/jobs").json(&body).retry(Retry::only_when_refused());
        text(&self.endpoint.send(&call)?["id"]).ok_or(Error::Malformed("id"))
    }

    /// Waits for the job to end, and reports each change on the way.
    pub fn follow(&self, id: &str, report: &dyn Fn(&TuningJob)) -> Result<TuningJob, Error> {
        let call = self.endpoint.service.get("/fine_tuning/jobs").segment(id);
        let (mut last, mut pause) = (None, FIRST_PAUSE);
        loop {
            let reply = self.endpoint.send(&call)?;
            let mut job = TuningJob {
                id: id.to_owned(),
                status: text(&reply["status"]).ok_or(Error::Malformed("status"))?,
                trained_steps: reply["trained_steps"].as_u64(),
                total_steps: reply["total_steps"].as_u64(),
                error: text(&reply["error"]["message"]),
                model: text(&reply["fine_tuned_model"]),
            };
            if last.as_ref() != Some(&job) {
                report(&job);
            }
            if job.status == "succeeded" && job.model.is_none() {
                let checkpoints = self.endpoint.send(&call.clone().segment("checkpoints"))?;
                let checkpoints = checkpoints["data"].as_array().into_iter().flatten();
                job.model = checkpoints
                    .max_by_key(|own| own["step_number"].as_u64())
                    .and_then(|own| text(&own["fine_tuned_model_checkpoint"]).or_else(|| text(&own["id"])));
            }
            if ["succeeded", "failed", "cancelled"].contains(&job.status.as_str()) {
                return Ok(job);
            }
            std::thread::sleep(pause);
            (last, pause) = (Some(job), LONGEST_PAUSE.min(pause * 2));
        }
    }
}
