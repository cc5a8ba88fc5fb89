//! Cherry-picks a commit in a repository of its own, which borrows the user's objects and none of their settings.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Stdio;

use super::imports::with_imports;
use super::insertions::keep_insertions;
use super::{command, finish, input, records, run, text};
use crate::{Error, Layout, Result, Role};

/// In the new repository, the branch that stays at the commit picked onto.
pub const ONTO: &str = "onto";
const SETTINGS: [(&str, &str); 3] =
    [("merge.conflictStyle", "diff3"), ("merge.directoryRenames", "true"), ("merge.renameLimit", "20000")];

pub struct Pick {
    /// The top of the new work tree.
    top: PathBuf,
    /// The project's folder below it, with a closing slash unless it is the top.
    prefix: String,
    /// Files that a person has to merge. With none, the commit is made.
    pub conflicts: Vec<String>,
    /// How the other conflicts were settled.
    pub notes: Vec<String>,
}

impl Pick {
    /// `folder` is the project's, and `top` is empty. A merge commit counts as its change to its first parent.
    pub fn new(folder: &Path, top: &Path, [commit, onto]: [&str; 2], layout: &dyn Layout) -> Result<Self> {
        let ask = |question: &[&str]| run(folder, question, Stdio::null()).map(text);
        let prefix = ask(&["rev-parse", "--show-prefix"])?;
        let mut pick = Self { top: top.to_owned(), prefix, conflicts: Vec::new(), notes: Vec::new() };
        let format = ask(&["rev-parse", "--show-object-format"])?;
        pick.git(&["init", "--template=", "--object-format", &format])?;
        let [objects, shallow] = ["objects", "shallow"].map(|name| ask(&["rev-parse", "--git-path", name]));
        let alternates = top.join(".git/objects/info/alternates");
        let objects = folder.join(objects?).into_os_string().into_encoded_bytes();
        fs::write(&alternates, objects).map_err(Error::io(&alternates))?;
        if let Ok(boundary) = fs::read(folder.join(shallow?)) {
            fs::write(top.join(".git/shallow"), boundary).map_err(Error::io(top))?;
        }
        for (key, value) in SETTINGS {
            pick.git(&["config", key, value])?;
        }
        for (key, fallback) in [("user.name", "provefix"), ("user.email", "provefix@localhost")] {
            pick.git(&["config", key, &ask(&["config", key]).unwrap_or_else(|_| fallback.to_owned())])?;
        }
        pick.git(&["branch", ONTO, onto])?;
        pick.git(&["checkout", "-b", "backport", onto])?;
        let picked = pick.git(&["cherry-pick", "-x", "--mainline", "1", "--keep-redundant-commits", commit]);
        let ending = if picked.is_ok() { "--amend" } else { "--cleanup=strip" };
        if let Err(error) = picked {
            let unmerged = pick.paths(&["--diff-filter=U"])?;
            if unmerged.is_empty() {
                return Err(error);
            }
            unmerged.into_iter().try_for_each(|path| pick.settle(path, layout))?;
        }
        pick.complete_tests(commit, layout)?;
        if pick.conflicts.is_empty() {
            pick.git(&["commit", "--no-edit", "--allow-empty", ending])?;
        }
        Ok(pick)
    }

    /// The project's folder in the work tree.
    pub fn folder(&self) -> PathBuf {
        self.top.join(&self.prefix).components().collect()
    }

    /// The files that the pick changes, from the project's folder. One outside it starts with `:/`.
    pub fn changed(&self) -> Result<Vec<String>> {
        Ok(self.paths(&["--no-renames", ONTO, "--"])?.iter().map(|path| self.in_project(path)).collect())
    }

    /// The commit with its author and message, as `git am` takes it.
    pub fn mail(&self) -> Result<Vec<u8>> {
        self.git(&["format-patch", "--stdout", "--no-signature", "-1"])
    }

    /// Makes a new branch at the commit in the repository of `folder`. No other reference there moves.
    pub fn publish(&self, folder: &Path, branch: &str) -> Result<()> {
        let commit = text(self.git(&["rev-parse", "HEAD"])?);
        let wanted = input(format!("HEAD\n^{ONTO}\n").as_bytes())?;
        let pack = run(&self.top, &["pack-objects", "--revs", "--stdout", "-q"], wanted)?;
        run(folder, &["unpack-objects", "-q"], input(&pack)?)?;
        run(folder, &["branch", "--no-track", branch, &commit], Stdio::null()).map(drop)
    }

    /// Settles what needs no judgement: a changelog, and tests that upstream only added. The gates judge the result.
    fn settle(&mut self, path: String, layout: &dyn Layout) -> Result<()> {
        let (name, place) = (self.in_project(&path), self.top.join(&path));
        let [ours, theirs] =
            [2, 3].map(|stage| self.git(&["rev-parse", "--verify", &format!(":{stage}:{path}")]).is_ok());
        let merged = || fs::read(&place).ok().filter(|_| !place.is_symlink()).and_then(|own| keep_insertions(&own));
        let note = match (layout.role(&name), ours, theirs) {
            (Role::Prose, true, _) => {
                self.git(&["checkout", "--ours", "--", &path])?;
                "does not merge, and stays as it is on the branch"
            }
            (Role::Prose, false, _) => {
                fs::remove_file(&place)
                    .or_else(|error| if place.exists() { Err(Error::io(&place)(error)) } else { Ok(()) })?;
                "is not on the branch, and was left out"
            }
            (Role::Test, false, true) => "is not on the branch, and is upstream's whole file",
            (Role::Test, true, true) if let Some(merged) = merged() => {
                fs::write(&place, merged).map_err(Error::io(&place))?;
                "does not merge, and has upstream's new lines added to the branch's own"
            }
            _ => {
                self.conflicts.push(name);
                return Ok(());
            }
        };
        self.notes.push(format!("`{name}` {note}."));
        self.git(&["update-index", "--add", "--remove", "--", &path]).map(drop)
    }

    fn complete_tests(&mut self, commit: &str, layout: &dyn Layout) -> Result<()> {
        for path in self.paths(&["--no-renames", "--diff-filter=M", ONTO, "--"])? {
            let (name, place) = (self.in_project(&path), self.top.join(&path));
            if layout.role(&name) != Role::Test || place.is_symlink() {
                continue;
            }
            let stored = |version| self.git(&["cat-file", "blob", &format!("{version}:{path}")]).unwrap_or_default();
            if let Some(text) = with_imports(&path, [ONTO, commit, ":0"].map(stored)) {
                fs::write(&place, text).map_err(Error::io(&place))?;
                self.git(&["update-index", "--", &path])?;
                self.notes.push(format!("`{name}` has upstream's imports for its new tests."));
            }
        }
        Ok(())
    }

    fn in_project(&self, path: &str) -> String {
        path.strip_prefix(&self.prefix).map_or_else(|| format!(":/{path}"), str::to_owned)
    }

    fn paths(&self, choice: &[&str]) -> Result<Vec<String>> {
        let output = self.git(&[&["diff", "--cached", "--name-only", "-z"], choice].concat())?;
        Ok(records(&output).map(str::to_owned).collect())
    }

    /// With no settings of the user's, no attribute in the tree can name a filter or a merge driver.
    fn git(&self, arguments: &[&str]) -> Result<Vec<u8>> {
        let mut git = command(&self.top, arguments);
        git.env("GIT_CONFIG_GLOBAL", "/dev/null").env("GIT_CONFIG_NOSYSTEM", "1").env("GIT_LITERAL_PATHSPECS", "1");
        finish(git.stdin(Stdio::null()), arguments[0])
    }
}
