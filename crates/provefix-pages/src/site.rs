//! A static site on which finished runs can be read and replayed, with no server.

use std::fs;
use std::path::{Path, PathBuf};

use maud::html;
use provefix_evidence::{Recipient, check, layout};

use crate::chart::chart;
use crate::overview::{runs, totals};
use crate::run::{Stored, title};
use crate::widgets::section;
use crate::{Error, Results, Row, Setting, Tally};

/// Each of `folders` is a run, or holds runs. Nothing is written unless all are intact and none is under embargo.
/// Gives the number of runs.
pub fn write_site(folders: &[PathBuf], results: &[PathBuf], output: &Path) -> Result<usize, Error> {
    if output.read_dir().is_ok_and(|mut entries| entries.next().is_some()) {
        return Err(Error::OutputInUse(output.to_owned()));
    }
    let results: Vec<Results> = results.iter().map(|path| Results::read(path)).collect::<Result<_, _>>()?;
    let folders = folders.iter().flat_map(|folder| runs_in(folder));
    let mut stored: Vec<Stored> = folders.map(|folder| publishable(&folder)).collect::<Result<_, _>>()?;
    stored.sort_by(|left, right| left.started.cmp(&right.started));

    fs::create_dir_all(output).map_err(Error::io(output))?;
    let write = |name: &str, page: String| fs::write(output.join(name), page).map_err(Error::io(&output.join(name)));
    let (mut rows, mut tallies) = (Vec::new(), Vec::new());
    for (index, run) in stored.iter().enumerate().rev() {
        let (address, report) = (format!("run-{}.html", index + 1), &run.report);
        write(&address, run.page(Setting::Site, &html! {}, None))?;
        let (outcome, day) = (report.verdict.to_string(), run.started.chars().take(10).collect());
        tallies.push(Tally { day, outcome: outcome.clone(), runs: 1 });
        rows.push(Row {
            address,
            title: format!("{} · {}", title(&report.finding), run.project),
            outcome,
            headline: report.headline.clone(),
            time: run.started.clone(),
            seconds: Some(report.seconds),
            trials: Some(report.trials),
        });
    }
    let body = html! {
        header.hero { h1 { "Recorded runs" } (totals(&tallies, &[])) }
        (section("Verdicts over time", &chart(&tallies)))
        (section("Results on sets of cases", &html! { @for own in &results { (own) } }))
        (section("Runs", &runs(&rows)))
    };
    write("index.html", Setting::Site.page("Recorded runs", &body))?;
    Ok(stored.len())
}

/// Within a folder of runs, those that never finished are passed over.
fn runs_in(folder: &Path) -> Vec<PathBuf> {
    let inside = folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
    let sealed = Vec::from_iter(inside.filter(|own| own.join(layout::CHECKSUMS).is_file()));
    if sealed.is_empty() || folder.join(layout::LEDGER).exists() { vec![folder.to_owned()] } else { sealed }
}

fn publishable(folder: &Path) -> Result<Stored, Error> {
    if let Some(problem) = check(folder).map_err(Error::run(folder))?.problems.into_iter().next() {
        return Err(Error::NotIntact { path: folder.to_owned(), problem });
    }
    let run = Stored::open(folder).map_err(Error::run(folder))?;
    run.report.finding.may_go_to(Recipient::Site).map_err(Error::run(folder))?;
    Ok(run)
}
