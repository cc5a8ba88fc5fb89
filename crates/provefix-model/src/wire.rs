//! The bodies of `POST /chat/completions`, as each kind of server wants and gives them.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::settings::Tier;
use crate::{Error, Message, Question, Server};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Completion {
    pub id: String,
    /// As the server names it.
    pub model: String,
    /// Without its thinking.
    pub text: String,
    pub is_cut_off: bool,
    /// In and out. Thinking is part of the latter.
    pub tokens: Option<(u64, u64)>,
}

pub fn body(server: Option<Server>, tier: &Tier, question: &Question<'_>, with_observed: bool) -> Value {
    let message = |own: &Message| {
        let observed = if with_observed { own.observed.as_str() } else { "" };
        json!({ "role": own.speaker, "content": own.text.clone() + observed })
    };
    let mut body = json!({ "model": tier.model, "messages": Vec::from_iter(question.messages.iter().map(message)) });
    body[if server == Some(Server::OpenAi) { "max_completion_tokens" } else { "max_tokens" }] = tier.max_tokens.into();
    match (server, tier.thinking) {
        (_, None) => {}
        (Some(Server::OpenAi | Server::Ollama), Some(thinks)) => {
            body["reasoning_effort"] = if thinks { "medium" } else { "none" }.into();
        }
        (_, Some(thinks)) => body["chat_template_kwargs"] = json!({ "enable_thinking": thinks }),
    }
    // A format that is enforced from the first token would leave no room for thinking.
    if question.wants_json && tier.thinking != Some(true) {
        body["response_format"] = json!({ "type": "json_object" });
    }
    body
}

pub fn completion(reply: &Value) -> Result<Completion, Error> {
    let choice = &reply["choices"].as_array().ok_or(Error::Malformed("choices"))?.first().unwrap_or(&Value::Null);
    let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
    let content = text(&choice["message"]["content"]);
    // Some servers leave the thinking in, with or without its opening tag. Further on, the tag is part of the answer.
    let answer = match content.split_once("</think>") {
        Some((thinking, answer)) if content.trim_start().starts_with("<think>") || !thinking.contains("<<<<<") => {
            answer
        }
        _ if content.trim_start().starts_with("<think>") => "",
        _ => &content,
    };
    Ok(Completion {
        id: text(&reply["id"]),
        model: text(&reply["model"]),
        text: answer.trim().to_owned(),
        is_cut_off: choice["finish_reason"] == "length",
        tokens: reply["usage"]["prompt_tokens"].as_u64().zip(reply["usage"]["completion_tokens"].as_u64()),
    })
}

/// What an error's body says, in any of the forms that servers use.
pub fn complaint(body: &[u8]) -> String {
    let json: Value = serde_json::from_slice(body).unwrap_or_default();
    let places = ["/detail", "/detail/0/msg", "/error/message", "/error", "/message"];
    let message = places.into_iter().find_map(|place| json.pointer(place)?.as_str());
    message.unwrap_or(&String::from_utf8_lossy(body)).trim().chars().take(400).collect()
}
