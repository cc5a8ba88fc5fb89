//! Tells what a crash on the patch is: this bug again, a new one, or another that the base has too.

use provefix_evidence::{Claim, Finding, Source};
use provefix_intake::sanitizer::same_bug;

use crate::feeder::{Alone, Feeder, Side, crash_of, vary};
use crate::gates::Answer;
use crate::subject::Subject;
use crate::wording::{code, literal};
use crate::{Error, parallel};

const MOST_SHORTENINGS: usize = 12;
const SETTLE: &str = "Stop this input too, or fix the other bug first. `--oracle` can show that it is another one.";

pub struct Suspect {
    pub input: Vec<u8>,
    /// It is one edit away from the reproducer.
    pub is_near: bool,
    pub quits: bool,
}

pub struct Triage<'a> {
    subject: &'a Subject<'a>,
    feeder: &'a Feeder<'a>,
    original: Finding,
    /// The other bugs that have been reported.
    noted: Vec<Finding>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    /// The base has no crash with this input.
    New,
    /// The base crashes at the very place of the reproducer's crash, and the patch still in that function.
    Same,
    /// The same kind of fault in the same function, at another line.
    Beside,
    /// The same kind of fault in a function that the patch changes, or one edit away from the reproducer.
    Akin,
    /// The base stops at an earlier crash, so it is not known whether it has this one.
    Hidden,
    Other,
}

impl<'a> Triage<'a> {
    pub fn new(subject: &'a Subject<'a>, feeder: &'a Feeder<'a>) -> Self {
        Self { subject, feeder, original: crash_of(&feeder.failure), noted: Vec::new() }
    }

    pub fn examine(&mut self, suspect: Suspect, answer: &mut Answer) -> Result<(), Error> {
        let mut input = suspect.input;
        let (mut on_patch, mut on_base) = self.on_both(&input)?;
        let Some(crash) = on_patch.crash() else {
            if suspect.quits && on_base.failure.is_some() {
                let text = "with an input that crashes the base, the patch ends the process without a word".to_owned();
                answer.refute(self.claim(text, &input, &[&on_patch, &on_base])?);
            }
            return Ok(());
        };
        let mut kind = self.kind(&crash, &on_base, suspect.is_near);
        // Shortening, or a further edit, may take away what the base stops at.
        if kind != Kind::Other || !self.is_noted(&crash) {
            let simpler = self.shorten(&input)?;
            let simpler = if kind == Kind::Hidden { self.unhide(simpler)? } else { simpler };
            let (again, on_base_again) = self.on_both(&simpler)?;
            let again_kind = again
                .crash()
                .filter(|own| same_bug(own, &crash))
                .map(|own| self.kind(&own, &on_base_again, suspect.is_near));
            if let Some(again_kind) = again_kind.filter(|own| *own == kind || kind == Kind::Hidden) {
                (input, on_patch, on_base, kind) = (simpler, again, on_base_again, again_kind);
            }
        }
        if kind == Kind::Other && self.is_noted(&crash) {
            return Ok(());
        }
        let asks_oracle = self.feeder.has_oracle() && kind != Kind::Other;
        let on_oracle = asks_oracle.then(|| self.feeder.alone(Side::Oracle, &input)).transpose()?.filter(|own| own.ran);
        let oracle_fails = on_oracle.as_ref().map(|own| own.failure.is_some());
        let runs: Vec<&Alone> = [&on_patch, &on_base].into_iter().chain(&on_oracle).collect();
        let what = code(&on_patch.failure.as_ref().map(|failure| failure.error.to_string()).unwrap_or_default());
        let claim = |text: String| {
            let claim = self.claim(text, &input, &runs)?;
            Ok::<_, Error>(Claim { location: crash.location.clone(), ..claim })
        };
        match (kind, oracle_fails) {
            (Kind::Same | Kind::New, Some(true)) => {
                let text = format!("upstream's fix has the same gap: an input fails on both, with {what}");
                answer.doubt(claim(text)?, "Close the gap in the patch, and tell upstream.");
            }
            (Kind::New, _) => {
                answer.refute(claim(format!("an input that the base takes fails on the patch, with {what}"))?)
            }
            (Kind::Same, _) | (Kind::Beside | Kind::Hidden, Some(false)) => {
                answer.refute(claim(format!("another input still shows the flaw on the patch, with {what}"))?);
            }
            (Kind::Other, _) | (_, Some(true)) => {
                answer.note(claim(format!("another bug, which this patch is not about: {what}"))?);
                self.noted.push(crash);
            }
            _ => answer
                .doubt(claim(format!("an input fails on the patch with {what}, which may be this bug again"))?, SETTLE),
        }
        Ok(())
    }

