//! Asks the running project how the code around a place can be called.

use std::collections::BTreeSet;

use provefix_catalog::{Form, Marks};
use provefix_evidence::{Edits, File, Location, Source};
use provefix_project::{Plan, Start};
use provefix_syntax::{Definition, DefinitionKind};
use provefix_verify::{Error, Session};
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::codebase::Codebase;
use super::draft::{CHECKS, Style};
use super::places::Place;

const GUEST: [(&str, &str); 4] = [
    ("survey.py", include_str!("survey/survey.py")),
    ("recorder.py", include_str!("survey/recorder.py")),
    ("routes.py", include_str!("survey/routes.py")),
    ("spelling.py", include_str!("survey/spelling.py")),
];
const MOST_TARGETS: usize = 10;
const FURTHEST_CALLER: usize = 3;
const MOST_TESTS: usize = 40;
const TEST_SECONDS: f64 = 3.0;

/// A function that leads to the place.
#[derive(Clone, PartialEq, Serialize)]
pub struct Target {
    pub path: String,
    pub name: String,
    pub first: u32,
    pub last: u32,
    /// How many calls lie between it and the place.
    pub distance: usize,
}

#[derive(Default, Deserialize)]
pub struct Survey {
    pub calls: Vec<Way>,
    pub problems: Vec<String>,
    /// The name that the place's file is imported by.
    pub module: Option<String>,
}

/// One call or request, as code.
#[derive(Deserialize)]
pub struct Way {
    pub target: usize,
    pub route: Option<String>,
    pub pieces: Vec<Piece>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Piece {
    pub code: String,
    pub imports: Option<String>,
    /// Set when an input can take the place of the code.
    pub slot: Option<String>,
    /// What goes around the input, with `{}` for it.
    pub pattern: Option<String>,
    /// The input that a test of the project had there.
    pub original: Option<String>,
    pub suffix: Option<String>,
    pub is_bytes: bool,
}

impl Target {
    fn new(path: &str, function: &Definition, distance: usize) -> Self {
        let (first, last) = function.lines.clone().into_inner();
        Self { path: path.to_owned(), name: function.qualified_name(), first, last, distance }
    }

    /// What a caller writes to call it.
    fn called_as(&self) -> &str {
        self.name.trim_end_matches(".__init__").rsplit('.').next().unwrap_or_default()
    }

    pub fn is_private(&self) -> bool {
        self.called_as().starts_with('_')
    }
}

/// The function around the place, or those that use what is made there, and then their callers.
pub fn targets(codebase: &Codebase<'_>, place: &Place<'_>) -> Vec<Target> {
    let (module, Some(own)) = (place.module(), place.definition()) else { return Vec::new() };
    let uses = |function: &&Definition| match own.kind {
        DefinitionKind::Function => function.bytes == own.bytes,
        _ => module.source.tokens_in(&function.bytes).iter().any(|token| own.names.contains(&token.text)),
    };
    let mut targets: Vec<Target> =
        module.source.functions().filter(uses).map(|own| Target::new(module.source.path(), own, 0)).collect();
    let mut next = 0;
    while let Some(callee) =
        targets.get(next).filter(|own| own.distance < FURTHEST_CALLER && targets.len() < MOST_TARGETS).cloned()
    {
        let mut modules = codebase.matching(&format!(r"\b{}\(", regex::escape(callee.called_as())));
        modules.sort_by_key(|module| module.source.path() != callee.path);
        for module in modules {
            let calls = |function: &&Definition| {
                module.at(&function.bytes).calls().iter().any(|call| call.name() == callee.called_as())
            };
            for caller in module
                .source
                .functions()
                .filter(calls)
                .map(|own| Target::new(module.source.path(), own, callee.distance + 1))
            {
                targets.extend(
                    targets
                        .iter()
                        .all(|known| (&known.path, known.first) != (&caller.path, caller.first))
                        .then_some(caller),
                );
            }
        }
        next += 1;
    }
    targets.truncate(MOST_TARGETS);
    targets
}

pub fn survey(
    session: &Session<'_>,
    codebase: &Codebase<'_>,
    place: &Place<'_>,
    targets: &[Target],
    forms: &[&Form],
    style: &Style,
    reserved: &BTreeSet<String>,
) -> Result<(Survey, Source), Error> {
    let nearest =
        targets.iter().filter(|own| own.distance == 0).map(|own| Location { path: own.path.clone(), line: own.first });
    let mut tests = session.tests_reaching(&nearest.collect())?;
    tests.dedup_by(|next, first| next.family == first.family && next.functions == first.functions);
    let mut spent = 0.0;
    tests.retain(|test| {
        spent += test.seconds;
        spent - test.seconds < TEST_SECONDS
    });
    tests.truncate(MOST_TESTS);
    let applications = codebase.matching(r"\b(Flask|FastAPI)\(");
    let request = json!({
        "path": place.location().path,
        "targets": targets,
        "sources": codebase.paths().collect::<Vec<_>>(),
        "applications": applications.iter().map(|module| module.source.path()).take(MOST_TARGETS).collect::<Vec<_>>(),
        "schema": codebase.schema(),
        "guesses": forms.iter().flat_map(|form| &form.guesses).collect::<Vec<_>>(),
        "reserved": reserved,
        "library": CHECKS,
    });
    let (folder, request) = (format!("{}provefix_survey", style.folder), request.to_string());
    let files = GUEST.into_iter().chain([("request.json", request.as_str())]);
    let edits: Edits = files.map(|(name, text)| (format!("{folder}/{name}"), Some(File::new(text)))).collect();
    let (own, answer) = (format!("{folder}/survey.py"), format!("{}/survey.json", Marks::FOLDER));
    let test_files = [own.clone()].into_iter().chain(BTreeSet::from_iter(tests.iter().map(|test| test.file.clone())));
    let select = tests.into_iter().map(|test| test.id).chain([format!("{own}::Survey::test_survey")]).collect();
    let start = Start { edits, test_files: test_files.collect(), ..Start::default() };
    let plan = Plan { select: Some(select), collect: vec![answer.clone()], ..Plan::default() };
    let logged = session.run_on_base("a survey of the ways to the flagged code", start, plan)?;
    let failed =
        || Survey { problems: vec![format!("the survey did not finish:\n{}", logged.output)], ..Survey::default() };
    Ok((
        logged.files.get(&answer).and_then(|bytes| serde_json::from_slice(bytes).ok()).unwrap_or_else(failed),
        logged.log,
    ))
}
