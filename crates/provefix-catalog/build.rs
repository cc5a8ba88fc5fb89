//! Embeds each folder of `classes`, so that a new class needs no other change.

use std::path::{Path, PathBuf};
use std::{env, fs, io};

fn entries(folder: &Path) -> io::Result<Vec<PathBuf>> {
    let mut paths = fs::read_dir(folder)?.map(|entry| entry?.path().canonicalize()).collect::<io::Result<Vec<_>>>()?;
    paths.sort();
    Ok(paths)
}

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=classes");
    let mut folders = String::new();
    for folder in entries(Path::new("classes"))? {
        let files = entries(&folder)?.into_iter().filter(|path| path.is_file());
        let pairs = files.map(|path| format!("({:?}, include_str!({path:?})),", path.file_name().unwrap_or_default()));
        folders += &format!("&[{}],", pairs.collect::<String>());
    }
    let output = env::var_os("OUT_DIR").ok_or(io::ErrorKind::NotFound)?;
    fs::write(Path::new(&output).join("classes.rs"), format!("&[{folders}]"))
}