    fn on_both(&self, input: &[u8]) -> Result<(Alone, Alone), Error> {
        parallel::both(|| self.feeder.alone(Side::Patch, input), || self.feeder.alone(Side::Base, input))
    }

    fn is_noted(&self, crash: &Finding) -> bool {
        self.noted.iter().any(|known| same_bug(known, crash))
    }

    fn kind(&self, on_patch: &Finding, on_base: &Alone, is_near: bool) -> Kind {
        let Some(on_base) = on_base.crash() else { return Kind::New };
        let is_at_original = same_bug(&on_base, &self.original)
            && (on_base.location == self.original.location || self.feeder.is_exhaustion());
        let unplaced = |crash: &Finding| Finding { stack: Vec::new(), location: None, ..crash.clone() };
        let is_changed = on_patch.location.as_ref().is_some_and(|place| {
            let mut revisions = self.subject.sources.iter().filter(|revision| revision.path() == place.path);
            revisions.any(|revision| {
                revision.affected_functions().iter().any(|function| function.lines.contains(&place.line))
            })
        });
        match (same_bug(on_patch, &self.original), same_bug(on_patch, &on_base)) {
            (true, _) if is_at_original => Kind::Same,
            (true, true) => Kind::Beside,
            (_, false) => Kind::Hidden,
            _ if same_bug(&unplaced(on_patch), &unplaced(&self.original)) && (is_near || is_changed) => Kind::Akin,
            _ => Kind::Other,
        }
    }

    /// Those of `others` that fail on the patch where `input` does.
    fn alike(&self, input: &[u8], others: Vec<Vec<u8>>) -> Result<Vec<Vec<u8>>, Error> {
        let inputs: Vec<Vec<u8>> = [input.to_vec()].into_iter().chain(others).collect();
        let responses = self.feeder.screen(Side::Patch, &inputs, inputs.len())?.responses;
        let fault = responses.first().and_then(|own| own.fault.clone());
        let same = inputs.into_iter().zip(responses).skip(1).filter(|(_, own)| fault.is_some() && own.fault == fault);
        Ok(same.map(|(input, _)| input).collect())
    }

    fn shorten(&self, input: &[u8]) -> Result<Vec<u8>, Error> {
        let (mut input, quick) = (input.to_vec(), self.feeder.is_tapped());
        let rounds = if self.feeder.is_exhaustion() { 1 } else { MOST_SHORTENINGS / if quick { 1 } else { 3 } };
        for _ in 0..rounds {
            let shorter = self.alike(&input, vary::shortened(&input, if quick { 32 } else { 16 }))?;
            let Some(shortest) = shorter.into_iter().min_by_key(Vec::len) else { break };
            input = shortest;
        }
        Ok(input)
    }

    /// A neighbour that fails on the patch in the same way, and that the base treats otherwise.
    fn unhide(&self, input: Vec<u8>) -> Result<Vec<u8>, Error> {
        let mut inputs = vec![input.clone()];
        inputs.extend(self.alike(&input, vary::neighbours(&input).into_iter().take(200).collect())?);
        let responses = self.feeder.screen(Side::Base, &inputs, inputs.len())?.responses;
        let other = responses.iter().position(|own| own.fault != responses[0].fault);
        Ok(inputs.swap_remove(other.unwrap_or(0)))
    }

    /// Saves the input with the run.
    fn claim(&self, text: String, input: &[u8], runs: &[&Alone]) -> Result<Claim, Error> {
        let saved = self.feeder.session.run.store(input)?;
        let sources = runs.iter().map(|own| own.log.clone()).chain([Source::Object(saved)]);
        Ok(Claim::new(text, sources).showing(format!("input: {}\nsaved as objects/{saved}", literal(input))))
    }
}
