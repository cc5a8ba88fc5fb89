//! The flags about models, and the commands `measure` and `dataset`.

use std::path::PathBuf;
use std::process::ExitCode;

use clap::{Args, Subcommand};
use provefix_engine::{Error, Measured, ModelChoice, Request};
use provefix_evidence::Verdict;
use provefix_model::{Dollars, Server, Settings, TuningJob};
use serde_json::json;

use crate::arguments::Machine;
use crate::commands::exit_code;
use crate::network::Network;
use crate::progress::with_progress;
use crate::terminal::{Terminal, plain};

#[derive(Args)]
#[command(next_help_heading = "Models")]
pub struct Endpoint {
    /// The kind of endpoint: nebius, openai, llama.cpp, ollama or vllm
    #[arg(long, value_name = "KIND")]
    model_server: Option<Server>,
    /// An OpenAI-compatible endpoint [default: the usual address of --model-server]
    #[arg(long, value_name = "URL")]
    model_url: Option<String>,
}

#[derive(Args)]
#[command(next_help_heading = "Models")]
pub struct ModelFlags {
    #[command(flatten)]
    endpoint: Endpoint,
    /// One model for every role
    #[arg(long, value_name = "NAME")]
    model: Option<String>,
    /// The most that this command may spend on models
    #[arg(long, value_name = "DOLLARS")]
    budget: Option<Dollars>,
    /// Escalate to the audit's model, which costs less
    #[arg(long)]
    budget_saver: bool,
}

#[derive(Subcommand)]
pub enum Models {
    /// Measure the fix rate and the cost on a folder of cases
    #[command(after_help = "Example:\n  provefix measure cases --model-server nebius --models-only --budget 1")]
    Measure(Measure),
    /// Export verified runs as training data, and tune a model on it
    Dataset(Dataset),
}

#[derive(Args)]
pub struct Measure {
    /// Its sub-folders each hold a case.toml
    cases: PathBuf,
    /// Settings to use in place of each project's target.toml
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// Leave out the proposers that cost nothing
    #[arg(long)]
    models_only: bool,
    #[command(flatten)]
    network: Network,
    #[command(flatten)]
    machine: Machine,
    #[command(flatten)]
    models: ModelFlags,
}

#[derive(Args)]
pub struct Dataset {
    /// Run folders, or folders that hold them [default: all your runs]
    runs: Vec<PathBuf>,
    /// The folder to write to
    #[arg(long, value_name = "DIR", required_unless_present = "follow")]
    output: Option<PathBuf>,
    /// The share of projects to hold out for validation
    #[arg(long, value_name = "PERCENT", default_value_t = 10, value_parser = clap::value_parser!(u8).range(..=100))]
    validation: u8,
    /// Send the conversations, which hold source code, to the endpoint
    #[arg(long)]
    upload: bool,
    /// Start a LoRA job on this model, which the endpoint bills, and wait for it
    #[arg(long, value_name = "MODEL", requires = "upload")]
    tune: Option<String>,
    /// Wait for a job that was started before
    #[arg(long, value_name = "JOB", conflicts_with_all = ["output", "upload", "runs"])]
    follow: Option<String>,
    /// A file with a [models] table
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    #[command(flatten)]
    network: Network,
    #[command(flatten)]
    endpoint: Endpoint,
}

impl Endpoint {
    fn into_choice(self) -> ModelChoice {
        let settings = Settings { server: self.model_server, url: self.model_url, ..Settings::default() };
        ModelChoice { settings, ..ModelChoice::default() }
    }
}

impl ModelFlags {
    pub fn into_choice(self) -> ModelChoice {
        let (model, budget, budget_saver) = (self.model, self.budget, self.budget_saver.then_some(true));
        let choice = self.endpoint.into_choice();
        ModelChoice { settings: Settings { model, budget, budget_saver, ..choice.settings }, ..choice }
    }
}

pub fn run(command: Models, terminal: Terminal) -> Result<ExitCode, Error> {
    match command {
        Models::Measure(arguments) => measure(arguments, terminal),
        Models::Dataset(arguments) => dataset(arguments, terminal),
    }
}

