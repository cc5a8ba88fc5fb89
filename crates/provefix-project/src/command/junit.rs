//! JUnit reports, in all their nestings.

use quick_xml::Reader;
use quick_xml::events::{BytesStart, Event};

#[derive(Clone, Debug, PartialEq)]
pub struct Case {
    pub id: String,
    pub seconds: f64,
    pub state: State,
}

#[derive(Clone, Debug, PartialEq)]
pub enum State {
    Passed,
    Skipped,
    Failed(String),
}

/// `None` when the report is cut short or is none.
pub fn read(report: &[u8]) -> Option<Vec<Case>> {
    let text = String::from_utf8_lossy(report);
    let mut reader = Reader::from_str(&text);
    let (mut cases, mut depth, mut open, mut is_report) = (Vec::<Case>::new(), 0, None, false);
    loop {
        let (element, has_content) = match reader.read_event().ok()? {
            Event::Start(element) => (element, true),
            Event::Empty(element) => (element, false),
            Event::End(_) => {
                depth -= 1;
                open.take_if(|level| *level == depth);
                continue;
            }
            Event::Eof => return (depth == 0 && is_report).then_some(cases),
            _ => continue,
        };
        let text = |name| attribute(&element, name).unwrap_or_default();
        match (element.local_name().as_ref(), cases.last_mut().filter(|_| open.is_some())) {
            (b"testsuite" | b"testsuites", _) => is_report = true,
            (b"testcase", _) => {
                let (class, name) = (text("classname"), text("name"));
                let id = if class.is_empty() || class == name { name } else { format!("{class}::{name}") };
                let state = match &*text("status") {
                    "notrun" | "disabled" | "skipped" => State::Skipped,
                    "fail" | "failed" => State::Failed(String::new()),
                    _ => State::Passed,
                };
                let seconds = text("time").parse().ok().filter(|seconds| (0.0..1e6).contains(seconds));
                cases.push(Case { id, seconds: seconds.unwrap_or_default(), state });
                open = has_content.then_some(depth);
            }
            (b"failure" | b"error", Some(case)) => case.state = State::Failed(text("message")),
            (b"skipped", Some(case)) if case.state == State::Passed => case.state = State::Skipped,
            _ => {}
        }
        depth += i32::from(has_content);
    }
}

fn attribute(element: &BytesStart<'_>, name: &str) -> Option<String> {
    let raw = element.try_get_attribute(name).ok()??.value;
    let raw = String::from_utf8_lossy(&raw);
    Some(quick_xml::escape::unescape(&raw).map_or_else(|_| raw.to_string(), String::from))
}

#[cfg(test)]
mod tests {
    use super::*;

    const CASES: &str = "<testcase classname='c' name='a &amp; b' time='0.5'/>\r\n\
        <testcase name='bad'><failure message='no\x1b[0m'>\x01</failure><skipped/></testcase><error/>\
        <testcase name='off'><skipped/></testcase><testcase name='idle' status='notrun'/>";

    #[test]
    fn every_nesting_gives_the_same_cases() {
        let case = |id: &str, seconds, state| Case { id: id.to_owned(), seconds, state };
        let expected = [
            case("c::a & b", 0.5, State::Passed),
            case("bad", 0.0, State::Failed("no\x1b[0m".to_owned())),
            case("off", 0.0, State::Skipped),
            case("idle", 0.0, State::Skipped),
        ];
        for (start, end) in [
            ("<testsuite>", "</testsuite>"),
            ("\u{feff}<?xml version='1.0'?><testsuites>", "</testsuites>\n"),
            ("<testsuites><testsuite><testsuite>", "</testsuite></testsuite></testsuites>"),
        ] {
            assert_eq!(read(format!("{start}{CASES}{end}").as_bytes()).unwrap(), expected, "{start}");
        }
    }

    #[test]
    fn a_report_cut_anywhere_is_unreadable() {
        let report = format!("<testsuite>{CASES}</testsuite>");
        for length in 0..report.len() {
            assert_eq!(read(&report.as_bytes()[..length]), None, "{length}");
        }
    }
}
