//! Raises a range of versions, in the style that it was written in.

use pep440_rs::Version;

use crate::paths::pattern;
use crate::python::setup::declared::admits;
use crate::python::setup::poetry;

pattern!(CLAUSE, r"(?<operator>[<>=!~^]*)\s*(?<version>v?\d[\w.*+!-]*)");

/// A range that starts at `floor`, and ends where `written` did if that is later. It may be in Poetry's syntax.
pub fn raised(written: &str, floor: &Version) -> String {
    if written.contains('|') {
        let kept = written.split('|').map(str::trim).filter(|range| !range.is_empty());
        let kept: Vec<&str> = kept.filter(|range| starts_above(range, floor) || allows(range, floor)).collect();
        let raise = |range: &&str| if starts_above(range, floor) { (*range).to_owned() } else { raised(range, floor) };
        return if kept.is_empty() {
            format!("^{floor}")
        } else {
            kept.iter().map(raise).collect::<Vec<_>>().join(" || ")
        };
    }
    let separator = if written.contains(", ") { ", " } else { "," };
    let mut has_floor = false;
    let clauses = CLAUSE.replace_all(written, |clause: &regex::Captures<'_>| {
        let (whole, operator, version) = (&clause[0], &clause["operator"], &clause["version"]);
        let with = |version: String| format!("{}{version}", &whole[..whole.len() - clause["version"].len()]);
        let parts = version.split('.').count();
        // Its end depends on how many parts it has, so it stays and gets a floor beside it.
        let is_series = version.ends_with('*') || (operator.starts_with('~') && parts != floor.release().len());
        match operator {
            "!=" => whole.to_owned(),
            "<" | "<=" if allows(whole, floor) => whole.to_owned(),
            "<" | "<=" => format!("<{}", next_breaking(floor)),
            _ if is_series && allows(whole, floor) => whole.to_owned(),
            _ if version.ends_with('*') => {
                let series = floor.release().iter().chain(&[0, 0]).take(parts - 1).map(|part| format!("{part}."));
                with(series.collect::<String>() + "*")
            }
            _ => {
                has_floor = true;
                match operator {
                    ">" => format!(">={floor}"),
                    "~=" if floor.release().len() < 2 => format!(">={floor}{separator}<{}", next_breaking(floor)),
                    _ => with(floor.to_string()),
                }
            }
        }
    });
    match clauses.trim() {
        _ if has_floor => clauses.into_owned(),
        "" | "*" => format!(">={floor}"),
        _ => format!(">={floor}{separator}{clauses}"),
    }
}

fn allows(range: &str, version: &Version) -> bool {
    admits(&poetry::specifier(range), version)
}

fn starts_above(range: &str, version: &Version) -> bool {
    let starts = CLAUSE.captures_iter(range).filter(|clause| !clause["operator"].starts_with(['<', '!']));
    starts.filter_map(|clause| clause["version"].parse::<Version>().ok()).any(|start| start > *version)
}

fn next_breaking(version: &Version) -> String {
    let epoch = if version.epoch() == 0 { String::new() } else { format!("{}!", version.epoch()) };
    match version.release() {
        [0, minor, ..] => format!("{epoch}0.{}", minor + 1),
        release => format!("{epoch}{}", release.first().map_or(1, |major| major + 1)),
    }
}
