//! Unpacks a stranger's tar or zip file. It makes files and links below one folder, and nothing else.

use std::fs::{self, OpenOptions};
use std::io::{self, Cursor, Read};
use std::os::unix::fs::{OpenOptionsExt, symlink};
use std::path::Path;

use flate2::read::GzDecoder;
use provefix_evidence::relative_path;
use tar::EntryType;

/// Source code packs to a tenth or so. Below the floor, any ratio is harmless.
const LARGEST_RATIO: u64 = 200;
const RATIO_FLOOR: u64 = 64 << 20;

#[derive(Clone, Copy)]
pub struct Limits {
    /// Once decompressed; of a tar file, headers included.
    pub bytes: u64,
    pub entries: usize,
    /// Whether to make symbolic links that stay inside the folder. No other link is ever made.
    pub links: bool,
}

impl Default for Limits {
    fn default() -> Self {
        Self { bytes: 512 << 20, entries: 200_000, links: false }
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
    #[error("the archive's link {0:?} could lead out of the folder")]
    LinkLeaves(String),
    #[error("the archive unpacks to more than {} bytes or {} entries", .0, .1)]
    TooLarge(u64, usize),
}

/// A tar file may be gzipped. `folder` must be new and private: no link can then be in the way. Gives the files' paths.
pub fn unpack(archive: &[u8], folder: &Path, limits: Limits) -> Result<Vec<String>, Error> {
    let limits = Limits { bytes: limits.bytes.min(RATIO_FLOOR.max(archive.len() as u64 * LARGEST_RATIO)), ..limits };
    let mut writer = Writer { folder, limits, paths: Vec::new(), links: Vec::new() };
    if archive.starts_with(b"PK\x03\x04") {
        writer.zip(archive)?;
    } else {
        let plain: Box<dyn Read> =
            if archive.starts_with(b"\x1f\x8b") { Box::new(GzDecoder::new(archive)) } else { Box::new(archive) };
        let mut bounded = plain.take(limits.bytes + 1);
        let written = writer.tar(tar::Archive::new(&mut bounded));
        writer.require(bounded.limit() > 0).and(written)?;
    }
    writer.finish()
}

struct Writer<'a> {
    folder: &'a Path,
    limits: Limits,
    paths: Vec<String>,
    /// Made last, so that no file is written through one.
    links: Vec<(String, String)>,
}

