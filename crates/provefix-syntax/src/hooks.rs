//! Calls to a runner's tap that are written into compiled code, on its own lines.

use std::ops::RangeInclusive;

use tree_sitter::Node;

use crate::Source;
use crate::braces::{Dialect, IsOwn};
use crate::nodes::{line_of, lines_of};

/// Any one may fail to compile, and the others work without it.
#[derive(Clone, Debug)]
pub struct Hook {
    pub kind: HookKind,
    pub lines: RangeInclusive<u32>,
    pub(crate) insertions: Vec<(usize, String)>,
}

/// From the likeliest to upset a compiler to the least likely.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum HookKind {
    /// Notes a value, and swaps it on request.
    Input,
    /// Notes what a call returns.
    Call,
    Line,
    Function,
}

impl Hook {
    pub(crate) fn around(kind: HookKind, node: Node<'_>, opening: String) -> Self {
        let insertions = vec![(node.start_byte(), opening), (node.end_byte(), ")".to_owned())];
        Self { kind, lines: lines_of(node), insertions }
    }

    pub(crate) fn before(kind: HookKind, node: Node<'_>, statement: String) -> Self {
        Self { kind, lines: line_of(node)..=line_of(node), insertions: vec![(node.start_byte(), statement)] }
    }

    pub(crate) fn opening(kind: HookKind, block: Node<'_>, statement: String) -> Self {
        Self { kind, lines: line_of(block)..=line_of(block), insertions: vec![(block.start_byte() + 1, statement)] }
    }
}

impl Source {
    pub(crate) fn ask_dialect<T>(&self, question: impl FnOnce(&Dialect, Node<'_>) -> Vec<T>) -> Vec<T> {
        Dialect::of(self.path()).zip(self.root()).map(|(dialect, root)| question(dialect, root)).unwrap_or_default()
    }

    /// For each function and statement of the product's code.
    pub fn source_hooks(&self) -> Vec<Hook> {
        let (mut hooks, tests) = (
            self.ask_dialect(|dialect, root| (dialect.source_hooks)(root, self.text(), self.path())),
            self.inline_tests(),
        );
        hooks.retain(|hook| tests.iter().all(|test| !test.lines.contains(hook.lines.start())));
        hooks
    }

    /// For the whole file, taken as tests.
    pub fn test_hooks(&self, is_own: &IsOwn<'_>) -> Vec<Hook> {
        self.ask_dialect(|dialect, root| (dialect.test_hooks)(root, self.text(), is_own))
    }

    pub fn hooked(&self, hooks: &[Hook]) -> Vec<u8> {
        let mut insertions: Vec<&(usize, String)> = hooks.iter().flat_map(|hook| &hook.insertions).collect();
        insertions.sort_by_key(|(offset, _)| *offset);
        let (mut hooked, mut copied) = (Vec::new(), 0);
        for (offset, inserted) in insertions {
            hooked.extend(self.text()[copied..*offset].iter().chain(inserted.as_bytes()));
            copied = *offset;
        }
        hooked.extend(&self.text()[copied..]);
        hooked
    }
}
