use std::sync::RwLock;
use std::thread;

use serde_json::{Value, json};

use super::{Server, count, notices, serve};
use crate::examples::{fix_traversal, traversal};
use crate::interruption::{Process, WAITS_FOR_A_DAEMON, eventually, family, is_running, is_sleeping};

/// `scripts/test-service` sets it to 200.
fn number_of_runs() -> usize {
    std::env::var("PROVEFIX_TEST_RUNS").map_or(12, |text| text.parse().unwrap())
}

#[test]
fn a_kill_in_the_middle_of_a_queue_loses_and_repeats_nothing() {
    let (case, total) = (traversal(), number_of_runs());
    let start = |workers| Server::start(&mut serve(&case, &["--offline", "--workers", workers]));
    let (first, order) = (start("0"), json!({ "project": "project", "what": "CWE-352" }));
    let ids: Vec<Value> = (0..total).map(|_| first.order(&order).json()["id"].clone()).collect();
    drop(first);

    let server = RwLock::new(start("2"));
    let follow = |id| {
        let (mut seen, mut connections) = (Vec::new(), 0);
        while count(&seen, "ended") == 0 {
            let socket = server.read().unwrap().events_after(id, seen.len());
            seen.extend(notices(socket));
            connections += 1;
            assert!(connections <= 2, "the stream of run {id} broke off by itself");
        }
        (id, seen, connections)
    };
    let (streams, ended_before) = thread::scope(|scope| {
        let readers: Vec<_> = ids.iter().skip(1).step_by(2).map(|id| scope.spawn(move || follow(id))).collect();
        server.read().unwrap().ended(&ids[total / 2 - 2]);
        let mut server = server.write().unwrap();
        let ended_before = server.ask("GET /api/runs?state=finished&limit=255").json()["runs"].clone();
        server.kill();
        *server = start("2");
        drop(server);
        (readers.into_iter().map(|reader| reader.join().unwrap()).collect::<Vec<_>>(), ended_before)
    });

    let (server, mut interrupted) = (server.into_inner().unwrap(), 0);
    for id in &ids {
        let (run, all) = (server.ended(id), notices(server.events_after(id, 0)));
        assert_eq!((&run["verdict"], run["reports"].as_array().unwrap().len()), (&json!("not-reproduced"), 1), "{run}");
        assert!(all.iter().zip(1..).all(|(notice, number)| notice["number"] == number));
        let again = count(&all, "interrupted");
        assert_eq!(["queued", "started", "ended"].map(|kind| count(&all, kind)), [1, 1 + again, 1]);
        assert!(streams.iter().all(|(own, seen, _)| *own != id || *seen == all), "run {id}");
        interrupted += again;
    }
    let resumed = streams.iter().filter(|(.., connections)| *connections == 2).count();
    assert!(interrupted <= 2 && resumed > 0, "{interrupted} runs began again, and {resumed} streams");
    let listed = server.ask("GET /api/runs?limit=255").json()["runs"].as_array().unwrap().clone();
    assert!(listed.len() == total && ended_before.as_array().unwrap().iter().all(|run| listed.contains(run)));
    assert!(
        server.ask("GET /metrics").text().contains(&format!("ended_total{{outcome=\"not-reproduced\"}} {total}\n"))
    );
}

/// The server's descendants, once a trial waits.
fn waiting_trial(server: &Server) -> Vec<Process> {
    assert!(eventually(240, || is_sleeping(&family(server.process.id()))), "{}", server.ask("GET /api/runs").text());
    family(server.process.id()).split_off(1)
}

#[test]
fn no_process_outlives_a_killed_server_a_cancelled_run_or_its_time() {
    let case = traversal().patch(fix_traversal);
    let test = json!({ "path": "tests/test_flaw.py", "content": WAITS_FOR_A_DAEMON });
    let order = json!({ "project": "project", "patch": case.folder.read("patch.diff"), "tests": [test] });
    let all_end = |processes: Vec<Process>| eventually(20, || !processes.iter().any(is_running));

    let mut server = Server::start(&mut serve(&case, &["--offline"]));
    let id = &server.order(&order).json()["id"];
    let processes = waiting_trial(&server);
    server.kill();
    assert!(all_end(processes));

    server = Server::start(&mut serve(&case, &["--offline"]));
    let processes = waiting_trial(&server);
    let run = server.ask(&format!("POST /api/runs/{id}/cancel")).json();
    assert_eq!((&run["state"], &run["attempts"]), (&json!("cancelled"), &json!(2)));
    assert!(all_end(processes));
    assert_eq!(server.ask(&format!("GET /api/runs/{id}/evidence")).status, 409);

    server.kill();
    server = Server::start(&mut serve(&case, &["--offline", "--timeout-seconds", "1"]));
    assert_eq!(server.ended(&server.order(&order).json()["id"])["error"], "it took more than 1 s");
    assert!(eventually(20, || family(server.process.id()).len() == 1));
}
