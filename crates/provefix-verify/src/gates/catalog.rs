//! Is every probe of the weakness class stopped, and does every control work?
//!
//! The adapter is the regression test: a probe takes the place of its attack, and a control that of a legitimate input.

use provefix_evidence::{Claim, Status};

use super::Answer;
use crate::attack::{self, Source};
use crate::experiment::Tried;
use crate::study::Study;
use crate::wording::{code, count};
use crate::{Error, near_miss};

const SETTLE: &str = "Let the test pass a fixed attack to the project as a text or a file, or give an `--adapter`.";

pub fn judge<'s>(study: &'s Study<'_>) -> Result<(Answer, Vec<Tried<'s>>), Error> {
    let Some(class) = study.class else {
        return Ok((Answer::not_applicable("the finding has no weakness class that provefix knows"), Vec::new()));
    };
    let mut answer = Answer::default();
    let probes = attack::try_all(study, Source::Catalog, &mut answer)?;
    if answer.status() == Status::Failed {
        return Ok((answer, probes.tried));
    }
    let controls = near_miss::try_all(study, true, &mut answer)?;
    let delivered: Vec<&Tried<'_>> = probes.tried.iter().filter(|tried| tried.on_patch.is_delivered()).collect();
    let [sent, kept] = [count(delivered.len(), "probe"), count(controls.len(), "control")];
    let is_fit = attack::takes_probes(study) && (probes.tried.is_empty() || !delivered.is_empty());
    let summary = if !is_fit && class.has_probes_for_any_input() {
        let text = format!("no input of the test can carry the probes for {}", class.name);
        answer.doubt(Claim::new(&text, study.logs.clone()), SETTLE);
        text
    } else if let Some(claim) = probes.one_that_works_on_base(study)? {
        answer.prove(claim);
        let test = delivered.first().map(|tried| tried.experiment.case.green.function.as_str()).unwrap_or_default();
        format!("{sent} stopped and {kept} unchanged, through {}", code(test))
    } else if delivered.is_empty() {
        format!("{kept} unchanged; no probe for {} has the form of this attack", class.name)
    } else {
        format!("{kept} unchanged; none of {sent} is seen to work on the base through this test")
    };
    Ok((answer.summarised(summary), probes.tried.into_iter().chain(controls).collect()))
}
