//! Does the patched tree install and build, and is it the patched code that runs?

use provefix_evidence::{Claim, Edits, NotReproduced, Source};
use provefix_project::{Concern, Exposure, Project, Role, Standing};
use provefix_sandbox::Outcome;

use super::Answer;
use super::reproducer::Shown;
use crate::Error;
use crate::bench::{Logged, transcript};
use crate::subject::Subject;
use crate::wording::{code, tail};

pub struct Built {
    outcome: Outcome,
    log: Source,
    shadowed: Vec<(String, String)>,
    installs: bool,
}

impl Built {
    pub fn run(subject: &Subject<'_>) -> Result<Self, Error> {
        let (session, edits) = (subject.session, subject.candidate.fix.edits());
        let build = |project: &dyn Project| match project.keep_build(session.executor, &edits)? {
            Some(outcome) => Ok::<_, Error>(outcome),
            None => Ok(session.executor.run_one(&project.build_trial(&edits), &subject.cancel)?),
        };
        // Only the base can tell which files are new.
        let mut outcome = build(session.base)?;
        let mut shadowed = session.base.shadowed(&outcome);
        // The regression tests may be code that has to be built too, for either tree.
        for fix in [edits.clone(), Edits::new()].into_iter().filter(|_| outcome.succeeded()) {
            session.base.keep_build(session.executor, &subject.regression.start(fix).edits)?;
        }
        if let Some(project) = &subject.installation.project {
            outcome = build(&**project)?;
            shadowed.extend(project.shadowed(&outcome));
            shadowed.sort();
            shadowed.dedup();
        }
        let purpose = "the build, on the patch";
        let log = session.store_log(purpose, &transcript(purpose, &edits, [], &outcome))?;
        Ok(Self { log, outcome, shadowed, installs: !subject.installation.is_broken() })
    }

    pub fn succeeded(&self) -> bool {
        self.installs && self.outcome.succeeded()
    }

    pub fn shadowed(&self) -> &[(String, String)] {
        &self.shadowed
    }
}

/// `green` is the regression test's run on the patch, which tells where modules were loaded from.
pub fn judge(subject: &Subject<'_>, built: &Built, green: Option<&Logged>) -> Answer {
    if !built.outcome.succeeded() {
        let output = built.outcome.steps.last().map(|step| tail(&step.output)).unwrap_or_default();
        return Answer::failed(Claim::new("the patched tree does not build", [built.log.clone()]).showing(output));
    }
    let mut answer = Answer::default();
    judge_installation(subject, &mut answer);
    if !built.installs {
        return answer;
    }
    for change in subject.candidate.fix.files() {
        if let Some((green, copy)) =
            green.and_then(|green| Some((green, subject.patched().stale_copy(&change.path, &green.run)?)))
        {
            let text = format!("the tests load {} in place of the patched {}", code(&copy), code(&change.path));
            answer.doubt(
                Claim::new(text, [green.log.clone()]),
                "Remove the other copy of the project from the test requirements.",
            );
        }
    }
    let upgrade = judge_advisory(subject, &mut answer);
    let summary = "the patched tree builds, and no other copy of its code is loaded";
    answer.prove(Claim::new(summary, [built.log.clone()].into_iter().chain(green.map(|green| green.log.clone()))));
    answer.summarised(upgrade.as_deref().unwrap_or(summary))
}

fn judge_installation(subject: &Subject<'_>, answer: &mut Answer) {
    let project = subject.session.base;
    for change in subject.candidate.fix.files().iter().filter(|_| project.dependencies().is_none()) {
        if project.layout().role(&change.path) == Role::Manifest && project.layout().alters_installation(change) {
            let text = format!("the patch changes {}, and trials ran on the base's installation", code(&change.path));
            let settle = "Commit the change of dependencies or packaging on its own, and verify the rest on top of it.";
            answer.doubt(Claim::new(text, [subject.patch.clone()]).at(&change.path, 1), settle);
        }
    }
    for (concern, claim) in subject.remarks() {
        match concern {
            Concern::Broken => answer.refute(claim),
            Concern::Packaging if !subject.session.allows("packaging") => answer.doubt(
                claim,
                "A build runs before the tests and could rig them. Read it, and give `--allow packaging`.",
            ),
            Concern::Untried => {
                answer.doubt(claim, "Make the files agree, or choose what the tests install in target.toml.");
            }
            Concern::Packaging | Concern::Note => answer.note(claim),
            Concern::NewCode | Concern::Plugin => {}
        }
    }
}

/// Is the advisory's package gone at its affected version? Gives the words for that.
fn judge_advisory(subject: &Subject<'_>, answer: &mut Answer) -> Option<String> {
    let mut upgrades = Vec::new();
    for (before, Exposure { package, standing, pins }) in subject.exposures() {
        let package = code(&package);
        let (old, new) = match (&before, &standing) {
            (_, Standing::Affected(version)) => {
                let text = format!("{package} {version}, which the advisory affects, is installed on the patch");
                // A patch to the project's own code may be a way around the flaw.
                let is_workaround = matches!(before, Standing::Affected(_)) && !subject.sources.is_empty();
                let weigh =
                    if is_workaround || subject.candidate.fix.is_empty() { Answer::note } else { Answer::refute };
                weigh(answer, subject.installation_claim(text));
                continue;
            }
            (Standing::Affected(old), Standing::Unaffected(new)) => (old, format!("has {new}, which it does not")),
            (Standing::Affected(old), Standing::Absent) => (old, "does without it".to_owned()),
            _ => continue,
        };
        let text = format!("the base has {package} {old}, which the advisory affects; the patch {new}");
        answer.prove(subject.installation_claim(text.clone()));
        upgrades.push(text);
        for (place, version) in pins {
            let text = format!("{} still holds {package} at {version}", code(&place.path));
            answer.doubt(subject.installation_claim(text).at(&place.path, place.line), "Upgrade it there too.");
        }
    }
    upgrades.into_iter().next()
}

/// With no regression test, the installed versions are all that can show a dependency's flaw.
pub fn shown_by_versions(subject: &Subject<'_>) -> Option<Shown> {
    let exposures = subject.exposures();
    let is_affected = |standing: &Standing| matches!(standing, Standing::Affected(_));
    if exposures.iter().any(|(before, after)| is_affected(before) && !is_affected(&after.standing)) {
        let text = "an affected version is no longer installed, but no test shows the flaw before and after";
        let settle = "Give a test that sends the attack through the project's code, with `--test FILE`.";
        return Some(Shown::Refuted(Answer::undecided(subject.installation_claim(text.to_owned()), settle)));
    }
    let (package, version) = exposures.iter().find_map(|(before, after)| match before {
        Standing::Unaffected(version) => Some((&after.package, version)),
        _ => None,
    })?;
    let text = format!("the base has {} {version}, which the advisory does not affect", code(package));
    let settle = "Pin the version that you deploy, or give a test that shows the flaw.";
    let answer = Answer::undecided(subject.installation_claim(text), settle);
    exposures.iter().all(|(before, _)| !is_affected(before)).then_some(Shown::Not(NotReproduced::NotReached, answer))
}
