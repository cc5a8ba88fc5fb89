//! Turns a class's repair rules into patches for one place.

use std::collections::BTreeMap;

use provefix_catalog::{Pattern, Rule};
use provefix_evidence::{ChangeSet, File, FileChange};
use provefix_syntax::Source;
use provefix_syntax::python::{Module, Splice};

use super::codebase::Codebase;
use super::places::Place;
use super::site::Site;
use super::values;

const MOST_COMBINATIONS: usize = 64;

pub struct Repair {
    pub fix: ChangeSet,
    pub notes: Vec<String>,
}

#[derive(Clone)]
struct Edit {
    rule: &'static Rule,
    /// Each with the path of its file.
    splices: Vec<(String, Splice)>,
}

/// One patch for each choice of a rule for each sink, the smallest first.
pub fn repairs<'a>(codebase: &'a Codebase<'a>, place: &Place<'a>, oldest_python: &[u64]) -> Vec<Repair> {
    let (mut combinations, mut notes): (Vec<Vec<Edit>>, _) = (vec![Vec::new()], Vec::new());
    for site in &place.sites {
        let rules = site.sink.rules.iter().map(|name| &place.class.recipe().rules[name]);
        let edits: Vec<Edit> = rules
            .filter(|rule| rule.python.as_slice() <= oldest_python)
            .filter_map(|rule| {
                Some(Edit { rule, splices: apply(codebase, site, rule).filter(|splices| !splices.is_empty())? })
            })
            .collect();
        if edits.is_empty() {
            notes.push(format!("No rule fits the call at {}, which is left as it is.", site.location()));
            continue;
        }
        let extended =
            combinations.iter().flat_map(|start| edits.iter().map(|edit| [start.clone(), vec![edit.clone()]].concat()));
        combinations = extended.take(MOST_COMBINATIONS).collect();
    }
    let finish = |edits: &Vec<Edit>| {
        let mut notes: Vec<String> = edits.iter().map(|edit| edit.rule.summary.clone()).chain(notes.clone()).collect();
        notes.dedup();
        Some(Repair { fix: patch(codebase, place, edits).filter(|fix| !fix.is_empty())?, notes })
    };
    let mut repairs: Vec<Repair> = combinations.iter().filter_map(finish).collect();
    repairs.sort_by_cached_key(|repair| (size(&repair.fix), repair.fix.to_patch()));
    repairs.dedup_by(|left, right| left.fix == right.fix);
    repairs
}

fn size(fix: &ChangeSet) -> usize {
    let patch = fix.to_patch();
    patch.split(|byte| *byte == b'\n').filter(|line| line.starts_with(b"+")).map(<[u8]>::len).sum()
}

/// `None` when the rule does not fit.
fn apply<'a>(codebase: &'a Codebase<'a>, site: &Site<'a>, rule: &'a Rule) -> Option<Vec<(String, Splice)>> {
    let walk = site.walk(codebase, &rule.quotes);
    let holes = walk.iter().flat_map(|walk| &walk.holes);
    let fits = Pattern::admits(&rule.when, &rule.unless, &site.whole.source())
        && Pattern::admits(&rule.file, &rule.not_file, &site.module.whole().source())
        && !(rule.whole_input && holes.clone().next().is_some());
    let mut splices = fits.then(Vec::new)?;
    if let Some(function) = &rule.function {
        splices.push((site.call()?.function.bytes(), site.fill(function, &[])?));
    }
    if let Some(argument) = &rule.argument {
        splices.push((site.argument?.bytes(), site.fill(argument, &[])?));
    }
    splices.extend(arguments(site, rule)?);
    splices.extend(paths(site, rule)?);
    if let Some(placeholder) = &rule.bind {
        splices.extend(values::bind(site, placeholder)?);
    }
    if rule.words {
        splices.extend(values::words(site)?);
    }
    for text in
        site.argument.filter(|_| !rule.rewrites.is_empty()).into_iter().flat_map(|own| site.module.flow(own).texts)
    {
        let rewrite = |text: String, (pattern, new): &(Pattern, String)| pattern.0.replace_all(&text, new).into_owned();
        splices.push((text.whole.bytes(), rule.rewrites.iter().fold(text.whole.source(), rewrite)));
    }
    let in_file = |module: &Module<'_>, splices: Vec<Splice>| {
        splices.into_iter().map(|splice| (module.source.path().to_owned(), splice)).collect::<Vec<_>>()
    };
    let wrapped = holes.filter_map(|hole| Some(in_file(&hole.module, values::wrap(site, rule, hole)?)));
    Some(in_file(&site.module, splices).into_iter().chain(wrapped.flatten()).collect())
}

