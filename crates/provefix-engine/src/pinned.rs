//! A dependency that has to stay at its version: the fix goes into its source, and the application is tested on that.

use provefix_evidence::{Candidate, ChangeSet, Event, Finding, Run, Verdict};
use provefix_project::python::setup::{Release, download_source};
use provefix_project::{Application, Config, Exposure, Role, Standing, detect_layout, prepare};
use provefix_sandbox::Executor;
use provefix_verify::{Judgement, Session, Settings};

use crate::job::{fix_one, settings_of};
use crate::models::Models;
use crate::research::{has_only_an_id, research_one};
use crate::workspace::Workspace;
use crate::{Error, Finished, Observer, Request};

/// The request's tests, script and oracle are the dependency's. Its configuration is the application's.
pub fn fix_pinned(request: &Request, findings: Vec<Finding>, observer: Observer) -> Result<Finished, Error> {
    let mut own = Workspace::open(request, None)?;
    let is_needed = has_only_an_id(request, &findings);
    let finding = research_one(request, &mut own, findings, is_needed)?;
    Models::connect(request, &mut own)?;
    let (executor, _) = own.executor(request.jobs)?;
    let stage = |text: &str| observer(&Event::Stage { text: text.to_owned() });
    let application = prepare(&*executor, &own.tree, &own.config, &stage)?;
    let (package, version) = the_affected(application.dependencies().map(|all| all.exposures(&finding.affected)))?;
    stage(&format!("downloading {package} {version}"));
    let release = Release { name: &package, version: &version, sha256: None };
    let tree = download_source(&*executor, &own.store, &own.tree, release, &own.config)?;

    let (mut config, _) = Config::load(None, None, Some(&own.home.config))?;
    let Config { allow, allow_local, local, python, .. } = own.config.clone();
    (config.allow, config.allow_local, config.local, config.python.version) =
        (allow, allow_local, local, python.version);
    let how_to_use = format!(
        "The patch is for the source release of {package} {version}. Unpack that, apply the patch with `patch -p1`, build \
         it with `pip wheel --no-deps .`, and install that wheel in place of the index's."
    );
    let settings = Config { allow_local: false, local: false, ..own.config.clone() };
    config.application = Some(Box::new(Application { package, tree: own.tree.hash(), config: settings }));
    let workspace = Workspace { tree, config, notes: [own.notes.clone(), vec![how_to_use]].concat(), ..own.clone() };
    let finished = fix_one(&Request { finding, ..request.clone() }, workspace, observer)?;
    own.models.finish(request);
    Ok(finished)
}

/// The package and its installed version.
fn the_affected(exposures: Option<Vec<Exposure>>) -> Result<(String, String), Error> {
    let affected = |Exposure { package, standing, .. }| match standing {
        Standing::Affected(version) => Some((package, version)),
        _ => None,
    };
    let mut found: Vec<(String, String)> = exposures.into_iter().flatten().filter_map(affected).collect();
    found.dedup();
    match found.pop() {
        Some(only) if found.is_empty() => Ok(only),
        Some(_) => Err(Error::NotOnePackage("the advisory affects several installed packages".to_owned())),
        None => Err(Error::NotOnePackage("no package is installed at a version that the finding affects".to_owned())),
    }
}

impl Workspace {
    /// When this is a dependency's source, adds the `application` gate to a judgement that nothing speaks against.
    pub fn judge_application(
        &self,
        (executor, run, seed): (&dyn Executor, &Run, u32),
        candidate: Option<&Candidate>,
        is_repair: bool,
        judgement: &mut Judgement,
    ) -> Result<(), Error> {
        let holds = matches!(Verdict::of(&judgement.gates, judgement.reason), Verdict::Verified | Verdict::Plausible);
        let candidate = candidate.filter(|own| holds && !own.fix.is_empty());
        let (Some(application), Some(candidate)) = (&self.config.application, candidate) else { return Ok(()) };
        let gone = || Error::TreeGone("application", self.directory.display().to_string());
        let tree = self.store.tree(application.tree)?.ok_or_else(gone)?;
        let base = prepare(executor, &tree, &application.config, &|_| ())?;
        let layout = detect_layout(&self.tree, &self.config)?;
        let installed = candidate.fix.files().iter().filter(|change| layout.role(&change.path) != Role::Prose);
        let fix: ChangeSet = installed.cloned().collect();
        let (finding, settings) =
            (Finding::default(), Settings { allow: Vec::new(), ..settings_of(&application.config) });
        let session = Session::new(executor, run, &*base, &finding, &settings, seed);
        session.judge_as_application(&application.package, &fix, judgement)?;
        if is_repair && judgement.verdict != Verdict::Verified {
            provefix_repair::turn_down(judgement);
        }
        Ok(())
    }
}
