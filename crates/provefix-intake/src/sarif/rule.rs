//! What a result means: its rule, weakness, severity and message.

use std::collections::{BTreeMap, HashMap};
use std::sync::LazyLock;

use provefix_evidence::{Cwe, Finding, Severity};
use regex::{Captures, Regex};

use super::format::{self, Alert, Component, Message, Properties, Reference, Run, Scalar, parse};
use crate::pattern;

const LONGEST_SUMMARY: usize = 2000;

static CWE: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?i-u)\bcwe[-_:/ ]{0,2}([0-9]+)"));
static NUMBER: LazyLock<Regex> = LazyLock::new(|| pattern(r"[0-9]+"));
static ADVISORY: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^(?:(?:CVE|GO|OSV|PYSEC|RUSTSEC)-[0-9]{4}-[0-9]+|GHSA(?:-[a-z0-9]{4}){3})"));
static PLACEHOLDER: LazyLock<Regex> = LazyLock::new(|| pattern(r"\{\{|\}\}|\{([0-9]+)\}"));
/// A link to one of the result's own locations.
static LINK: LazyLock<Regex> = LazyLock::new(|| pattern(r"\[((?:[^\[\]\\]|\\.)*)\]\([0-9]+\)"));

#[derive(Default)]
struct Rule {
    id: Option<String>,
    cwe: Option<Cwe>,
    severity: Option<Severity>,
    level: Option<String>,
    description: Option<Message>,
    messages: BTreeMap<String, Message>,
}

/// The rules of a run's driver, and then of each extension.
pub struct Rules {
    components: Vec<Vec<Rule>>,
    by_id: HashMap<String, (usize, usize)>,
}

fn components<'r, 'a>(run: &'r Run<'a>) -> impl Iterator<Item = &'r Component<'a>> {
    run.tool.0.iter().flat_map(|tool| std::iter::once(&tool.driver).chain(tool.extensions.items()))
}

impl Rules {
    pub fn of(run: &Run<'_>) -> Self {
        let read = |json: &&_| Rule::new(parse(json).unwrap_or_default(), run);
        let components: Vec<Vec<Rule>> =
            components(run).map(|component| component.rules.items().iter().map(read).collect()).collect();
        let mut by_id = HashMap::new();
        for (component, rules) in components.iter().enumerate() {
            for (id, index) in rules.iter().zip(0..).filter_map(|(rule, index)| Some((rule.id.clone()?, index))) {
                by_id.entry(id).or_insert((component, index));
            }
        }
        Self { components, by_id }
    }

    fn find(&self, alert: &Alert<'_>, id: Option<&str>, run: &Run<'_>) -> Option<&Rule> {
        let reference = alert.rule.0.as_ref();
        let component = reference.and_then(|rule| rule.tool_component.as_deref()).and_then(|wanted| {
            let extension = wanted.index.and_then(Scalar::number::<usize>).and_then(|index| index.checked_add(1));
            extension.or_else(|| components(run).position(|component| wanted.names(component)))
        });
        let index =
            [reference.and_then(|rule| rule.index), alert.rule_index].into_iter().flatten().find_map(Scalar::number);
        let at = |(component, index): (usize, usize)| self.components.get(component)?.get(index);
        let by_index = index.and_then(|index| at((component.unwrap_or_default(), index)));
        let Some(id) = id else { return by_index };
        // An id may name a case below its rule, as in `CA5350/md5`.
        let ids = [Some(id), id.rsplit_once('/').map(|(rule, _)| rule)];
        let by_id = || ids.iter().flatten().find_map(|id| at(*self.by_id.get(*id)?));
        by_index
            .filter(|rule| rule.id.as_deref() == Some(id))
            .or_else(by_id)
            .or(by_index.filter(|rule| rule.id.is_none()))
    }

    /// The finding, but for its places. `None` if the result says nothing.
    pub fn finding(&self, alert: &Alert<'_>, run: &Run<'_>) -> Option<Finding> {
        let id = alert.rule_id.clone().or_else(|| Some(alert.rule.0.as_ref()?.id?.text().replace("\\/", "/")));
        let unknown = Rule::default();
        let rule = self.find(alert, id.as_deref(), run).unwrap_or(&unknown);
        let id = id.or_else(|| rule.id.clone());
        let summary = [&alert.message, &rule.description].into_iter().flatten().find_map(|it| words(it, rule, run));
        if id.is_none() && summary.is_none() {
            return None;
        }
        let properties = alert.properties.0.as_ref();
        let cwe = properties.and_then(Properties::cwe).or_else(|| weakness(alert.taxa.items().iter(), run));
        let level = match alert.level.0.as_ref().or(rule.level.as_ref()).map(String::as_str) {
            Some("error") => Severity::High,
            Some("note" | "none") => Severity::Low,
            _ => Severity::Medium,
        };
        let finding = Finding {
            cwe: cwe.or(rule.cwe).or_else(|| cwe_in(id.as_deref()?)),
            advisory: id.as_deref().and_then(|id| ADVISORY.find(id)).map(|advisory| advisory.as_str().to_owned()),
            summary,
            tool: components(run).next().and_then(|driver| driver.name.clone()),
            rule: id,
            severity: properties.and_then(Properties::severity).or(rule.severity).or(Some(level)),
            ..Finding::default()
        };
        Some(match properties.and_then(|properties| properties.provefix.0.as_deref()) {
            Some(own) => Finding { summary: finding.summary, location: None, stack: Vec::new(), ..own.clone() },
            None => finding,
        })
    }
}

