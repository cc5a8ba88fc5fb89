//! A conversation with a model that ends in edits.

use provefix_evidence::ChangeSet;
use provefix_model::{Message, Question, Role, Speaker};
use provefix_verify::Error;

use super::{Desk, blocks, prompts};

const MOST_LOOK_UPS: usize = 4;
const MOST_CORRECTIONS: usize = 1;

pub struct Dialogue {
    role: Role,
    messages: Vec<Message>,
    /// Who gave the last reply, as the endpoint names it.
    pub model: String,
}

/// What is wrong with a reply: in words that stay the same from run to run, and in a trial's own.
pub struct Complaint(pub String, pub String);

impl From<String> for Complaint {
    fn from(problem: String) -> Self {
        Self(problem, String::new())
    }
}

impl Dialogue {
    pub fn new(role: Role, task: Message) -> Self {
        Self { role, messages: vec![Message::new(Speaker::System, prompts::EDITOR), task], model: String::new() }
    }

    pub fn tell(&mut self, text: &str, observed: &str) {
        self.messages.push(Message::new(Speaker::User, text).observing(observed));
    }

    /// Goes on until `accept` takes the edits of a reply. The inner error says why it never did.
    pub fn edits<T>(
        &mut self,
        desk: &Desk<'_>,
        purpose: &str,
        accept: impl Fn(ChangeSet) -> Result<Result<T, Complaint>, Error>,
    ) -> Result<Result<T, String>, Error> {
        let (mut look_ups, mut corrections) = (0, 0);
        loop {
            let question = Question { role: self.role, purpose, messages: &self.messages, wants_json: false };
            let answer = match desk.models.ask(&question)? {
                Ok(answer) => answer,
                Err(silence) => return Ok(Err(silence.to_string())),
            };
            self.model = answer.model;
            self.messages.push(Message::new(Speaker::Assistant, &answer.text));
            let changes = match blocks::parse(&answer.text) {
                Ok(blocks) if blocks.is_empty() => match desk.library.answer(&answer.text) {
                    Some(source) if look_ups < MOST_LOOK_UPS => {
                        look_ups += 1;
                        self.tell(&source, "");
                        continue;
                    }
                    _ => Err("the reply has no SEARCH/REPLACE block".to_owned()),
                },
                blocks => blocks.and_then(|own| blocks::apply(&own, &|path| desk.session.base().tree().read(path))),
            };
            let Complaint(problem, observed) = match changes.map_or_else(|own| Ok(Err(own.into())), &accept)? {
                Ok(accepted) => return Ok(Ok(accepted)),
                Err(complaint) => complaint,
            };
            if corrections == MOST_CORRECTIONS {
                return Ok(Err(problem));
            }
            corrections += 1;
            self.tell(&format!("That cannot be used: {problem}. Give the whole answer again.\n"), &observed);
        }
    }
}
