//! Hostile inputs in the place of the regression test's own.
//!
//! Each runs on the patch first. Only one that seems to get through costs runs on the base and the oracle.

mod draw;
mod examine;
mod typed;

use provefix_evidence::{Claim, Edits};
use provefix_project::Plan;

use self::draw::Origin;
pub use self::draw::{Source, takes_probes};
use self::examine::{Finding, examine, own_echoes};
use crate::experiment::{self, Experiment, Reading, Tried, screen};
use crate::gates::Answer;
use crate::parallel::spread;
use crate::study::Study;
use crate::{Error, parallel};

/// How many inputs are tried on the base to show that the stopped ones include real attacks.
const MOST_CONFIRMATIONS: usize = 16;
const SETTLE: &str = "Add this input to the test if it is an attack, or give the fixed release with `--oracle`.";

pub struct Attacks<'s> {
    pub tried: Vec<Tried<'s>>,
    /// The indices of those that the patch stops.
    stopped: Vec<usize>,
}

/// Tells `answer` of those that get through: of the first variant, and of every probe.
pub fn try_all<'s>(study: &'s Study<'_>, source: Source, answer: &mut Answer) -> Result<Attacks<'s>, Error> {
    let mut drawn = draw::draw(study, source);
    drawn.sort_by_key(|(_, experiment)| experiment.probe.secret.is_some());
    let screened =
        screen(study, &study.patch, &drawn.iter().map(|(_, experiment)| experiment).collect::<Vec<_>>(), false)?;
    let examine = |((origin, experiment), first_look): &(&(Origin, Experiment<'s>), Option<Reading>)| {
        let is_stopped = |reading: &&Reading| {
            reading.effect(study, &own_echoes(experiment)).is_none() && !reading.is_red_as(experiment.case)
        };
        let on_patch = match first_look.as_ref().filter(is_stopped) {
            Some(reading) => reading.clone(),
            None => experiment.run(study, &study.patch)?,
        };
        Ok((examine(study, *origin, experiment, &on_patch)?, Tried { experiment: experiment.clone(), on_patch }))
    };
    let results = parallel::map_until(
        study.subject.jobs(),
        &drawn.iter().zip(screened).collect::<Vec<_>>(),
        examine,
        |(finding, _)| source == Source::Reproducer && matches!(finding, Finding::GetsThrough(_)),
    )?;
    let (mut tried, mut stopped) = (Vec::new(), Vec::new());
    for ((finding, result), (origin, experiment)) in results.into_iter().zip(&drawn) {
        study.subject.notebook.probe(&experiment.probe, finding.fate());
        match finding {
            Finding::Stopped => stopped
                .extend((*origin == Origin::Attack && experiment.probe.contrast.is_none()).then_some(tried.len())),
            Finding::Unproven => {}
            Finding::Doubt(claim) => answer.doubt(claim, SETTLE),
            Finding::Gap(claim) => answer.doubt(claim, "Close the gap in the patch, and tell upstream."),
            Finding::Note(claim) => answer.note(claim),
            Finding::GetsThrough(claim) => answer.refute(claim),
        }
        tried.push(result);
    }
    Ok(Attacks { tried, stopped })
}

impl Attacks<'_> {
    pub fn one_that_works_on_base(&self, study: &Study<'_>) -> Result<Option<Claim>, Error> {
        // Inputs without this run's marks come first, since the base's results for them are kept.
        let marks = &study.subject.session.marks;
        let is_marked = |tried: &&Tried<'_>| {
            let probe = &tried.experiment.probe;
            let text = String::from_utf8_lossy(&probe.data);
            text.contains(&marks.word) || text.contains(&marks.twin) || probe.description.is_some()
        };
        let mut stopped = spread(self.stopped.iter().map(|index| &self.tried[*index]), is_marked);
        stopped.truncate(MOST_CONFIRMATIONS);
        stopped.sort_by_key(is_marked);
        let confirm = |tried: &&Tried<'_>| {
            let Tried { experiment, on_patch } = tried;
            let plan = Plan { reusable: !is_marked(tried), ..experiment::plan(study, &[experiment]) };
            let logged =
                study.base.run(&experiment.probe.technique, &Edits::new(), &plan, Study::time([experiment.case]))?;
            let on_base = experiment.read(study, &logged, 0);
            let works = on_base.is_red_as(experiment.case) || on_base.effect(study, &own_echoes(experiment)).is_some();
            let text = format!("{}, for one, works on the base and not on the patch", experiment.name());
            Ok(works.then(|| experiment.claim(text, &[&on_base, on_patch])))
        };
        // The first mostly works, and its result is mostly kept, so that no runner has to start.
        let Some((first, others)) = stopped.split_first() else { return Ok(None) };
        match confirm(first)? {
            None => Ok(parallel::map_until(study.subject.jobs(), others, confirm, Option::is_some)?.pop().flatten()),
            found => Ok(found),
        }
    }
}
