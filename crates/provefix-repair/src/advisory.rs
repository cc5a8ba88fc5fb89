//! An advisory about the project itself: upstream's own test stands in where nobody gave one.

use provefix_evidence::{Candidate, Verdict};
use provefix_verify::{Advised, Error, Session};

use crate::{Backport, Brief, Search, judge_with_own_test, search};

const BY_CATALOG: &str = "provefix's catalog wrote it";

/// Tries the backport on upstream's test, and else `otherwise`, whose proposers must not see what came from the oracle.
pub fn repair_advised<E: From<Error>>(
    session: &Session<'_>,
    brief: &Brief<'_>,
    otherwise: impl FnOnce() -> Result<Search, E>,
) -> Result<Search, E> {
    let advised = if session.has_test(brief.tests) { None } else { session.advised()? };
    let Some(advised) = advised else {
        return Ok(credited_to_author(session, otherwise()?));
    };
    let first = search(session, &[&Backport(session)], &Brief { tests: &advised.tests, ..*brief })?;
    let first = with_note(first, upstream(&advised));
    if first.judgement.verdict == Verdict::Verified {
        return Ok(first);
    }
    let second = credited_to_author(session, otherwise()?);
    let attempts = [first.attempts.clone(), second.attempts.clone()].concat();
    Ok(Search { attempts, ..if second.judgement.verdict == Verdict::Verified { second } else { first } })
}

/// As [`judge_with_own_test`], but upstream's test comes before the catalog's.
pub fn judge_advised(session: &Session<'_>, mut candidate: Candidate, adapter: Option<&str>) -> Result<Search, Error> {
    if session.has_test(&candidate.tests) {
        return Ok(credited(session, judge_with_own_test(session, candidate, adapter)?, "it came with the patch"));
    }
    match session.advised()? {
        Some(advised) if session.can_be_judged_by(&advised, &candidate.fix)? => {
            candidate.tests = advised.tests.clone();
            Ok(with_note(judge_with_own_test(session, candidate, adapter)?, upstream(&advised)))
        }
        _ => Ok(credited(session, judge_with_own_test(session, candidate, adapter)?, BY_CATALOG)),
    }
}

fn upstream(advised: &Advised) -> String {
    let tests = advised.red.iter().take(3).map(|id| format!("`{id}`")).collect::<Vec<_>>().join(", ");
    format!(
        "The reproducer: upstream added it in the fixed release ({tests}). It was chosen by the advisory's id or words."
    )
}

fn credited_to_author(session: &Session<'_>, found: Search) -> Search {
    let writes_no_tests =
        |candidate: &Candidate| ["backport", "rules", "upgrade"].contains(&candidate.proposer.as_str());
    let is_catalogs = found.candidate.as_ref().is_some_and(writes_no_tests);
    credited(session, found, if is_catalogs { BY_CATALOG } else { "the proposer or provefix's catalog wrote it" })
}

pub fn credited(session: &Session<'_>, found: Search, unless_given: &str) -> Search {
    let has_test = found.candidate.as_ref().is_some_and(|candidate| session.has_test(&candidate.tests));
    let supplier = if session.has_test(&Default::default()) { "the user gave it" } else { unless_given };
    let is_told = has_test && session.finding().advisory.is_some();
    if is_told { with_note(found, format!("The reproducer: {supplier}.")) } else { found }
}

fn with_note(mut found: Search, note: String) -> Search {
    found.candidate.iter_mut().for_each(|candidate| candidate.notes.insert(0, note.clone()));
    found
}
