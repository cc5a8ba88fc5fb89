use std::num::NonZeroUsize;
use std::path::PathBuf;

use clap::builder::PossibleValuesParser;
use clap::{Args, Parser, Subcommand};
use provefix_engine::{ALLOWANCES, Request, TestFile};
use provefix_evidence::{Cwe, Finding, Location, relative_path};

/// Proposes and judges security fixes, with executed proof.
#[derive(Parser)]
#[command(name = "provefix", version, after_help = "Exit codes: 0 verified, 1 any other verdict, 2 an error.")]
pub struct Arguments {
    #[command(subcommand)]
    pub command: Command,
    /// Print one JSON object
    #[arg(long, global = true)]
    pub json: bool,
}

#[derive(Subcommand)]
pub enum Command {
    /// Judge a patch
    #[command(
        after_help = "Examples:\n  provefix verify --patch fix.patch --test test_flaw.py --cwe CWE-22\n  provefix verify --base main --cwe CWE-89"
    )]
    Verify(Box<Verify>),
    /// Propose a fix, and prove it
    #[command(visible_alias = "remediate")]
    #[command(
        after_help = "Examples:\n  provefix fix CWE-22 --apply\n  provefix fix scan.sarif --output fixes.patch\n  provefix fix CWE-79 --test test_flaw.py --oracle 1.2.4 --output fix.patch"
    )]
    Fix(Box<Fix>),
    /// Say whether a test, an input or a script shows a flaw, here or in other versions
    Reproduce(crate::reproduce::Reproduce),
    /// Check that a run's evidence is intact, and that it still holds
    Check(Check),
    /// Write a static site on which finished runs can be read and replayed
    Site(crate::site::Site),
    #[command(flatten)]
    Intake(crate::intake::Intake),
    /// Write runs as one Markdown text without logs, for a CI job's summary
    ExportSummary(crate::deliver::Summary),
    #[command(flatten)]
    Agents(crate::agents::Agents),
    #[command(flatten)]
    Models(crate::models::Models),
    /// Serve the dashboard and the HTTP API on this machine
    Serve(crate::serve::Serve),
    /// Fix a flaw in a small example application, or a real one in a published release
    Demo(crate::demo::Demo),
    /// Say whether this machine can run trials, and what to do if not
    Doctor,
}

#[derive(Args)]
pub struct Verify {
    /// The patch to judge, or - for standard input; may be repeated, to judge each on its own
    #[arg(long, value_name = "FILE", required_unless_present = "base", conflicts_with = "base")]
    pub patch: Vec<PathBuf>,
    /// Judge all changes since the merge base with this branch, tag or commit
    #[arg(long, value_name = "REF")]
    pub base: Option<String>,
    /// The weakness class, which chooses the probes
    #[arg(long, value_name = "ID", conflicts_with = "finding")]
    pub cwe: Option<Cwe>,
    /// The advisory whose flaw the patch is to fix, such as a CVE id
    #[arg(long, value_name = "ID", conflicts_with = "finding")]
    pub advisory: Option<String>,
    #[command(flatten)]
    pub job: Job,
}

#[derive(Args)]
pub struct Fix {
    /// A CWE id, an advisory id, or a finding.json, OSV or NVD file, SARIF file or sanitizer's log; several are merged
    #[arg(required_unless_present_any = ["finding", "from_commit"], conflicts_with = "finding")]
    pub what: Vec<String>,
    /// Where the flaw is
    #[arg(long, value_name = "PATH:LINE", value_parser = location)]
    pub at: Option<Location>,
    /// Write the verified fix, without its test, to this file
    #[arg(long, value_name = "FILE")]
    pub output: Option<PathBuf>,
    /// Apply the verified fix and its test to the project
    #[arg(long)]
    pub apply: bool,
    /// Leave out the proposers that cost nothing
    #[arg(long, help_heading = "Models")]
    pub models_only: bool,
    /// Upstream's fix as a patch that does not apply, for a model to adapt
    #[arg(long, value_name = "FILE", help_heading = "Models")]
    pub upstream: Option<PathBuf>,
    #[command(flatten)]
    pub job: Job,
    #[command(flatten)]
    pub old_code: crate::backport::OldCode,
    #[command(flatten)]
    pub proposal: crate::deliver::Proposal,
    #[command(flatten)]
    pub alerts: crate::alerts::AlertFlags,
}

