//! Reads frames that start with their own length.

#[derive(Debug, PartialEq)]
pub struct Truncated;

pub fn body(frame: &[u8]) -> Result<&[u8], Truncated> {
    let (length, rest) = frame.split_first().ok_or(Truncated)?;
    let length = usize::from(*length);
    Ok(&rest[..length])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_a_body() {
        assert_eq!(body(b"\x02hi"), Ok(&b"hi"[..]));
        assert_eq!(body(b"\x01hi"), Ok(&b"h"[..]));
    }
}
