use proptest::prelude::*;
use provefix_evidence::{Error, Report, Sha256, Source, Status};
use pulldown_cmark::{Event, Options, Parser, Tag};

use crate::fixtures::Fixture;
use crate::trees::{Tree, between, tree};

/// A report with this text in every place that a patch, a project or a model can fill.
fn report_saying(text: &str) -> String {
    let mut fixture = Fixture::new();
    let (report, candidate) = (&mut fixture.report, fixture.candidate.as_mut().unwrap());
    fixture.run.store(&candidate.fix.to_patch()).unwrap();
    candidate.fix = between(&Tree::new(), &tree(&[("app.py", text)]));
    report.inputs.patch = Sha256::of(candidate.fix.to_patch());
    (report.gates[0].status, report.gates[1].status) = (Status::Failed, Status::Undecided);
    report.gates[1].required = false;
    for gate in &mut report.gates {
        gate.claims[0] = gate.claims[0].clone().at(text, 1).showing(text);
        (gate.summary, gate.claims[0].text, gate.settle) = (text.into(), text.into(), Some(text.into()));
    }
    (report.headline, report.attempts[0].headline, candidate.proposer) = (text.into(), text.into(), text.into());
    (report.notes, report.not_checked, report.finding.summary) =
        (vec![text.into()], vec![text.into()], Some(text.into()));
    fixture.judge();
    fixture.finish().unwrap();
    fixture.text("report.md")
}

/// Everything in a page but its text.
fn structure(markdown: &str) -> Vec<String> {
    let options =
        Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH | Options::ENABLE_TASKLISTS | Options::ENABLE_MATH;
    let events = Parser::new_ext(markdown, options).filter(|event| !matches!(event, Event::Text(_) | Event::Code(_)));
    events.map(|event| format!("{event:?}")).collect()
}

#[test]
fn the_report_runs_from_the_verdict_to_what_was_not_checked() {
    let markdown = report_saying("plain words");
    let headings: Vec<_> = markdown.lines().filter_map(|line| line.strip_prefix("## ")).collect();
    let expected = "Finding|Patch|Regression test|Gates|Counter-evidence|What would settle it|\
                    Gates that were waived or not required|Evidence|Attempts|Notes|Isolation|Hashes|Not checked";
    assert_eq!(headings.join("|"), expected);
    assert!(markdown.starts_with("# Verdict: rejected\n\nplain words\n"));
    assert!(markdown.contains("| policy | **failed** | yes | plain words | 0.2 s |"));
}

#[test]
fn every_link_leads_to_a_file_of_the_run() {
    let fixture = Fixture::finished();
    let markdown = fixture.text("report.md");
    let targets = Parser::new(&markdown).filter_map(|event| match event {
        Event::Start(Tag::Link { dest_url, .. }) => Some(fixture.path(&dest_url).is_file()),
        _ => None,
    });
    assert_eq!(targets.collect::<Vec<_>>(), [true; 6]);
}

#[test]
fn a_statement_without_a_source_in_the_run_is_refused() {
    let refusal = |change: fn(&mut Report)| {
        let mut fixture = Fixture::new();
        change(&mut fixture.report);
        let error = fixture.finish().unwrap_err();
        assert!(matches!(error, Error::Unsupported { .. }));
        error.to_string()
    };
    assert!(refusal(|report| report.gates[0].claims.clear()).contains("`policy` passed without a claim"));
    assert!(refusal(|report| report.gates[0].claims[0].sources.clear()).contains("without a source"));
    assert!(
        refusal(|report| report.gates[0].claims[0].sources = vec![Source::Object(Sha256::of("x"))])
            .contains("not in the run")
    );
    assert!(
        refusal(|report| report.gates[0].claims[0].sources = vec![Source::Patch(Sha256::of("x"))])
            .contains("not in the run")
    );
}

#[test]
fn addresses_and_mentions_become_code_so_that_no_host_links_them() {
    let markdown = report_saying("see https://example.invalid, www.example.invalid and @someone on #12");
    assert!(markdown.contains("\nsee `https://example.invalid`, `www.example.invalid` and `@someone` on `#12`\n"));
}

#[test]
fn a_long_diff_is_cut_with_a_notice() {
    assert!(report_saying(&"line\n".repeat(500)).contains("Cut short here; the whole has 505 lines."));
}

const MARKUP: &[&str] = &[
    "<b>",
    "<!--",
    "[x](y)",
    "![x](y)",
    "[x]: y",
    "[ ] ",
    "`",
    "``",
    "```",
    "~~~",
    "|",
    "\\",
    "\n",
    "\n\n",
    "\r",
    "# ",
    "- ",
    "1. ",
    "---",
    "> ",
    "*a*",
    "_a_",
    "$a$",
    "    ",
    "\u{1b}[2J",
    "\u{202e}",
    "@",
    "&lt;",
    "word",
];

proptest! {
    #![proptest_config(crate::round_trip::seeded(100))]

    #[test]
    fn untrusted_text_never_changes_the_structure_of_the_page(
        pieces in proptest::collection::vec(proptest::sample::select(MARKUP), 1..7),
    ) {
        let markdown = report_saying(&(pieces.concat() + "x"));
        prop_assert_eq!(structure(&markdown), structure(&report_saying("x")));
        let hidden = |character: char| (character.is_control() && character != '\n') || character == '\u{202e}';
        prop_assert!(!markdown.contains(hidden));
    }
}
