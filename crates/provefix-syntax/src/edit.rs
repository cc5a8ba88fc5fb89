//! What a hunk does, apart from where it does it.

use std::collections::BTreeSet;

use crate::{Definition, DefinitionKind, Hunk, Revision, Source, Token, TokenKind};

/// The tokens that a hunk adds and removes, with the names of variables left out.
#[derive(Clone, Debug)]
pub struct Edit {
    added: BTreeSet<(TokenKind, String)>,
    removed: BTreeSet<(TokenKind, String)>,
}

impl Edit {
    /// Whether this is the `other` repair again, or most of it, and nothing else.
    pub fn repeats(&self, other: &Self) -> bool {
        let size = |edit: &Self| edit.added.len() + edit.removed.len();
        let is_named =
            self.added.iter().chain(&self.removed).any(|(kind, _)| matches!(kind, TokenKind::Name | TokenKind::Text));
        let removes_alike =
            self.removed.iter().all(|token| token.0 != TokenKind::Name || other.removed.contains(token));
        let adds_alike = self.added.iter().all(|token| token.0 == TokenKind::Text || other.added.contains(token));
        let shared = self.added.intersection(&other.added).count() + self.removed.intersection(&other.removed).count();
        is_named && removes_alike && adds_alike && shared * 2 >= size(other) && shared * 3 >= size(self) * 2
    }
}

impl Revision {
    pub fn edit(&self, hunk: &Hunk) -> Edit {
        Edit { added: essence(&self.after, &hunk.added), removed: essence(&self.before, &hunk.removed) }
    }

    /// Whether a hunk only defines new names, or drops names that this file used and no longer does.
    /// Such a hunk has no effect but through the code that uses the names, here or in the `others` of the patch.
    pub fn only_supports(&self, hunk: &Hunk, others: &[Self]) -> bool {
        let mentions =
            |source: &Source, name: &String| source.tokens().iter().filter(|token| token.text == *name).count();
        let is_known = |source: &Source, owner: &String, name: &String| {
            source.definitions().iter().any(|known| known.owner == *owner && known.names.contains(name))
        };
        let is_used = |name: &String| {
            let mut others = others.iter().filter(|other| other.path() != self.path());
            mentions(&self.after, name) > 1 || others.any(|other| other.added().any(|token| token.text == *name))
        };
        let is_new = |new: &Definition, token: &Token| match new.kind {
            DefinitionKind::Other => false,
            // A further module of a package that was imported before hides nothing.
            DefinitionKind::Import if self.after.text().get(token.offset + token.text.len()) == Some(&b'.') => true,
            DefinitionKind::Import => !is_known(&self.before, &new.owner, &token.text),
            // A method that nothing here calls may override one, or be called by the runtime.
            _ if !new.owner.is_empty() && self.before.definitions().iter().any(|old| old.owner == new.owner) => {
                new.names.iter().all(|name| mentions(&self.before, name) == 0 && mentions(&self.after, name) > 1)
            }
            // A name that nothing uses may be one that a framework looks for, as a setting or a route is.
            _ => new
                .names
                .iter()
                .all(|name| !is_known(&self.before, &new.owner, name) && (!new.owner.is_empty() || is_used(name))),
        };
        let helpers = std::cell::LazyCell::new(|| self.before.statements());
        let is_in_unused_local = |token: &Token| {
            let around = helpers.iter().filter(|statement| statement.bytes.contains(&token.offset));
            around
                .filter_map(|statement| statement.defines.as_ref())
                .skip(1)
                .any(|name| mentions(&self.after, name) == 0)
        };
        let is_dropped = |old: &Definition, token: &Token| match old.kind {
            DefinitionKind::Other => false,
            DefinitionKind::Function if is_in_unused_local(token) => true,
            DefinitionKind::Import => {
                !old.names.contains(&token.text)
                    || mentions(&self.after, &token.text) == 0
                    || is_known(&self.after, &old.owner, &token.text)
            }
            _ => old.names.iter().all(|name| mentions(&self.before, name) > 1 && mentions(&self.after, name) == 0),
        };
        let all = |source: &Source, tokens: &[Token], test: &dyn Fn(&Definition, &Token) -> bool| {
            tokens
                .iter()
                .all(|token| source.definition_at(token.line).is_some_and(|definition| test(definition, token)))
        };
        hunk.added.len() + hunk.removed.len() > 0
            && all(&self.after, &hunk.added, &is_new)
            && all(&self.before, &hunk.removed, &is_dropped)
    }
}

fn essence(source: &Source, changed: &[Token]) -> BTreeSet<(TokenKind, String)> {
    let tokens = source.tokens();
    let mut essence = BTreeSet::new();
    for token in changed.iter().filter(|token| !matches!(token.text.as_str(), "(" | ")" | "," | ".")) {
        let index = tokens.partition_point(|other| other.offset < token.offset);
        let beside = |step: isize| {
            index.checked_add_signed(step).and_then(|index| tokens.get(index)).map_or("", |token| token.text.as_str())
        };
        let is_variable = beside(1) != "("
            && (beside(-1) != "." || beside(-2) == "self")
            && !(beside(1) == "=" && matches!(beside(-1), "(" | ","));
        if token.kind != TokenKind::Name || !is_variable {
            essence.insert((token.kind, token.text.clone()));
        }
        // A new value means nothing without the name that it is given to.
        if changed.len() == 1 && beside(-1) == "=" {
            essence.insert((TokenKind::Name, beside(-2).to_owned()));
        }
    }
    essence
}
