//! One run of `verify` or `fix`.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use provefix_evidence::{
    Candidate, ChangeSet, Event, FORMAT_VERSION, FileChange, Inputs, Origin, Record, Report, Run, Sha256, digest,
};
use provefix_model::Consultant;
use provefix_project::{Config, detect_layout};
use provefix_repair::{Backport, Brief, Search, Upgrade, ask_agent, judge_advised, repair, repair_advised};
use provefix_sandbox::{Budgeted, Tree};
use provefix_verify::{Judgement, Session, Settings};
use serde::{Deserialize, Serialize};

use crate::inputs::{place_tests, read_adapter, read_file};
use crate::models::{Models, then_models};
use crate::reproducer::place_reproducer;
use crate::research::fixed_release;
use crate::script::place_script;
use crate::workspace::Workspace;
use crate::{Error, Request};

pub type Observer = Arc<dyn Fn(&Event) + Send + Sync>;

#[derive(Clone)]
pub struct Finished {
    pub report: Report,
    pub run_dir: PathBuf,
    /// The project's folder.
    pub directory: PathBuf,
    pub candidate: Option<Candidate>,
}

/// The content of `config.json`.
#[derive(Serialize, Deserialize)]
pub struct Configuration {
    pub config: Config,
    pub test_files: Vec<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub adapter: Option<String>,
}

pub enum Task {
    Judge(Candidate),
    Repair(ChangeSet),
}

pub struct Job<'a> {
    pub request: &'a Request,
    pub workspace: Workspace,
    pub test_files: Vec<String>,
    /// The text of the user's adapter.
    pub adapter: Option<String>,
    /// Set by a rerun. Otherwise the oracle is the request's, and the seed is drawn once the patch is known.
    pub oracle: Option<Tree>,
    pub seed: Option<u32>,
}

pub fn settings_of(config: &Config) -> Settings {
    Settings {
        required_gates: config.required_gates.clone(),
        allow: config.allow.clone(),
        test_cpu_seconds: config.test_cpu_seconds as f64,
        fuzz_seconds: config.fuzz_seconds,
        commands: config.gates.clone(),
        scope: config.scope.clone(),
        history: None,
        test_files: Vec::new(),
        script: config.script.clone(),
    }
}

pub fn fix_one(request: &Request, workspace: Workspace, observer: Observer) -> Result<Finished, Error> {
    let (job, tests) = Job::open(request, workspace)?;
    job.run(Task::Repair(tests.into_iter().collect()), observer)
}

impl<'a> Job<'a> {
    pub fn open(request: &'a Request, mut workspace: Workspace) -> Result<(Self, Vec<FileChange>), Error> {
        let reproducer = place_reproducer(request, &mut workspace)?;
        let layout = detect_layout(&workspace.tree, &workspace.config)?;
        let mut tests = place_tests(&request.tests, &workspace.directory, &workspace.tree, &*layout)?;
        tests.extend(reproducer.into_iter().chain(place_script(request, &mut workspace)?));
        let test_files = tests.iter().map(|test| test.path.clone()).collect();
        let adapter = request.adapter.as_deref().map(read_adapter).transpose()?;
        Ok((Self { request, workspace, test_files, adapter, oracle: None, seed: None }, tests))
    }

    pub fn settings(&self) -> Settings {
        let history = Some(Sha256::of(format!("history of {}", self.workspace.directory.display())));
        Settings { test_files: self.test_files.clone(), history, ..settings_of(&self.workspace.config) }
    }

