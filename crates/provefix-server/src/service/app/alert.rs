//! Turns an alert into an order. Its finding is put in a form that `fix` reads already.

use serde_json::{Value, json};

use crate::service::Order;

const FIRST_SIGHTINGS: [&str; 2] = ["created", "appeared_in_branch"];
const RETURNS: [&str; 4] = ["reopened", "reopened_by_user", "reintroduced", "auto_reopened"];

pub struct Alert {
    pub number: u64,
    /// The advisory or the rule.
    pub name: String,
    pub has_returned: bool,
    /// It has no project yet.
    pub order: Order,
}

/// Fails with the reason why the delivery asks for no run.
pub fn read(event: &str, payload: &Value) -> Result<Alert, &'static str> {
    let (alert, repository) = (&payload["alert"], &payload["repository"]);
    let action = payload["action"].as_str().unwrap_or_default();
    let branch = repository["default_branch"].as_str().ok_or("it names no default branch")?;
    let (name, order) = match event {
        "dependabot_alert" => dependency(alert, branch)?,
        "code_scanning_alert" => code(alert, branch, repository["private"] == true)?,
        _ => return Err("it is no alert"),
    };
    if !FIRST_SIGHTINGS.contains(&action) && !RETURNS.contains(&action) {
        return Err("its action opens no alert");
    }
    let number = alert["number"].as_u64().ok_or("the alert has no number")?;
    Ok(Alert { number, name: name.to_owned(), has_returned: RETURNS.contains(&action), order })
}

/// The advisory differs from one of GitHub's REST API in two fields, and only the alert's own range is of interest.
fn dependency<'a>(alert: &'a Value, branch: &str) -> Result<(&'a str, Order), &'static str> {
    let id = alert["security_advisory"]["ghsa_id"].as_str().ok_or("the alert has no advisory")?;
    let (mut advisory, range) = (alert["security_advisory"].clone(), &alert["security_vulnerability"]);
    advisory["references"] =
        advisory["references"].as_array().into_iter().flatten().map(|own| own["url"].clone()).collect();
    advisory["vulnerabilities"] = json!([{
        "package": range["package"],
        "vulnerable_version_range": range["vulnerable_version_range"],
        "first_patched_version": range["first_patched_version"]["identifier"],
    }]);
    // A manifest or a lock is at the top of its project. A list of requirements may be anywhere in it.
    let manifest = alert["dependency"]["manifest_path"].as_str().unwrap_or_default();
    let place = manifest.rsplit_once('/').filter(|(_, name)| !name.ends_with(".txt") && !name.ends_with(".in"));
    let reference = place.map_or_else(|| branch.to_owned(), |(folder, _)| format!("{branch}/{folder}"));
    let (reference, finding) = (Some(format!("refs/heads/{reference}")), Some(advisory.to_string()));
    Ok((id, Order { reference, finding, pull_request: true, ..Order::default() }))
}

/// Another branch may be a stranger's pull request, or one of ours. The commit is the one that the line is true of.
fn code<'a>(alert: &'a Value, branch: &str, is_private: bool) -> Result<(&'a str, Order), &'static str> {
    let (rule, instance) = (&alert["rule"], &alert["most_recent_instance"]);
    if instance["ref"] != format!("refs/heads/{branch}") {
        return Err("the alert is not on the default branch");
    }
    let place = rule["id"].as_str().zip(instance["location"]["path"].as_str()).zip(instance["commit_sha"].as_str());
    let ((id, path), commit) = place.ok_or("the alert has no rule, file or commit")?;
    let properties = json!({ "tags": rule["tags"], "security-severity": rule["security_severity_level"] });
    let location = json!({
        "artifactLocation": { "uri": path.replace('%', "%25") },
        "region": { "startLine": instance["location"]["start_line"] },
    });
    let sarif = json!({ "version": "2.1.0", "runs": [{
        "tool": { "driver": { "name": alert["tool"]["name"], "rules": [{ "id": id, "properties": properties }] } },
        "results": [{ "ruleId": id, "message": instance["message"], "locations": [{ "physicalLocation": location }] }],
    }] });
    // Such an alert is shown only to those who may push, and a pull request would show it to everyone.
    let (reference, finding) = (Some(commit.to_owned()), Some(sarif.to_string()));
    Ok((id, Order { reference, finding, pull_request: is_private, ..Order::default() }))
}

#[cfg(test)]
#[allow(clippy::unwrap_used)]
mod tests {
    use provefix_evidence::{Bound, Cwe};
    use provefix_intake::{Repository, read_findings};

    use super::*;

    #[test]
    fn a_dependabot_alert_gives_its_advisory_its_range_and_its_project() {
        let range = json!({
            "package": { "ecosystem": "pip", "name": "loom" }, "vulnerable_version_range": ">= 1.0, < 1.4",
            "first_patched_version": { "identifier": "1.4" },
        });
        for (manifest, reference) in [("api/uv.lock", "refs/heads/main/api"), ("pins/all.txt", "refs/heads/main")] {
            let payload = json!({ "action": "reintroduced", "repository": { "default_branch": "main" }, "alert": {
                "number": 4, "dependency": { "manifest_path": manifest }, "security_vulnerability": range,
                "security_advisory": {
                    "ghsa_id": "GHSA-2222-3333-4444", "cve_id": null, "cwes": [{ "cwe_id": "CWE-22", "name": "" }],
                    "references": [{ "url": "https://example.org/commit/abcdef0" }], "vulnerabilities": [range],
                },
            } });
            let Alert { order, has_returned, .. } = read("dependabot_alert", &payload).unwrap();
            let nowhere = tempfile::tempdir().unwrap();
            let findings = read_findings(order.finding.unwrap().as_bytes(), &Repository::open(nowhere.path()));
            let finding = findings.unwrap().only_one().unwrap();
            assert_eq!((order.reference.unwrap().as_str(), has_returned), (reference, true));
            assert_eq!((finding.cwe, finding.fix_commits.len()), (Some(Cwe(22)), 1));
            assert_eq!(finding.affected[0].ranges, [[Bound::Introduced("1.0".into()), Bound::Fixed("1.4".into())]]);
        }
    }
}
