//! Unpacks a stranger's tar file. It makes regular files below one folder, and nothing else.

use std::fs::{self, OpenOptions};
use std::io::{self, Read};
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;

use flate2::read::GzDecoder;
use provefix_evidence::relative_path;
use tar::EntryType;

#[derive(Clone, Copy)]
pub struct Limits {
    /// Of the tar file once it is decompressed, headers included.
    pub bytes: u64,
    pub entries: usize,
}

impl Default for Limits {
    fn default() -> Self {
        Self { bytes: 512 << 20, entries: 200_000 }
    }
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot unpack the archive: {0}")]
    Unreadable(#[from] io::Error),
    #[error(transparent)]
    UnsafePath(#[from] provefix_evidence::Error),
    #[error("the archive's entry {0:?} is a link or a special file")]
    NotAFile(String),
    #[error("the archive unpacks to more than {} bytes or {} entries", .0, .1)]
    TooLarge(u64, usize),
}

/// `archive` may be gzipped. `folder` must be new and private: no link can then be in the way. Gives the files' paths.
pub fn unpack(archive: &[u8], folder: &Path, limits: Limits) -> Result<Vec<String>, Error> {
    let plain: Box<dyn Read> =
        if archive.starts_with(b"\x1f\x8b") { Box::new(GzDecoder::new(archive)) } else { Box::new(archive) };
    let mut bounded = plain.take(limits.bytes + 1);
    let paths = write_entries(tar::Archive::new(&mut bounded), folder, limits);
    if bounded.limit() == 0 { Err(Error::TooLarge(limits.bytes, limits.entries)) } else { paths }
}

fn write_entries(mut archive: tar::Archive<impl Read>, folder: &Path, limits: Limits) -> Result<Vec<String>, Error> {
    let mut paths = Vec::new();
    for (index, entry) in archive.entries()?.enumerate() {
        if index == limits.entries {
            return Err(Error::TooLarge(limits.bytes, limits.entries));
        }
        let mut entry = entry?;
        let name = String::from_utf8_lossy(&entry.path_bytes()).into_owned();
        match entry.header().entry_type() {
            EntryType::Directory | EntryType::XGlobalHeader => continue,
            EntryType::Regular => {}
            _ => return Err(Error::NotAFile(name)),
        }
        let path = relative_path(&name)?;
        let (place, mode) = (folder.join(&path), if entry.header().mode()? & 0o100 == 0 { 0o644 } else { 0o755 });
        place.parent().map_or(Ok(()), fs::create_dir_all)?;
        if io::copy(&mut entry, &mut OpenOptions::new().write(true).create_new(true).mode(mode).open(place)?)?
            < entry.size()
        {
            return Err(io::Error::from(io::ErrorKind::UnexpectedEof).into());
        }
        paths.push(path);
    }
    Ok(paths)
}

#[cfg(test)]
#[allow(clippy::unwrap_used)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    /// The name is written as it is, which the library's own setter would refuse.
    fn archive(entries: &[(&str, EntryType, &[u8])]) -> Vec<u8> {
        let mut builder = tar::Builder::new(Vec::new());
        for (name, kind, bytes) in entries {
            let mut header = tar::Header::new_old();
            header.as_old_mut().name[..name.len()].copy_from_slice(name.as_bytes());
            header.set_entry_type(*kind);
            header.set_mode(0o4777);
            header.set_size(bytes.len() as u64);
            header.set_cksum();
            builder.append(&header, *bytes).unwrap();
        }
        builder.into_inner().unwrap()
    }

    /// Also checks that nothing appears beside the folder.
    fn unpacked(archive: &[u8], limits: Limits) -> Result<Vec<String>, Error> {
        let outer = tempfile::tempdir().unwrap();
        let folder = outer.path().join("a/b/c/d/e/f");
        fs::create_dir_all(&folder).unwrap();
        let result = unpack(archive, &folder, limits);
        for above in folder.ancestors().skip(1).take_while(|above| above.starts_with(outer.path())) {
            assert_eq!(above.read_dir().unwrap().count(), 1);
        }
        result
    }

    #[test]
    fn links_devices_and_paths_that_leave_are_refused() {
        for kind in [EntryType::Symlink, EntryType::Link, EntryType::Fifo, EntryType::Char] {
            assert!(matches!(unpacked(&archive(&[("x", kind, b"")]), Limits::default()), Err(Error::NotAFile(_))));
        }
        let elsewhere = tempfile::tempdir().unwrap();
        for name in ["../x", "a/../../x", ".git/config", elsewhere.path().join("x").to_str().unwrap()] {
            let result = unpacked(&archive(&[(name, EntryType::Regular, b"x")]), Limits::default());
            assert!(matches!(result, Err(Error::UnsafePath(_))), "{name}");
        }
    }

    #[test]
    fn an_archive_past_a_limit_or_cut_short_is_refused() {
        let whole = archive(&[("./", EntryType::Directory, b""), ("./a/b", EntryType::Regular, &[0; 9000])]);
        assert_eq!(unpacked(&whole, Limits::default()).unwrap(), ["a/b"]);
        for limits in [Limits { bytes: 5000, entries: 9 }, Limits { bytes: 50_000, entries: 1 }] {
            assert!(matches!(unpacked(&whole, limits), Err(Error::TooLarge(..))));
        }
        assert!(matches!(unpacked(&whole[..3000], Limits::default()), Err(Error::Unreadable(_))));
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 64, rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn no_name_leads_out_of_the_folder(name in r"((\.\.|\.|x|\\)//?){0,5}x") {
            let result = unpacked(&archive(&[(&name, EntryType::Regular, b"x")]), Limits::default());
            prop_assert_eq!(result.is_ok(), !name.split('/').any(|part| part == ".."));
        }
    }
}
