//! The user's own commands, and the `protocol` gate, which is no more than those.

use std::path::PathBuf;

use provefix_evidence::{Claim, Edits, File, Source};
use provefix_project::{Command, REPRODUCER, is_reproducer};
use provefix_sandbox::End;

use super::Answer;
use crate::bench::transcript;
use crate::subject::Subject;
use crate::wording::{code, count, tail};
use crate::{Error, parallel};

#[derive(Clone, Copy)]
pub enum On<'a> {
    Base,
    Patch,
    /// The patch with these files in place of its own.
    Mutant(&'a Edits),
}

pub struct Ran {
    /// The first command that does not exit with 0.
    pub failed: Option<String>,
    /// That command could not even start.
    pub is_missing: bool,
    pub output: String,
    pub log: Source,
}

/// Runs every command in the built tree. `tools` are folders of this machine that they need.
pub fn run(
    subject: &Subject<'_>,
    tree: On<'_>,
    commands: &[Command],
    tools: &[PathBuf],
    gate: &str,
) -> Result<Ran, Error> {
    let (session, root) = (subject.session, subject.session.executor.root());
    let fix = || subject.candidate.fix.edits();
    let (project, edits, name) = match tree {
        On::Base => (session.base, Edits::new(), "base"),
        On::Patch => (subject.patched(), fix(), "patch"),
        On::Mutant(fault) => (subject.patched(), fix().into_iter().chain(fault.clone()).collect(), "mutated patch"),
    };
    let mut trial = project.build_trial(&edits);
    let (building, input) = (trial.steps.len(), format!("{root}/{REPRODUCER}"));
    let step =
        |command: &Command| provefix_sandbox::Step { may_fail: true, ..project.step(command.expand(root, &input)) };
    trial.steps.extend(commands.iter().map(step));
    trial.access.read_only.extend_from_slice(tools);
    let reproducer =
        subject.regression.edits.iter().find(|(path, _)| is_reproducer(path)).and_then(|(_, file)| file.clone());
    trial.files.insert(REPRODUCER.to_owned(), reproducer.or(Some(File::new([]))));
    let outcome = session.executor.run_one(&trial, &subject.cancel)?;
    let purpose = format!("the commands of `{gate}`, on the {name}");
    let own = outcome.steps.get(building..).unwrap_or_default();
    let failed = (0..commands.len()).find(|index| own.get(*index).is_none_or(|step| step.end != End::Exited(0)));
    Ok(Ran {
        is_missing: failed
            .is_some_and(|index| own.get(index).is_none_or(|step| matches!(step.end, End::Exited(126 | 127)))),
        failed: failed.map(|index| commands[index].to_string()),
        output: own.iter().map(|step| step.output.as_str()).collect(),
        log: session.store_log(
            &purpose,
            &transcript(&purpose, &edits, commands.iter().map(|command| format!("$ {command}")), &outcome),
        )?,
    })
}

pub fn missing(ran: &Ran, answer: &mut Answer) {
    let text = format!("{} cannot be started", code(ran.failed.as_deref().unwrap_or_default()));
    answer.doubt(
        Claim::new(text, [ran.log.clone()]).showing(tail(&ran.output)),
        "Correct the command, or install what it needs.",
    );
}

/// Each command has to exit with 0 on the patch. Gives the summary for the case that they do.
pub fn demand(subject: &Subject<'_>, commands: &[Command], gate: &str, answer: &mut Answer) -> Result<String, Error> {
    let ran = run(subject, On::Patch, commands, &[], gate)?;
    let summary = format!("{} of the project's passed on the patch", count(commands.len(), "command"));
    match &ran.failed {
        Some(_) if ran.is_missing => missing(&ran, answer),
        Some(command) => answer
            .refute(Claim::new(format!("{} fails on the patch", code(command)), [ran.log]).showing(tail(&ran.output))),
        None => answer.prove(Claim::new(&summary, [ran.log])),
    }
    Ok(summary)
}

/// The log that shows it, if there is a protocol oracle and it fails with this `fault` in the patch.
pub fn protocol_notices(subject: &Subject<'_>, fault: &Edits) -> Result<Option<Source>, Error> {
    let commands = &subject.session.settings.commands.protocol;
    if commands.is_empty() {
        return Ok(None);
    }
    let ran = run(subject, On::Mutant(fault), commands, &[], "protocol")?;
    Ok((ran.failed.is_some() && !ran.is_missing).then_some(ran.log))
}

pub fn protocol(subject: &Subject<'_>) -> Result<Answer, Error> {
    let (commands, mut answer) = (&subject.session.settings.commands.protocol, Answer::default());
    if commands.is_empty() {
        return Ok(Answer::not_applicable("no `protocol` command is configured"));
    }
    let (on_base, summary) = parallel::both(
        || run(subject, On::Base, commands, &[], "protocol"),
        || demand(subject, commands, "protocol", &mut answer),
    )?;
    let text = if on_base.failed.is_some() {
        "the protocol oracle fails on the base"
    } else {
        "the protocol oracle passes on the base too"
    };
    answer.note(Claim::new(text, [on_base.log]).showing(tail(&on_base.output)));
    Ok(answer.summarised(summary))
}
