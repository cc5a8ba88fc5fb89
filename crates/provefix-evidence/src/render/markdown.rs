//! Turns untrusted text into Markdown that shows that text and does nothing else.

use crate::text::printable;

const BLOCK_CHARACTERS: usize = 30_000;

/// One line of prose. What it quotes between backticks stays code.
pub fn inline(text: &str) -> String {
    prose(text, code)
}

/// Prose in a table, where even a bar inside code would end the cell.
pub fn cell(text: &str) -> String {
    prose(text, |quoted| quoted.split('|').map(code).collect::<Vec<_>>().join("\\|"))
}

pub fn code(text: &str) -> String {
    let text = printable(text);
    let fence = "`".repeat(longest_backtick_run(&text) + 1);
    let padding = if text.contains('`') { " " } else { "" };
    if text.is_empty() { text } else { format!("{fence}{padding}{text}{padding}{fence}") }
}

/// A fenced block of at most `limit` lines, which says so when it is cut.
pub fn block(language: &str, text: &str, limit: usize) -> String {
    let lines: Vec<_> = text.lines().take(limit).map(printable).collect();
    let joined = lines.join("\n");
    let shown = &joined[..joined.floor_char_boundary(BLOCK_CHARACTERS)];
    let fence = "`".repeat(longest_backtick_run(shown).max(2) + 1);
    let total = text.lines().count();
    let is_cut = shown.len() < joined.len() || lines.len() < total;
    let notice = if is_cut { format!("\n\nCut short here; the whole has {total} lines.") } else { String::new() };
    format!("{fence}{language}\n{shown}\n{fence}{notice}")
}

fn longest_backtick_run(text: &str) -> usize {
    text.split(|character| character != '`').map(str::len).max().unwrap_or(0)
}

fn prose(text: &str, code: fn(&str) -> String) -> String {
    let text = text.trim().replace(['\n', '\t'], " ");
    let mut shown = String::new();
    let mut push = |piece: String| {
        // Two runs of backticks that touch would be read as one.
        if shown.ends_with('`') && piece.starts_with('`') {
            shown.push(' ');
        }
        shown.push_str(&piece);
    };
    let mut rest = text.as_str();
    while !rest.is_empty() {
        let quotation = rest.split_once('`').and_then(|(plain, after)| Some((plain, after.split_once('`')?)));
        let (plain, (quoted, after)) = quotation.unwrap_or((rest, ("", "")));
        for word in plain.split_inclusive(' ') {
            let bare = word.trim_end_matches([' ', ',', '.', ';']);
            push(if would_link(bare) { code(bare) + &word[bare.len()..] } else { escape(word) });
        }
        push(code(quoted));
        rest = after;
    }
    defuse_list_marker(shown)
}

/// Code hosts make links of addresses, mentions and issue numbers, whatever is escaped in them.
fn would_link(word: &str) -> bool {
    word.contains(['@', '#']) || word.contains("://") || word.to_ascii_lowercase().contains("www.")
}

fn escape(word: &str) -> String {
    let characters: Vec<char> = printable(word).chars().collect();
    let is_letter =
        |index: Option<usize>| index.and_then(|index| characters.get(index)).is_some_and(char::is_ascii_alphanumeric);
    let mut escaped = String::new();
    for (index, character) in characters.iter().enumerate() {
        let inside_name = *character == '_' && is_letter(index.checked_sub(1)) && is_letter(Some(index + 1));
        if "\\`*_[]<>&|~$".contains(*character) && !inside_name {
            escaped.push('\\');
        }
        escaped.push(*character);
    }
    escaped
}

fn defuse_list_marker(line: String) -> String {
    let mut line = line.trim_start().to_owned();
    let digits = line.bytes().take_while(u8::is_ascii_digit).count();
    let is_marker = match &line.as_bytes()[digits..] {
        [b'-' | b'+' | b'=', ..] => digits == 0,
        [b'.' | b')'] | [b'.' | b')', b' ', ..] => digits > 0,
        _ => false,
    };
    if is_marker {
        line.insert(digits, '\\');
    }
    line
}
