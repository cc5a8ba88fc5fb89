use std::process::ExitCode;

use provefix_engine::{Alerts, Backports, Destination, Error, ImportError, PatchSource, Request};
use provefix_evidence::{Finding, Verdict};

use crate::arguments::{Check, Fix, Verify};
use crate::backport::{onto_branches, onto_pinned};
use crate::progress::with_progress;
use crate::terminal::Terminal;

pub const NOTHING_WRITTEN: &str =
    "nothing was written, since no fix is verified; a run's nearest patch is its candidate.patch";

pub fn exit_code(succeeded: bool) -> ExitCode {
    if succeeded { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

pub fn verify(mut arguments: Verify, terminal: Terminal) -> Result<ExitCode, Error> {
    arguments.job.import(arguments.base.is_some())?;
    let finding = match &arguments.job.finding {
        Some(path) => Request::read_finding(path, &arguments.job.directory())?,
        None => Finding { cwe: arguments.cwe, advisory: arguments.advisory, ..Finding::default() },
    };
    let source = arguments.base.map_or_else(|| PatchSource::Files(arguments.patch.clone()), PatchSource::Since);
    let (only_estimates, request) = (arguments.job.scope.estimate, arguments.job.into_request(finding));
    if only_estimates {
        return crate::scope::estimate(&request, Some(&source), &[], terminal);
    }
    let results = with_progress(|observer| provefix_engine::verify(&request, &source, observer))?;
    let unverified = results.iter().find(|finished| finished.report.verdict != Verdict::Verified);
    terminal.candidates(&arguments.patch, &results, unverified.unwrap_or(&results[0]));
    Ok(exit_code(unverified.is_none()))
}

pub fn fix(mut arguments: Fix, terminal: Terminal) -> Result<ExitCode, Error> {
    arguments.job.import(arguments.old_code.from_commit.is_some())?;
    if arguments.apply && arguments.job.imported.is_some() {
        return Err(ImportError::NothingToApplyTo.into());
    }
    let (file, directory) = (arguments.job.finding.as_deref(), arguments.job.directory());
    let alerts = Alerts::read(file, &arguments.what, &directory, &arguments.alerts.filter())?;
    let only_estimates = arguments.job.scope.estimate;
    let mut request = arguments.job.into_request(Finding::default());
    (request.models.only, request.models.upstream) = (arguments.models_only, arguments.upstream);
    if only_estimates {
        return crate::scope::estimate(&request, None, &alerts.findings, terminal);
    } else if arguments.alerts.reproduce_only {
        return crate::alerts::triage(&request, &alerts, &arguments.alerts, terminal);
    }
    let findings = alerts.to_fix()?;
    let output = arguments.output.as_deref();
    if let Some(commit) = &arguments.old_code.from_commit {
        let backports = Backports { commit, onto: &arguments.old_code.onto, publish: arguments.apply };
        return onto_branches(&request, findings, &backports, output, terminal);
    } else if arguments.old_code.keep_version {
        return onto_pinned(&request, findings, output, terminal);
    }
    let proposal = arguments.proposal;
    let destination = proposal.pr.then(|| Destination::find(&request, &findings, proposal.pr_base)).transpose()?;
    let batch = with_progress(|observer| provefix_engine::fix(&request, findings, arguments.at, observer))?;
    arguments.alerts.write_back(&batch.sorted())?;
    if batch.fix.is_empty() && (arguments.apply || arguments.output.is_some() || proposal.pr) {
        terminal.aside(NOTHING_WRITTEN);
    }
    if let Some(path) = arguments.output.filter(|_| !batch.fix.is_empty()) {
        std::fs::write(&path, batch.fix.to_patch()).map_err(Error::io(&path))?;
    }
    let propose =
        |own: Destination| with_progress(|observer| own.propose(&request, &batch, proposal.disclose, observer));
    let pull_request = destination.map(propose).transpose()?.flatten();
    if arguments.apply && !batch.fix.is_empty() {
        batch.fix.then(&batch.tests).apply_to(&batch.leading().directory)?;
    }
    terminal.proposed(&batch, &alerts, pull_request.as_ref());
    Ok(exit_code(batch.succeeded()))
}

pub fn check(arguments: Check, terminal: Terminal) -> Result<ExitCode, Error> {
    let mut checked = provefix_evidence::check(&arguments.run_dir)?;
    if let Some(path) = &arguments.key {
        checked.pin(&provefix_evidence::PublicKey::read(path)?);
    }
    let request = Request { oracle: arguments.oracle, ..arguments.machine.into_request() };
    let directory = arguments.directory.as_deref();
    let again = checked.stored.as_ref().filter(|_| arguments.rerun);
    let again = again
        .map(|stored| with_progress(|observer| provefix_engine::rerun(stored, directory, request, observer)))
        .transpose()?;
    let holds =
        checked.stored.as_ref().zip(again.as_ref()).map(|(stored, again)| stored.report.digest == again.report.digest);
    terminal.check(&checked, again.as_ref(), holds);
    Ok(exit_code(checked.problems.is_empty() && holds != Some(false)))
}

pub fn doctor(terminal: Terminal) -> Result<ExitCode, Error> {
    let diagnosis = provefix_engine::doctor()?;
    terminal.doctor(&diagnosis);
    Ok(exit_code(diagnosis.sandbox.is_ok_and(|isolation| isolation.held())))
}
