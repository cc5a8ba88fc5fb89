//! Is the attack also stopped when it is written another way?

mod doors;

use provefix_evidence::{Claim, Status};

use super::Answer;
use crate::Error;
use crate::attack::{self, Source};
use crate::experiment::Tried;
use crate::study::Study;
use crate::wording::count;

pub fn judge<'s>(study: &'s Study<'_>) -> Result<(Answer, Vec<Tried<'s>>), Error> {
    let mut answer = Answer::default();
    let attacks = attack::try_all(study, Source::Reproducer, &mut answer)?;
    if answer.status() != Status::Failed {
        for claim in doors::open_doors(study)? {
            answer.doubt(claim, "Repair that function too, and test it.");
        }
    }
    if !attacks.tried.is_empty() && !attacks.tried.iter().any(|tried| tried.on_patch.is_delivered()) {
        let claim =
            Claim::new("the test makes its attack anew in each run, so it cannot be varied", study.logs.clone());
        answer.doubt(claim, "Give the test a fixed input.");
    }
    let drawn = count(attacks.tried.len(), "variant");
    let mut summary = format!("{drawn} drawn, and none shown to be an attack");
    if answer.status() == Status::NotApplicable
        && let Some(claim) = attacks.one_that_works_on_base(study)?
    {
        answer.prove(claim);
        summary = format!("none of {drawn} of the attack gets through");
    }
    Ok((answer.summarised(summary), attacks.tried))
}
