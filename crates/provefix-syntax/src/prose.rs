//! What in a program is written for people.

use std::ops::Range;

use tree_sitter::Node;

use crate::Token;
use crate::nodes::visit;

/// Comments, and strings that have no token, as documentation and error messages have none. In order.
pub fn by_grammar(root: Node<'_>, tokens: &[Token]) -> Vec<Range<usize>> {
    let mut prose = Vec::new();
    visit(root, |node| {
        let (bytes, kind) = (node.byte_range(), node.kind());
        let next = tokens.get(tokens.partition_point(|token| token.offset < bytes.start));
        let is_string = node.is_named() && kind.contains("string") && kind != "concatenated_string";
        if kind.contains("comment") || (is_string && next.is_none_or(|token| token.offset >= bytes.end)) {
            prose.push(bytes);
        }
        !is_string && !kind.contains("comment")
    });
    prose
}

/// A string leaves `"…"` behind. Lines keep their numbers.
pub fn removed(text: &[u8], prose: &[Range<usize>]) -> Vec<u8> {
    let (mut bare, mut end) = (Vec::new(), 0);
    for bytes in prose {
        let own = &text[bytes.clone()];
        bare.extend(&text[end..bytes.start]);
        bare.extend(if matches!(own, [b'#' | b'/', ..]) { "" } else { "\"…\"" }.bytes());
        bare.extend(own.iter().filter(|byte| **byte == b'\n'));
        end = bytes.end;
    }
    [&bare, &text[end..]].concat()
}
