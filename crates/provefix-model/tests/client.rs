//! The client against a scripted endpoint.
#![allow(clippy::unwrap_used)]

use std::time::{Duration, Instant};

use provefix_evidence::Run;
use provefix_http::double::{Double, Reply};
use provefix_model::{Client, Consultant, Error, Message, Question, Role, Settings, Silence, Speaker, json_in};
use serde_json::{Value, json};

fn reply(content: Value, finish_reason: &str) -> Reply {
    let message = json!({ "content": content, "reasoning": "hm", "reasoning_content": "hm" });
    let choices = [json!({ "message": message, "finish_reason": finish_reason })];
    Reply::json(200, &json!({ "id": "1", "model": "scripted", "choices": choices }))
}

fn ask(endpoint: &Double, server: &str, role: Role) -> Result<Result<String, Silence>, Error> {
    let folder = tempfile::tempdir().unwrap();
    let settings = json!({ "server": server, "url": endpoint.url(), "model": "any", "key_variable": "CARGO_PKG_NAME" });
    let settings: Settings = serde_json::from_value(settings).unwrap();
    let client = Client::new(settings, Default::default(), folder.path().join("journal")).unwrap();
    let run = Run::create(folder.path()).unwrap();
    let question = Question { role, purpose: "", messages: &[Message::new(Speaker::User, "?")], wants_json: false };
    Ok(Consultant::new(&client, &run).ask(&question)?.map(|answer| answer.text))
}

#[test]
fn an_answer_that_is_cut_off_is_asked_for_again_without_thinking() {
    let endpoint = Double::scripted([reply(Value::Null, "length"), reply("<think>no</think> yes".into(), "stop")]);
    assert_eq!(ask(&endpoint, "nebius", Role::Audit).unwrap().unwrap(), "yes");
    let thinking = endpoint.seen().into_iter().map(|own| own.json()["chat_template_kwargs"]["enable_thinking"].clone());
    assert_eq!(Vec::from_iter(thinking), [true, false]);
    assert_eq!(endpoint.seen()[0].header("authorization"), Some("Bearer provefix-model"));
}

#[test]
fn each_server_is_told_in_its_own_words() {
    let body = |server| {
        let endpoint = Double::scripted([reply("yes".into(), "stop")]);
        ask(&endpoint, server, Role::Propose).unwrap().unwrap();
        let body = endpoint.seen()[0].json();
        Vec::from_iter(
            body.as_object().unwrap().keys().filter(|key| !["model", "messages"].contains(&&***key)).cloned(),
        )
    };
    assert_eq!(body("openai"), ["max_completion_tokens"]);
    assert!(
        body("ollama").contains(&"reasoning_effort".to_owned()) && body("ollama").contains(&"max_tokens".to_owned())
    );
    assert!(body("vllm").contains(&"chat_template_kwargs".to_owned()));
}

#[test]
fn a_throttled_call_waits_as_long_as_it_is_told() {
    let endpoint = Double::scripted([Reply::new(429, "").header("retry-after", "1"), reply("yes".into(), "stop")]);
    let started = Instant::now();
    assert_eq!(ask(&endpoint, "vllm", Role::Plan).unwrap().unwrap(), "yes");
    assert!(started.elapsed() >= Duration::from_secs(1));
}

#[test]
fn a_useless_reply_is_silence_and_a_refusal_is_an_error() {
    let one = |reply| ask(&Double::scripted([reply]), "llama.cpp", Role::Propose);
    assert_eq!(one(reply("half".into(), "length")).unwrap(), Err(Silence::CutOff));
    assert_eq!(one(Reply::json(200, &json!({ "choices": [] }))).unwrap(), Err(Silence::Empty));
    let overflow = json!({ "error": { "code": 400, "message": "request exceeds the available context size" } });
    assert!(matches!(one(Reply::json(400, &overflow)), Ok(Err(Silence::TooLong(_)))));
    for body in [r#"{"detail":"why"}"#, r#"{"detail":[{"msg":"why"}]}"#, r#"{"error":{"message":"why"}}"#, "why"] {
        assert_eq!(one(Reply::new(422, body)).unwrap_err().to_string(), "the model endpoint answered 422: why");
    }
    assert!(one(Reply::new(200, "<html>")).is_err());
}

#[test]
fn json_is_found_among_reasoning_and_fences() {
    let reply = "Say {\"score\": 1}? No {.\n```json\n{\"score\": 70, \"more\": {\"a\": \"}\"}}\n```";
    assert_eq!(json_in(reply, "score").unwrap()["score"], 70);
}
