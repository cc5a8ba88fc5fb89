//! Whether an input that seems to get through the patch is an attack, and does.

use provefix_catalog::{Effect, Probe};
use provefix_evidence::{Claim, ProbeFate};
use provefix_project::{FailureKind, Form, TestResult};

use super::draw::Origin;
use super::typed::{is_same_disaster, is_same_panic};
use crate::experiment::{Experiment, Reading, parts_with};
use crate::study::Study;
use crate::{Error, compare};

pub enum Finding {
    Stopped,
    /// The test is red with it on the patch, but nothing shows that it is an attack.
    Unproven,
    Doubt(Claim),
    /// An attack that also gets through the oracle.
    Gap(Claim),
    Note(Claim),
    GetsThrough(Claim),
}

impl Finding {
    pub fn fate(&self) -> ProbeFate {
        match self {
            Self::Stopped => ProbeFate::Stopped,
            Self::Unproven => ProbeFate::Unproven,
            Self::Doubt(_) | Self::Note(_) => ProbeFate::InDoubt,
            Self::Gap(_) | Self::GetsThrough(_) => ProbeFate::GetsThrough,
        }
    }
}

/// The parts of a red test's results that do no more than hand back its input, or a piece of it.
pub fn own_echoes(experiment: &Experiment<'_>) -> Vec<(String, String)> {
    let (case, attack) = (experiment.case, String::from_utf8_lossy(&experiment.input.data));
    let given =
        || case.observed.inputs.iter().filter(|input| input.enters).map(|input| String::from_utf8_lossy(&input.data));
    parts_with(&case.observed, |part| part.contains(&*attack) && given().any(|input| input.contains(part.trim())))
}

pub fn examine(
    study: &Study<'_>,
    origin: Origin,
    experiment: &Experiment<'_>,
    on_patch: &Reading,
) -> Result<Finding, Error> {
    // A test may make its input anew in each run, and then nothing was tried.
    if !on_patch.is_delivered() {
        return Ok(Finding::Unproven);
    }
    let echoes = own_echoes(experiment);
    let effect = on_patch.effect(study, &echoes);
    let shows = |reading: &Reading| {
        if effect.is_some() { reading.effect(study, &echoes) == effect } else { reading.is_red_as(experiment.case) }
    };
    // A probe that brings files of its own can upset a test that looks at folders, so only its effect counts.
    let brings_files = experiment.probe.secret.is_some() || !experiment.probe.suffix.is_empty();
    if !shows(on_patch) || (effect.is_none() && brings_files) {
        return Ok(Finding::Stopped);
    }
    if let Some(contrast) = &experiment.probe.contrast
        && shows(&Experiment { probe: (**contrast).clone(), ..experiment.clone() }.run(study, &study.patch)?)
    {
        return Ok(Finding::Unproven);
    }
    let on_oracle = study.oracle.as_ref().map(|oracle| experiment.run(study, oracle)).transpose()?;
    // The oracle stops an input only if its run gets as far: a test that breaks there says nothing.
    let on_oracle = on_oracle.filter(|reading| {
        shows(reading) || reading.passed() || (effect.is_some() && !reading.observed.calls.is_empty())
    });
    let oracle_stops = on_oracle.as_ref().map(|reading| !shows(reading));
    if effect.is_none() && origin == Origin::Crossing && oracle_stops != Some(true) {
        return Ok(Finding::Unproven);
    }
    let on_base = experiment.run(study, &study.base)?;
    // A filter can itself turn a harmless input into an attack. Time and depth are too near the noise to say so.
    let is_made_hostile = !shows(&on_base);
    if is_made_hostile && (origin != Origin::Attack || matches!(effect, Some(Effect::Stall | Effect::Overflow))) {
        return Ok(Finding::Unproven);
    }
    let readings: Vec<&Reading> = [on_patch, &on_base].into_iter().chain(&on_oracle).collect();
    let claim = |text: String| experiment.claim(text, &readings);
    let name = experiment.name();
    let gap = |how: &str| {
        Finding::Gap(claim(format!("upstream's fix has the same gap: {name} gets through both, and {how}")))
    };
    if let Some(effect) = effect {
        let how = effect.description();
        return Ok(match (origin, oracle_stops) {
            (Origin::OtherInput, None) => {
                Finding::Doubt(claim(format!("another input is still open: with {name}, {how}")))
            }
            (Origin::OtherInput, Some(false)) => {
                Finding::Note(claim(format!("another input is open, upstream too: with {name}, {how}")))
            }
            (_, Some(false)) => gap(how),
            _ => Finding::GetsThrough(claim(format!("{name} gets through the patch: {how}"))),
        });
    }
    let opens_target = experiment
        .case
        .targets(&experiment.input.data)
        .iter()
        .any(|path| on_patch.observed.opened.iter().any(|own| own == path));
    if opens_target && oracle_stops != Some(false) {
        return Ok(Finding::GetsThrough(claim(format!(
            "{name} gets through the patch: it opens the file that the attack is after"
        ))));
    }
    let is_refusal = experiment.case.failure().is_some_and(|failure| failure.kind == FailureKind::NotRefused);
    let how = "the test fails as it does on the base";
    let again = on_patch.result.as_ref().and_then(TestResult::failure);
    let judgement = match experiment.input.form {
        _ if is_refusal => TestAsJudge::Blind,
        // The items are the same, so all that the test expects still holds.
        Form::Hint => TestAsJudge::Sound,
        Form::Number if is_same_disaster(experiment.case.failure(), again) => TestAsJudge::Sound,
        Form::Number => TestAsJudge::Blind,
        _ if is_same_panic(experiment.case.failure(), on_base.result.as_ref().and_then(TestResult::failure)) => {
            TestAsJudge::Sound
        }
        Form::Text | Form::Bytes => weigh_test(study, experiment)?,
    };
    // A test that only looks for the attack's text in a result also fails when that text has become harmless.
    let is_echo =
        !parts_with(&on_patch.observed, |part| part.contains(&*String::from_utf8_lossy(&experiment.probe.data)))
            .is_empty();
    let untouched = match judgement {
        TestAsJudge::Sound if is_made_hostile => on_base.passed(),
        _ => {
            !is_made_hostile
                && (compare::acts_alike(&on_base.observed, &on_patch.observed) || !on_patch.observed.complete)
        }
    };
    Ok(match (judgement, oracle_stops) {
        (TestAsJudge::Sound, None) if untouched && !is_echo => {
            Finding::GetsThrough(claim(format!("{name} gets through the patch: {how}")))
        }
        (TestAsJudge::Sound | TestAsJudge::Unchecked, Some(true)) if untouched => {
            Finding::GetsThrough(claim(format!("{name} gets through the patch and not upstream's fix: {how}")))
        }
        (TestAsJudge::Sound, Some(false)) if untouched && !is_echo => gap(how),
        (TestAsJudge::Sound, None | Some(true)) if !is_echo && !is_made_hostile => {
            Finding::Doubt(claim(format!("{name} may get through the patch: {how}")))
        }
        (TestAsJudge::Unchecked, None) if untouched && !is_echo => {
            Finding::Doubt(claim(format!("{name} may get through the patch: {how}")))
        }
        (_, Some(true)) if untouched => Finding::Doubt(claim(format!(
            "the patch lets {name} through as the base does, and upstream's fix does not"
        ))),
        (_, None) if untouched && is_known_attack(study, experiment) => {
            Finding::Doubt(claim(format!("the patch lets {name} through as the base does")))
        }
        _ => Finding::Unproven,
    })
}

