//! Embeds each folder of `classes`, so that a new class needs no other change.

use std::path::Path;
use std::{env, fs, io};

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=classes");
    let mut folders =
        fs::read_dir("classes")?.map(|entry| entry?.path().canonicalize()).collect::<io::Result<Vec<_>>>()?;
    folders.sort();
    let entries: String =
        folders.iter().map(|folder| format!("include_str!({:?}),", folder.join("class.toml"))).collect();
    let output = env::var_os("OUT_DIR").ok_or(io::ErrorKind::NotFound)?;
    fs::write(Path::new(&output).join("classes.rs"), format!("&[{entries}]"))
}
