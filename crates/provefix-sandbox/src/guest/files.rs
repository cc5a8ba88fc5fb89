//! Puts a trial's files into its root, and reads its results back.

use std::io::{self, Read};
use std::path::{Path, PathBuf};

use provefix_evidence::Edits;

use crate::folder::Folder;
use crate::protocol::{During, Failure};
use crate::trial::{HOME, PROJECT, TEMPORARY};
use crate::{End, Outcome, StepOutcome};

pub struct Files {
    root: PathBuf,
    folder: Folder,
}

impl Files {
    pub fn open(root: &Path, owner: Option<u32>) -> Result<Self, Failure> {
        let folder = Folder::open(root, owner).during("open the trial's root")?;
        for name in [PROJECT, HOME, TEMPORARY] {
            folder.make_folder(name).during(format_args!("make the folder {name}"))?;
        }
        Ok(Self { root: root.to_owned(), folder })
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    pub fn folder(&self, name: &str) -> io::Result<Folder> {
        self.folder.make_folder(name)
    }

    pub fn write(&self, edits: &Edits) -> Result<(), Failure> {
        // Paths are sorted, so a file is removed before a folder of its name is filled.
        edits.iter().try_for_each(|(path, file)| {
            match file {
                Some(file) => self.folder.write(self.relative(path), file),
                None => self.folder.remove(self.relative(path)),
            }
            .during(format_args!("write {path}"))
        })
    }

    /// A file above `limit` is cut off, and the last step then ends with too much output.
    pub fn collect(&self, steps: Vec<StepOutcome>, paths: &[String], limit: u64) -> Result<Outcome, Failure> {
        let mut outcome = Outcome { steps, ..Outcome::default() };
        for path in paths {
            let action = format_args!("read {path}");
            let Some(entry) = self.folder.find(self.relative(path)).during(action)? else { continue };
            let mut bytes = Vec::new();
            if entry.metadata.is_file() {
                entry.open().and_then(|file| file.take(limit).read_to_end(&mut bytes)).during(action)?;
                if let Some(last) = outcome.steps.last_mut().filter(|_| entry.metadata.len() > limit) {
                    last.end = End::TooMuchOutput;
                }
            }
            outcome.files.insert(path.clone(), bytes);
        }
        Ok(outcome)
    }

    fn relative<'a>(&self, path: &'a str) -> &'a str {
        Path::new(path).strip_prefix(&self.root).ok().and_then(Path::to_str).unwrap_or(path)
    }
}
