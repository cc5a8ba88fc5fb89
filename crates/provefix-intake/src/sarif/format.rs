//! The parts of SARIF that are read. Lists stay unparsed text until their turn, and an odd detail counts as absent.

use std::collections::BTreeMap;

use provefix_evidence::Finding;
use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;

/// A value that is `None` when it is absent or has another shape.
#[derive(Debug)]
pub struct Lenient<T>(pub Option<T>);

impl<T> Default for Lenient<T> {
    fn default() -> Self {
        Self(None)
    }
}

impl<'a, T: Deserialize<'a>> Deserialize<'a> for Lenient<T> {
    fn deserialize<D: Deserializer<'a>>(deserializer: D) -> Result<Self, D::Error> {
        Ok(Self(parse(<&RawValue>::deserialize(deserializer)?)))
    }
}

impl<T> Lenient<Vec<T>> {
    pub fn items(&self) -> &[T] {
        self.0.as_deref().unwrap_or_default()
    }
}

pub fn parse<'a, T: Deserialize<'a>>(json: &'a RawValue) -> Option<T> {
    serde_json::from_str(json.get()).ok()
}

/// A number or a string, as its text.
#[derive(Clone, Copy, Deserialize)]
pub struct Scalar<'a>(#[serde(borrow)] &'a RawValue);

impl<'a> Scalar<'a> {
    pub fn text(self) -> &'a str {
        self.0.get().trim_matches('"')
    }

    /// `None` for the -1 that stands for "unknown".
    pub fn number<T: std::str::FromStr>(self) -> Option<T> {
        self.text().trim_end_matches(".0").parse().ok()
    }
}

#[derive(Deserialize)]
pub struct Log<'a> {
    #[serde(default)]
    pub version: Lenient<String>,
    #[serde(borrow)]
    pub runs: Vec<&'a RawValue>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", bound(deserialize = "'de: 'a"))]
pub struct Run<'a> {
    pub tool: Lenient<Tool<'a>>,
    pub results: Option<Vec<&'a RawValue>>,
    pub artifacts: Lenient<Vec<&'a RawValue>>,
    pub original_uri_base_ids: Lenient<BTreeMap<String, Lenient<ArtifactLocation<'a>>>>,
    pub taxonomies: Lenient<Vec<Component<'a>>>,
    pub invocations: Lenient<Vec<Invocation>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Invocation {
    pub execution_successful: Option<bool>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
pub struct Tool<'a> {
    pub driver: Component<'a>,
    pub extensions: Lenient<Vec<Component<'a>>>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", bound(deserialize = "'de: 'a"))]
pub struct Component<'a> {
    pub name: Option<String>,
    pub guid: Option<String>,
    pub rules: Lenient<Vec<&'a RawValue>>,
    pub global_message_strings: Lenient<BTreeMap<String, Message>>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", bound(deserialize = "'de: 'a"))]
pub struct Rule<'a> {
    pub id: Option<String>,
    pub short_description: Lenient<Message>,
    pub message_strings: Lenient<BTreeMap<String, Message>>,
    pub default_configuration: Lenient<Configuration>,
    pub relationships: Lenient<Vec<Relationship<'a>>>,
    pub properties: Lenient<Properties<'a>>,
}

#[derive(Deserialize)]
pub struct Configuration {
    pub level: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
pub struct Relationship<'a> {
    pub target: Reference<'a>,
    pub kinds: Vec<String>,
}

/// Names a rule, a taxon or a component.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", bound(deserialize = "'de: 'a"))]
pub struct Reference<'a> {
    pub id: Option<Scalar<'a>>,
    pub index: Option<Scalar<'a>>,
    pub name: Option<String>,
    pub guid: Option<String>,
    pub tool_component: Option<Box<Reference<'a>>>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "kebab-case", bound(deserialize = "'de: 'a"))]
pub struct Properties<'a> {
    pub tags: Lenient<Vec<Scalar<'a>>>,
    pub cwe: Option<Scalar<'a>>,
    #[serde(rename = "CWE")]
    pub upper_case_cwe: Option<Scalar<'a>>,
    pub security_severity: Option<Scalar<'a>>,
    /// What our own export adds.
    pub provefix: Lenient<Box<Finding>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Message {
    pub text: Option<String>,
    pub markdown: Option<String>,
    pub id: Option<String>,
    pub arguments: Lenient<Vec<String>>,
}

/// One `result`.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", bound(deserialize = "'de: 'a"))]
pub struct Alert<'a> {
    pub rule_id: Option<String>,
    pub rule_index: Option<Scalar<'a>>,
    pub rule: Lenient<Reference<'a>>,
    pub kind: Option<String>,
    pub level: Lenient<String>,
    pub baseline_state: Lenient<String>,
    pub message: Option<Message>,
    pub locations: Option<Vec<&'a RawValue>>,
    pub analysis_target: Lenient<ArtifactLocation<'a>>,
    pub code_flows: Lenient<Vec<CodeFlow<'a>>>,
    pub stacks: Lenient<Vec<Stack<'a>>>,
    pub suppressions: Lenient<Vec<Suppression>>,
    pub taxa: Lenient<Vec<Reference<'a>>>,
    pub properties: Lenient<Properties<'a>>,
}

#[derive(Deserialize)]
pub struct Suppression {
    /// Drafts of the standard, which some tools still follow, called it `state`.
    #[serde(alias = "state")]
    pub status: Option<String>,
}

#[derive(Deserialize)]
pub struct CodeFlow<'a> {
    #[serde(borrow, rename = "threadFlows")]
    pub threads: Vec<Stack<'a>>,
}

#[derive(Deserialize)]
pub struct Stack<'a> {
    #[serde(borrow, alias = "locations")]
    pub frames: Vec<&'a RawValue>,
}

#[derive(Deserialize)]
pub struct Step<'a> {
    #[serde(borrow)]
    pub location: Location<'a>,
    pub module: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", bound(deserialize = "'de: 'a"))]
pub struct Location<'a> {
    pub physical_location: Option<PhysicalLocation<'a>>,
    pub logical_locations: Lenient<Vec<LogicalLocation>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct LogicalLocation {
    pub fully_qualified_name: Option<String>,
    pub name: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", bound(deserialize = "'de: 'a"))]
pub struct PhysicalLocation<'a> {
    pub artifact_location: ArtifactLocation<'a>,
    pub region: Lenient<Region<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", bound(deserialize = "'de: 'a"))]
pub struct Region<'a> {
    pub start_line: Option<Scalar<'a>>,
    pub start_column: Option<Scalar<'a>>,
    pub end_line: Option<Scalar<'a>>,
    pub end_column: Option<Scalar<'a>>,
}

#[derive(Deserialize)]
pub struct Artifact<'a> {
    #[serde(borrow)]
    pub location: ArtifactLocation<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", bound(deserialize = "'de: 'a"))]
pub struct ArtifactLocation<'a> {
    pub uri: Option<String>,
    pub uri_base_id: Option<String>,
    pub index: Option<Scalar<'a>>,
}