impl Writer<'_> {
    fn tar(&mut self, mut archive: tar::Archive<impl Read>) -> Result<(), Error> {
        for (index, entry) in archive.entries()?.enumerate() {
            self.require(index < self.limits.entries)?;
            let mut entry = entry?;
            let name = String::from_utf8_lossy(&entry.path_bytes()).into_owned();
            match entry.header().entry_type() {
                EntryType::Directory | EntryType::XGlobalHeader => {}
                EntryType::Regular => self.file(&name, entry.header().mode()?, entry.size(), &mut entry)?,
                EntryType::Symlink => self.link(name, &entry.link_name_bytes().unwrap_or_default())?,
                _ => return Err(Error::NotAFile(name)),
            }
        }
        Ok(())
    }

    fn zip(&mut self, archive: &[u8]) -> Result<(), Error> {
        let (mut archive, mut total) = (zip::ZipArchive::new(Cursor::new(archive)).map_err(io::Error::from)?, 0u64);
        for index in 0..archive.len() {
            let mut entry = archive.by_index(index).map_err(io::Error::from)?;
            total = total.saturating_add(entry.size());
            self.require(index < self.limits.entries && total <= self.limits.bytes)?;
            let (name, size) = (entry.name().to_owned(), entry.size());
            if entry.is_symlink() {
                self.link(name, io::read_to_string(entry.take(size))?.as_bytes())?;
            } else if !entry.is_dir() {
                self.file(&name, entry.unix_mode().unwrap_or_default(), size, &mut entry)?;
            }
        }
        Ok(())
    }

    fn require(&self, fits: bool) -> Result<(), Error> {
        if fits { Ok(()) } else { Err(Error::TooLarge(self.limits.bytes, self.limits.entries)) }
    }

    fn file(&mut self, name: &str, mode: u32, size: u64, content: impl Read) -> Result<(), Error> {
        let path = relative_path(name)?;
        let (place, mode) = (self.folder.join(&path), if mode & 0o100 == 0 { 0o644 } else { 0o755 });
        place.parent().map_or(Ok(()), fs::create_dir_all)?;
        let mut file = OpenOptions::new().write(true).create_new(true).mode(mode).open(place)?;
        if io::copy(&mut content.take(size.saturating_add(1)), &mut file)? != size {
            return Err(io::Error::other("a file has not the size that it states").into());
        }
        self.paths.push(path);
        Ok(())
    }

    /// A target may climb only at its start, and only through the link's own folders. No chain of such links leaves.
    fn link(&mut self, name: String, target: &[u8]) -> Result<(), Error> {
        if !self.limits.links {
            return Err(Error::NotAFile(name));
        }
        let (path, target) = (relative_path(&name)?, String::from_utf8_lossy(target).into_owned());
        let mut parts = target.split('/').filter(|part| !matches!(*part, "" | "."));
        let climbs = parts.clone().take_while(|part| *part == "..").count();
        if target.starts_with('/')
            || climbs > path.matches('/').count()
            || parts.by_ref().skip(climbs).any(|part| part == "..")
        {
            return Err(Error::LinkLeaves(name));
        }
        self.links.push((path, target));
        Ok(())
    }

    /// Every folder is made before any link, so a link where another needs a folder fails.
    fn finish(self) -> Result<Vec<String>, Error> {
        self.links
            .iter()
            .try_for_each(|(path, _)| self.folder.join(path).parent().map_or(Ok(()), fs::create_dir_all))?;
        self.links.iter().try_for_each(|(path, target)| symlink(target, self.folder.join(path)))?;
        Ok(self.paths)
    }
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
        for limits in
            [Limits { bytes: 5000, entries: 9, links: false }, Limits { bytes: 50_000, entries: 1, links: false }]
        {
            assert!(matches!(unpacked(&whole, limits), Err(Error::TooLarge(..))));
        }
        assert!(matches!(unpacked(&whole[..3000], Limits::default()), Err(Error::Unreadable(_))));
    }

    #[test]
    fn a_zip_file_is_held_to_the_same_rules() {
        let zipped = |name: &str| {
            let mut writer = zip::ZipWriter::new(Cursor::new(Vec::new()));
            writer.start_file(name, zip::write::SimpleFileOptions::default()).unwrap();
            io::copy(&mut [0; 9000].as_slice(), &mut writer).unwrap();
            writer.finish().unwrap().into_inner()
        };
        assert_eq!(unpacked(&zipped("a/b"), Limits::default()).unwrap(), ["a/b"]);
        assert!(matches!(unpacked(&zipped("../b"), Limits::default()), Err(Error::UnsafePath(_))));
        assert!(matches!(
            unpacked(&zipped("b"), Limits { bytes: 5000, ..Limits::default() }),
            Err(Error::TooLarge(..))
        ));
    }

    #[test]
    fn an_archive_that_grows_too_much_is_refused() {
        let whole = archive(&[("zeros", EntryType::Regular, &vec![0; RATIO_FLOOR as usize])]);
        let mut packed = Vec::new();
        flate2::read::GzEncoder::new(whole.as_slice(), flate2::Compression::default())
            .read_to_end(&mut packed)
            .unwrap();
        assert!(matches!(unpacked(&packed, Limits::default()), Err(Error::TooLarge(RATIO_FLOOR, _))));
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 64, rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn no_chain_of_links_leads_out_of_the_folder(
            links in prop::collection::vec(("(x/){0,2}[xy]", r"((\.\.|\.|x|y)/){0,3}(\.\.|x|y)"), 1..4),
        ) {
            let mut builder = tar::Builder::new(Vec::new());
            for (name, target) in &links {
                let mut header = tar::Header::new_gnu();
                header.set_entry_type(EntryType::Symlink);
                header.set_size(0);
                builder.append_link(&mut header, name, target).unwrap();
            }
            let folder = tempfile::tempdir().unwrap();
            let top = folder.path().canonicalize().unwrap();
            let _ = unpack(&builder.into_inner().unwrap(), &top, Limits { links: true, ..Limits::default() });
            for (name, _) in &links {
                prop_assert!(top.join(name).canonicalize().ok().is_none_or(|own| own.starts_with(&top)));
            }
        }

        #[test]
        fn no_name_leads_out_of_the_folder(name in r"((\.\.|\.|x|\\)//?){0,5}x") {
            let result = unpacked(&archive(&[(&name, EntryType::Regular, b"x")]), Limits::default());
            prop_assert_eq!(result.is_ok(), !name.split('/').any(|part| part == ".."));
        }
    }
}
