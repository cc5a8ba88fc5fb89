#![allow(clippy::unwrap_used)]

use std::fs;
use std::time::{Duration, Instant};

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use provefix_http::double::{Double, Reply};
use provefix_http::{Client, Error, Mode, Retry, Secret, Service};
use serde_json::json;

const KEY: &str = "key-0123456789";

fn service(base: &str) -> Service {
    Service::new("sample", base).unwrap().bearer(Some(Secret::new(KEY))).secret_header("apiKey", Some(Secret::new(KEY)))
}

#[test]
fn a_throttled_call_waits_as_long_as_it_is_told() {
    let throttled = Reply::new(429, "").header("Retry-After", "1");
    let double = Double::scripted([throttled, Reply::new(503, ""), Reply::new(200, "done")]);
    let started = Instant::now();
    assert_eq!(Client::default().send(&service(&double.url()).get("/a")).unwrap().text(), "done");
    assert!(started.elapsed() >= Duration::from_secs(1));
    assert_eq!(double.seen()[2].header("authorization"), Some(&*format!("Bearer {KEY}")));
}

#[test]
fn refusals_long_waits_and_calls_that_create_are_not_retried() {
    for (reply, retry) in [
        (Reply::new(403, ""), Retry::default()),
        (Reply::new(429, "").header("Retry-After", "Fri, 01 Jan 2100 00:00:00 GMT"), Retry::default()),
        (Reply::new(500, ""), Retry::only_when_refused()),
    ] {
        let double = Double::scripted([reply]);
        let response = Client::default().send(&service(&double.url()).post("/a").retry(retry)).unwrap();
        assert!(response.success().is_err());
        assert_eq!(double.seen().len(), 1);
    }
}

#[test]
fn neither_a_key_nor_a_body_follows_a_redirect_to_another_server() {
    let other = Double::start(|_| Reply::new(200, "moved"));
    let target = other.url();
    let first = Double::start(move |_| Reply::new(307, "").header("Location", &target));
    let (client, service) = (Client::default(), service(&first.url()));
    assert_eq!(client.send(&service.get("/a")).unwrap().text(), "moved");
    assert!(matches!(client.send(&service.post("/a").json(&json!("source"))), Err(Error::Redirect { .. })));
    assert_eq!(other.seen().len(), 1);
    assert!(!format!("{:?}", other.seen()).contains(KEY));
}

#[test]
fn size_and_time_are_limited() {
    let double = Double::start(|seen| {
        std::thread::sleep(Duration::from_secs(if seen.path == "/slow" { 5 } else { 0 }));
        Reply::new(200, "12345")
    });
    let (client, service) = (Client::default(), service(&double.url()));
    assert!(client.send(&service.get("/a").largest_reply(5)).is_ok());
    assert!(matches!(client.send(&service.get("/a").largest_reply(4)), Err(Error::TooLarge { .. })));
    let slow = service.get("/slow").timeout(Duration::from_millis(200));
    assert!(matches!(client.send(&slow), Err(Error::TimedOut { .. })));
    assert!(matches!(Client::new(Mode::Offline).send(&slow), Err(Error::Offline { .. })));
}

#[test]
fn a_recording_replays_in_order_at_another_address_and_holds_no_secret() {
    let folder = tempfile::tempdir().unwrap();
    let double = Double::scripted([Reply::new(401, format!("bad key {KEY}")), Reply::new(200, [0xff, 0])]);
    let call = |base: &str, noise: u32| service(base).post("/chat").json(&json!([noise])).recorded_as("[noise]");
    let recorder = Client::new(Mode::Record(folder.path().to_owned()));
    let refusal = recorder.send(&call(&double.url(), 1)).unwrap().success().unwrap_err().to_string();
    assert_eq!(refusal, "sample (POST /chat) answered 401 bad key [secret]");
    recorder.send(&call(&double.url(), 2)).unwrap();
    for entry in fs::read_dir(folder.path()).unwrap() {
        let text = fs::read_to_string(entry.unwrap().path()).unwrap();
        assert!(!text.contains(KEY) && !text.contains("127.0.0.1"), "{text}");
    }
    let (player, elsewhere) = (Client::new(Mode::Replay(folder.path().to_owned())), Double::scripted([]));
    let again = call(&format!("{}/v1/", elsewhere.url()), 3);
    assert_eq!(player.send(&again).unwrap().status, 401);
    assert_eq!(player.send(&again).unwrap().body, [0xff, 0]);
    assert!(matches!(player.send(&again), Err(Error::NotRecorded { .. })));
    assert!(elsewhere.seen().is_empty());
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 32, rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn foreign_text_stays_one_segment_and_one_value(text in "x[ -~é\n]{0,12}") {
        let double = Double::start(|_| Reply::new(200, ""));
        Client::default().send(&service(&double.url()).get("/a").segment(&text).query("q", &text)).unwrap();
        let url = url::Url::parse(&format!("{}{}", double.url(), double.seen()[0].path)).unwrap();
        prop_assert_eq!(url.path_segments().unwrap().count(), 2);
        prop_assert_eq!(url.query_pairs().into_owned().collect::<Vec<_>>(), [("q".to_owned(), text)]);
    }
}
