//! The page of one run.

mod candidate;
mod diff;
mod facts;
mod logs;
mod matrix;
mod stored;
mod timeline;
mod tree;

use std::collections::BTreeSet;
use std::path::Path;

use maud::{Markup, html};
use provefix_catalog::Class;
use provefix_evidence::{Finding, Report, Result, Status};

use self::logs::Logs;
pub use self::stored::Stored;
pub use self::timeline::Timeline;
pub use self::tree::tree;
use crate::Setting;
use crate::text::{dollars, duration, line, moment, prose};
use crate::widgets::{Badge, figures, section};

const MOST_PANELS: usize = 24;
/// No further candidate gets a panel once those before it have this many bytes.
const ROOM_FOR_PANELS: usize = 500_000;

/// The `report.html` of a finished run.
pub fn report(folder: &Path) -> Result<String> {
    Ok(Stored::open(folder)?.page(Setting::Report, &html! {}, None))
}

/// A finding in a few words, such as `SQL injection in orders.py`.
pub fn title(finding: &Finding) -> String {
    let class = finding.cwe.and_then(|cwe| Class::of(cwe.0)).map(|class| class.name.clone());
    let names = [finding.advisory.clone(), class, finding.crash.clone(), finding.cwe.map(|cwe| cwe.to_string())];
    let name = names.into_iter().flatten().chain(finding.rule.clone()).next().unwrap_or("A patch".to_owned());
    let file = finding.location.as_ref().and_then(|place| place.path.rsplit('/').next());
    line(&file.map_or(name.clone(), |file| format!("{name} in {file}")))
}

impl Stored {
    /// `objects` is the address under which a server has the run's whole logs.
    pub fn page(&self, setting: Setting, actions: &Markup, objects: Option<&str>) -> String {
        let (report, timeline) = (&self.report, &self.timeline);
        let mut logs = Logs::new(self, objects);
        let others = (0..timeline.branches.len()).filter(|index| Some(*index) != self.chosen);
        let (mut panels, mut opened) = (html! {}, BTreeSet::new());
        for index in self.chosen.into_iter().chain(others).take(MOST_PANELS) {
            if panels.0.len() < ROOM_FOR_PANELS {
                panels.0 += &candidate::panel(self, index, &mut logs).0;
                opened.insert(index);
            }
        }
        let root = html! {
            code { (line(&self.project)) "/" } " · tree " code { (report.inputs.base_tree.short()) }
            @if let Some(runtime) = report.inputs.toolchain.first() { " · " (line(runtime)) }
        };
        let columns = Vec::from_iter(opened.iter().copied());
        let body = html! {
            (self.heading(actions))
            section.card {
                header { h2 { "Candidates" } (replay()) }
                (tree(timeline, &root, false, |index| opened.contains(&index)))
            }
            (panels)
            (section("Hostile inputs by candidate", &matrix::probes(timeline, &columns)))
            (section("Regression tests by candidate", &matrix::tests(timeline, &columns)))
            (section("Sources", &facts::sources(report, &mut logs)))
            (section("Cost", &facts::cost(&timeline.completions)))
            (section("Notes", &facts::list(&report.notes)))
            div.columns { (section("Isolation", &facts::isolation(report))) (section("Hashes", &facts::hashes(report))) }
            (section("Not checked", &facts::not_checked(report)))
            (logs.dialogs())
        };
        setting.page(&format!("{}: {}", report.verdict, title(&report.finding)), &body)
    }

    fn heading(&self, actions: &Markup) -> Markup {
        let (report, finding) = (&self.report, &self.report.finding);
        let verdict = Badge::from(report.verdict);
        let labels = [
            finding.cwe.map(|cwe| cwe.to_string()),
            finding.severity.map(|severity| format!("{severity} severity")),
            finding.location.as_ref().map(ToString::to_string),
            finding.tool.clone(),
            finding.embargo.then(|| "under embargo".to_owned()),
        ];
        html! {
            header class={ "hero " (verdict.0) } {
                div.title { span #verdict { (verdict) } h1 { (title(finding)) } div.actions { (actions) } }
                p.headline { (prose(&report.headline)) }
                @if let Some(summary) = &finding.summary { p.remark { (prose(summary)) } }
                ul.labels { @for label in labels.iter().flatten() { li { (line(label)) } } li { (moment(&self.started)) } }
                (figures(&totals(report, self.timeline.branches.len())))
            }
        }
    }
}

fn totals(report: &Report, candidates: usize) -> [(&'static str, String); 5] {
    let applying = || report.gates.iter().filter(|gate| gate.status != Status::NotApplicable);
    let passed = applying().filter(|gate| gate.status == Status::Passed).count();
    let cost = match &report.usage {
        None => "no model".to_owned(),
        Some(usage) if usage.unpriced > 0 => "not known".to_owned(),
        Some(usage) => dollars(usage.microdollars),
    };
    [
        ("Gates passed", format!("{passed} of {}", applying().count())),
        ("Candidates", candidates.to_string()),
        ("Trials", report.trials.to_string()),
        ("Time", duration(report.seconds)),
        ("Cost", cost),
    ]
}

fn replay() -> Markup {
    html! {
        div #replay hidden {
            output {}
            input type="range" min="0" max="200" value="200" aria-label="Time in the run";
            button type="button" { "Replay" }
        }
    }
}
