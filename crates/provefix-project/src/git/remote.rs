//! Fetches a stranger's repository into a new folder, in which each file has the bytes that the repository stores.

use std::fs;
use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::Stdio;

use super::{Kind, command, entries, finish, records, resolve, run, text};
use crate::archive::Limits;
use crate::{Error, Result};

const DEEPEST_SUBMODULE: usize = 3;

#[derive(Clone)]
pub struct Remote {
    pub address: String,
    /// The start of the addresses that get a secret HTTP header, and that header.
    pub header: Option<(String, String)>,
}

/// What a remote repository offers.
pub struct Listing(pub String);

pub struct Wanted {
    /// A full or abbreviated id.
    pub object: String,
    pub branch: Option<String>,
    /// What followed the reference, as in `main/src/app`.
    pub folder: String,
}

impl Listing {
    /// A branch, a tag, a full reference or a commit's id. The default is the repository's own.
    pub fn find(&self, reference: Option<&str>) -> Option<Wanted> {
        let lines = || self.0.lines().filter_map(|line| line.split_once('\t'));
        let named = |name: &str, folder: &str| {
            let (object, _) = lines().find(|(object, own)| *own == name && !object.starts_with("ref: "))?;
            let target = lines().find_map(|(object, own)| object.strip_prefix("ref: ").filter(|_| own == name));
            let branch = target.unwrap_or(name).strip_prefix("refs/heads/").map(str::to_owned);
            Some(Wanted { object: object.to_owned(), branch, folder: folder.to_owned() })
        };
        let reference = reference.unwrap_or("HEAD");
        let splits = reference.rmatch_indices('/').map(|(slash, _)| (&reference[..slash], &reference[slash + 1..]));
        [(reference, "")].into_iter().chain(splits).find_map(|(name, folder)| {
            let is_id = (7..=64).contains(&name.len()) && name.bytes().all(|digit| digit.is_ascii_hexdigit());
            let id =
                is_id.then(|| Wanted { object: name.to_ascii_lowercase(), branch: None, folder: folder.to_owned() });
            let listed =
                || ["", "refs/heads/", "refs/tags/"].iter().find_map(|kind| named(&format!("{kind}{name}"), folder));
            // A branch that is named like a full id must not take that commit's place.
            if name.len() >= 40 { id.or_else(listed) } else { listed().or(id) }
        })
    }
}

impl Remote {
    pub fn list(&self, empty_folder: &Path) -> Result<Listing> {
        Ok(Listing(text(self.git(empty_folder, &["ls-remote", "--symref", "--", &self.address])?)))
    }

    /// Checks `object` out in the empty folder `top`. Gives the submodules that were left out.
    pub fn fetch(&self, top: &Path, object: &str, with_history: bool) -> Result<Vec<String>> {
        self.fetch_within(top, object, with_history, (&mut Limits::default(), DEEPEST_SUBMODULE))
    }

    fn fetch_within(
        &self,
        top: &Path,
        object: &str,
        with_history: bool,
        (room, depth): (&mut Limits, usize),
    ) -> Result<Vec<String>> {
        run(top, &["init", "--quiet", "--template="], Stdio::null())?;
        let attributes = top.join(".git/info/attributes");
        fs::create_dir(top.join(".git/info"))
            .and_then(|()| fs::write(&attributes, "* -text -eol -ident -filter -working-tree-encoding\n"))
            .map_err(Error::io(&attributes))?;
        let fetch = |options: &[&str], wanted: &[&str]| {
            let start = ["fetch", "--quiet", "--no-tags", "--no-recurse-submodules", "--update-head-ok"];
            self.git(top, &[&start, options, &["--", &self.address], wanted].concat())
        };
        // An abbreviated id, and on some servers any id, can only be found in the history.
        if with_history || fetch(&["--depth=1"], &[object]).is_err() {
            fetch(&[], &["+refs/heads/*:refs/heads/*", "+refs/tags/*:refs/tags/*"])?;
            if resolve(top, object).is_err() {
                let _ = fetch(&[], &[object]);
            }
        }
        let commit = resolve(top, object)?;
        take_room(top, &commit, room)?;
        run(top, &["checkout", "--quiet", "--force", "--no-recurse-submodules", "--detach", &commit], Stdio::null())?;
        let mut left_out = Vec::new();
        for module in entries(top, &commit)?.into_iter().filter(|entry| entry.kind == Kind::Submodule) {
            let place = top.join(&module.path);
            let is_in_place = place.canonicalize().is_ok_and(|own| own == place);
            match self.submodule(top, &commit, &module.path).filter(|_| depth > 0 && is_in_place) {
                Some(remote) => {
                    left_out.extend(remote.fetch_within(&place, &module.object, false, (room, depth - 1))?)
                }
                None => left_out.push(module.path),
            }
        }
        Ok(left_out)
    }

