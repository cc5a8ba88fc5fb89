use std::sync::atomic::{AtomicUsize, Ordering};

use super::*;

fn tuning_service() -> Double {
    let polls = AtomicUsize::new(0);
    Double::start(move |request| {
        let body = match (request.method.as_str(), request.path.as_str()) {
            ("POST", "/files") => json!({ "id": "file-1" }),
            ("POST", "/fine_tuning/jobs") => json!({ "id": "ftjob-1", "status": "validating_files" }),
            ("GET", "/fine_tuning/jobs/ftjob-1") if polls.fetch_add(1, Ordering::Relaxed) == 0 => {
                json!({ "status": "running" })
            }
            ("GET", "/fine_tuning/jobs/ftjob-1") => json!({ "status": "succeeded", "error": null }),
            ("GET", "/fine_tuning/jobs/ftjob-1/checkpoints") => {
                json!({ "data": [{ "id": "late", "step_number": 9 }, { "id": "early", "step_number": 3 }] })
            }
            _ => json!({ "status": "failed", "error": { "message": "too few examples" } }),
        };
        Reply::json(200, &body)
    })
}

#[test]
fn counter_evidence_repairs_a_patch_and_the_run_becomes_training_data() {
    let endpoint = scripted(|asked, text| match asked {
        Asked::Patch => refusing(ONLY_PARENTS),
        Asked::Repair if text.contains("gate is failed") && text.contains("/tmp/") => refusing(LEAVES_ROOT),
        _ => None,
    });
    let case = traversal();
    let outcome = fix(&case, &endpoint, &[]);
    assert_eq!(attempts(outcome.is("verified").says("notes", "repair round 1")), ["model rejected", "model verified"]);

    let (service, data) = (tuning_service(), Folder(case.folder.0.join("data")));
    let export =
        |more: &[&str]| run(&case, &service, &[&["dataset", "runs", "runs", "--output", "data"], more].concat());
    export(&["--validation", "100"]).says("dataset", "scripted");
    assert!(data.read("sft.train.jsonl").is_empty() && service.seen().is_empty());
    let [conversations, pairs] =
        ["sft", "preferences"].map(|kind| lines_of(&data, &format!("{kind}.validation.jsonl")));
    assert_eq!((conversations.len(), pairs.len()), (2, 1));
    let has = |turn: &Value, text| turn["content"].as_str().unwrap().contains(text);
    assert!(has(&conversations[0]["messages"][2], LEAVES_ROOT) && !has(&conversations[0]["messages"][1], LEAVES_ROOT));
    assert!(has(&pairs[0]["chosen"][0], LEAVES_ROOT) && has(&pairs[0]["rejected"][0], ONLY_PARENTS));

    let tuned = export(&["--validation", "0", "--upload", "--tune", "base-model"]);
    assert!(tuned.code == Some(0) && tuned.json["job"]["model"] == "late", "{tuned}");
    let [upload, job, ..] = &service.seen()[..] else { panic!("no job was started") };
    assert!(upload.text().contains(&data.read("sft.train.jsonl")) && upload.text().contains("\r\n\r\nfine-tune\r\n"));
    assert!(job.json()["training_file"] == "file-1" && job.json()["hyperparameters"]["lora"] == true);
    assert_eq!(run(&case, &service, &["dataset", "--follow", "ftjob-2"]).says("job", "too few examples").code, Some(1));

    // A later embargo also covers the runs that were made before it.
    case.folder.write("patch.diff", outcome.run_folder().read("candidate.patch").replace("if not", "if if"));
    case.verify_with(&["--embargo"]).is("rejected");
    export(&[]).says("dataset", "under embargo");
    assert!(!data.contains_text("realpath"));
}
