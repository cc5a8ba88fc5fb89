//! Reads the files that a user names, and writes JSON.

use std::fs;
use std::io::{self, Read};
use std::path::Path;

use serde::Serialize;

use crate::{Error, Result};

const LARGEST_INPUT_MB: u64 = 1024;

/// `-` is standard input.
pub fn read(path: &Path) -> Result<Vec<u8>> {
    let limit = LARGEST_INPUT_MB << 20;
    let too_large = || Error::within(path)(Error::TooLarge(LARGEST_INPUT_MB));
    let (stream, size): (Box<dyn Read>, u64) = if path == "-" {
        (Box::new(io::stdin()), 0)
    } else {
        let file = fs::File::open(path).map_err(Error::io("read", path))?;
        let size = file.metadata().map_or(0, |metadata| metadata.len());
        (Box::new(file), size)
    };
    if size > limit {
        return Err(too_large());
    }
    let mut bytes = Vec::with_capacity(size as usize);
    let length = stream.take(limit + 1).read_to_end(&mut bytes).map_err(Error::io("read", path))?;
    if length as u64 > limit { Err(too_large()) } else { Ok(bytes) }
}

pub fn write_json(path: &Path, content: &impl Serialize) -> Result<()> {
    let write = || {
        let mut json = serde_json::to_vec_pretty(content)?;
        json.push(b'\n');
        path.parent().map_or(Ok(()), fs::create_dir_all)?;
        fs::write(path, json)
    };
    write().map_err(Error::io("write", path))
}
