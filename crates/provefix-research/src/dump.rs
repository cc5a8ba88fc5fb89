//! Records on this machine: a file, a folder, or a zip file as OSV publishes them.

use std::fs;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use provefix_intake::Records;
use regex::bytes::Regex;
use walkdir::WalkDir;

use crate::Error;

const LARGEST_DOCUMENT_MB: u64 = 1024;

/// Reads all again for as long as that brings new aliases. Of a folder or a zip file, only the documents that
/// mention a name are parsed.
pub fn search(dumps: &[PathBuf], records: &mut Records) -> Result<(), Error> {
    let mut searched = 0;
    while searched < records.names().len() {
        // A document in UTF-16 has a zero byte beside each letter.
        let spelled =
            |name: &String| name.chars().map(|letter| regex::escape(&letter.to_string()) + r"\x00?").collect();
        let names: Vec<String> = records.names()[searched..].iter().map(spelled).collect();
        let Ok(mention) = Regex::new(&names.join("|")) else { break };
        searched = records.names().len();
        for dump in dumps {
            each_document(dump, |path, document| {
                if (path == dump || mention.is_match(document))
                    && !records.add(document).map_err(provefix_intake::Error::within(path))?
                    && !Records::can_read(document)
                {
                    return Err(unreadable(path)(io::Error::other(
                        "it is damaged, or is no OSV, NVD or GitHub record",
                    )));
                }
                Ok(())
            })?;
        }
    }
    Ok(())
}

fn each_document(dump: &Path, mut visit: impl FnMut(&Path, &[u8]) -> Result<(), Error>) -> Result<(), Error> {
    let is_record = |path: &Path| path.extension().is_some_and(|own| own == "json" || own == "yaml" || own == "yml");
    for entry in WalkDir::new(dump).sort_by_file_name() {
        let entry = entry.map_err(unreadable(dump))?;
        let path = entry.path();
        if path.is_dir() {
            continue;
        }
        let open = || fs::File::open(path).map_err(unreadable(path));
        if path.extension().is_some_and(|extension| extension == "zip") {
            let mut archive = zip::ZipArchive::new(io::BufReader::new(open()?)).map_err(unreadable(path))?;
            for index in 0..archive.len() {
                let member = archive.by_index(index).map_err(unreadable(path))?;
                let place = path.join(member.name());
                if is_record(&place) {
                    visit(&place, &read(member).map_err(unreadable(&place))?)?;
                }
            }
        } else if entry.depth() == 0 || is_record(path) {
            visit(path, &read(open()?).map_err(unreadable(path))?)?;
        }
    }
    Ok(())
}

fn read(stream: impl Read) -> io::Result<Vec<u8>> {
    let (mut bytes, limit) = (Vec::new(), LARGEST_DOCUMENT_MB << 20);
    if stream.take(limit + 1).read_to_end(&mut bytes)? as u64 > limit {
        return Err(io::Error::other(format!("it is larger than {LARGEST_DOCUMENT_MB} MiB")));
    }
    Ok(bytes)
}

fn unreadable<E: Into<io::Error>>(path: &Path) -> impl FnOnce(E) -> Error {
    move |source| Error::Dump { path: path.to_owned(), source: source.into() }
}
