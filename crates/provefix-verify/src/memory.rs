use std::fs;
use std::path::PathBuf;

use provefix_evidence::Sha256;
use serde::Serialize;
use serde::de::DeserializeOwned;

/// A folder with the outcomes of trials that do not depend on the patch. A fault in it only costs time.
pub struct Memory(pub PathBuf);

impl Memory {
    pub fn recall<T: DeserializeOwned>(&self, key: Sha256) -> Option<T> {
        postcard::from_bytes(&fs::read(self.0.join(key.to_string())).ok()?).ok()
    }

    /// While it is held, others who want the same outcome wait, and then find it.
    pub fn claim(&self, key: Sha256) -> Option<fs::File> {
        fs::create_dir_all(&self.0).ok()?;
        fs::File::create(self.0.join(format!("{key}.lock"))).ok().filter(|file| file.lock().is_ok())
    }

    pub fn keep(&self, key: Sha256, outcome: &impl Serialize) -> Option<()> {
        fs::create_dir_all(&self.0).ok()?;
        let draft = tempfile::NamedTempFile::new_in(&self.0).ok()?;
        fs::write(&draft, postcard::to_stdvec(outcome).ok()?).ok()?;
        draft.persist(self.0.join(key.to_string())).ok().map(drop)
    }
}
