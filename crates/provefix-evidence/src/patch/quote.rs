//! Git's C-style quoting of paths.

const ESCAPES: [(u8, u8); 9] =
    [(b'a', 7), (b'b', 8), (b't', 9), (b'n', 10), (b'v', 11), (b'f', 12), (b'r', 13), (b'"', b'"'), (b'\\', b'\\')];

pub(super) fn quote(path: &str) -> String {
    let mut escaped = String::new();
    for byte in path.bytes() {
        match ESCAPES.iter().find(|(_, meant)| *meant == byte) {
            Some((letter, _)) => escaped.extend(['\\', char::from(*letter)]),
            None if byte == b' ' || byte.is_ascii_graphic() => escaped.push(char::from(byte)),
            None => escaped.push_str(&format!("\\{byte:03o}")),
        }
    }
    if escaped == path && !path.contains(' ') { escaped } else { format!("\"{escaped}\"") }
}

/// The quoted name at the start of `text`, and what follows it.
pub(super) fn unquote(text: &[u8]) -> Option<(Vec<u8>, &[u8])> {
    let mut rest = text.strip_prefix(b"\"")?;
    let mut name = Vec::new();
    loop {
        let (byte, after) = match rest {
            [b'"', after @ ..] => return Some((name, after)),
            [b'\\', high @ b'0'..=b'3', middle @ b'0'..=b'7', low @ b'0'..=b'7', after @ ..] => {
                ((high - b'0') << 6 | (middle - b'0') << 3 | (low - b'0'), after)
            }
            [b'\\', letter, after @ ..] => (ESCAPES.iter().find(|(known, _)| known == letter)?.1, after),
            [byte, after @ ..] => (*byte, after),
            [] => return None,
        };
        name.push(byte);
        rest = after;
    }
}
