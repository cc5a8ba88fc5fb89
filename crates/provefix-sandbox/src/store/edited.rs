//! A tree with some files changed, as a tree of its own.

use provefix_evidence::{Edits, Sha256};

use super::import::{copy_tree, set_fixed_times};
use super::tree::{Content, Manifest, Mode, hash_of};
use super::{FILES, Kind, Tree};
use crate::folder::{Folder, normalise};
use crate::trial::PROJECT;
use crate::{Error, owner};

impl Tree {
    pub fn edited(&self, edits: &Edits) -> Result<Self, Error> {
        let store = &self.store;
        let mut kept = Manifest::clone(&self.manifest);
        let mut written = Manifest::new();
        for (path, file) in edits {
            let path = normalise(path).map_err(Error::cache(store.folder()))?;
            kept.remove(&path);
            if let Some(file) = file {
                let mode = if file.executable { Mode::Executable } else { Mode::Plain };
                written.insert(path, Content { mode, hash: Sha256::of(&file.bytes) });
            }
        }
        written.extend(kept.clone());
        let hash = hash_of(&written);
        let _lock = store.lock(&hash.to_string())?;
        if !store.holds(hash, Kind::Tree) {
            let scratch = store.scratch()?;
            let source = Folder::open(&self.folder, None).map_err(Error::cache(&self.folder))?;
            copy_tree(&self.folder, &source, &kept, scratch.path())?;
            let files = scratch.path().join(FILES);
            let write = || {
                let target = Folder::open(&files.join(PROJECT), owner::stand_in())?;
                edits.iter().try_for_each(|(path, file)| file.iter().try_for_each(|file| target.write(path, file)))?;
                set_fixed_times(&files)
            };
            write().map_err(Error::cache(&files))?;
            store.keep(scratch, hash, Kind::Tree, &written)?;
        }
        Ok(Self::new(store, hash, written))
    }
}
