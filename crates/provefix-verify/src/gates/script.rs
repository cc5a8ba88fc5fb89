//! What a report's script proves by no longer showing the flaw. It is part of the `reproducer` gate.
//!
//! A script has no controls and often no assertion, so it may be quiet only because it no longer gets to its attack.

use provefix_catalog::Probe;
use provefix_evidence::Claim;
use provefix_project::{CallResult, Input, Observed};

use super::Answer;
use crate::Error;
use crate::compare::{acts_alike, raises};
use crate::experiment::Experiment;
use crate::study::{Case, Study};
use crate::wording::{code, literal};

const MOST_INPUTS: usize = 2;
const SETTLE: &str = "Turn the script into a test that sends each attack, and a legitimate input, on its own.";

pub fn cross_examine(study: &Study<'_>, answer: &mut Answer) -> Result<(), Error> {
    let session = study.subject.session;
    let Some(script) = &session.settings.script else { return Ok(()) };
    let claim = |text: &str| Claim::new(text, study.logs.clone());
    let Some(case) = study.reds().find(|case| case.green.file == script.test) else {
        let text = "the script is not among the red tests, so the flaw that the patch fixes may be another";
        answer.doubt(claim(text), "Run `provefix reproduce` with the script, to see what it does on the base.");
        return Ok(());
    };
    let mut attacks = study.payloads(case);
    attacks.retain(|input| input.enters || input.reaches);
    if attacks.iter().any(|input| study.suspects(input)) {
        attacks.retain(|input| study.suspects(input));
    }
    if attacks.is_empty() {
        let claim = claim("no input of the script is seen to enter the project, so its attack cannot be varied");
        if study.reds().any(|other| other.green.file != script.test) {
            answer.note(claim);
        } else {
            answer.doubt(claim, "Add a `--test` or a `--reproducer`, or `--cwe` for the catalog to write a test.");
        }
    } else if let Some(unsent) = unsent_attack(study, case) {
        let text = format!("on the patch, the script ends before it sends {}", code(&literal(&unsent.data)));
        answer.doubt(claim(&text), SETTLE);
    } else {
        runs_its_course(study, case, &attacks[..attacks.len().min(MOST_INPUTS)], answer)?;
    }
    Ok(())
}

/// A refusal of its first attack may end a script that has more.
fn unsent_attack<'c>(study: &Study<'_>, case: &'c Case) -> Option<&'c Input> {
    let (_, before) = case.with_base().filter(|(_, before)| before.calls.len() > case.observed.calls.len())?;
    let is_sent = |input: &Input| case.observed.inputs.iter().any(|own| own.enters && own.data == input.data);
    let is_attack = |input: &Input| study.class.is_none() || study.suspects(input);
    before.inputs.iter().find(|input| input.enters && is_attack(input) && !is_sent(input))
}

/// With a harmless input in place of its attack, the script has to go as far on the patch as on the base.
fn runs_its_course(study: &Study<'_>, case: &Case, attacks: &[&Input], answer: &mut Answer) -> Result<(), Error> {
    let has_controls = study.legitimate().next().is_some() || study.subject.sources.is_empty();
    let mut doubt = None;
    for input in attacks {
        let probe = Probe::new("a harmless twin", study.subject.session.marks.twin.clone());
        let experiment = Experiment { case, input, probe };
        let [before, after] = [experiment.run(study, &study.base)?, experiment.run(study, &study.patch)?];
        let claim = |text: &str| experiment.claim(format!("with a harmless input, {text}"), &[&after, &before]);
        if after.is_red_as(case) {
            doubt.get_or_insert(claim("the script shows the flaw on the patch"));
        } else if !after.observed.swapped || course(&after.observed) != course(&before.observed) {
            doubt.get_or_insert(claim("the script does not run on the patch as it does on the base"));
        } else if !has_controls && (raises(&after.observed) || !acts_alike(&before.observed, &after.observed)) {
            doubt.get_or_insert(claim(
                "the script does not show that the changed code still works, and no test runs it",
            ));
        } else {
            answer.prove(claim("the script goes as far on the patch as on the base"));
            return Ok(());
        }
    }
    doubt.into_iter().for_each(|claim| answer.doubt(claim, SETTLE));
    Ok(())
}

/// Each call into the project, and whether it raised.
fn course(observed: &Observed) -> Vec<(&str, bool)> {
    observed.calls.iter().map(|call| (call.function.as_str(), matches!(call.result, CallResult::Raised(_)))).collect()
}
