//! What a run rests on: its sources, cost, isolation and hashes.

use maud::{Markup, html};
use provefix_evidence::{Completion, Report, Verdict, layout};

use super::logs::Logs;
use crate::text::{dollars, line, prose};
use crate::widgets::{Badge, Tone, left_out, table};

const MOST_ITEMS: usize = 50;

pub fn list<'a>(items: impl IntoIterator<Item = &'a String>) -> Markup {
    let items = Vec::from_iter(items);
    html! {
        @if !items.is_empty() { ul.plain { @for item in items.iter().take(MOST_ITEMS) { li { (prose(item)) } } } }
        (left_out(items.len(), MOST_ITEMS, "item"))
    }
}

/// An address is shown and not linked, since a stranger chose it.
pub fn sources(report: &Report, logs: &mut Logs<'_>) -> Markup {
    let fields = report.finding.research.iter().flat_map(|research| research.fields());
    let rows = html! {
        @for (name, cited) in fields.take(MOST_ITEMS) {
            tr {
                th scope="row" { (name) }
                td { (prose(&cited.value)) }
                td { q { (line(&cited.quotation)) } }
                td.origin { (line(&cited.source)) br; (logs.link(cited.page)) }
            }
        }
    };
    table(&["Field", "Value", "Quotation", "Source"], &rows)
}

pub fn cost(completions: &[Completion]) -> Markup {
    let rows = html! {
        @for reply in completions.iter().take(MOST_ITEMS) {
            tr {
                th scope="row" { (line(&reply.purpose)) }
                td { (line(&reply.role)) }
                td { code { (line(&reply.model)) } }
                td { (reply.input_tokens) }
                td { (reply.output_tokens) }
                td { (reply.microdollars.map_or("not known".to_owned(), dollars)) }
            }
        }
    };
    html! {
        (table(&["Asked for", "Role", "Model", "Tokens in", "Tokens out", "Cost"], &rows))
        (left_out(completions.len(), MOST_ITEMS, "request"))
    }
}

pub fn isolation(report: &Report) -> Markup {
    let isolation = &report.isolation;
    html! {
        p {
            "Trials ran in the executor " code { (line(&isolation.executor)) } ". "
            @if !isolation.held() { strong { "Its isolation was not shown to hold." } }
        }
        ul.marks {
            @for (property, held) in isolation.checks.iter().take(MOST_ITEMS) {
                @let badge = if *held { Badge(Tone::Good, "held") } else { Badge(Tone::Bad, "broken") };
                li { (badge) span { (prose(property)) } }
            }
        }
    }
}

pub fn hashes(report: &Report) -> Markup {
    let inputs = &report.inputs;
    let hashes = [
        ("Digest", Some(report.digest)),
        ("Base tree", Some(inputs.base_tree)),
        ("Oracle tree", inputs.oracle_tree),
        (layout::PATCH, Some(inputs.patch)),
        (layout::TESTS_PATCH, Some(inputs.tests)),
        (layout::CONFIGURATION, Some(inputs.configuration)),
    ];
    html! {
        dl.hashes { @for (name, hash) in hashes { @if let Some(hash) = hash { dt { (name) } dd { code { (hash) } } } } }
        details.more { summary { "Toolchain" } (list(&inputs.toolchain)) }
        p.remark {
            "Made by provefix " (line(&report.provefix_version)) " with seed " (report.seed) ". In the run folder, "
            code { "provefix check ." } " shows that the evidence is intact, and " code { "--rerun" }
            " executes it all again."
        }
    }
}

pub fn not_checked(report: &Report) -> Markup {
    let caveat = match report.verdict {
        Verdict::Verified => "`verified` is no proof of equivalence.",
        Verdict::NotReproduced => "That the flaw was not shown does not mean that the code is safe.",
        _ => "Anything that no gate above covers.",
    };
    list(report.not_checked.iter().chain([&caveat.to_owned()]))
}