    /// Only one on the same server: a repository must not make this machine call another, or read its folders.
    fn submodule(&self, top: &Path, commit: &str, path: &str) -> Option<Self> {
        let arguments = ["config", "--no-includes", "-z", "--list", "--blob", &format!("{commit}:.gitmodules")];
        let output = run(top, &arguments, Stdio::null()).ok()?;
        let settings = || records(&output).filter_map(|record| record.split_once('\n'));
        let name = settings().find_map(|(key, value)| key.strip_suffix(".path").filter(|_| value == path))?;
        let address = settings().find(|(key, _)| key.strip_suffix(".url") == Some(name))?.1;
        let own = url::Url::parse(&format!("{}/", self.address.trim_end_matches('/'))).ok()?;
        let other =
            own.join(address).ok().filter(|other| other.origin() == own.origin() && !address.starts_with("git@"))?;
        Some(Self { address: other.into(), header: self.header.clone() })
    }

    /// The user's own credentials, proxy and SSH settings apply.
    fn git(&self, folder: &Path, arguments: &[&str]) -> Result<Vec<u8>> {
        let mut git = command(folder, arguments);
        git.env("GIT_ALLOW_PROTOCOL", "https:http:ssh:git:file").env("GIT_TERMINAL_PROMPT", "0");
        git.env("GIT_HTTP_LOW_SPEED_LIMIT", "1").env("GIT_HTTP_LOW_SPEED_TIME", "120");
        if let Some((start, header)) = &self.header {
            // Not an argument, which every user of the machine could read.
            git.env("GIT_CONFIG_COUNT", "1").env("GIT_CONFIG_KEY_0", format!("http.{start}.extraHeader"));
            git.env("GIT_CONFIG_VALUE_0", header);
        }
        finish(git.stdin(Stdio::null()), arguments[0])
    }
}

/// Read as it comes, since a few small objects can stand for a billion files.
fn take_room(top: &Path, commit: &str, room: &mut Limits) -> Result<()> {
    let mut git = command(top, &["ls-tree", "-r", "-t", "--long", commit]);
    let mut child = git.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().map_err(Error::io(top))?;
    let fits = child
        .stdout
        .take()
        .into_iter()
        .flat_map(|output| BufReader::new(output).split(b'\n'))
        .map_while(Result::ok)
        .try_for_each(|line| {
            let size = String::from_utf8_lossy(&line).split_whitespace().nth(3).and_then(|size| size.parse().ok());
            (room.bytes, room.entries) = (room.bytes.checked_sub(size.unwrap_or(0))?, room.entries.checked_sub(1)?);
            Some(())
        });
    child.wait().map_err(Error::io(top))?;
    let Limits { bytes, entries, .. } = Limits::default();
    fits.ok_or_else(|| Error::Git {
        command: "checkout".to_owned(),
        message: format!("the tree has more than {} MiB or {entries} entries", bytes >> 20),
    })
}

/// What a clone says about where it belongs.
pub struct Position {
    pub commit: String,
    /// The folder below the top, with a closing slash unless it is the top.
    pub prefix: String,
    /// The address of the remote `upstream`, or else of `origin`.
    pub address: Option<String>,
    /// The remote branch that the current one follows.
    pub branch: Option<String>,
}

impl Position {
    pub fn of(folder: &Path) -> Result<Self> {
        let ask = |question: &[&str]| run(folder, question, Stdio::null()).map(text);
        let prefix = ask(&["rev-parse", "--show-prefix"])?;
        let address =
            ["upstream", "origin"].iter().find_map(|name| ask(&["config", &format!("remote.{name}.url")]).ok());
        let followed =
            ask(&["symbolic-ref", "--short", "HEAD"]).and_then(|own| ask(&["config", &format!("branch.{own}.merge")]));
        let branch = followed.ok().and_then(|name| name.strip_prefix("refs/heads/").map(str::to_owned));
        Ok(Self { commit: resolve(folder, "HEAD")?, prefix, address, branch })
    }
}
