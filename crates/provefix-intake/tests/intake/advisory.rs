use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use provefix_evidence::{Affected, Bound, Cwe, Finding, Severity};
use provefix_intake::{Error, Repository, read_findings};
use serde_json::{Value, json};

const YAML: &str = "id: TEST-2020-1
modified: 2020-01-02T03:04:05Z
aliases: [CVE-2020-0]
details: A name
  leaves its folder.
affected:
- package: {ecosystem: PyPI, name: shelf}
  ranges:
  - type: GIT
    repo: https://example.invalid/shelf.git
    events: [{introduced: '0'}, {fixed: 0123456789abcdef}]
  - type: ECOSYSTEM
    events:
    - introduced: 0
    - fixed: 1.10
  versions: [1.0, 1.20]
references:
- {type: WEB, url: 'https://example.invalid/shelf/commit/fedcba9876543210'}
- {type: FIX, url: 'https://example.invalid/shelf/pull/7'}
";

fn try_read(bytes: &[u8]) -> Result<Vec<Finding>, Error> {
    Ok(read_findings(bytes, &Repository::open(tempfile::tempdir().unwrap().path()))?.findings)
}

fn read(text: impl ToString) -> Vec<Finding> {
    try_read(text.to_string().as_bytes()).unwrap()
}

fn refusal(text: impl ToString) -> String {
    try_read(text.to_string().as_bytes()).unwrap_err().to_string()
}

fn record(ecosystem: &str, events: Value) -> Value {
    let ranges = json!([{ "type": "ECOSYSTEM", "events": events }]);
    json!({ "id": "TEST-1", "affected": [{ "package": { "ecosystem": ecosystem, "name": "shelf" }, "ranges": ranges }] })
}

fn affects(affected: &Affected, version: u32) -> Option<bool> {
    affected.contains(&version, |text| text.parse().ok())
}

#[test]
fn yaml_keeps_versions_as_written_and_finds_commits_whatever_their_label() {
    let [finding] = &read(YAML)[..] else { panic!() };
    assert_eq!(finding.affected[0].ranges, [[Bound::Introduced("0".into()), Bound::Fixed("1.10".into())]]);
    assert_eq!(finding.affected[0].versions, ["1.0", "1.20"]);
    assert_eq!(finding.summary.as_deref(), Some("A name leaves its folder."));
    let commits =
        ["0123456789abcdef", "fedcba9876543210"].map(|id| format!("https://example.invalid/shelf/commit/{id}"));
    assert_eq!(finding.fix_commits, commits);
    assert_eq!(read(format!("\u{feff}{}", YAML.trim_end().replace('\n', "\r\n"))), read(YAML));
}

#[test]
fn records_that_are_aliases_are_one_finding() {
    let mut ranges = record("Unheard-of", json!([{ "introduced": "0" }]));
    ranges["aliases"] = json!(["CVE-1-1"]);
    let specific = json!({ "cwe_ids": ["CWE-22"], "severity": "MODERATE" });
    let class = json!({ "id": "TEST-2", "aliases": ["CVE-1-1"], "affected": null, "database_specific": specific });
    let findings = read(json!({ "vulns": [ranges, { "id": "TEST-3", "modified": "" }, class] }));
    let [_, merged] = &findings[..] else { panic!("{findings:?}") };
    assert_eq!((merged.cwe, merged.severity), (Some(Cwe(22)), Some(Severity::Medium)));
    assert_eq!(merged.aliases, ["CVE-1-1", "TEST-2"]);
    assert_eq!(merged.affected[0].ecosystem.as_deref(), Some("Unheard-of"));
    assert!(!merged.affected[0].names_a_fix());
}

#[test]
fn a_withdrawn_or_malformed_advisory_is_refused_and_another_kind_of_file_is_left_alone() {
    assert!(refusal(format!("{YAML}withdrawn: 2021-01-01T00:00:00Z\n")).contains("TEST-2020-1 was withdrawn"));
    assert!(refusal(json!({ "id": "CVE-1-1", "vulnStatus": "Rejected", "descriptions": [] })).contains("withdrawn"));
    assert!(refusal(record("PyPI", json!("1.0"))).contains("in TEST-1"));
    for other in [r#"{"id": 3}"#, "[]", "id: 3"] {
        assert!(matches!(try_read(other.as_bytes()), Err(Error::UnknownForm)), "{other}");
    }
}

