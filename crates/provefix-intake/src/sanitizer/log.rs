//! Cuts a log into reports. Any line may have a prefix, so nothing is looked for at the start of one.

use std::borrow::Cow;
use std::sync::LazyLock;

use provefix_evidence::{Frame, Trace};
use regex::Regex;

use super::{Report, frame, kind};
use crate::pattern;

const MOST_FRAMES: usize = 256;
const MOST_TRACES: usize = 8;
const MOST_TEXT: usize = 64 << 10;

static COLOUR: LazyLock<Regex> = LazyLock::new(|| pattern(r"\x1b\[[0-9;?]*[A-Za-z]"));
static TIMESTAMP: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"^\[?(?:[0-9]{4}[-/][0-9]{2}[-/][0-9]{2}[T ])?[0-9]{2}:[0-9]{2}:[0-9]{2}[0-9.,:+Z-]*\]? ?")
});
static HEADER: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(ERROR: |WARNING: |SUMMARY: |[0-9]==)([A-Za-z]+Sanitizer|libFuzzer): (.+)"));
static LEAK: LazyLock<Regex> = LazyLock::new(|| pattern(r"(Direct|Indirect) leak of [0-9]+ byte"));
static UNDEFINED: LazyLock<Regex> = LazyLock::new(|| pattern(r"^(.*?(?::[0-9]+|<unknown>|\))): runtime error: (.+)"));

/// The words before a stack that is not the crash's own, and our name for that stack.
const LABELS: [(&str, &str); 9] = [
    ("freed by thread", "freed"),
    ("allocated by", "allocated"),
    ("is located in stack of", "declared"),
    ("Previous ", "other access"),
    ("was stored to memory at", "stored"),
    ("value was created by", "allocated"),
    ("acquired here", "locked"),
    ("created by", "thread created"),
    ("created at", "created"),
];

/// Each report in a process's output, in order. Each direct leak is a report of its own.
pub fn reports(output: &[u8]) -> Vec<Report> {
    let mut reader = Reader::default();
    // Never as UTF-16: a program that printed such a mark would hide its report.
    let text = encoding_rs::UTF_8.decode_with_bom_removal(output).0;
    // A progress bar ends its lines with a bare carriage return, and a web page shows spaces as no-break ones.
    for line in text.replace('\u{a0}', " ").lines().flat_map(|line| line.trim_end_matches('\r').split('\r')) {
        let line = if line.contains('\x1b') { COLOUR.replace_all(line, "") } else { Cow::Borrowed(line) };
        reader.read(TIMESTAMP.replace(&line, "").trim_end());
    }
    reader.close();
    // A summary alone stands for a report only in a log whose start was cut off.
    if reader.reports.is_empty() { reader.summaries } else { reader.reports }
}

#[derive(Default)]
struct Reader {
    reports: Vec<Report>,
    summaries: Vec<Report>,
    open: Option<Open>,
    after_assertion: bool,
    /// Whether this process's list of leaks has given a report. Indirect leaks follow from that one.
    has_leaked: bool,
}

struct Open {
    tool: String,
    message: String,
    /// The place that the header itself names.
    place: Option<Frame>,
    stacks: Vec<Trace>,
    label: &'static str,
    text: String,
}

impl Reader {
    fn read(&mut self, line: &str) {
        let mut is_last = false;
        if let Some(header) = HEADER.captures(line) {
            let (tool, message) = (&header[2], &header[3]);
            match &header[1] {
                "SUMMARY: " if self.open.is_some() => is_last = true,
                "SUMMARY: " => self.summaries.extend(Open::of_summary(tool, message, line).into_report(false)),
                "WARNING: " if !matches!(tool, "MemorySanitizer" | "ThreadSanitizer") => {}
                "ERROR: " | "WARNING: " => {
                    self.start(tool, message, None);
                    self.has_leaked = false;
                }
                _ if message.starts_with("hard rss limit") => self.start(tool, message, None),
                _ => {}
            }
        } else if let Some(leak) = LEAK.captures(line) {
            // The heading of the list is a report only until its first entry comes.
            self.open.take_if(|open| open.tool == "LeakSanitizer" && open.stacks.is_empty());
            self.close();
            if &leak[1] == "Direct" || !self.has_leaked {
                self.start("LeakSanitizer", "detected memory leaks", None);
            }
            self.has_leaked = true;
        } else if let Some(error) = line.contains(": runtime error: ").then(|| UNDEFINED.captures(line)).flatten() {
            self.start(kind::UNDEFINED_BEHAVIOUR, &error[2], Some(frame::place_in_source(&error[1])));
        } else if line.contains("Assertion ") && line.contains(" failed") {
            self.close();
            self.after_assertion = true;
        }
        if let Some(open) = &mut self.open {
            open.read(line);
        }
        if is_last {
            self.close();
        }
    }

    fn start(&mut self, tool: &str, message: &str, place: Option<Frame>) {
        self.close();
        self.open = Some(Open::new(tool, message, place));
    }

    fn close(&mut self) {
        let Some(open) = self.open.take() else { return };
        let report = open.into_report(std::mem::take(&mut self.after_assertion));
        self.reports.extend(report.filter(|report| self.reports.is_empty() || !kind::is_echo(report)));
    }
}

impl Open {
    fn new(tool: &str, message: &str, place: Option<Frame>) -> Self {
        let (tool, message) = (tool.to_owned(), message.to_owned());
        Self { tool, message, place, stacks: Vec::new(), label: "", text: String::new() }
    }

    /// Reads `kind path:line in function`.
    fn of_summary(tool: &str, message: &str, line: &str) -> Self {
        let (message, function) = message.split_once(" in ").map_or((message, None), |(it, name)| (it, Some(name)));
        let place = Frame { function: function.map(str::to_owned), ..frame::place_in_source(message) };
        Self { text: format!("{line}\n"), ..Self::new(tool, message, place.line.is_some().then_some(place)) }
    }

    fn read(&mut self, line: &str) {
        if self.text.len() + line.len() < MOST_TEXT {
            self.text.extend([line, "\n"]);
        }
        let Some((number, frame)) = frame::parse(line) else {
            self.label = LABELS.iter().find(|(words, _)| line.contains(words)).map_or(self.label, |(_, label)| label);
            return;
        };
        if (number == 0 || self.stacks.is_empty()) && self.stacks.len() <= MOST_TRACES {
            self.stacks.push(Trace { label: std::mem::take(&mut self.label).to_owned(), frames: Vec::new() });
        }
        if let Some(stack) = self.stacks.last_mut().filter(|stack| stack.frames.len() < MOST_FRAMES) {
            stack.frames.push(frame);
        }
    }

    fn into_report(mut self, after_assertion: bool) -> Option<Report> {
        let described = kind::describe(&self.tool, &self.message, &self.text, after_assertion)?;
        let has_own = self.stacks.first().is_some_and(|stack| matches!(&*stack.label, "" | "locked"));
        let mut frames = if has_own { self.stacks.remove(0).frames } else { Vec::new() };
        if let Some(place) = self.place {
            // The header has the exact line even where the stack has no symbols.
            match frames.first_mut().filter(|top| top.function.is_some()) {
                Some(top) if top.line.is_some() => {}
                Some(top) => (top.path, top.line) = (place.path, place.line),
                None => frames.insert(0, place),
            }
        }
        self.stacks.retain(|stack| !stack.label.is_empty());
        self.text.truncate(self.text.trim_end().len());
        Some(Report { tool: self.tool, frames, traces: self.stacks, text: self.text, ..described })
    }
}
