//! Finds the user's Rust and their registries. No program is started here, so rustup never installs anything.

use std::path::{Path, PathBuf};

use provefix_evidence::File;
use provefix_sandbox::Tree;
use toml::{Table, Value};

use super::layout::table;
use crate::compiled::{Tools, text_of};
use crate::host::{Host, children, trusted_program};
use crate::{Config, Error, Result};

fn read(path: &Path) -> Table {
    table(&std::fs::read_to_string(path).unwrap_or_default())
}

/// The installed toolchain that the user, the project or rustup's default names.
fn by_rustup(host: &Host, tree: &Tree) -> Option<PathBuf> {
    let home = host.folder("RUSTUP_HOME", ".rustup");
    let file = text_of(tree, "rust-toolchain.toml") + &text_of(tree, "rust-toolchain");
    let (asked, settings) = (table(&file), read(&home.join("settings.toml")));
    let channel = asked.get("toolchain").and_then(|own| own.get("channel")?.as_str()).unwrap_or(file.trim());
    let names =
        [host.variable("RUSTUP_TOOLCHAIN"), Some(channel), settings.get("default_toolchain").and_then(Value::as_str)];
    let installed = children(&home.join("toolchains"));
    names.into_iter().flatten().filter(|name| !name.is_empty()).find_map(|name| {
        let is_named = |path: &&PathBuf| path.file_name().is_some_and(|own| own.to_string_lossy().starts_with(name));
        installed.iter().find(is_named)?.canonicalize().ok()
    })
}

pub fn find(host: &Host, tree: &Tree, config: &Config, root: &str) -> Result<Tools> {
    let folders = host.path().into_iter().chain([host.folder("CARGO_HOME", ".cargo").join("bin")]);
    let compilers = folders.filter_map(|folder| trusted_program(&folder.join("rustc"), tree));
    let prefix = |rustc: PathBuf| {
        let own = rustc.ancestors().nth(2).filter(|prefix| prefix.join("lib/rustlib").is_dir());
        own.map(Path::to_owned).or_else(|| by_rustup(host, tree))
    };
    let prefix = compilers.filter_map(prefix).next().ok_or(Error::NoToolchain("Rust"))?;
    let arguments = config.rust.build_args.as_ref().map_or("--workspace".to_owned(), |words| words.join(" "));
    let environment = [
        ("PATH", format!("{}/bin:/usr/local/bin:/usr/bin:/bin", prefix.display())),
        ("CARGO_HOME", format!("{root}/cargo")),
        ("CARGO_TARGET_DIR", format!("{root}/target")),
        ("CARGO_NET_OFFLINE", "true".to_owned()),
        ("CARGO_PROFILE_DEV_DEBUG", "false".to_owned()),
        ("CARGO_PROFILE_TEST_DEBUG", "false".to_owned()),
        ("CARGO_RESOLVER_INCOMPATIBLE_RUST_VERSIONS", "fallback".to_owned()),
        ("RUSTC_WORKSPACE_WRAPPER", format!("{root}/setup/rustc.sh")),
        ("PROVEFIX_ARGUMENTS", arguments),
    ];
    let read_only = ["bin", "lib", "libexec"].map(|folder| prefix.join(folder)).into();
    Ok(Tools {
        read_only,
        environment: environment.map(|(name, value)| (name.to_owned(), value)).into(),
        ..Tools::default()
    })
}

/// The token for publishing to crates.io is under `[registry]`, and stays behind.
pub fn registry(host: &Host) -> Tools {
    let (home, mut tools) = (host.folder("CARGO_HOME", ".cargo"), Tools::default());
    for (name, kept) in
        [("config.toml", &["source", "registries", "http", "net"][..]), ("credentials.toml", &["registries"])]
    {
        let mut settings = read(&home.join(name));
        settings.retain(|key, _| kept.contains(&key));
        let sources = settings.get("source").and_then(Value::as_table).into_iter().flat_map(Table::values);
        let folders = sources.filter_map(|source| source.get("directory").or(source.get("local-registry")));
        let places = folders.chain(settings.get("http").and_then(|http| http.get("cainfo")));
        tools.read_only.extend(places.filter_map(Value::as_str).map(PathBuf::from).filter(|path| path.is_absolute()));
        tools.files.insert(format!("tmp/cargo/{name}"), Some(File::new(settings.to_string())));
    }
    let is_wanted = |name: &String| name.starts_with("CARGO_REGISTRIES_") || name.starts_with("CARGO_HTTP_");
    tools.environment = host.variables.clone().into_iter().filter(|(name, _)| is_wanted(name)).collect();
    tools
}
