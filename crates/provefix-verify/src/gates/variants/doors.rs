//! Other functions with the flaw: a patch may shut one door and leave the one beside it open.
//!
//! A changed function is made to hand its arguments to a neighbour, and the regression test runs as it is.

use std::collections::BTreeSet;

use provefix_catalog::Probe;
use provefix_evidence::{Claim, Edits};
use provefix_project::{FailureKind, Plan};
use provefix_syntax::{Definition, Revision, Source, Token, TokenKind};

use crate::experiment::{self, Experiment};
use crate::session::read;
use crate::study::{Case, Study};
use crate::wording::code;
use crate::{Error, parallel};

const MOST_DOORS: usize = 6;
/// Two functions are alike when they share this many tokens in a row.
const SHARED_RUN: usize = 9;

struct Door<'s> {
    revision: &'s Revision,
    changed: &'s Definition,
    neighbour: &'s Definition,
    text: Vec<u8>,
}

pub fn open_doors(study: &Study<'_>) -> Result<Vec<Claim>, Error> {
    let mut doors = Vec::new();
    for revision in &study.subject.sources {
        doors.extend(candidates(study, revision)?);
    }
    let doors: Vec<Door<'_>> =
        parallel::spread(doors, |door| door.neighbour.qualified_name()).into_iter().take(MOST_DOORS).collect();
    Ok(parallel::map(study.subject.jobs(), &doors, |door| try_door(study, door))?.into_iter().flatten().collect())
}

/// Unchanged functions that share code with the old version of a changed one, or that upstream changed too.
fn candidates<'s>(study: &Study<'_>, revision: &'s Revision) -> Result<Vec<Door<'s>>, Error> {
    let (before, after) = (&revision.before, &revision.after);
    let fixed = study.subject.session.oracle.map(|oracle| read(oracle.tree(), revision.path())).transpose()?.flatten();
    let fixed = fixed.map(|file| Source::parse(revision.path(), file.bytes));
    let (unchanged, changed): (Vec<_>, Vec<_>) =
        after.functions().partition(|function| after.is_alike(function, before));
    let mut doors = Vec::new();
    for changed in changed.into_iter().filter(|own| study.reds().any(|case| case.may_run(revision.path(), &own.lines)))
    {
        let Some(old) = before.counterpart(changed) else { continue };
        let own_runs = runs(before.tokens_in(&old.bytes));
        for neighbour in unchanged.iter().copied() {
            let tokens = after.tokens_in(&neighbour.bytes);
            let calls_it =
                tokens.iter().any(|token| token.kind == TokenKind::Name && changed.names.contains(&token.text));
            let is_suspect = match &fixed {
                Some(fixed) => fixed.counterpart(neighbour).is_some() && !after.is_alike(neighbour, fixed),
                None => !own_runs.is_disjoint(&runs(tokens)),
            };
            let text = (is_suspect && !calls_it).then(|| after.redirected(changed, neighbour)).flatten();
            doors.extend(text.map(|text| Door { revision, changed, neighbour, text }));
        }
    }
    Ok(doors)
}

/// The runs of tokens that lie within one statement of a function's body.
fn runs(tokens: &[Token]) -> BTreeSet<Vec<(TokenKind, &str)>> {
    let statements = tokens.split(|token| token.kind == TokenKind::Structure).skip(1);
    statements
        .flat_map(|statement| statement.windows(SHARED_RUN))
        .map(|run| run.iter().map(Token::key).collect())
        .collect()
}

fn try_door(study: &Study<'_>, door: &Door<'_>) -> Result<Option<Claim>, Error> {
    let path = door.revision.path();
    let edits = Edits::from([study.subject.replacing(path, door.text.clone())]);
    let cases: Vec<&Case> = study.reds().filter(|case| case.may_run(path, &door.changed.lines)).take(3).collect();
    let run = |purpose: &str, plan: &Plan| study.patch.run(purpose, &edits, plan, Study::time(cases.iter().copied()));
    let logged =
        run(&format!("the attack sent to {}", door.neighbour.qualified_name()), &study.plan(cases.iter().copied()))?;
    let Some(case) = cases.iter().find(|case| case.is_red_in(&logged.run)) else { return Ok(None) };
    // The test may fail only because the neighbour does another job. Then it fails with a harmless input too.
    let expects_refusal = case.failure().is_some_and(|failure| failure.kind == FailureKind::NotRefused);
    if !expects_refusal {
        let Some(input) = study.payloads(case).first().copied() else { return Ok(None) };
        let twin =
            Experiment { case, input, probe: Probe::new("a harmless twin", study.subject.session.marks.twin.clone()) };
        if twin.read(study, &run("a harmless twin", &experiment::plan(study, &[&twin]))?, 0).is_red_as(case) {
            return Ok(None);
        }
    } else if study.oracle.is_none() {
        return Ok(None);
    }
    let [open, shut] = [door.neighbour, door.changed].map(|function| code(&function.qualified_name()));
    let text = format!(
        "{open} is still open: with the attack sent there in place of {shut}, the test fails as it does on the base"
    );
    Ok(Some(study.subject.claim_at(text, door.revision, *door.neighbour.lines.start(), &[logged.log])))
}
