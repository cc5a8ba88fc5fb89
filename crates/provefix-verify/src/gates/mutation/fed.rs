//! Mutation for a bare input. Each fault costs a build, so one trial asks the reproducer, the suite and the derived
//! inputs at once. A single input cannot pin every line down, so a surviving mutant is only listed.

use provefix_evidence::{Claim, Edits, MutantFate, Source};
use provefix_project::{Plan, Response, Start};

use super::faults::{Fault, faults};
use super::{SETTLE_CHANGE, excuses};
use crate::feeder::{Feeder, Pool, Side};
use crate::gates::Answer;
use crate::gates::commands::protocol_notices;
use crate::gates::reproducer::hang_limit;
use crate::study::Study;
use crate::wording::{count, literal};
use crate::{Error, compare, parallel};

const LONGEST_SUITE_SECONDS: f64 = 5.0;

enum Fate {
    Noticed,
    /// Only this input tells it from the patch.
    Told(Vec<u8>),
    Unbuilt,
    Survived,
}

pub fn judge(study: &Study<'_>, feeder: &Feeder<'_>, pool: &Pool) -> Result<Answer, Error> {
    let subject = study.subject;
    let mut faults = faults(study);
    let changed = subject.candidate.fix.files().len();
    let is_base = |fault: &Fault<'_>| {
        changed == 1
            && fault
                .revision
                .before
                .means_the_same(&provefix_syntax::Source::parse(fault.revision.path(), &*fault.text))
    };
    let reverts_all = faults.extract_if(.., |fault| is_base(fault)).count().min(1);
    let fates = parallel::map(subject.jobs(), &faults, |fault| trial(study, feeder, pool, fault))?;
    let judged = || faults.iter().zip(&fates);
    let noticed: Vec<&Fault<'_>> =
        judged().filter(|(_, (fate, _))| !matches!(fate, Fate::Survived)).map(|(fault, _)| fault).collect();
    let (mut answer, mut mutants, mut kills, mut needed) = (Answer::default(), 0, 0, reverts_all);
    for (fault, (fate, log)) in judged() {
        let claim = |text: String| subject.claim_at(text, fault.revision, fault.line(), std::slice::from_ref(log));
        let outcome = match fate {
            Fate::Noticed | Fate::Told(_) => MutantFate::Noticed,
            Fate::Unbuilt => MutantFate::Broken,
            Fate::Survived => MutantFate::Survived,
        };
        fault.note(study, outcome);
        match (fate, fault.mutant.is_some()) {
            (Fate::Unbuilt, true) => continue,
            (Fate::Survived, is_mutant) => match excuses::excuse(study, fault, &noticed) {
                Some(reason) => answer.note(claim(format!("no input notices {}, but {reason}", fault.describe()))),
                None if is_mutant => answer.note(claim(format!("no input notices {}", fault.describe()))),
                None => answer.doubt(claim(format!("no input notices {}", fault.describe())), SETTLE_CHANGE),
            },
            (_, true) => kills += 1,
            (_, false) => needed += 1,
        }
        if let Fate::Told(input) = fate {
            let text = format!(
                "only a derived input tells the patch from the one with {}; consider adding it to the tests",
                fault.describe()
            );
            answer.note(claim(text).showing(format!("input: {}", literal(input))));
        }
        mutants += usize::from(fault.mutant.is_some());
    }
    let summary =
        format!("{kills} of {} tried are noticed, and {}", count(mutants, "mutant"), count(needed, "reverted hunk"));
    if kills + needed > 0 {
        answer.prove(Claim::new(&summary, fates.iter().map(|(_, log)| log).chain(&study.logs).take(3).cloned()));
    }
    Ok(answer.summarised(summary))
}

fn trial(study: &Study<'_>, feeder: &Feeder<'_>, pool: &Pool, fault: &Fault<'_>) -> Result<(Fate, Source), Error> {
    let (subject, project, baseline) = (study.subject, feeder.session.base, study.subject.baseline()?);
    let is_quick = baseline.plain.results.iter().map(|test| test.seconds).sum::<f64>() < LONGEST_SUITE_SECONDS;
    let tests = || study.reds().map(|case| &case.green).chain(baseline.plain.passed().filter(|_| is_quick));
    let mut edits = subject.regression.start(feeder.tapped(Side::Patch)).edits;
    let faulty = Edits::from([subject.replacing(fault.revision.path(), fault.text.clone())]);
    edits.extend(faulty.clone());
    let start = Start {
        edits,
        test_files: tests()
            .map(|test| test.file.clone())
            .collect::<std::collections::BTreeSet<_>>()
            .into_iter()
            .collect(),
        ..Start::default()
    };
    let cpu_seconds_by_test = tests().map(|test| (test.id.clone(), hang_limit(test.cpu_seconds))).collect();
    let plan = Plan { cpu_seconds_by_test, ..Plan::default() };
    let mut trial = project.test_trial(&start, &plan);
    let usable: Vec<usize> =
        (0..pool.on_patch.responses.len()).filter(|index| pool.on_patch.responses[*index].fault.is_none()).collect();
    let inputs: Vec<&[u8]> = usable.iter().map(|index| pool.inputs[*index].as_slice()).collect();
    feeder.add_screen(Side::Patch, &mut trial, &inputs, 1);
    let outcome = feeder.run(&trial)?;
    let (run, responses) = (project.read(&plan, &outcome), feeder.harness.responses(&outcome));
    let tells = |(index, response): &(&usize, &Response)| {
        let (own, on_base) = (&pool.on_patch.responses[**index].observed, pool.on_base.responses.get(**index));
        // An answer that differs between base and patch may be an address.
        let is_steady = compare::raises(own) || on_base.is_some_and(|old| compare::acts_alike(&old.observed, own));
        response.fault.is_some() || (is_steady && !compare::differences(own, &response.observed).is_empty())
    };
    let fate = if !run.uncollected.is_empty() {
        Fate::Unbuilt
    } else if tests().any(|test| run.result(&test.id).is_some_and(|own| own.failure().is_some())) {
        Fate::Noticed
    } else {
        usable
            .iter()
            .zip(&responses)
            .find(tells)
            .map_or(Fate::Survived, |(index, _)| Fate::Told(pool.inputs[*index].clone()))
    };
    let purpose = format!("{} at {}:{}", fault.describe(), fault.revision.path(), fault.line());
    let log = feeder.log(&purpose, &start.edits, &inputs, &responses, outcome)?;
    let by_protocol = matches!(fate, Fate::Survived).then(|| protocol_notices(subject, &faulty)).transpose()?;
    Ok(by_protocol.flatten().map_or((fate, log), |log| (Fate::Noticed, log)))
}
