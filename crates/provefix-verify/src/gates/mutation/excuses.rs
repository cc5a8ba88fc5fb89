//! Why a change that no test notices may stay in a verified patch.

use provefix_syntax::{Definition, DefinitionKind, Hunk, MutantKind, Revision, Source, Statement, Token, TokenKind};

use super::faults::{Fault, statement_at};
use crate::study::{Study, runs};

const NEARBY_LINES: u32 = 8;

/// `noticed` are the faults that a test did notice.
pub fn excuse(study: &Study<'_>, fault: &Fault<'_>, noticed: &[&Fault<'_>]) -> Option<&'static str> {
    let (revision, statements) = (fault.revision, fault.revision.after.statements());
    let hunk = &revision.hunks[fault.hunk];
    let tokens: Vec<&Token> = match &fault.mutant {
        Some(mutant) => revision.after.tokens_in(&mutant.bytes).iter().collect(),
        None => hunk.added.iter().collect(),
    };
    let only_adds = fault.mutant.is_some() || hunk.removed.is_empty();
    let around = |token: &&Token| {
        statements.iter().filter(|statement| statement.bytes.contains(&token.offset)).collect::<Vec<_>>()
    };
    let all = |test: &dyn Fn(&Statement) -> bool| {
        !tokens.is_empty() && tokens.iter().all(|token| around(token).into_iter().any(test))
    };
    let is_unrun =
        |statement: &Statement| !study.cases.iter().any(|case| runs(&case.observed, revision.path(), &statement.lines));
    // Lines that run on import are not seen, so there only a whole function can be known not to run.
    let is_traced = |statement: &Statement| revision.after.function_at(*statement.lines.start()).is_some();
    let is_new = |statement: &Statement| revision.added().any(|token| token.offset == statement.bytes.start);
    let is_elsewhere = |other: &&&Fault<'_>| other.mutant.is_none() && !other.is_in_hunk_of(fault);
    let is_whole_step =
        fault.mutant.as_ref().is_none_or(|mutant| matches!(mutant.kind, MutantKind::Statement | MutantKind::Argument));
    let edit = revision.edit(hunk);
    if all(&|statement| statement.depends_on_runtime && is_unrun(statement) && is_traced(statement)) {
        Some("it is dead on this runtime")
    } else if fault.mutant.is_none()
        && noticed
            .iter()
            .filter(is_elsewhere)
            .any(|other| edit.repeats(&other.revision.edit(&other.revision.hunks[other.hunk])))
    {
        Some("it is the same repair at a sibling place")
    } else if is_whole_step && hardens(study, fault, &statements) {
        Some("it only makes a call safer")
    } else if is_whole_step && only_adds && all(&|statement| is_new(statement) && only_refuses(study, statement)) {
        Some("it can only refuse an input")
    } else if fault.mutant.is_none() && has_moved(fault) {
        Some("its code has only moved within the function, and is judged at its new place")
    } else if fault.mutant.is_none() && is_respelling(study, fault) {
        Some("it brings in no new value or step, and tests run it with the same results")
    } else if is_whole_step && only_adds && all(&|statement| is_new(statement) && statement.only_releases) {
        Some("it only releases a resource")
    } else if is_upstreams(study, fault, noticed) {
        Some("the fixed release has the same code beside its repair")
    } else if revision.after.definition_at(fault.line()).is_some_and(|own| is_version(revision, own)) {
        Some("it only gives the version")
    } else {
        None
    }
}

fn has_moved(fault: &Fault<'_>) -> bool {
    let (revision, hunk) = (fault.revision, &fault.revision.hunks[fault.hunk]);
    let function =
        hunk.removed.first().and_then(|token| revision.after.counterpart(revision.before.function_at(token.line)?));
    let mut others =
        revision.hunks.iter().filter(|other| function.is_some_and(|own| own.lines.contains(&other.after.start)));
    let is_same = |tokens: &[Token]| {
        let tokens = tokens.iter().filter(|token| token.kind != TokenKind::Structure);
        tokens.map(Token::key).eq(hunk.removed.iter().map(Token::key))
    };
    let statements = revision.after.statements();
    let brings_it = |other: &Hunk| {
        let mut new = statements.iter().filter(|own| other.after.contains(own.lines.start()));
        is_same(&other.added) || new.any(|own| is_same(revision.after.tokens_in(&own.bytes)))
    };
    hunk.added.is_empty() && others.any(brings_it)
}

/// Whether a hunk only changes brackets, or reaches the same values another way in lines that tests run.
fn is_respelling(study: &Study<'_>, fault: &Fault<'_>) -> bool {
    let (revision, hunk) = (fault.revision, &fault.revision.hunks[fault.hunk]);
    let changed = || hunk.added.iter().chain(&hunk.removed);
    let is_bracket = |token: &Token| matches!(token.text.as_str(), "(" | ")" | "[" | "]");
    let is_old_name = |token: &Token| revision.before.tokens().iter().any(|old| old.key() == token.key());
    let function = revision.after.function_at(hunk.after.start);
    let has_moved = |name: &Token| {
        revision
            .added()
            .any(|new| new.key() == name.key() && function.is_some_and(|own| own.bytes.contains(&new.offset)))
    };
    // A name may move within its function, but not go.
    let calls_stay = hunk.removed.iter().filter(|token| token.kind == TokenKind::Name).all(has_moved);
    let is_route =
        |token: &Token| token.text == "." || is_bracket(token) || (token.kind == TokenKind::Name && is_old_name(token));
    let is_run = study.cases.iter().any(|case| runs(&case.observed, revision.path(), &hunk.lines()));
    let is_one_for_one = hunk.before.len() == hunk.after.len() && changed().next().is_some();
    let swaps_brackets = hunk.added.len() == hunk.removed.len()
        && changed().all(is_bracket)
        && hunk.added.iter().zip(&hunk.removed).all(|(new, old)| new.text != old.text);
    is_one_for_one && (swaps_brackets || (is_run && calls_stay && changed().all(is_route)))
}

/// Whether the oracle has this very definition, and a needed hunk is in it, in its class or right beside it.
fn is_upstreams(study: &Study<'_>, fault: &Fault<'_>, noticed: &[&Fault<'_>]) -> bool {
    let after = &fault.revision.after;
    let Some(own) = after.definition_at(fault.line()) else { return false };
    let is_near = |other: &&Fault<'_>| {
        let theirs = after.definition_at(other.line());
        let together = theirs
            .is_some_and(|theirs| theirs.bytes == own.bytes || (!own.owner.is_empty() && theirs.owner == own.owner));
        std::ptr::eq(other.revision, fault.revision)
            && (together || other.line().abs_diff(fault.line()) <= NEARBY_LINES)
    };
    let fixed = || study.subject.session.oracle?.tree().read(after.path()).ok()?;
    fault.tests_necessity()
        && noticed.iter().any(is_near)
        && fixed().is_some_and(|file| after.is_alike(own, &Source::parse(after.path(), file.bytes)))
}

fn is_version(revision: &Revision, definition: &Definition) -> bool {
    let is_named = definition.names.iter().any(|name| name.trim_matches('_').eq_ignore_ascii_case("version"));
    let names = revision.after.tokens_in(&definition.bytes).iter().filter(|token| token.kind == TokenKind::Name);
    definition.kind == DefinitionKind::Assignment && is_named && names.count() == 1
}

fn only_refuses(study: &Study<'_>, statement: &Statement) -> bool {
    let is_guard = |revision: &Revision, name: &String| {
        let statements = revision.after.statements();
        let mut functions = revision.after.functions().filter(|function| function.names.contains(name));
        functions.any(|function| statements.iter().any(|own| own.bytes == function.bytes && own.only_refuses))
    };
    statement.only_refuses
        || statement
            .calls
            .as_ref()
            .is_some_and(|name| study.subject.sources.iter().any(|revision| is_guard(revision, name)))
}

/// Whether all that the fault takes away are settings that the class knows as safer.
fn hardens(study: &Study<'_>, fault: &Fault<'_>, statements: &[Statement]) -> bool {
    let (revision, hunk) = (fault.revision, &fault.revision.hunks[fault.hunk]);
    let mut changed = match &fault.mutant {
        Some(mutant) => revision.after.tokens_in(&mutant.bytes),
        None => &hunk.added,
    }
    .iter()
    .filter(|token| token.text != ",")
    .peekable();
    let Some(statement) = changed.peek().and_then(|token| statement_at(statements, token.offset)) else { return false };
    let tokens = revision.after.tokens_in(&statement.bytes);
    let settings = study.class.iter().flat_map(|class| &class.hardening);
    let mut safe: Vec<usize> = Vec::new();
    for (setting, start) in settings.flat_map(|setting| (0..tokens.len()).map(move |start| (setting, start))) {
        let mut spelled = String::new();
        let length = tokens[start..].iter().take(8).position(|token| {
            spelled.push_str(&token.text);
            spelled == *setting
        });
        safe.extend(length.into_iter().flat_map(|length| &tokens[start..=start + length]).map(|token| token.offset));
    }
    let removes_no_step = fault.mutant.is_some() || hunk.removed.iter().all(|token| token.kind == TokenKind::Symbol);
    removes_no_step && changed.all(|token| safe.contains(&token.offset))
}