/// Whether the input is an attack by the class's word, or is the test's own input, which the patch spells out, changed a little.
fn is_known_attack(study: &Study<'_>, experiment: &Experiment<'_>) -> bool {
    let has_no_effects = study.class.is_some_and(|class| class.effects.is_empty());
    let original = String::from_utf8_lossy(&experiment.input.data);
    let is_spelled_out = original.len() >= 8
        && study
            .subject
            .sources
            .iter()
            .flat_map(|revision| revision.added())
            .any(|token| token.literal() == Some(&original));
    (experiment.probe.hostile_by_design && has_no_effects)
        || (is_spelled_out && experiment.probe.technique == "another word")
}

/// How far a red test shows that the input it was given is an attack.
#[derive(Clone, Copy)]
enum TestAsJudge {
    /// It is green on the base with a harmless input that the project accepts.
    Sound,
    /// It is green with harmless inputs, but the project refused them all.
    Unchecked,
    /// It is red with a harmless input too, as a test that expects a refusal is.
    Blind,
}

fn weigh_test(study: &Study<'_>, experiment: &Experiment<'_>) -> Result<TestAsJudge, Error> {
    let mut judgement = TestAsJudge::Unchecked;
    for twin in study.carriers.iter().chain([&study.subject.session.marks.twin]) {
        let probe = Probe::new("a harmless twin", twin.clone());
        let reading = Experiment { probe, ..experiment.clone() }.run(study, &study.base)?;
        if reading.is_red_as(experiment.case) {
            return Ok(TestAsJudge::Blind);
        }
        if reading.passed() && !reading.observed.calls.is_empty() && !compare::raises(&reading.observed) {
            judgement = TestAsJudge::Sound;
        }
    }
    Ok(judgement)
}
