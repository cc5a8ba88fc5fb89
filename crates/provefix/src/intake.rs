//! The commands that read and write findings: their flags, and what they print.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::{Args, Subcommand};
use provefix_engine::Error;
use provefix_intake::{Circumstances, Ingested, Repository};
use serde_json::json;

use crate::terminal::{Terminal, plain};

const MOST_LINES: usize = 50;
const LONGEST_SUMMARY: usize = 100;

#[derive(Subcommand)]
pub enum Intake {
    /// Turn a sanitizer's or libFuzzer's log into findings
    IngestSanitizer {
        /// The log, or - for standard input
        #[arg(long, value_name = "FILE")]
        log: PathBuf,
        /// The input that caused the report; it is copied beside each finding
        #[arg(long, value_name = "FILE")]
        reproducer: Option<PathBuf>,
        /// The program or fuzz target that crashed
        #[arg(long, value_name = "NAME")]
        target_name: Option<String>,
        /// The commit that was built
        #[arg(long, value_name = "REF")]
        revision: Option<String>,
        /// The kind of build, such as asan-x86_64
        #[arg(long, value_name = "NAME")]
        variant: Option<String>,
        /// Keep the findings from models, agents, pull requests and datasets
        #[arg(long)]
        embargo: bool,
        /// The folder for finding.json and evidence.json; several findings get a sub-folder each
        #[arg(long, value_name = "DIR")]
        output: PathBuf,
        #[command(flatten)]
        project: Project,
    },
    /// Turn a scanner's SARIF file into findings
    IngestSarif {
        /// The SARIF file, or - for standard input
        #[arg(long, value_name = "FILE")]
        sarif: PathBuf,
        /// Keep the findings from models, agents, pull requests and datasets
        #[arg(long)]
        embargo: bool,
        /// The folder for finding.json and evidence.json; several findings get a sub-folder each
        #[arg(long, value_name = "DIR")]
        output: PathBuf,
        #[command(flatten)]
        project: Project,
    },
    /// Write findings as SARIF, with verified patches as fixes
    ExportSarif {
        /// A finding.json, a log or a SARIF file; may be repeated
        #[arg(long = "finding", value_name = "FILE", num_args = 1.., required_unless_present = "runs")]
        findings: Vec<PathBuf>,
        /// A run folder, whose patch becomes a fix if it was verified; may be repeated
        #[arg(long = "run", value_name = "RUN_DIR", num_args = 1..)]
        runs: Vec<PathBuf>,
        /// The SARIF file to write
        #[arg(long, value_name = "FILE")]
        output: PathBuf,
        #[command(flatten)]
        project: Project,
    },
    /// Gather the functions along a finding's stack, and their callers
    Context {
        /// A finding.json, or a log or SARIF file with one finding
        #[arg(long, value_name = "FILE")]
        finding: PathBuf,
        /// Its evidence.json, which adds the stacks that allocated and freed
        #[arg(long, value_name = "FILE")]
        evidence: Option<PathBuf>,
        /// The JSON file to write
        #[arg(long, value_name = "FILE")]
        output: PathBuf,
        #[command(flatten)]
        project: Project,
    },
}

#[derive(Args)]
pub struct Project {
    /// The project's folder, into which paths are mapped
    #[arg(short = 'C', long, value_name = "DIR", default_value = ".")]
    target_root: PathBuf,
}

pub fn run(command: Intake, terminal: Terminal) -> Result<ExitCode, Error> {
    let open = |project: Project| Repository::at(&project.target_root);
    match command {
        Intake::IngestSanitizer { log, reproducer, target_name, revision, variant, embargo, output, project } => {
            let about = Circumstances { reproducer, target_name, revision, variant, embargo };
            let ingested = provefix_intake::ingest_sanitizer(&log, about, &open(project)?, &output)?;
            terminal.print(|| json!(ingested), || listing(&ingested, &output));
        }
        Intake::IngestSarif { sarif, embargo, output, project } => {
            let ingested = provefix_intake::ingest_sarif(&sarif, embargo, &open(project)?, &output)?;
            terminal.print(|| json!(ingested), || listing(&ingested, &output));
        }
        Intake::ExportSarif { findings, runs, output, project } => {
            let exported = provefix_intake::export_sarif(&[findings, runs].concat(), &open(project)?, &output)?;
            let total =
                format!("{} and {}", counted(exported.results, "result", "s"), counted(exported.fixes, "fix", "es"));
            let notes = exported.notes.iter().map(|note| format!("note: {}", plain(note)));
            terminal.print(|| json!(exported), || notes.chain([format!("{total} in {}", output.display())]).collect());
        }
        Intake::Context { finding, evidence, output, project } => {
            let context = provefix_intake::write_context(&finding, evidence.as_deref(), &open(project)?, &output)?;
            let lines = context.excerpts.iter().map(|passage| {
                let function = passage.excerpt.function.as_deref().unwrap_or_default();
                one_line(&format!("{:14} {}:{} {function}", passage.role, passage.excerpt.path, passage.line))
            });
            let total = format!("{} in {}", counted(context.excerpts.len(), "excerpt", "s"), output.display());
            terminal.print(|| json!(context), || lines.chain([total]).collect());
        }
    }
    Ok(ExitCode::SUCCESS)
}

fn listing(ingested: &Ingested, output: &Path) -> Vec<String> {
    let lines = ingested.findings.iter().take(MOST_LINES).map(|written| {
        let finding = &written.finding;
        let cwe = finding.cwe.map_or_else(|| "-".to_owned(), String::from);
        let place = finding.location.as_ref().map_or_else(|| "-".to_owned(), ToString::to_string);
        let summary = finding.summary.as_deref().or(finding.rule.as_deref()).unwrap_or_default();
        one_line(&format!("{cwe:8} {place}  {}", console::truncate_str(summary, LONGEST_SUMMARY, "…")))
    });
    let more = (ingested.count > MOST_LINES).then(|| format!("… and {} more", ingested.count - MOST_LINES));
    let total = format!("{} in {}{}", counted(ingested.count, "finding", "s"), output.display(), ingested.left_out);
    lines.chain(more).chain([total]).collect()
}

fn one_line(text: &str) -> String {
    plain(text).replace('\n', " ").trim_end().to_owned()
}

fn counted(count: usize, noun: &str, plural_ending: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { plural_ending })
}