    pub fn run(mut self, task: Task, observer: Observer) -> Result<Finished, Error> {
        let request = self.request;
        let evidence_input = request.evidence.as_deref().map(read_file).transpose()?;
        let agent =
            matches!(task, Task::Repair(_)).then(|| crate::agent::configured(request, &mut self.workspace)).flatten();
        Models::withhold(request, &mut self.workspace);
        let (executor, isolation) = self.workspace.executor(request.jobs)?;
        let (executor, workspace) = (&*executor, &self.workspace);
        let stage = |text: &str| observer(&Event::Stage { text: text.to_owned() });
        let mut oracle_tree = match (self.oracle.take(), &request.oracle) {
            (None, Some(name)) => Some(workspace.oracle(executor, name)?),
            (known, _) => known,
        };
        let base = provefix_project::prepare(executor, &workspace.tree, &workspace.config, &stage)?;
        let mut oracle = oracle_tree.as_ref().map(|tree| base.other_release(executor, tree)).transpose()?;
        let mut oracle_name = request.oracle.clone();
        // A rerun has the oracle that its run had, or none.
        if oracle.is_none()
            && self.seed.is_none()
            && !request.without_oracle
            && let Some(fixed) = fixed_release(&mut self.workspace, executor, &*base, &request.finding)
        {
            (oracle_name, oracle_tree, oracle) = (Some(fixed.version), Some(fixed.tree), Some(fixed.project));
        }
        let workspace = &self.workspace;

        let watcher = Arc::clone(&observer);
        let key = workspace.home.signing_key()?;
        let run = Run::create(request.artifacts.as_ref().unwrap_or(&workspace.home.runs))?
            .with_page(provefix_pages::report)
            .signed_by(key)
            .observed_by(move |event| watcher(event));
        for log in base.setup_logs() {
            run.record(Event::Trial { purpose: "set-up".to_owned(), log: run.store(log.as_bytes())? })?;
        }
        for page in request.finding.research.iter().flat_map(|research| &research.pages) {
            run.store(page.text.as_bytes())?;
        }
        let seed = self.seed.unwrap_or_else(|| fastrand::u32(..));
        let settings = self.settings();
        // A rerun executes everything again.
        let results = (self.seed.is_none() && !request.cold).then(|| workspace.home.cache.join("results"));
        let consultant = workspace.models.consultant(&run);
        let budgeted = Budgeted { inner: executor, deadline: request.deadline };
        let session = Session::new(&budgeted, &run, &*base, &request.finding, &settings, seed)
            .with_memory(results)
            .with_auditor(workspace.models.auditor(consultant.as_ref()))
            .with_forks(!request.cold)
            .with_oracle(oracle.as_deref());
        let is_repair = matches!(task, Task::Repair(_));
        let given = if let Task::Judge(candidate) = &task { Some(candidate.clone()) } else { None };
        let search = || {
            Ok::<_, Error>(match task {
                Task::Judge(candidate) => judge_advised(&session, candidate, self.adapter.as_deref())?,
                Task::Repair(tests) => {
                    let upgrade = Upgrade::new(executor, &*base, &request.finding);
                    let brief = Brief { tests: &tests, adapter: self.adapter.as_deref() };
                    if upgrade.is_in_charge() && oracle.is_none() {
                        upgrade.search(&session, &brief)?
                    } else if let Some(agent) = &agent {
                        ask_agent::<Error>(&session, agent, &brief)?
                    } else {
                        then_models(request, &session, consultant.as_ref(), &brief, || {
                            Ok(match request.finding.advisory {
                                Some(_) => repair_advised(&session, &brief, || {
                                    repair(&session, &[&upgrade, &Backport(&session)], &brief)
                                })?,
                                None => repair(&session, &[&Backport(&session)], &brief)?,
                            })
                        })?
                    }
                }
            })
        };
        let Search { candidate, mut judgement, attempts } = match search() {
            Err(error) if error.is_out_of_time() => {
                let judgement = Judgement::out_of_time(given.is_some());
                Search::of(given, judgement)
            }
            found => found?,
        };

        match workspace.judge_application((&budgeted, &run, seed), candidate.as_ref(), is_repair, &mut judgement) {
            Err(error) if error.is_out_of_time() => judgement = Judgement::out_of_time(!is_repair),
            judged => judged?,
        }

        // How a run was confined does not bear on its verdict, and the report says it elsewhere.
        let config = Config { allow_local: false, local: false, ..workspace.config.clone() };
        let configuration = serde_json::to_vec_pretty(&Configuration {
            config,
            test_files: self.test_files.clone(),
            adapter: self.adapter.clone(),
        })
        .map_err(Error::StoredConfiguration)?;
        let hash = |part: fn(&Candidate) -> &ChangeSet| {
            Sha256::of(candidate.as_ref().map(|own| part(own).to_patch()).unwrap_or_default())
        };
        let inputs = Inputs {
            base_tree: workspace.tree.hash(),
            oracle_tree: oracle_tree.as_ref().map(Tree::hash),
            patch: hash(|candidate| &candidate.fix),
            tests: hash(|candidate| &candidate.tests),
            toolchain: base.toolchain().to_vec(),
            configuration: Sha256::of(&configuration),
        };
        let notes = candidate.iter().flat_map(|candidate| &candidate.notes).chain(&workspace.notes).chain(base.notes());
        let usage = consultant.as_ref().map(Consultant::usage).filter(|usage| usage.completions > 0);
        let report = Report {
            format_version: FORMAT_VERSION,
            provefix_version: env!("CARGO_PKG_VERSION").to_owned(),
            verdict: judgement.verdict,
            reason: judgement.reason,
            headline: judgement.headline,
            trials: run.trials(),
            digest: digest(&inputs, &request.finding, &judgement.gates),
            gates: judgement.gates,
            finding: request.finding.clone(),
            inputs,
            isolation,
            seed,
            attempts,
            notes: notes.cloned().chain(usage.iter().map(ToString::to_string)).collect(),
            usage,
            not_checked: judgement.not_checked,
            seconds: workspace.started.elapsed().as_secs_f64(),
        };
        let absolute = |name: &String| {
            Path::new(name).canonicalize().map_or_else(|_| name.clone(), |path| path.display().to_string())
        };
        let origin = Origin {
            directory: workspace.directory.clone(),
            base_commit: workspace.base_commit.clone(),
            oracle: oracle_name.as_ref().map(absolute),
        };
        run.finish(&Record {
            report: &report,
            candidate: candidate.as_ref(),
            configuration: &configuration,
            origin: &origin,
            context: &judgement.context,
            evidence_input: evidence_input.as_deref(),
        })?;
        Ok(Finished { report, run_dir: run.path().to_owned(), directory: workspace.directory.clone(), candidate })
    }
}
