//! One row for each branch or version.

use std::process::ExitCode;

use provefix_engine::Error;
use provefix_evidence::{Hint, causes};
use serde_json::{Value, json};

use crate::commands::exit_code;
use crate::terminal::{Terminal, plain};

pub struct Row {
    pub status: String,
    pub headline: String,
    /// What follows the headline for a reader, and for a program.
    pub lines: Vec<String>,
    pub fields: Value,
}

impl Terminal {
    /// `answer` is the command's, by its name in JSON. Where it is no, an error in a row gives exit code 2.
    pub fn rows(
        self,
        names: &[String],
        mut rows: Vec<Result<Row, Error>>,
        (key, answer): (&str, bool),
    ) -> Result<ExitCode, Error> {
        if let [Err(_)] = rows[..] {
            rows.remove(0)?;
        }
        let code = if !answer && rows.iter().any(Result::is_err) { ExitCode::from(2) } else { exit_code(answer) };
        let failed = |error: Error| Row {
            status: "error".to_owned(),
            headline: causes(&error).join(": ").replace(":\n", ": "),
            lines: error.hint().map(|hint| format!("hint: {hint}")).into_iter().collect(),
            fields: json!({ "hint": error.hint() }),
        };
        let rows: Vec<(&String, Row)> =
            names.iter().zip(rows.into_iter().map(|row| row.unwrap_or_else(failed))).collect();
        let as_json = |(name, row): &(&String, Row)| {
            let mut value = row.fields.clone();
            (value["ref"], value["status"], value["headline"]) = (json!(name), json!(row.status), json!(row.headline));
            value
        };
        let width = names.iter().map(|name| name.chars().count()).max().unwrap_or_default();
        let as_text = |(name, row): &(&String, Row)| {
            let lines = row.lines.iter().map(|line| format!("\n{:width$}{:18}{line}", "", ""));
            plain(&format!("{name:width$}  {:14}  {}{}", row.status, row.headline, String::from_iter(lines)))
        };
        self.print(
            || json!({ key: answer, "results": Vec::from_iter(rows.iter().map(as_json)) }),
            || rows.iter().map(as_text).collect(),
        );
        Ok(code)
    }
}
