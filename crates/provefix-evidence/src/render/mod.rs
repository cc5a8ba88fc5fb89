//! `report.md`, which is meant to be read as a pull request.

mod gates;
mod markdown;
mod summary;

use markdown::{block, cell, code, inline};
pub use summary::summary;

use crate::run::layout::{CHECKSUMS, CONFIGURATION, PATCH, REPORT, TESTS_PATCH};
use crate::run::support::Holdings;
use crate::{Error, Finding, Isolation, NotReproduced, Record, Report, Result, Source, Status, Verdict};

const DIFF_LINES: usize = 400;

/// Refuses a report with a statement that cannot be traced to a file of the run.
pub(crate) fn render(record: &Record<'_>, patch: &[u8], tests: &[u8], holdings: &Holdings<'_>) -> Result<String> {
    let report = record.report;
    let problems = holdings.unsourced(report);
    if !problems.is_empty() {
        return Err(Error::Unsupported { problems });
    }
    let proposer = record.candidate.map(|candidate| format!(", proposed by {}", code(&candidate.proposer)));
    let notes = record.candidate.iter().flat_map(|candidate| &candidate.notes);
    let notes = notes.filter(|note| !report.notes.contains(note)).chain(&report.notes);
    let (failed, others) = report.gates.iter().partition(|gate| gate.status == Status::Failed);
    let sections = [
        ("Finding", finding(&report.finding)),
        ("Research", research(&report.finding, holdings)),
        ("Patch", diff(PATCH, patch, &proposer.unwrap_or_default())),
        ("Regression test", diff(TESTS_PATCH, tests, "")),
        ("Gates", gates::overview(report)),
        ("Counter-evidence", gates::claims(failed, holdings)),
        ("What would settle it", gates::unsettled(report)),
        ("Gates that were waived or not required", gates::waived(report)),
        ("Evidence", gates::claims(others, holdings)),
        ("Attempts", attempts(report, holdings)),
        ("Notes", list(notes.map(|note| inline(note)))),
        ("Isolation", isolation(&report.isolation)),
        ("Hashes", hashes(report)),
        ("Not checked", not_checked(report)),
    ];
    let sections =
        sections.iter().filter(|(_, text)| !text.is_empty()).map(|(heading, text)| format!("## {heading}\n\n{text}"));
    let opening = [inline(&report.headline), report.reason.map(reason).unwrap_or_default()];
    Ok(format!("{}\n{}\n", title(report), paragraphs(opening.into_iter().chain(sections))))
}

pub(crate) fn title(report: &Report) -> String {
    format!("# Verdict: {}\n", report.verdict)
}

fn reason(reason: NotReproduced) -> String {
    let why = match reason {
        NotReproduced::ProbesStopped => "the base stopped every hostile input (`probes-stopped`)",
        NotReproduced::NotReached => "no input reached the flaw (`not-reached`)",
        NotReproduced::UnsupportedClass => "there is no probe for this class of weakness (`unsupported-class`)",
    };
    format!("The flaw was not shown, because {why}. That does not mean that the code is safe.")
}

fn finding(finding: &Finding) -> String {
    let facts = [
        finding.summary.as_deref().map(inline),
        finding.advisory.as_deref().map(|advisory| format!("Advisory: {}", inline(advisory))),
        finding.cwe.map(|cwe| format!("Weakness: {cwe}")),
        finding.location.as_ref().map(|location| format!("Place: {}", code(&location.to_string()))),
    ];
    list(facts.into_iter().flatten())
}

/// Only what quotes a page that the run holds.
fn research(finding: &Finding, holdings: &Holdings<'_>) -> String {
    let fields = finding.research.iter().flat_map(|research| research.fields());
    let rows = fields.filter(|(_, cited)| holdings.objects.contains(&cited.page)).map(|(name, cited)| {
        let source = format!("{}, kept as {}", cell(&cited.source), link(&Source::Object(cited.page), holdings));
        let quotation = if cited.quotation == cited.value { "the same".to_owned() } else { cell(&cited.quotation) };
        [name.to_owned(), cell(&cited.value), quotation, source]
    });
    table(["Field", "Value", "Quotation", "Source"], rows)
}

