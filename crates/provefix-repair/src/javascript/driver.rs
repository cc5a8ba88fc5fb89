//! Finds a call that shows a place's flaw by running it, and makes the regression test from it.

use provefix_catalog::JavaScriptForm;
use provefix_evidence::{ChangeSet, Claim, Edits, File, FileChange, NotReproduced};
use provefix_project::node::{Runner, runner_of};
use provefix_project::{FailureKind, Plan, Start, TestResult, test_folder};
use provefix_syntax::javascript::parameters_of;
use provefix_syntax::{Definition, TokenKind};
use provefix_verify::{Error, Session};
use serde_json::json;

use super::places::Place;
use crate::scope::Obstacle;

const MOST_CALLS: usize = 12;
/// Code for a parameter, by a part of its name. The first that fits is used.
const GUESSES: [(&str, &str); 6] = [
    ("cb callback done", "(error, result) => (error ? reject(error) : resolve(result))"),
    ("db database conn client pool", "database()"),
    ("dir root folder base cwd", "folder"),
    ("obj target opt config dest into settings defaults", "{}"),
    ("limit count size", "1"),
    ("", "'text'"),
];

fn guess(parameter: &str) -> &'static str {
    let fits = |words: &str| words.split(' ').any(|word| parameter.to_lowercase().contains(word));
    GUESSES.iter().find(|(words, _)| fits(words)).map_or("", |(_, code)| code)
}

/// The function at the place, then those of its file that call it.
fn entries(place: &Place) -> impl Iterator<Item = &Definition> {
    let calls_it = |own: &&Definition| {
        let mut names = place.source.tokens_in(&own.bytes).iter().filter(|token| token.kind == TokenKind::Name);
        own.bytes != place.function.bytes && names.any(|token| place.function.names.contains(&token.text))
    };
    [&place.function].into_iter().chain(place.source.functions().filter(calls_it))
}

/// How a test that has imported the file as `project` gets at a function of it.
fn access(place: &Place, entry: &Definition) -> String {
    let (text, whole) =
        (String::from_utf8_lossy(place.source.text()), if place.is_module() { "project.default" } else { "project" });
    let exported = |name: &str| {
        let default =
            format!(r"(module\.exports\s*=|export default)\s*((async |function |class )\s*)*{}\b", regex::escape(name));
        let is_default =
            matches!(name, "exports" | "default") || regex::Regex::new(&default).is_ok_and(|own| own.is_match(&text));
        if is_default { whole.to_owned() } else { format!("project.{name}") }
    };
    let (name, owner) = (entry.names.concat(), entry.owner.trim_end_matches('.'));
    let constructor = place.source.functions().find(|own| own.owner == entry.owner && own.names == ["constructor"]);
    let given: Vec<&str> =
        constructor.iter().flat_map(|own| parameters_of(&place.source, own)).map(|own| guess(&own)).collect();
    match owner {
        "" => exported(&name),
        _ if text.contains(&format!("class {owner}")) => {
            format!("new {}({}).{name}", exported(owner), given.join(", "))
        }
        _ => format!("{}.{name}", exported(owner)),
    }
}

/// Each way to call the project with `carrier`, after the words for it.
fn calls(place: &Place, carrier: &str) -> Vec<(String, String)> {
    let mut found = Vec::new();
    for entry in entries(place) {
        let parameters = parameters_of(&place.source, entry);
        // A folder or a connection is the caller's own choice, and no input.
        for input in parameters.iter().filter(|own| GUESSES[..3].iter().all(|(_, code)| *code != guess(own))) {
            let given: Vec<&str> =
                parameters.iter().map(|own| if own == input { carrier } else { guess(own) }).collect();
            let call = format!("{}({})", access(place, entry), given.join(", "));
            let call =
                if given.contains(&GUESSES[0].1) { format!("new Promise((resolve, reject) => {call})") } else { call };
            found.push((format!("`{input}` to `{}`", entry.qualified_name()), call));
        }
    }
    found.truncate(MOST_CALLS);
    found
}

struct Draft<'a> {
    place: &'a Place,
    path: String,
    imports: String,
}

