use super::*;
use crate::examples::*;

#[test]
fn an_embargo_stays_from_the_ingest_to_the_rerun_and_keeps_the_agent_away() {
    let case = traversal().oracle(fix_traversal);
    let place = json!({"artifactLocation": {"uri": STORE}, "region": {"startLine": 1}});
    let result = json!({"ruleId": "CWE-22", "message": {"text": "x"}, "locations": [{"physicalLocation": place}]});
    case.folder
        .write("scan.sarif", json!({"runs": [{"tool": {"driver": {"name": "x"}}, "results": [result]}]}).to_string());
    let run = |words: &str| Outcome::of(&mut case.command(&Vec::from_iter(words.split(' '))));
    run("ingest-sarif --sarif scan.sarif --output first --embargo");
    run("ingest-sarif --sarif scan.sarif --output first");
    run("export-sarif --finding first/finding.json --output again.sarif");
    run("ingest-sarif --sarif again.sarif --output second");
    assert_eq!(read_json(&case, "second/finding.json")["embargo"], true);

    configure(&case, "true", "");
    let outcome = Outcome::of(&mut case.job(&["fix", "second/finding.json", "--json", "--config", "agent.toml"]));
    outcome.says("notes", "under embargo").says("attempts", "backport");
    assert_eq!(case.check(&outcome.run_folder(), &["--rerun"]).json["rerun"]["finding"]["embargo"], true);
    let tools = run("mcp -C project --finding second/finding.json");
    assert!(tools.code == Some(2) && tools.stderr.contains("under embargo"), "{tools}");
    assert_eq!(times_asked(&case), 0);
}

#[test]
fn the_flag_marks_the_finding_of_a_run() {
    let case = traversal().base(fix_traversal);
    configure(&case, "true", "");
    let outcome = case.fix_with(&["--config", "agent.toml", "--embargo"]);
    assert!(
        outcome.says("notes", "under embargo").run_folder().read("finding.final.json").contains("\"embargo\": true")
    );
}