#[test]
fn nvd_gives_the_vulnerable_applications() {
    let entry = |vulnerable, product: &str, bounds: Value| {
        let mut entry = bounds;
        (entry["vulnerable"], entry["criteria"]) = (json!(vulnerable), json!(format!("cpe:2.3:{product}:*:*:*:*:*:*")));
        entry
    };
    let matches = [
        entry(true, "a:maker:shelf:*:*", json!({ "versionEndExcluding": "3" })),
        entry(true, "a:maker:shelf:*:*", json!({ "versionStartExcluding": "4", "versionEndIncluding": "6" })),
        entry(true, "a:maker:shelf:8:-", json!({})),
        entry(true, "o:maker:system:9:*", json!({})),
        entry(false, "a:maker:runtime:*:*", json!({})),
    ];
    let weakness = |rank, id| json!({ "type": rank, "description": [{ "lang": "en", "value": id }] });
    let findings = read(json!({ "vulnerabilities": [{ "cve": {
        "id": "CVE-1-1",
        "descriptions": [{ "lang": "es", "value": "Un fallo." }, { "lang": "en", "value": "A flaw." }],
        "weaknesses": [weakness("Secondary", "CWE-20"), weakness("Primary", "NVD-CWE-Other"), weakness("Primary", "CWE-22")],
        "configurations": [{ "nodes": [{ "cpeMatch": matches }] }],
    } }] }));
    assert_eq!((findings[0].cwe, findings[0].summary.as_deref()), (Some(Cwe(22)), Some("A flaw.")));
    let [shelf] = &findings[0].affected[..] else { panic!("{findings:?}") };
    assert_eq!(Vec::from_iter((1..10).filter(|version| affects(shelf, *version) == Some(true))), [1, 2, 5, 6, 8]);
}

#[test]
fn a_bound_that_cannot_be_placed_is_never_taken_for_safe() {
    let findings = read(record("PyPI", json!([{ "introduced": "0" }, { "fixed": "next" }])));
    assert_eq!(affects(&findings[0].affected[0], 7), None);
    assert_eq!(affects(&Affected::default(), 7), None);
}

/// Bounds in pairs, in any order, and whether each end is a last affected version.
fn shuffled_bounds() -> impl Strategy<Value = (Vec<u32>, Vec<usize>, bool)> {
    prop::collection::btree_set(0..30_u32, 1..8).prop_flat_map(|bounds| {
        let order = Just(Vec::from_iter(0..bounds.len())).prop_shuffle();
        (Just(Vec::from_iter(bounds)), order, any::<bool>())
    })
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(4), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn a_version_is_affected_between_its_bounds_in_whatever_order_they_come(
        (bounds, order, inclusive) in shuffled_bounds(),
        version in 0..32_u32,
    ) {
        let kind = |index: usize| ["introduced", if inclusive { "last_affected" } else { "fixed" }][index % 2];
        let events: Vec<Value> = order.iter().map(|index| json!({ kind(*index): bounds[*index].to_string() })).collect();
        let is_within = |pair: &[u32]| pair[0] <= version && pair.get(1).is_none_or(|end| version < end + u32::from(inclusive));
        let findings = read(record("PyPI", json!(events)));
        prop_assert_eq!(affects(&findings[0].affected[0], version), Some(bounds.chunks(2).any(is_within)));
    }

    #[test]
    fn damage_never_panics_and_a_finding_survives_being_stored(start in 0..YAML.len(), cut in 0..40_usize, junk in any::<[u8; 3]>()) {
        let bytes = [&YAML.as_bytes()[..start], &junk[..cut % 4], &YAML.as_bytes()[YAML.len().min(start + cut)..]].concat();
        for mut finding in try_read(&bytes).unwrap_or_default() {
            // A run keeps these as objects, apart from the finding.
            finding.research.iter_mut().for_each(|research| research.pages.clear());
            prop_assert_eq!(read(json!(finding)), [finding]);
        }
    }
}