impl<'a> Draft<'a> {
    fn new(session: &Session<'_>, place: &'a Place) -> Self {
        let (tree, source) = (session.base().tree(), place.source.path());
        let (runner, folder) =
            (runner_of(tree), test_folder(tree, session.base().layout()).unwrap_or("test/".to_owned()));
        let (is_typed, is_module) = (source.contains(".ts"), place.is_module() || runner == Some(Runner::Vitest));
        let ending = if is_typed {
            "ts"
        } else if is_module && runner != Some(Runner::Jest) {
            "mjs"
        } else if source.ends_with(".cjs") {
            "cjs"
        } else {
            "js"
        };
        let stem =
            format!("{folder}{}-{}", place.function.names.concat(), place.class.name.to_lowercase()).replace(' ', "-");
        let path = (0..)
            .map(|number| format!("{stem}{}.test.{ending}", "-again".repeat(number)))
            .find(|path| !tree.contains(path));
        let own =
            format!("./{}{}", "../".repeat(folder.matches('/').count()), source.strip_suffix(".ts").unwrap_or(source))
                .replace("./../", "../");
        let framework = match runner {
            Some(Runner::Jest | Runner::Mocha) => None,
            Some(Runner::Vitest) => Some(("{ it }", "vitest")),
            _ => Some(("{ it }", "node:test")),
        };
        let modules = ["assert", "fs", "os", "path"]
            .map(|name| (name, name))
            .into_iter()
            .chain(framework)
            .chain([("project", &*own)]);
        let import = |(name, module): (&str, &str)| match (is_module, name) {
            (false, _) => format!("const {name} = require('{module}');\n"),
            (_, "project") if !place.is_module() => format!("import project from '{module}';\n"),
            (_, "{ it }") => format!("import {name} from '{module}';\n"),
            _ => format!("import * as {name} from '{module}';\n"),
        };
        let imports = is_typed.then(|| "// @ts-nocheck\n".to_owned()).into_iter().chain(modules.map(import)).collect();
        Self { place, path: path.unwrap_or_default(), imports }
    }

    fn write(&self, form: &JavaScriptForm, call: &str, controls: &[&String]) -> Option<File> {
        let probes = self.place.class.templates().filter(|(technique, _)| form.techniques.0.is_match(technique));
        let probes: serde_json::Map<_, _> = probes.map(|(technique, text)| (technique.clone(), json!(text))).collect();
        let parts = [
            ("$CONTROLS", &*json!(controls).to_string()),
            ("$CONTROL", &form.control),
            ("$CALL", call),
            ("$CHECK", self.place.class.file("check.js")),
            ("$PROBES", &format!("{:#}", json!(probes))),
        ];
        let body =
            parts.iter().fold(include_str!("template.js").to_owned(), |text, (name, code)| text.replace(name, code));
        Some(File::new(format!("{}\n{body}", self.imports)))
    }
}

/// The regression test, and a note on the call that it makes.
pub fn reproduce(session: &Session<'_>, place: &Place) -> Result<Result<(ChangeSet, String), Obstacle>, Error> {
    let (draft, location) = (Draft::new(session, place), place.location());
    let (all_controls, mut logs, mut stopped) = (Vec::from_iter(&place.class.controls), Vec::new(), None);
    for (form, (words, call)) in
        place.recipe.forms.iter().flat_map(|form| calls(place, &form.carrier).into_iter().map(move |own| (form, own)))
    {
        let edits = Edits::from([(draft.path.clone(), draft.write(form, &call, &all_controls))]);
        let start = Start { edits, test_files: vec![draft.path.clone()], ..Start::default() };
        let logged =
            session.run_on_base("the probes and controls", start, Plan { profile: true, ..Plan::default() })?;
        let reaches = |test: &&TestResult| {
            test.functions.iter().any(|own| own.path == location.path && place.function.lines.contains(&own.line))
        };
        let tests = || logged.run.results.iter().filter(reaches);
        let works = |word: &&String| tests().any(|test| test.passed() && test.id.ends_with(&format!("::takes {word}")));
        let controls: Vec<&String> = all_controls.iter().copied().filter(works).collect();
        let has_effect = |test: &TestResult| {
            test.function.starts_with("stops") && test.failure().is_some_and(|own| own.kind == FailureKind::Assertion)
        };
        if !controls.is_empty() && tests().any(has_effect) {
            let test =
                FileChange { path: draft.path.clone(), before: None, after: draft.write(form, &call, &controls) };
            let stand_in = if call.contains("database()") {
                " A stand-in took the place of the database, so try the query on yours."
            } else {
                ""
            };
            let note = format!(
                "The probes were sent as {words}. Calling a function does not show that a request can reach it.{stand_in}"
            );
            return Ok(Ok(([test].into_iter().collect(), note)));
        }
        stopped = stopped.or((!controls.is_empty()).then_some(words));
        logs.push(logged.log);
    }
    let (reason, text) = match stopped {
        Some(words) => (NotReproduced::ProbesStopped, format!("no probe has an effect at {location} as {words}")),
        None => {
            (NotReproduced::NotReached, format!("no call of an exported function was found that reaches {location}"))
        }
    };
    Ok(Err(Obstacle { reason, claim: Claim::new(text, logs).at(&location.path, location.line) }))
}
