//! The requirements that a `setup.py` writes out as plain strings.

use super::{Content, Form, Mention};
use crate::paths::pattern;

pattern!(
    TOKEN,
    r#"(?xs)\#[^\r\n]* | """(\\.|[^\\])*?""" | '''(\\.|[^\\])*?''' | "(\\.|[^\\"\r\n])*" | '(\\.|[^\\'\r\n])*'
      | (?<list>\b(?i:\w*(requi|deps|dependenc)\w*)\s*\+?=\s*[\[({]) | [\[({] | [\])}]"#
);
pattern!(VERSION_LINE, r#"^\s*(__)?(?i:version)(__)?\s*=\s*["']\d[\w.+-]*["'],?\s*$"#);

pub fn read(text: &str) -> Content {
    let (mut content, mut code, mut copied) = (Content::default(), String::new(), 0);
    // How many brackets are open, from that of a list of requirements on.
    let mut depth = 0_usize;
    for parts in TOKEN.captures_iter(text) {
        let token = parts.get_match();
        let (written, after) = (token.as_str(), &text[token.end()..]);
        let mut skipped = 0;
        if written.starts_with(['"', '\'']) {
            let inner = &written[1..written.len() - 1];
            let is_listed = depth > 0 && after.trim_start().starts_with([',', ']', ')', '#']);
            let mention = Mention::parse(inner, token.start() + 1, Form::Literal);
            let is_item =
                text[..token.start()].trim_end().ends_with(['[', '(', ',']) || is_line_start(text, token.start());
            match mention.filter(|mention| is_listed || !mention.version.is_empty()) {
                Some(mention) if is_item || !mention.version.is_empty() => {
                    content.mentions.push(Mention { entry: token.range(), ..mention });
                    skipped = written.len() + after.len() - after.trim_start_matches([',', ' ']).len();
                }
                _ if is_listed && inner.contains(['@', '/']) => _ = content.sources.insert(inner.to_owned()),
                _ => {}
            }
        } else if written.starts_with('#') {
            // In the first two lines, a comment can choose the file's encoding.
            skipped = if written.contains("coding") { 0 } else { written.len() };
        } else if written.ends_with([']', ')', '}']) {
            depth = depth.saturating_sub(1);
        } else if depth > 0 || parts.name("list").is_some() {
            depth += 1;
        }
        if skipped > 0 {
            code.push_str(&text[copied..token.start()]);
            copied = token.start() + skipped;
        }
    }
    code.push_str(&text[copied..]);
    let lines = code.lines().map(str::trim_end).filter(|line| !line.is_empty() && !VERSION_LINE.is_match(line));
    content.packaging = lines.map(str::to_owned).collect();
    content
}

fn is_line_start(text: &str, byte: usize) -> bool {
    text[..byte].trim_end_matches([' ', '\t']).ends_with('\n')
}
