//! DSSE, the Dead Simple Signing Envelope.

use base64::prelude::{BASE64_STANDARD, BASE64_URL_SAFE, Engine};
use serde_json::{Value, json};

use super::{PublicKey, SigningKey};

const PAYLOAD_TYPE: &str = "application/vnd.in-toto+json";

pub fn seal(payload: &[u8], key: &SigningKey) -> Value {
    let signature = BASE64_STANDARD.encode(key.sign(&signed_bytes(PAYLOAD_TYPE, payload)));
    json!({
        "payloadType": PAYLOAD_TYPE,
        "payload": BASE64_STANDARD.encode(payload),
        "signatures": [{ "keyid": key.public().id(), "sig": signature }],
    })
}

/// The statement, if `key` signed it.
pub fn open(envelope: &[u8], key: &PublicKey) -> Option<Value> {
    let envelope: Value = serde_json::from_slice(envelope).ok()?;
    let decode =
        |text: &Value| [BASE64_STANDARD, BASE64_URL_SAFE].iter().find_map(|own| own.decode(text.as_str()?).ok());
    let payload = decode(&envelope["payload"]).filter(|_| envelope["payloadType"] == PAYLOAD_TYPE)?;
    let mut signatures = envelope["signatures"].as_array()?.iter().filter_map(|own| decode(&own["sig"]));
    signatures.find(|signature| key.has_signed(&signed_bytes(PAYLOAD_TYPE, &payload), signature))?;
    serde_json::from_slice(&payload).ok()
}

fn signed_bytes(kind: &str, payload: &[u8]) -> Vec<u8> {
    [format!("DSSEv1 {} {kind} {} ", kind.len(), payload.len()).as_bytes(), payload].concat()
}

#[test]
fn the_signed_bytes_are_those_of_the_specification() {
    let expected = b"DSSEv1 29 http://example.com/HelloWorld 11 hello world";
    assert_eq!(signed_bytes("http://example.com/HelloWorld", b"hello world"), expected);
}
