//! The Model Context Protocol on standard streams: JSON-RPC, one message on each line.

mod arguments;
mod tools;

use std::io::{BufRead, Read, Write};
use std::sync::{Arc, Mutex, PoisonError, mpsc};

use provefix_engine::{Observer, Request};
use provefix_evidence::{Event, Recipient};
use serde_json::{Value, json};

use crate::Error;

/// The newest is first. A later client falls back to these when `server/discover` is unknown.
const VERSIONS: [&str; 4] = ["2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05"];
const LARGEST_MESSAGE_MB: u64 = 64;
const INSTRUCTIONS: &str = "provefix judges a security patch by running it in a sandbox. Call get_context for a flaw, \
    try_reproducer until a test shows it, and verify_patch until the verdict is `verified`. No tool changes the project.";

const PARSE_ERROR: i32 = -32700;
const INVALID_REQUEST: i32 = -32600;
const UNKNOWN_METHOD: i32 = -32601;
const INVALID_PARAMETERS: i32 = -32602;

#[derive(Clone)]
struct Output(Arc<Mutex<dyn Write + Send>>);

impl Output {
    fn send(&self, mut message: Value) {
        message["jsonrpc"] = "2.0".into();
        let mut stream = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        // A client that has gone closes the input too, which ends the server.
        let _ = writeln!(stream, "{message}").and_then(|()| stream.flush());
    }

    fn refuse(&self, id: &Value, code: i32, message: &str) {
        self.send(json!({ "id": id, "error": { "code": code, "message": message } }));
    }

    fn progress(&self, token: Value) -> Observer {
        // Gates run side by side, and the numbers have to rise in the order of sending.
        let (output, count) = (self.clone(), Mutex::new(0_u64));
        Arc::new(move |event| {
            let message = match event {
                Event::Stage { text } => text.clone(),
                Event::GateStarted { gate } => format!("checking {gate}"),
                _ => return,
            };
            if !token.is_null() {
                let mut count = count.lock().unwrap_or_else(PoisonError::into_inner);
                *count += 1;
                let parameters = json!({ "progressToken": token, "progress": *count, "message": message });
                output.send(json!({ "method": "notifications/progress", "params": parameters }));
            }
        })
    }
}

/// Serves until the input ends. `fixed` holds the user's choices, which no call can change.
pub fn serve(fixed: &Request, mut input: impl BufRead, output: impl Write + Send + 'static) -> Result<(), Error> {
    fixed.finding.may_go_to(Recipient::Agent).map_err(provefix_engine::Error::from)?;
    if fixed.oracle.is_some() {
        return Err(Error::Oracle);
    }
    let output = &Output(Arc::new(Mutex::new(output)));
    std::thread::scope(|scope| {
        // Calls take turns on a thread of their own, so that a ping is answered meanwhile.
        let (queue, calls) = mpsc::channel::<Value>();
        scope.spawn(move || calls.into_iter().for_each(|message| call(fixed, &message, output)));
        loop {
            let mut line = Vec::new();
            let length =
                input.by_ref().take(LARGEST_MESSAGE_MB << 20).read_until(b'\n', &mut line).map_err(Error::Input)?;
            if length == 0 {
                return Ok(());
            } else if length as u64 == LARGEST_MESSAGE_MB << 20 && !line.ends_with(b"\n") {
                input.skip_until(b'\n').map_err(Error::Input)?;
                output.refuse(&Value::Null, INVALID_REQUEST, &format!("a message may have {LARGEST_MESSAGE_MB} MiB"));
            } else if let Some(message) = receive(&line, output) {
                let _ = queue.send(message);
            }
        }
    })
}

/// Answers the message, or gives it back if it calls a tool.
fn receive(line: &[u8], output: &Output) -> Option<Value> {
    let line =
        Some(line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(line).trim_ascii()).filter(|line| !line.is_empty())?;
    let message = serde_json::from_slice::<Value>(line);
    let message = message.inspect_err(|error| output.refuse(&Value::Null, PARSE_ERROR, &error.to_string())).ok()?;
    let id = &message["id"];
    let result = match message["method"].as_str() {
        Some(_) if message.get("id").is_none() => return None,
        Some("tools/call") => return Some(message),
        Some("tools/list") => Ok(json!({ "tools": tools::list() })),
        Some("ping") => Ok(json!({})),
        Some("initialize") => {
            let asked = VERSIONS.into_iter().find(|version| message["params"]["protocolVersion"] == *version);
            Ok(json!({
                "protocolVersion": asked.unwrap_or(VERSIONS[0]),
                "capabilities": { "tools": {} },
                "serverInfo": { "name": "provefix", "version": env!("CARGO_PKG_VERSION") },
                "instructions": INSTRUCTIONS,
            }))
        }
        Some(_) => Err((UNKNOWN_METHOD, "there is no such method")),
        None => Err((INVALID_REQUEST, "a message must be one object with a `method`")),
    };
    match result {
        Ok(result) => output.send(json!({ "id": id, "result": result })),
        Err((code, text)) => output.refuse(id, code, text),
    }
    None
}

fn call(fixed: &Request, message: &Value, output: &Output) {
    let (id, parameters) = (&message["id"], &message["params"]);
    let Some(tool) = tools::TOOLS.iter().find(|tool| parameters["name"] == tool.name) else {
        return output.refuse(id, INVALID_PARAMETERS, "there is no such tool");
    };
    let observer = output.progress(parameters["_meta"]["progressToken"].clone());
    // A verdict against the patch is an answer. An error is a call that could not be judged.
    let result = match tool.call(fixed, &parameters["arguments"], observer) {
        Ok(answer) => {
            json!({ "content": [{ "type": "text", "text": answer.to_string() }], "structuredContent": answer })
        }
        Err(problem) => json!({ "content": [{ "type": "text", "text": problem.0 }], "isError": true }),
    };
    output.send(json!({ "id": id, "result": result }));
}
