//! Whether a new version of a test file still demands all that the old one did.

use crate::{Definition, DefinitionKind, Revision, Source, Token, TokenKind};

#[derive(Debug, PartialEq, Eq)]
pub struct Weakening {
    /// A line of the old version.
    pub line: u32,
    pub how: String,
}

impl Revision {
    /// Tests may gain cases and assertions. They may not lose anything, or gain a way out.
    pub fn weakening(&self) -> Option<Weakening> {
        if !self.before.is_code() {
            let hunk = self.hunks.iter().find(|hunk| !hunk.removed.is_empty())?;
            return Some(Weakening { line: hunk.before.start, how: "changes existing test data".to_owned() });
        }
        let old = self.before.definitions().iter().filter(|old| old.kind != DefinitionKind::Import);
        old.filter_map(|old| self.weakened(old)).next().or_else(|| self.new_escape())
    }

    fn weakened(&self, old: &Definition) -> Option<Weakening> {
        let old_tokens = own_tokens(&self.before, old);
        let same = |new: &Definition| {
            own_tokens(&self.after, new).iter().map(Token::key).eq(old_tokens.iter().map(Token::key))
        };
        let is_hidden = self.before.counterpart(old).is_none_or(|visible| visible.bytes != old.bytes);
        if is_hidden && self.after.definitions().iter().any(same) {
            return None;
        }
        let name = if old.names.is_empty() { "a statement".to_owned() } else { format!("`{}`", old.qualified_name()) };
        let how = match self.after.counterpart(old).map(|new| inserted(old_tokens, self.after.tokens_in(&new.bytes))) {
            None => format!("removes {name}"),
            Some(None) => format!("removes or changes part of {name}"),
            Some(Some(tokens)) => format!("adds `{}` to {name}", self.escape(tokens)?),
        };
        Some(Weakening { line: *old.lines.start(), how })
    }

    /// New code that acts on the tests around it, as opposed to a new test.
    fn new_escape(&self) -> Option<Weakening> {
        self.hunks.iter().filter(|_| !self.before.text().is_empty()).find_map(|hunk| {
            let is_shared = |token: &&Token| {
                self.after.definition_at(token.line).is_some_and(|new| match new.kind {
                    DefinitionKind::Import => false,
                    DefinitionKind::Function | DefinitionKind::Class => token.text == "autouse",
                    _ => token.kind == TokenKind::Name,
                })
            };
            let word = self.escape(hunk.added.iter().filter(is_shared))?;
            Some(Weakening { line: hunk.before.start, how: format!("adds `{word}` to code that existing tests share") })
        })
    }

    fn escape<'a>(&self, tokens: impl IntoIterator<Item = &'a Token>) -> Option<&'a str> {
        let words = tokens.into_iter().filter(|token| token.kind != TokenKind::Text).map(|token| token.text.as_str());
        words.into_iter().find(|word| self.after.escapes().contains(word))
    }
}

/// Without the closing ones, since the last method of a class also holds the end of that class.
fn own_tokens<'a>(source: &'a Source, definition: &Definition) -> &'a [Token] {
    let tokens = source.tokens_in(&definition.bytes);
    &tokens[..tokens.iter().rposition(|token| token.kind != TokenKind::Structure).map_or(0, |last| last + 1)]
}

/// What `new` has beyond `old`, if it has all of `old` in order.
fn inserted<'a>(old: &[Token], new: &'a [Token]) -> Option<Vec<&'a Token>> {
    let mut wanted = old.iter().peekable();
    let extra = new.iter().filter(|token| wanted.next_if(|old| old.key() == token.key()).is_none()).collect();
    wanted.peek().is_none().then_some(extra)
}
