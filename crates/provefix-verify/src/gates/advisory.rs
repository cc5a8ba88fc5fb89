//! Is the flaw that the patch fixes the advisory's, and not another? It is part of the `oracle` gate.

use provefix_catalog::Class;
use provefix_evidence::Claim;
use provefix_project::{FailureKind, Standing, TestResult};

use super::Answer;
use crate::advised::{Advised, Relevance, fails_alike};
use crate::study::Study;
use crate::wording::{self, code, ending};
use crate::{Error, compare};

const SETTLE: &str = "Give a test of the advisory's flaw with `--test`, or the release that fixed it with `--oracle`.";

pub fn judge(study: &Study<'_>, answer: &mut Answer) -> Result<(), Error> {
    let (subject, session) = (study.subject, study.subject.session);
    let (Some(id), Some(relevance)) = (&session.finding.advisory, Relevance::new(session.finding, &[])) else {
        return Ok(());
    };
    let exposures = session.base.dependencies().map(|own| own.exposures(&session.finding.affected)).unwrap_or_default();
    let has = |test: fn(&Standing) -> bool| exposures.iter().any(|exposure| test(&exposure.standing));
    let is_own = has(|standing| *standing == Standing::Own);
    // For a dependency's flaw, the `build` gate compares what is installed with the advisory.
    if !is_own
        && has(|standing| matches!(standing, Standing::Affected(_) | Standing::Unknown(_)))
        && subject.sources.is_empty()
    {
        return Ok(());
    }
    if let Some(advised) = session.advised()?
        && by_upstream_test(study, id, &advised, answer)?
    {
        return Ok(());
    }
    let names_others = session.finding.affected.iter().all(|entry| entry.ecosystem.is_some())
        && !exposures.is_empty()
        && !has(|standing| matches!(standing, Standing::Own | Standing::Affected(_) | Standing::Unknown(_)));
    let changed = || subject.sources.iter().flat_map(|revision| revision.affected_functions());
    let class = session.finding.cwe.and_then(|cwe| Class::of(cwe.0));
    let attacks = || study.reds().flat_map(|case| &case.observed.inputs).any(|input| study.suspects(input));
    let crashes = || {
        study
            .reds()
            .filter_map(|case| case.failure())
            .any(|own| matches!(own.kind, FailureKind::Crash | FailureKind::Hang))
    };
    let is_tied = !session.settings.test_files.is_empty()
        || session
            .finding
            .location
            .as_ref()
            .is_some_and(|place| subject.sources.iter().any(|own| own.path() == place.path))
        || ((session.oracle.is_some() || !names_others)
            && (changed().flat_map(|function| &function.names).any(|name| relevance.names(name))
                || (class.is_some() && attacks())
                || (session.oracle.is_some() && crashes())));
    if !is_tied {
        let text = format!("nothing shows that the flaw which the patch fixes is that of {id}");
        answer.doubt(Claim::new(text, [subject.patch.clone(), subject.tests_patch.clone()]), SETTLE);
    }
    Ok(())
}

/// Says whether upstream's tests settled the question.
fn by_upstream_test(study: &Study<'_>, id: &str, advised: &Advised, answer: &mut Answer) -> Result<bool, Error> {
    let subject = study.subject;
    let [before, after] = subject.session.run_advised(advised, subject.patched(), &subject.candidate.fix)?;
    let claim = |test: &str, remark: &str| {
        let text = format!(
            "upstream's test for {id}, {}, {} on the patch{remark}",
            code(test),
            ending(after.run.result(test))
        );
        Claim::new(text, [after.log.clone(), before.log.clone()].into_iter().chain(advised.logs.clone()))
    };
    if let Some(passed) = after.run.passed().next() {
        answer.prove(claim(&passed.id, ""));
        return Ok(true);
    }
    let is_untouched = |test: &String| {
        let [old, new] = [&before, &after].map(|logged| logged.run.result(test).and_then(|own| own.observed.as_ref()));
        let kind = after.run.result(test).and_then(TestResult::failure).map(|failure| failure.kind);
        let acts_alike = old.zip(new).is_none_or(|(old, new)| compare::acts_alike(old, new));
        fails_alike(&before, &after, test)
            && (acts_alike || matches!(kind, Some(FailureKind::Crash | FailureKind::Hang)))
    };
    let (first, is_open) = (&advised.red[0], advised.red.iter().all(is_untouched));
    if is_open {
        let claim = claim(first, " as on the base: the patch fixes something else");
        answer.refute(claim.showing(wording::failure(&after, first)));
    } else {
        answer.note(claim(first, ", which treats its input otherwise than the base does"));
    }
    Ok(is_open)
}