impl Rule {
    fn new(rule: format::Rule<'_>, run: &Run<'_>) -> Self {
        let properties = rule.properties.0.as_ref();
        let related = rule.relationships.items().iter().filter(|it| !it.kinds.iter().any(|kind| kind == "disjoint"));
        Self {
            cwe: properties.and_then(Properties::cwe).or_else(|| weakness(related.map(|it| &it.target), run)),
            severity: properties.and_then(Properties::severity),
            id: rule.id,
            level: rule.default_configuration.0.and_then(|configuration| configuration.level),
            description: rule.short_description.0,
            messages: rule.message_strings.0.unwrap_or_default(),
        }
    }
}

impl Properties<'_> {
    fn cwe(&self) -> Option<Cwe> {
        let named = self.cwe.or(self.upper_case_cwe).and_then(|cwe| numbered(NUMBER.find(cwe.text())?.as_str()));
        named.or_else(|| self.tags.items().iter().find_map(|tag| cwe_in(tag.text())))
    }

    fn severity(&self) -> Option<Severity> {
        let text = self.security_severity?.text();
        match text.parse::<f64>() {
            Ok(9.0..) => Some(Severity::Critical),
            Ok(7.0..) => Some(Severity::High),
            Ok(4.0..) => Some(Severity::Medium),
            Ok(_) => Some(Severity::Low),
            Err(_) => text.parse().ok(),
        }
    }
}

impl Reference<'_> {
    fn names(&self, component: &Component<'_>) -> bool {
        (self.guid.is_some() && self.guid == component.guid) || (self.name.is_some() && self.name == component.name)
    }
}

fn numbered(digits: &str) -> Option<Cwe> {
    digits.parse().ok().filter(|number| *number > 0).map(Cwe)
}

fn cwe_in(text: &str) -> Option<Cwe> {
    numbered(&CWE.captures(text)?[1])
}

/// The first taxon that is a CWE. A bare number is one only in that taxonomy.
fn weakness<'r>(mut taxa: impl Iterator<Item = &'r Reference<'r>>, run: &Run<'_>) -> Option<Cwe> {
    taxa.find_map(|taxon| {
        let id = taxon.id?.text();
        cwe_in(id).or_else(|| {
            let (wanted, taxonomies) = (taxon.tool_component.as_deref()?, run.taxonomies.items());
            let listed = || match wanted.index.and_then(Scalar::number::<usize>) {
                Some(index) => taxonomies.get(index),
                None => taxonomies.iter().find(|taxonomy| wanted.names(taxonomy)),
            };
            let name = wanted.name.as_ref().or_else(|| listed()?.name.as_ref())?;
            numbered(id).filter(|_| name.eq_ignore_ascii_case("cwe"))
        })
    })
}

fn words(message: &Message, rule: &Rule, run: &Run<'_>) -> Option<String> {
    let listed = || {
        let id = message.id.as_ref()?;
        let global = || components(run).find_map(|component| component.global_message_strings.0.as_ref()?.get(id));
        rule.messages.get(id).or_else(global)?.text.as_ref()
    };
    let mut text = shortened(message.text.as_ref().or_else(listed).or(message.markdown.as_ref())?).to_owned();
    if let arguments @ [_, ..] = message.arguments.items() {
        let filled = PLACEHOLDER.replace_all(&text, |found: &Captures<'_>| match found.get(1) {
            Some(number) => {
                let argument = number.as_str().parse().ok().and_then(|index: usize| arguments.get(index));
                shortened(argument.map_or(&found[0], String::as_str)).to_owned()
            }
            None => found[0][..1].to_owned(),
        });
        text = filled.into_owned();
    }
    let text = LINK.replace_all(&text, "$1");
    Some(shortened(text.trim()).to_owned()).filter(|text| !text.is_empty())
}

fn shortened(text: &str) -> &str {
    &text[..text.floor_char_boundary(LONGEST_SUMMARY)]
}
