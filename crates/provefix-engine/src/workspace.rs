//! The base tree, the settings in force and the executor, before anything is installed.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Instant;

use provefix_evidence::Isolation;
use provefix_project::{
    Config, Scope, covers, download_release, snapshot, snapshot_commit, snapshot_merge_base, snapshot_release,
};
use provefix_sandbox::{Executor, Local, Native, Store, Tree};

use crate::home::Home;
use crate::models::Models;
use crate::{ALLOWANCES, Error, Request};

#[derive(Clone)]
pub struct Workspace {
    pub home: Home,
    pub store: Store,
    pub directory: PathBuf,
    pub tree: Tree,
    pub base_commit: Option<String>,
    pub config: Config,
    pub notes: Vec<String>,
    pub started: Instant,
    pub models: Models,
    /// Clones share it, and with it the bound on trials at once.
    pub executor: Option<(Arc<dyn Executor>, Isolation)>,
}

fn narrowed(asked: &Scope, configured: &Scope, tree: &Tree) -> Result<Scope, Error> {
    let checked = |part: &String| {
        let part = part.trim_start_matches("./").trim_end_matches('/');
        let exists = tree.paths().any(|path| covers(part, path) || covers(path, part));
        if exists { Ok(part.to_owned()) } else { Err(Error::NoSuchTests(part.to_owned())) }
    };
    let select = if asked.select.is_empty() { &configured.select } else { &asked.select };
    let only_reaching = asked.only_reaching || configured.only_reaching;
    Ok(Scope { select: select.iter().map(checked).collect::<Result<_, _>>()?, only_reaching })
}

impl Workspace {
    /// With a `reference`, the base is the merge base with it. Otherwise it is the folder as it stands.
    pub fn open(request: &Request, reference: Option<&str>) -> Result<Self, Error> {
        Self::open_with(request, |store, folder| match reference {
            Some(reference) => snapshot_merge_base(store, folder, reference).map(|(tree, commit)| (tree, Some(commit))),
            None => Ok((snapshot(store, folder)?, None)),
        })
    }

    /// The project at a commit, with that commit's own settings.
    pub fn at_commit(&self, request: &Request, commit: &str) -> Result<Self, Error> {
        let take =
            |store: &Store, folder: &Path| Ok((snapshot_commit(store, folder, commit)?, Some(commit.to_owned())));
        let mut other = Self::open_with(request, take)?;
        other.notes.extend(self.notes.iter().filter(|note| !other.notes.contains(note)).cloned().collect::<Vec<_>>());
        Ok(Self { executor: self.executor.clone(), models: self.models.clone(), ..other })
    }

    fn open_with(
        request: &Request,
        take: impl Fn(&Store, &Path) -> provefix_project::Result<(Tree, Option<String>)>,
    ) -> Result<Self, Error> {
        let (started, home) = (Instant::now(), Home::find()?);
        let store = Store::open(&home.cache)?;
        let named = request.directory.canonicalize().map_err(Error::io(&request.directory))?;
        let (mut tree, base_commit) = take(&store, &named)?;
        let own = tree.read("target.toml").map_err(Error::io(&named.join("target.toml")))?;
        let (mut config, mut notes) = Config::load(
            own.as_ref().map(|file| file.bytes.as_slice()),
            request.config.as_deref(),
            Some(&home.config),
        )?;
        notes.extend(request.imported.iter().flat_map(|imported| imported.notes.clone()));
        config.allow_local |= request.allow_local;
        config.allow.extend(request.allow.iter().cloned());
        config.allow.sort();
        config.allow.dedup();
        if let Some(unknown) = config.allow.iter().find(|allowed| !ALLOWANCES.contains(&allowed.as_str())) {
            return Err(Error::UnknownAllowance(unknown.clone()));
        }
        let directory = config.project_folder(&named)?;
        if directory != named {
            tree = take(&store, &directory)?.0;
        }
        config.scope = narrowed(&request.scope, &config.scope, &tree)?;
        Ok(Self {
            home,
            store,
            directory,
            tree,
            base_commit,
            config,
            notes,
            started,
            models: Models::Absent,
            executor: None,
        })
    }

    pub fn executor(&mut self, jobs: Option<usize>) -> Result<(Arc<dyn Executor>, Isolation), Error> {
        let executor = self.executor.take().map_or_else(|| self.start_executor(jobs), Ok)?;
        Ok(self.executor.insert(executor).clone())
    }

    /// The native sandbox, once a probe has shown that it holds. Unconfined only where the user allowed that.
    fn start_executor(&mut self, jobs: Option<usize>) -> Result<(Arc<dyn Executor>, Isolation), Error> {
        let jobs = jobs.unwrap_or_else(|| std::thread::available_parallelism().map_or(1, usize::from));
        let native = Native::new(&self.store, jobs);
        let refusal = match (!self.config.local).then(|| native.probe()) {
            Some(Ok(isolation)) if isolation.held() => return Ok((Arc::new(native), isolation)),
            Some(Ok(isolation)) => {
                let failed = isolation.checks.into_iter().filter(|(_, held)| !held).map(|(check, _)| check);
                Error::IsolationBroken(failed.collect::<Vec<_>>().join("; "))
            }
            Some(Err(error)) => error.into(),
            None => Error::LocalNotAllowed,
        };
        if !self.config.allow_local {
            return Err(refusal);
        }
        if !self.config.surroundings.services.is_empty() {
            return Err(provefix_project::Error::SharedNetwork.into());
        }
        self.notes.push("The project's code ran unconfined on this machine, as `allow_local` permits.".to_owned());
        let local = Local::new(&self.store)?;
        let isolation = local.probe()?;
        Ok((Arc::new(local), isolation))
    }

    pub fn release(&self, executor: &dyn Executor, version: &str) -> Result<Tree, Error> {
        Ok(download_release(executor, &self.store, &self.tree, version, &self.config)?)
    }

    pub fn oracle(&self, executor: &dyn Executor, name: &str) -> Result<Tree, Error> {
        let tree = match Path::new(name).canonicalize() {
            Ok(folder) if folder.is_dir() => {
                snapshot_release(&self.store, &self.config.project_folder(&folder).unwrap_or(folder), &self.tree)?
            }
            _ => self.release(executor, as_version(name).ok_or_else(|| Error::UnknownOracle(name.to_owned()))?)?,
        };
        if tree.hash() == self.tree.hash() { Err(Error::OracleIsBase) } else { Ok(tree) }
    }
}

pub fn as_version(name: &str) -> Option<&str> {
    let version = name.strip_prefix('v').unwrap_or(name);
    (version.starts_with(|first: char| first.is_ascii_digit()) && !version.contains('/')).then_some(version)
}