fn arguments(site: &Site<'_>, rule: &Rule) -> Option<Vec<Splice>> {
    let mut splices = Vec::new();
    for (place, template) in &rule.set {
        let (call, code, position) = (site.call()?, site.fill(template, &[])?, place.parse::<usize>().ok());
        splices.push(match (call.argument(position, Some(place)), position) {
            (Some(old), _) => (old.value.bytes(), code),
            (None, Some(position)) => {
                let end = call.argument(position.checked_sub(1), None)?.bytes.end;
                (end..end, format!(", {code}"))
            }
            (None, None) => call.adding(&format!("{place}={code}")),
        });
    }
    for place in &rule.drop {
        let call = site.call()?;
        splices.extend(call.argument(place.parse().ok(), Some(place)).map(|old| call.dropping(&old.bytes)));
    }
    Some(splices)
}

fn paths(site: &Site<'_>, rule: &Rule) -> Option<Vec<Splice>> {
    let mut splices = Vec::new();
    for joined in site.joined() {
        if let Some(join) = &rule.join {
            let call = joined.whole.as_call().filter(|call| site.module.calls(call, "os.path.join"))?;
            splices.push((call.function.bytes(), join.clone()));
        }
        if let Some(path) = &rule.path {
            let facts = [("folder", joined.folder?), ("path", joined.whole.source())];
            splices.push((joined.whole.bytes(), site.fill(path, &facts)?));
        }
    }
    Some(splices)
}

/// The edits, with the helpers and the imports that they need.
fn patch(codebase: &Codebase<'_>, place: &Place<'_>, edits: &[Edit]) -> Option<ChangeSet> {
    let annotated = Source::parse("repairs.py", place.class.file("repairs.py"));
    let library = Source::parse("repairs.py", Module::new(&annotated)?.unannotated()?);
    let mut by_file: BTreeMap<&String, (Vec<Splice>, Vec<String>)> = BTreeMap::new();
    for (edit, (path, splice)) in edits.iter().flat_map(|edit| edit.splices.iter().map(move |splice| (edit, splice))) {
        let (splices, imports) = by_file.entry(path).or_default();
        splices.push(splice.clone());
        imports.extend(edit.rule.imports.iter().cloned());
    }
    let change = |(path, (mut splices, mut imports)): (&String, (Vec<Splice>, Vec<String>))| {
        let module = codebase.module(path)?;
        let edited = Source::parse(path, module.spliced(splices.clone())?);
        let new_names = &Module::new(&edited)?.whole().variables() - &module.whole().variables();
        let (needed, helpers) = Module::new(&library)?.needed_for(new_names, &|name| module.defines(name));
        imports.extend(needed);
        imports.sort();
        imports.dedup();
        let first = splices.iter().map(|(bytes, _)| bytes.start).min()?;
        let mut additions = module.importing(&Module::new(&Source::parse(path, imports.join("\n")))?)?;
        if !helpers.is_empty() {
            additions.push(module.defining(first, &helpers.join("\n\n\n"))?);
        }
        splices.splice(..0, additions);
        let before = codebase.tree.read(path).ok()??;
        let after = File { bytes: module.spliced(splices)?, ..before };
        Some(FileChange { path: path.clone(), before: Some(before), after: Some(after) })
    };
    by_file.into_iter().map(change).collect()
}
