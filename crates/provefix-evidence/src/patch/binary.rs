//! `GIT binary patch`: zlib data in base 85, bound to the old content by git's object id.

use std::io::{Read, Write};

use flate2::Compression;
use flate2::read::ZlibDecoder;
use flate2::write::ZlibEncoder;
use sha1::{Digest, Sha1};

use super::SIZE_LIMIT;
use super::line::Cursor;
use crate::{Error, Result, Sha256};

const DIGITS: &[u8; 85] = b"0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz!#$%&()*+-;<=>?@^_`{|}~";
/// The first character of a line gives its length in bytes, from 1 to 52.
const LENGTHS: &[u8; 52] = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";

#[derive(Clone, Debug)]
pub(super) struct BinaryHunk {
    is_delta: bool,
    size: usize,
    compressed: Vec<u8>,
    old_id: String,
    new_id: String,
}

impl BinaryHunk {
    /// Reads the forward hunk. The reverse hunk after it is skipped like any other text.
    pub fn read(cursor: &mut Cursor<'_>, path: &str, object_ids: Option<(String, String)>) -> Result<Self> {
        let damaged = |cursor: &Cursor<'_>| cursor.malformed(Some(path), "the binary hunk is damaged");
        let (old_id, new_id) = object_ids.ok_or_else(|| damaged(cursor))?;
        let is_delta = cursor.sees(0, "delta ");
        let size = cursor.take("delta ").or_else(|| cursor.take("literal "));
        let size = size.and_then(|size| str::from_utf8(size).ok()?.parse().ok()).ok_or_else(|| damaged(cursor))?;
        if size > SIZE_LIMIT {
            return Err(Error::PatchTooLarge);
        }
        let mut compressed = Vec::new();
        while let Some(line) = cursor.peek(0).filter(|line| !line.is_empty()) {
            compressed.extend(decode_line(line).ok_or_else(|| damaged(cursor))?);
            cursor.position += 1;
        }
        Ok(Self { is_delta, size, compressed, old_id, new_id })
    }

    pub fn apply(&self, path: &str, old: &[u8]) -> Result<Vec<u8>> {
        let mismatch =
            |problem: &str| Error::HunkMismatch { path: path.to_owned(), hunk: 1, problem: problem.to_owned() };
        if !has_id(old, &self.old_id) {
            let applied = Error::AlreadyApplied { path: path.to_owned(), hunk: 1 };
            return Err(if has_id(old, &self.new_id) {
                applied
            } else {
                mismatch("the binary file has other content")
            });
        }
        let mut data = Vec::new();
        let inflated = ZlibDecoder::new(self.compressed.as_slice()).take(self.size as u64).read_to_end(&mut data);
        let new = inflated.ok().and_then(|_| if self.is_delta { apply_delta(old, &data) } else { Some(data) });
        new.filter(|new| has_id(new, &self.new_id)).ok_or_else(|| mismatch("its binary data is damaged"))
    }
}

/// The `index` line and the hunks, forward and reverse.
pub(super) fn write(old: Option<&[u8]>, new: Option<&[u8]>) -> Vec<u8> {
    let id =
        |bytes: Option<&[u8]>| bytes.map_or_else(|| "0".repeat(40), |bytes| hex::encode(Sha1::digest(blob(bytes))));
    let mut text = format!("index {}..{}\nGIT binary patch\n", id(old), id(new)).into_bytes();
    for bytes in [new, old].map(Option::unwrap_or_default) {
        text.extend(format!("literal {}\n", bytes.len()).bytes());
        // Stored blocks keep the patch's hash from depending on a compressor's choices.
        let mut encoder = ZlibEncoder::new(Vec::new(), Compression::none());
        let compressed =
            encoder.write_all(bytes).and_then(|()| encoder.finish()).expect("writing to memory cannot fail");
        text.extend(compressed.chunks(LENGTHS.len()).flat_map(encode_line));
        text.push(b'\n');
    }
    text
}

fn blob(bytes: &[u8]) -> Vec<u8> {
    [format!("blob {}\0", bytes.len()).as_bytes(), bytes].concat()
}

fn has_id(bytes: &[u8], id: &str) -> bool {
    if id.bytes().all(|digit| digit == b'0') {
        bytes.is_empty()
    } else if id.len() > 40 {
        Sha256::of(blob(bytes)).to_string().starts_with(id)
    } else {
        hex::encode(Sha1::digest(blob(bytes))).starts_with(id)
    }
}

fn encode_line(bytes: &[u8]) -> Vec<u8> {
    let mut line = vec![LENGTHS[bytes.len() - 1]];
    for group in bytes.chunks(4) {
        let value = u32::from_be_bytes(std::array::from_fn(|index| group.get(index).copied().unwrap_or(0)));
        line.extend((0..5).rev().map(|power| DIGITS[(value / 85u32.pow(power) % 85) as usize]));
    }
    line.push(b'\n');
    line
}

fn decode_line(line: &[u8]) -> Option<Vec<u8>> {
    let (length, groups) = line.split_first()?;
    let length = LENGTHS.iter().position(|known| known == length)? + 1;
    let mut bytes = Vec::new();
    for group in groups.chunks_exact(5) {
        let value = group.iter().try_fold(0u32, |value, digit| {
            value.checked_mul(85)?.checked_add(DIGITS.iter().position(|known| known == digit)? as u32)
        })?;
        bytes.extend(value.to_be_bytes());
    }
    Some(bytes.get(..length)?.to_vec())
}

/// A delta is two sizes, then instructions that copy from the old content or insert new bytes.
fn apply_delta(old: &[u8], mut delta: &[u8]) -> Option<Vec<u8>> {
    // The object ids vouch for both contents, so the sizes are skipped.
    for _ in 0..2 {
        while delta.split_off_first()? & 0x80 != 0 {}
    }
    let mut new = Vec::new();
    while let Some(&instruction) = delta.split_off_first() {
        if instruction & 0x80 == 0 {
            new.extend(delta.split_off(..usize::from(instruction))?);
        } else {
            let mut number = |bits: std::ops::Range<usize>| {
                let mut present = bits.enumerate().filter(|(_, bit)| instruction >> bit & 1 == 1);
                present.try_fold(0, |value, (place, _)| {
                    Some(value | usize::from(*delta.split_off_first()?) << (8 * place))
                })
            };
            let (start, length) = (number(0..4)?, number(4..7)?);
            new.extend(old.get(start..)?.get(..if length == 0 { 0x10000 } else { length })?);
        }
        if new.len() > old.len() + SIZE_LIMIT {
            return None;
        }
    }
    Some(new)
}