fn measure(arguments: Measure, terminal: Terminal) -> Result<ExitCode, Error> {
    let models = ModelChoice { only: arguments.models_only, ..arguments.models.into_choice() };
    let (config, http) = (arguments.config, arguments.network.client());
    let request = Request { config, http, models, ..arguments.machine.into_request() };
    let results = with_progress(|observer| provefix_engine::measure(&arguments.cases, &request, observer))?;
    let (cases, fixed) = (results.len(), results.iter().filter(|own| own.verdict == Some(Verdict::Verified)).count());
    let dollars = |results: &[Measured]| {
        let is_priced = results.iter().all(|own| own.usage.unpriced == 0);
        is_priced.then(|| results.iter().map(|own| own.usage.microdollars).sum::<u64>() as f64 / 1e6)
    };
    let shown = |dollars: Option<f64>| dollars.map_or("$?".to_owned(), |dollars| format!("${dollars:.4}"));
    let (rate, total) = (fixed as f64 / cases as f64, dollars(&results));
    let each = total.filter(|_| fixed > 0).map(|total| total / fixed as f64);
    let row = |own: &Measured| {
        let verdict = own.verdict.map_or("error".to_owned(), |verdict| verdict.to_string());
        let tokens = own.usage.input_tokens + own.usage.output_tokens;
        let (cost, outcome) =
            (shown(dollars(std::slice::from_ref(own))), own.proposer.as_ref().unwrap_or(&own.headline));
        plain(&format!("{:24} {verdict:14} {tokens:8} tokens {cost:>8} {:5.0} s  {outcome}", own.case, own.seconds))
    };
    let summary =
        format!("\nfixed {fixed} of {cases} ({:.0}%), for {}; {} a fix", rate * 100.0, shown(total), shown(each));
    terminal.print(
        || json!({ "cases": cases, "fixed": fixed, "fix_rate": rate, "dollars": total, "dollars_per_fix": each, "results": results }),
        || results.iter().map(row).chain([summary]).collect(),
    );
    Ok(exit_code(results.iter().all(|own| own.verdict.is_some())))
}

fn dataset(arguments: Dataset, terminal: Terminal) -> Result<ExitCode, Error> {
    let Dataset { runs, output, validation, upload, tune, follow, config, network, endpoint } = arguments;
    let connect = || provefix_engine::tuner(&endpoint.into_choice(), config.as_deref(), network.client());
    let tuner = (upload || follow.is_some()).then(connect).transpose()?;
    let mut dataset = output.as_ref().map(|own| provefix_engine::export_dataset(&runs, own, validation)).transpose()?;
    let id = match (&mut dataset, &output, &tuner) {
        (Some(dataset), Some(output), Some(tuner)) => dataset.upload(output, tuner, tune.as_deref())?,
        _ => follow,
    };
    let report = |job: &TuningJob| {
        let steps = job.trained_steps.zip(job.total_steps).map(|(done, all)| format!(", step {done} of {all}"));
        terminal.aside(&plain(&format!("job {} is {}{}", job.id, job.status, steps.unwrap_or_default())));
    };
    let job = id.zip(tuner).map(|(id, tuner)| tuner.follow(&id, &report)).transpose()?;
    let lines = || {
        let mut lines = Vec::new();
        if let Some(dataset) = &dataset {
            let id = |id: &Option<String>| id.as_ref().map(|id| format!(", uploaded as {id}")).unwrap_or_default();
            lines.extend(dataset.files.iter().map(|own| format!("{:6} in {}{}", own.examples, own.name, id(&own.id))));
            lines.push(format!("{:6} duplicates left out", dataset.duplicates));
            lines.extend(dataset.left_out.iter().map(|(run, reason)| format!("left out {run}: {reason}")));
        }
        lines.extend(job.iter().map(|job| match (&job.model, &job.error) {
            (Some(model), None) => {
                format!("Once the endpoint serves it, configure:\n\n[models.propose]\nmodel = {model:?}")
            }
            (_, error) => format!("job {}: {}", job.status, error.as_deref().unwrap_or("it names no model")),
        }));
        lines.iter().map(|line| plain(line)).collect()
    };
    terminal.print(|| json!({ "dataset": dataset, "job": job }), lines);
    Ok(exit_code(job.is_none_or(|job| job.status == "succeeded")))
}