fn diff(file: &str, patch: &[u8], remark: &str) -> String {
    if patch.is_empty() {
        return String::new();
    }
    format!("[{file}]({file}){remark}:\n\n{}", block("diff", &String::from_utf8_lossy(patch), DIFF_LINES))
}

fn attempts(report: &Report, holdings: &Holdings<'_>) -> String {
    let rows = report.attempts.iter().map(|attempt| {
        let patch = link(&Source::Patch(attempt.patch), holdings);
        [cell(&attempt.proposer), patch, attempt.verdict.to_string(), cell(&attempt.headline)]
    });
    table(["Proposer", "Patch", "Verdict", "Why"], rows)
}

fn isolation(isolation: &Isolation) -> String {
    let outcome = if isolation.held() {
        "A probe inside it found that the isolation held:"
    } else {
        "**Its isolation was not shown to hold.**"
    };
    let checks = isolation.checks.iter();
    let checks =
        checks.map(|(property, held)| format!("{}: {}", if *held { "held" } else { "**broken**" }, inline(property)));
    paragraphs([format!("Trials ran in the executor {}. {outcome}", code(&isolation.executor)), list(checks)])
}

fn hashes(report: &Report) -> String {
    let inputs = &report.inputs;
    let hashes = [
        ("Digest", Some(report.digest)),
        ("Base tree", Some(inputs.base_tree)),
        ("Oracle tree", inputs.oracle_tree),
        (PATCH, Some(inputs.patch)),
        (TESTS_PATCH, Some(inputs.tests)),
        (CONFIGURATION, Some(inputs.configuration)),
    ];
    let rows = hashes.into_iter().filter_map(|(name, hash)| Some([name.to_owned(), format!("`{}`", hash?)]));
    paragraphs([
        table(["What", "SHA-256"], rows),
        format!(
            "Made by provefix {} with seed {}. [{REPORT}]({REPORT}) lists the toolchain.",
            inline(&report.provefix_version),
            report.seed,
        ),
        format!(
            "In this folder, `provefix check .` shows that the evidence is intact, and `provefix check --rerun .` \
             executes it all again. Without provefix, `sha256sum -c {CHECKSUMS}` checks the listed files."
        ),
    ])
}

fn not_checked(report: &Report) -> String {
    let caveat = match report.verdict {
        Verdict::Verified => "`verified` is no proof of equivalence, and does not replace a person's approval.",
        _ => "Anything that no gate above covers.",
    };
    list(report.not_checked.iter().map(|gap| inline(gap)).chain([caveat.to_owned()]))
}

fn link(source: &Source, holdings: &Holdings<'_>) -> String {
    let (Source::Object(hash) | Source::Patch(hash)) = source;
    format!("[{}]({})", hash.short(), holdings.file_of(source).unwrap_or_default())
}

fn paragraphs(texts: impl IntoIterator<Item = String>) -> String {
    texts.into_iter().filter(|text| !text.is_empty()).collect::<Vec<_>>().join("\n\n")
}

fn list(items: impl IntoIterator<Item = String>) -> String {
    let items = items.into_iter().map(|item| format!("- {}", item.replace('\n', "\n  ").replace("\n  \n", "\n\n")));
    items.collect::<Vec<_>>().join("\n")
}

/// Empty when there is no row.
fn table<const COLUMNS: usize>(head: [&str; COLUMNS], rows: impl Iterator<Item = [String; COLUMNS]>) -> String {
    let rows: String = rows.map(|row| format!("\n| {} |", row.join(" | "))).collect();
    if rows.is_empty() { rows } else { format!("| {} |\n|{}{rows}", head.join(" | "), " --- |".repeat(COLUMNS)) }
}