#[derive(Args)]
pub struct Job {
    /// The project's folder, a git or GitHub URL[#REF], or an archive [default: the current folder, or that of a --config
    /// target.toml that sets project.root]
    #[arg(short = 'C', value_name = "DIR|URL")]
    directory: Option<PathBuf>,
    /// The branch, tag or commit of the repository that -C names
    #[arg(long = "ref", value_name = "REF")]
    reference: Option<String>,
    #[arg(skip)]
    pub imported: Option<provefix_engine::Imported>,
    /// A finding.json, an OSV or NVD file, a SARIF file or a sanitizer's log
    #[arg(long, value_name = "FILE")]
    pub finding: Option<PathBuf>,
    /// The finding's evidence, kept with the run
    #[arg(long, value_name = "FILE", requires = "finding")]
    pub evidence: Option<PathBuf>,
    /// A regression test, placed at DEST in the tree; may be repeated
    #[arg(long = "test", value_name = "FILE[:DEST]")]
    pub tests: Vec<String>,
    /// A crashing input for a C or C++ project [default: the one beside --evidence]
    #[arg(long, value_name = "FILE")]
    pub reproducer: Option<PathBuf>,
    #[command(flatten)]
    script: crate::reproduce::ScriptFlags,
    /// The fixed release: a folder, or a version to download
    #[arg(long, value_name = "DIR|VERSION")]
    pub oracle: Option<String>,
    /// A Python file whose `send(value, folder)` passes an input to the flagged code, for when none is found
    #[arg(long, value_name = "FILE")]
    pub adapter: Option<PathBuf>,
    /// An OSV file, folder or zip file in which to look for an advisory before any service is asked; may be repeated
    #[arg(long, value_name = "PATH")]
    pub advisories: Vec<PathBuf>,
    /// Settings to use in place of the project's target.toml
    #[arg(long, value_name = "FILE")]
    pub config: Option<PathBuf>,
    /// Let the patch do what the policy gate refuses; may be repeated
    #[arg(long, value_name = "WHAT", value_delimiter = ',', value_parser = PossibleValuesParser::new(ALLOWANCES))]
    pub allow: Vec<String>,
    #[command(flatten)]
    pub network: crate::network::Network,
    /// Keep the finding from models, agents, pull requests and datasets, now and in what this run writes
    #[arg(long)]
    embargo: bool,
    #[command(flatten)]
    pub machine: Machine,
    #[command(flatten)]
    models: crate::models::ModelFlags,
    #[command(flatten)]
    pub scope: crate::scope::ScopeFlags,
}

#[derive(Args)]
pub struct Machine {
    /// Where to put the run folder
    #[arg(long, value_name = "DIR")]
    pub artifacts: Option<PathBuf>,
    /// How many trials run at once [default: the number of cores]
    #[arg(long, value_name = "N")]
    pub jobs: Option<NonZeroUsize>,
    /// Run unconfined if this machine cannot make a sandbox; only for code that you trust
    #[arg(long)]
    pub allow_local: bool,
    /// Start a new process for every trial, and use no result of an earlier run; much slower
    #[arg(long)]
    pub cold: bool,
}

#[derive(Args)]
pub struct Check {
    pub run_dir: PathBuf,
    /// Run every trial again, and compare the digest
    #[arg(long)]
    pub rerun: bool,
    /// The public key that must have signed the run
    #[arg(long, value_name = "FILE")]
    pub key: Option<PathBuf>,
    /// Where the base tree is now, if the cache no longer has it
    #[arg(short = 'C', value_name = "DIR", requires = "rerun")]
    pub directory: Option<PathBuf>,
    /// Where the fixed release is now, if the cache no longer has it
    #[arg(long, value_name = "DIR|VERSION", requires = "rerun")]
    pub oracle: Option<String>,
    #[command(flatten)]
    pub machine: Machine,
}

impl Job {
    pub fn import(&mut self, with_history: bool) -> Result<(), provefix_engine::Error> {
        if let Some(reference) = &self.reference {
            self.directory = Some(provefix_engine::at_reference(&self.directory(), reference)?);
        }
        let http = self.network.client();
        self.imported = crate::deliver::import(&mut self.directory, self.config.as_deref(), &http, with_history)?;
        Ok(())
    }

    pub fn directory(&self) -> PathBuf {
        self.directory.clone().unwrap_or_else(|| Request::default_directory(self.config.as_deref()))
    }

    pub fn into_request(self, finding: Finding) -> Request {
        Request {
            directory: self.directory(),
            scope: self.scope.scope(),
            deadline: self.scope.deadline(),
            imported: self.imported,
            config: self.config,
            allow: self.allow,
            finding: Finding { embargo: self.embargo || finding.embargo, ..finding },
            evidence: self.evidence,
            tests: self.tests.iter().map(|text| TestFile::parse(text)).collect(),
            reproducer: self.reproducer,
            script: self.script.into_script(),
            oracle: self.oracle,
            adapter: self.adapter,
            advisories: self.advisories,
            models: self.models.into_choice(),
            http: self.network.client(),
            ..self.machine.into_request()
        }
    }
}

impl Machine {
    pub fn into_request(self) -> Request {
        Request {
            artifacts: self.artifacts,
            jobs: self.jobs.map(usize::from),
            allow_local: self.allow_local,
            cold: self.cold,
            ..Request::default()
        }
    }
}

fn location(text: &str) -> Result<Location, String> {
    let (path, line) = text.rsplit_once(':').ok_or("give a path and a line, as in src/app.py:42")?;
    let line = line.parse().map_err(|_| format!("`{line}` is not a line number"))?;
    Ok(Location { path: relative_path(path).map_err(|error| error.to_string())?, line })
}
