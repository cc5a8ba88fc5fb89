//! The source that explains a finding: the functions along its stacks, and their callers.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;
use std::rc::Rc;

use provefix_evidence::{Excerpt, FORMAT_VERSION, Finding, Frame, Location, Trace};
use provefix_syntax::{Source, TokenKind};
use serde::Serialize;

use crate::findings::placed_again;
use crate::repository::file_name;
use crate::{Error, Findings, Repository, Result, files, read_evidence};

/// How far an excerpt reaches from its line, inside a function and outside one.
const REACH_IN_FUNCTION: u32 = 150;
const REACH_ELSEWHERE: u32 = 10;
const MOST_CALLERS: usize = 30;
const LARGEST_SOURCE: u64 = 16 << 20;

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Passage {
    /// `finding`, `stack`, the label of another stack such as `freed`, or `caller`.
    pub role: String,
    /// The line of the flaw, the frame or the call.
    pub line: u32,
    /// The function that a caller calls.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub calls: Option<String>,
    #[serde(flatten)]
    pub excerpt: Excerpt,
}

#[derive(Clone, Debug, Serialize)]
pub struct Context {
    format_version: u32,
    pub excerpts: Vec<Passage>,
}

pub fn write_context(
    finding: &Path,
    evidence: Option<&Path>,
    repository: &Repository,
    output: &Path,
) -> Result<Context> {
    let read = Findings::load(finding, repository)?.only_one().map_err(Error::within(finding))?;
    let traces = evidence.map(read_evidence).transpose()?.unwrap_or_default().traces;
    let context = Context { format_version: FORMAT_VERSION, excerpts: context(&read, &traces, repository) };
    if context.excerpts.is_empty() {
        return Err(read.location.map_or(Error::NoPlace, |location| Error::NotInProject(location.path)));
    }
    files::write_json(output, &context)?;
    Ok(context)
}

/// Each function once, the finding's own first. The repository must be one on disk.
pub fn context(finding: &Finding, traces: &[Trace], repository: &Repository) -> Vec<Passage> {
    let along = |role: &str, frames: &[Frame]| -> Vec<(String, Location)> {
        frames.iter().filter_map(Frame::location).map(|place| (role.to_owned(), place)).collect()
    };
    let own = finding.location.iter().map(|place| ("finding".to_owned(), place.clone()));
    let others = traces.iter().flat_map(|trace| along(&trace.label, &placed_again(&trace.frames, repository)));
    let (mut sources, mut passages, mut called) = (BTreeMap::new(), Vec::new(), Vec::new());
    for (role, place) in own.chain(along("stack", &finding.stack)).chain(others) {
        let source = sources
            .entry(place.path.clone())
            .or_insert_with(|| read(&place.path, repository).map(|text| Source::parse(&place.path, text)));
        let Some(source) = source else { continue };
        called
            .extend(source.function_at(place.line).and_then(|function| function.names.first()).map(|it| last_name(it)));
        add(&mut passages, source, place.line, &role, None);
    }
    called.retain(|name| name != "main");
    for (source, line, name) in calls(&called, repository) {
        if passages.iter().filter(|passage| passage.calls.is_some()).count() < MOST_CALLERS {
            add(&mut passages, &source, line, "caller", Some(name));
        }
    }
    passages
}

fn last_name(name: &str) -> String {
    name.rsplit([':', '.']).next().unwrap_or(name).to_owned()
}

fn read(path: &str, repository: &Repository) -> Option<Vec<u8>> {
    let file = repository.file(path).filter(|_| !file_name(path).starts_with(".env"))?;
    (file.metadata().ok()?.len() <= LARGEST_SOURCE).then(|| fs::read(file).ok())?
}

fn add(passages: &mut Vec<Passage>, source: &Source, line: u32, role: &str, calls: Option<String>) {
    let is_shown = passages.iter().map(|passage| &passage.excerpt).any(|shown| {
        shown.path == source.path() && (shown.first_line..).zip(shown.text.lines()).any(|(number, _)| number == line)
    });
    let function = source.function_at(line);
    let (lines, reach) = function.map_or((1..=u32::MAX, REACH_ELSEWHERE), |it| (it.lines.clone(), REACH_IN_FUNCTION));
    let first_line = line.saturating_sub(reach).max(*lines.start());
    let text = source.excerpt(first_line..=line.saturating_add(reach).min(*lines.end()));
    if !is_shown && !text.is_empty() {
        let function = function.map(|function| function.qualified_name());
        let excerpt = Excerpt { path: source.path().to_owned(), function, first_line, text };
        passages.push(Passage { role: role.to_owned(), line, calls, excerpt });
    }
}

/// Each call, by name, from inside a function. Those of the first name come first.
fn calls(names: &[String], repository: &Repository) -> Vec<(Rc<Source>, u32, String)> {
    let mut found = Vec::new();
    let is_code = |path: &&String| !names.is_empty() && Source::parse(path, "").is_code();
    for path in repository.files().iter().filter(is_code) {
        let mentions = |text: &Vec<u8>| {
            let text = String::from_utf8_lossy(text);
            names.iter().any(|name| text.contains(name))
        };
        let Some(text) = read(path, repository).filter(mentions) else { continue };
        let source = Rc::new(Source::parse(path, text));
        for pair in source.tokens().windows(2).filter(|pair| pair[0].kind == TokenKind::Name && pair[1].text == "(") {
            let Some(rank) = names.iter().position(|name| *name == pair[0].text) else { continue };
            // A function's own heading looks like a call of it, and is the first mention of its name there.
            let is_call = source.function_at(pair[0].line).is_some_and(|around| {
                let first = source.tokens_in(&around.bytes).iter().find(|token| token.text == pair[0].text);
                around.names.iter().all(|name| last_name(name) != pair[0].text)
                    || first.is_some_and(|first| first.offset != pair[0].offset)
            });
            if is_call {
                found.push((rank, source.clone(), pair[0].line));
            }
        }
    }
    found.sort_by_key(|(rank, ..)| *rank);
    found.into_iter().map(|(rank, source, line)| (source, line, names[rank].clone())).collect()
}
