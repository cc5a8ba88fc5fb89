//! Tar and zip files as inputs.

use std::io::{self, Cursor, Read, Write};

use flate2::read::GzDecoder;
use flate2::write::GzEncoder;
use serde::Deserialize;
use tar::EntryType;

use crate::Probe;

const CONTENT: &[u8] = b"text\n";

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Member {
    pub name: String,
    pub link: Option<String>,
    pub hard_link: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ArchiveKind {
    Tar,
    GzipTar,
    Zip,
}

impl ArchiveKind {
    pub fn of(data: &[u8]) -> Option<Self> {
        let is_tar = |start: &[u8]| start.get(257..262) == Some(b"ustar");
        let mut unpacked = [0; 512];
        if is_tar(data) {
            Some(Self::Tar)
        } else if data.starts_with(b"PK\x03\x04") {
            Some(Self::Zip)
        } else {
            (GzDecoder::new(data).read_exact(&mut unpacked).is_ok() && is_tar(&unpacked)).then_some(Self::GzipTar)
        }
    }

    /// Code that unpacks one kind often unpacks the other too.
    pub(crate) fn and_other(self) -> impl Iterator<Item = Self> {
        [self, if self == Self::Zip { Self::Tar } else { Self::Zip }].into_iter()
    }

    fn ending(self) -> &'static str {
        match self {
            Self::Tar => ".tar",
            Self::GzipTar => ".tar.gz",
            Self::Zip => ".zip",
        }
    }

    /// `None` when this kind cannot hold the members. `replaced` is the kind of the file that it stands in for.
    pub(crate) fn probe(
        self,
        name: &str,
        members: &[Member],
        fill: &dyn Fn(&str) -> String,
        replaced: Self,
    ) -> Option<Probe> {
        let members: Vec<Member> = members
            .iter()
            .map(|member| Member {
                name: fill(&member.name),
                link: member.link.as_deref().map(fill),
                hard_link: member.hard_link.as_deref().map(fill),
            })
            .collect();
        let data = match self {
            Self::Tar => tar(&members, Vec::new()),
            Self::GzipTar => tar(&members, GzEncoder::new(Vec::new(), Default::default())).and_then(GzEncoder::finish),
            Self::Zip => zip(&members),
        };
        let listing = members.iter().map(|member| match (&member.link, &member.hard_link) {
            (Some(target), _) => format!("\n  {} -> {target}", member.name),
            (_, Some(target)) => format!("\n  {} => {target}", member.name),
            _ => format!("\n  {}", member.name),
        });
        Some(Probe {
            description: Some(format!("a {} file with:{}", self.ending(), listing.collect::<String>())),
            suffix: if self == replaced { "" } else { self.ending() }.to_owned(),
            ..Probe::new(format!("{name}, in a {} file", self.ending()), data.ok()?)
        })
    }
}

fn tar<W: Write>(members: &[Member], into: W) -> io::Result<W> {
    let mut builder = tar::Builder::new(into);
    for member in members {
        let (kind, target, content) = match (&member.link, &member.hard_link) {
            (Some(target), _) => (EntryType::Symlink, Some(target), &[][..]),
            (_, Some(target)) => (EntryType::Link, Some(target), &[][..]),
            _ => (EntryType::Regular, None, CONTENT),
        };
        // The library refuses such names in a header, so they go into extended records.
        let records = [("path", Some(&member.name)), ("linkpath", target)];
        builder.append_pax_extensions(records.into_iter().filter_map(|(key, value)| Some((key, value?.as_bytes()))))?;
        let mut header = tar::Header::new_ustar();
        header.set_entry_type(kind);
        header.set_mode(0o644);
        header.set_size(content.len() as u64);
        builder.append_data(&mut header, "member", content)?;
    }
    builder.into_inner()
}

fn zip(members: &[Member]) -> io::Result<Vec<u8>> {
    let mut writer = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for member in members {
        if member.link.is_some() || member.hard_link.is_some() {
            return Err(io::ErrorKind::Unsupported.into());
        }
        writer.start_file(member.name.as_str(), zip::write::SimpleFileOptions::default())?;
        writer.write_all(CONTENT)?;
    }
    Ok(writer.finish()?.into_inner())
}
