//! The parts of a report that tell of its gates.

use super::markdown::{block, cell, code, inline};
use super::{link, list, paragraphs, table};
use crate::run::support::Holdings;
use crate::{Claim, GateResult, Report, Status};

const EXCERPT_LINES: usize = 40;
const LINKS_PER_CLAIM: usize = 6;

pub fn overview(report: &Report) -> String {
    let rows = report.gates.iter().map(|gate| {
        let status = if gate.status == Status::Failed { "**failed**".to_owned() } else { gate.status.to_string() };
        let required = if gate.required { "yes" } else { "no" };
        [gate.name.to_string(), status, required.to_owned(), cell(&gate.summary), format!("{:.1} s", gate.seconds)]
    });
    let trials = if report.trials == 1 { "trial" } else { "trials" };
    paragraphs([
        table(["Gate", "Status", "Required", "Result", "Time"], rows),
        format!("The run took {} {trials} and {:.1} s.", report.trials, report.seconds),
    ])
}

pub fn claims(gates: Vec<&GateResult>, holdings: &Holdings<'_>) -> String {
    paragraphs(gates.into_iter().filter(|gate| !gate.claims.is_empty()).map(|gate| {
        format!("### {}: {}\n\n{}", gate.name, gate.status, list(gate.claims.iter().map(|each| claim(each, holdings))))
    }))
}

fn claim(claim: &Claim, holdings: &Holdings<'_>) -> String {
    let mut references: Vec<_> = claim.location.iter().map(|location| code(&location.to_string())).collect();
    references.extend(claim.sources.iter().take(LINKS_PER_CLAIM).map(|source| link(source, holdings)));
    if claim.sources.len() > LINKS_PER_CLAIM {
        references.push(format!("{} more", claim.sources.len() - LINKS_PER_CLAIM));
    }
    let excerpt = claim.excerpt.as_ref().map(|excerpt| block("text", excerpt, EXCERPT_LINES));
    let statement = format!("{} ({})", inline(&claim.text), references.join(", "));
    paragraphs([statement.trim_start().to_owned(), excerpt.unwrap_or_default()])
}

pub fn unsettled(report: &Report) -> String {
    let undecided = report.gates.iter().filter(|gate| gate.status == Status::Undecided);
    list(undecided.filter_map(|gate| Some(format!("{}: {}", gate.name, inline(gate.settle.as_ref()?)))))
}

/// A gate that applies is required unless the configuration says otherwise.
pub fn waived(report: &Report) -> String {
    let waived = report.gates.iter().filter(|gate| !gate.required && gate.status != Status::NotApplicable);
    list(waived.map(|gate| format!("{}: {}. It can reject the patch, but need not pass.", gate.name, gate.status)))
}
