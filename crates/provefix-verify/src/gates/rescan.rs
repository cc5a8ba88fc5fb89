//! Does a static analyser find anything in the patched tree that it does not find in the base?

use provefix_evidence::{Claim, Finding};
use provefix_intake::Repository;
use provefix_project::{Analyser, alerts};

use super::Answer;
use super::commands::{self, On, Ran};
use crate::subject::Subject;
use crate::wording::{code, count, tail};
use crate::{Error, parallel};

pub fn judge(subject: &Subject<'_>) -> Result<Answer, Error> {
    let (session, finding) = (subject.session, subject.session.finding);
    let scan = |patched: bool| {
        let (own, tree) = (&session.settings.commands.rescan, if patched { On::Patch } else { On::Base });
        if !own.is_empty() {
            return commands::run(subject, tree, own, &[], "rescan").map(Some);
        }
        let mut files: Vec<&str> = subject.sources.iter().map(|revision| revision.path()).collect();
        let flagged = finding.location.as_ref().map(|place| place.path.as_str()).filter(|path| !files.contains(path));
        files.extend(flagged);
        let change =
            |path: &str| subject.candidate.fix.files().iter().find(|change| change.path == path).filter(|_| patched);
        files.retain(|path| change(path).map_or(session.base.tree().contains(path), |change| change.after.is_some()));
        let analyser = finding.tool.as_deref().and_then(|tool| Analyser::find(tool, &files, session.base.tree()));
        analyser.map(|own| commands::run(subject, tree, &own.commands, &own.folders, "rescan")).transpose()
    };
    let (Some(before), Some(after)) = parallel::both(|| scan(false), || scan(true))? else {
        return Ok(Answer::not_applicable(
            "no `rescan` command is configured, and no analyser that made the finding can run here",
        ));
    };
    Ok(compare(subject, &before, &after))
}

/// What stays the same when an alert only moves.
fn identity(alert: &Finding) -> (Option<&str>, Option<&str>, String) {
    let words = alert.summary.as_deref().unwrap_or_default().replace(|letter: char| letter.is_ascii_digit(), "");
    (alert.location.as_ref().map(|place| place.path.as_str()), alert.rule.as_deref(), words)
}

fn compare(subject: &Subject<'_>, before: &Ran, after: &Ran) -> Answer {
    let (mut answer, logs) = (Answer::default(), || [after.log.clone(), before.log.clone()]);
    let added = subject.candidate.fix.files().iter().map(|change| change.path.as_str());
    let repository = Repository::of_files(subject.session.base.tree().paths().chain(added));
    let [mut old, new] = [before, after].map(|ran| alerts(&ran.output, &repository));
    let (had, finding) = (old.len(), subject.session.finding);
    for alert in &new {
        let name = code(&[&alert.rule, &alert.summary].into_iter().flatten().cloned().collect::<Vec<_>>().join(": "));
        let claim = |text: String| Claim { location: alert.location.clone(), ..Claim::new(text, logs()) };
        match old.iter().position(|known| identity(known) == identity(alert)) {
            Some(index) => {
                let known = old.swap_remove(index);
                if known.location == finding.location && finding.location.is_some() {
                    answer.note(claim(format!("the alert at the finding's place remains: {name}")));
                }
            }
            None => answer.refute(claim(format!("the patch brings a new alert: {name}"))),
        }
    }
    let summary = format!("{} on the base and {} on the patch, none of them new", count(had, "alert"), new.len());
    let fails = |text: &str| {
        Claim::new(format!("{} {text}", code(after.failed.as_deref().unwrap_or_default())), logs())
            .showing(tail(&after.output))
    };
    match (&before.failed, &after.failed) {
        (_, Some(_)) if after.is_missing => commands::missing(after, &mut answer),
        (None, Some(_)) => answer.refute(fails("passes on the base, and fails on the patch")),
        (Some(_), Some(_)) if new.is_empty() => {
            answer.doubt(
                fails("fails on both trees, and prints no alert that can be read"),
                "Let the command print SARIF, or lines as a compiler does.",
            );
        }
        _ => answer.prove(Claim::new(&summary, logs())),
    }
    answer.summarised(summary)
}
