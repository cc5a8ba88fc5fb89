//! A server's log: one JSON object a line, on standard error.

use std::io::{Write, stderr};
use std::time::SystemTime;

use serde_json::Value;

pub fn log(event: &str, mut fields: Value) {
    fields["time"] = humantime::format_rfc3339_millis(SystemTime::now()).to_string().into();
    fields["event"] = event.into();
    let _ = stderr().write_all(format!("{fields}\n").as_bytes());
}
