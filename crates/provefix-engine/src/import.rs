//! Turns an address or an archive, given in place of the project's folder, into a folder in the cache.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use provefix_evidence::{Hint, Sha256, relative_path};
use provefix_github::{GitHub, Slug};
use provefix_http::{Client, Mode, Service};
use provefix_project::Config;
use provefix_project::archive::{self, Limits};
use provefix_project::git::Remote;

use crate::Error;
use crate::home::Home;

const ARCHIVE_ENDINGS: [&str; 4] = [".tar.gz", ".tgz", ".tar", ".zip"];
const SCHEMES: [&str; 6] = ["https://", "http://", "ssh://", "git://", "file://", "git@"];
const LARGEST_ARCHIVE_MB: u64 = 256;

#[derive(Debug, thiserror::Error)]
pub enum ImportError {
    #[error("nothing is fetched with --offline or --replay")]
    Offline,
    #[error("the address holds a password or token, which would end up in logs")]
    Credentials,
    #[error("cannot import {0}")]
    Git(String, #[source] provefix_project::Error),
    #[error("{0} has no branch, tag, commit or folder `{1}`")]
    NoReference(String, String),
    #[error(transparent)]
    Archive(#[from] archive::Error),
    #[error("--apply has no folder to write to, since the project was imported")]
    NothingToApplyTo,
    #[error("--ref needs the address of a repository that names no reference itself")]
    StrayReference,
}

impl Hint for ImportError {
    fn hint(&self) -> Option<String> {
        let hint = match self {
            Self::Offline => "clone the repository, and give -C its folder",
            Self::Credentials => "put the token in GITHUB_TOKEN, or in git's credential helper",
            Self::Git(..) => "check the address; a private repository needs GITHUB_TOKEN or git's own credentials",
            Self::NoReference(..) => "name one after the address, as in URL#v1.2 or URL#main/src/app",
            Self::Archive(_) => "unpack it yourself if you trust it, and give -C the folder",
            Self::StrayReference => "in a folder, check the reference out yourself",
            Self::NothingToApplyTo => "take the fix with --output or --pr",
        };
        Some(hint.to_owned())
    }
}

#[derive(Clone, Debug, Default)]
pub struct Imported {
    pub directory: PathBuf,
    pub repository: Option<Slug>,
    pub branch: Option<String>,
    pub notes: Vec<String>,
}

/// Whether `source` names a repository or an archive, and no folder.
pub fn is_import(source: &Path) -> bool {
    let text = source.to_string_lossy();
    !source.is_dir() && (is_address(&text) || is_archive(&text))
}

/// `with_history` fetches every branch and tag, for a command that names other commits.
pub fn import(source: &Path, config: Option<&Path>, http: &Client, with_history: bool) -> Result<Imported, Error> {
    let (text, home) = (source.to_string_lossy(), Home::find()?);
    let cache = home.cache.join("imports");
    let cache = fs::create_dir_all(&cache).and_then(|()| cache.canonicalize()).map_err(Error::io(&cache))?;
    if !is_address(&text) {
        if source.metadata().map_err(Error::io(source))?.len() > LARGEST_ARCHIVE_MB << 20 {
            return Err(Error::TooLarge { path: source.to_owned(), limit_mb: LARGEST_ARCHIVE_MB });
        }
        return unpack(&cache, &fs::read(source).map_err(Error::io(source))?);
    }
    let user = text.split('/').nth(2).and_then(|host| Some(host.rsplit_once('@')?.0));
    if user.is_some_and(|user| user.contains(':') || text.starts_with("http")) {
        return Err(ImportError::Credentials.into());
    }
    if matches!(http.mode(), Mode::Offline | Mode::Replay(_)) && !text.starts_with("file://") {
        return Err(ImportError::Offline.into());
    }
    if text.starts_with("http") && is_archive(&text) {
        let call = Service::new("the archive", &text)?.get("").timeout(Duration::from_secs(600));
        return unpack(&cache, &Client::default().send(&call.largest_reply(LARGEST_ARCHIVE_MB << 20))?.success()?.body);
    }
    let (config, _) = Config::load(None, config, Some(&home.config))?;
    fetch(&cache, &text, &GitHub::from_environment(config.research.github_url, http.clone())?, with_history)
}

/// The address with `reference` after it.
pub fn at_reference(source: &Path, reference: &str) -> Result<PathBuf, Error> {
    let text = source.to_str().filter(|text| is_address(text) && !is_archive(text) && !text.contains('#'));
    Ok(format!("{}#{reference}", text.ok_or(ImportError::StrayReference)?).into())
}

fn is_address(text: &str) -> bool {
    SCHEMES.iter().any(|scheme| text.starts_with(scheme))
}

fn is_archive(text: &str) -> bool {
    ARCHIVE_ENDINGS.iter().any(|ending| text.ends_with(ending))
}

fn fetch(cache: &Path, text: &str, github: &GitHub, with_history: bool) -> Result<Imported, Error> {
    let (address, reference) = text.split_once('#').map_or((text, None), |(address, own)| (address, Some(own)));
    let place = github.place(address);
    let reference = reference.or(place.as_ref().and_then(|place| place.reference.as_deref()));
    let remote = match place.as_ref().filter(|_| address.starts_with("http")) {
        Some(place) => Remote {
            address: github.git_address(&place.repository),
            header: github.git_header().map(|header| (github.site_address(), header.expose().to_owned())),
        },
        None => Remote { address: address.to_owned(), header: None },
    };
    let unknown = || ImportError::NoReference(address.to_owned(), reference.unwrap_or("HEAD").to_owned());
    let failed = |error| match error {
        provefix_project::Error::UnknownReference(_) => unknown(),
        error => ImportError::Git(address.to_owned(), error),
    };
    // Asked every time, so that the cache never serves a repository to which access has ended.
    let listing = remote.list(cache).map_err(failed)?;
    let wanted = listing.find(reference).ok_or_else(unknown)?;
    let key = Sha256::of_parts([remote.address.as_str(), &wanted.object, if with_history { &listing.0 } else { "" }]);
    let top = cached(cache, key, |folder| {
        let left_out = remote.fetch(folder, &wanted.object, with_history).map_err(failed)?;
        fs::write(folder.join(LEFT_OUT), left_out.join("\n")).map_err(Error::io(folder))
    })?;
    let directory = if wanted.folder.is_empty() { top.clone() } else { top.join(relative_path(&wanted.folder)?) };
    let directory =
        directory.canonicalize().ok().filter(|own| own.starts_with(&top) && own.is_dir()).ok_or_else(unknown)?;
    let mut notes = vec![format!("The project is {address} at {}.", provefix_project::git::resolve(&top, "HEAD")?)];
    let left_out = fs::read_to_string(top.join(LEFT_OUT)).unwrap_or_default();
    notes.extend(
        left_out
            .lines()
            .map(|path| format!("The submodule `{path}` was left out, since it is not on the same HTTP server.")),
    );
    Ok(Imported { directory, repository: place.map(|place| place.repository), branch: wanted.branch, notes })
}

const LEFT_OUT: &str = ".git/submodules-left-out";

/// An archive with one folder and nothing else stands for that folder.
fn unpack(cache: &Path, bytes: &[u8]) -> Result<Imported, Error> {
    let hash = Sha256::of(bytes);
    let limits = Limits { links: true, ..Limits::default() };
    let top = cached(cache, hash, |folder| {
        Ok(archive::unpack(bytes, folder, limits).map(drop).map_err(ImportError::from)?)
    })?;
    let entries: Vec<PathBuf> = top.read_dir().map_err(Error::io(&top))?.flatten().map(|entry| entry.path()).collect();
    let directory = match entries.as_slice() {
        [only] if only.is_dir() && !only.is_symlink() => only.clone(),
        _ => top,
    };
    Ok(Imported {
        directory,
        notes: vec![format!("The project is an archive with SHA-256 {hash}.")],
        ..Imported::default()
    })
}

/// The folder appears whole or not at all, however many processes want it.
fn cached(cache: &Path, key: Sha256, fill: impl FnOnce(&Path) -> Result<(), Error>) -> Result<PathBuf, Error> {
    let place = cache.join(key.to_string());
    if !place.exists() {
        let private = fs::Permissions::from_mode(0o700);
        let scratch = tempfile::Builder::new().permissions(private).tempdir_in(cache).map_err(Error::io(cache))?;
        fill(scratch.path())?;
        fs::rename(&scratch, &place)
            .or_else(|error| if place.exists() { Ok(()) } else { Err(Error::io(&place)(error)) })?;
    }
    Ok(place)
}
