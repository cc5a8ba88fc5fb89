//! `provefix serve`

use std::num::NonZeroUsize;
use std::path::{self, PathBuf};
use std::process::ExitCode;
use std::time::Duration;

use clap::{Args, value_parser};
use provefix_agent::token;
use provefix_engine::Home;
use provefix_github::{GitHub, Slug};
use provefix_http::{Client, Secret};
use provefix_project::Config;
use provefix_server::service::{self, App, Service, Settings, TOKEN_VARIABLE};
use provefix_server::{Error, Listener};
use serde_json::json;

use crate::terminal::Terminal;

#[derive(Args)]
pub struct Serve {
    /// 0 takes any free one
    #[arg(long, value_name = "N", default_value_t = 8730)]
    port: u16,
    /// A loopback address
    #[arg(long, default_value = "127.0.0.1")]
    host: String,
    /// A folder below which projects may be named; may be repeated
    #[arg(long = "root", value_name = "DIR", default_value = ".")]
    roots: Vec<PathBuf>,
    /// Where the database and the runs are kept [default: `service`, beside the command line's runs]
    #[arg(long, value_name = "DIR")]
    data: Option<PathBuf>,
    /// How many runs go at once; 0 only queues them
    #[arg(long, value_name = "N", default_value_t = 2, value_parser = value_parser!(u16).range(..=256))]
    workers: u16,
    /// How many runs may wait
    #[arg(long, value_name = "N", default_value_t = 1000)]
    queue: u32,
    /// The time after which a run is stopped
    #[arg(long, value_name = "N", default_value_t = 3000, value_parser = value_parser!(u32).range(1..))]
    timeout_seconds: u32,
    /// How many trials each run has going at once [default: the number of cores]
    #[arg(long, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    /// Runs call no advisory, model or GitHub service; dependencies still install
    #[arg(long)]
    offline: bool,
    /// Run unconfined if this machine cannot make a sandbox; only for code that you trust
    #[arg(long)]
    allow_local: bool,
    #[command(flatten)]
    app: AppFlags,
}

#[derive(Args)]
#[command(next_help_heading = "GitHub App")]
struct AppFlags {
    /// Take this App's alerts at /webhooks/github; needs PROVEFIX_WEBHOOK_SECRET
    #[arg(long, value_name = "ID", requires_all = ["app_key", "app_repository"], conflicts_with = "offline")]
    app_id: Option<String>,
    /// Its private key
    #[arg(long, value_name = "FILE", requires = "app_id")]
    app_key: Option<PathBuf>,
    /// A repository whose alerts start runs; may be repeated
    #[arg(long, value_name = "OWNER/NAME", requires = "app_id", value_parser = |text: &str| Slug::try_from(text.to_owned()))]
    app_repository: Vec<Slug>,
}

impl AppFlags {
    fn into_app(self, home: &Home) -> Result<Option<App>, Error> {
        let Some((id, key)) = self.app_id.zip(self.app_key) else { return Ok(None) };
        let (config, _) = Config::load(None, None, Some(&home.config)).map_err(provefix_engine::Error::from)?;
        let github = GitHub::from_environment(config.research.github_url, Client::default())?;
        App::new(id, &key, self.app_repository, github).map(Some)
    }
}

pub fn run(arguments: Serve, terminal: Terminal) -> ExitCode {
    serve(arguments, terminal).map_or_else(|error| terminal.error(&error), |()| ExitCode::SUCCESS)
}

fn serve(arguments: Serve, terminal: Terminal) -> Result<(), Error> {
    let (listener, home) = (Listener::bind(&arguments.host, arguments.port)?, Home::find()?);
    let data = arguments.data.unwrap_or_else(|| home.runs.with_file_name("service"));
    let data = path::absolute(&data).map_err(Error::io(&data))?;
    let given = Secret::from_variable(TOKEN_VARIABLE);
    let token = given.clone().map_or_else(|| token::read_or_create(&data.join("token")), Ok)?;
    // The user's own token is not printed: the output may go to a log.
    let shown = given.map_or_else(|| token.expose().to_owned(), |_| format!("${TOKEN_VARIABLE}"));
    let switch = |is_on: bool, flag: &str| is_on.then(|| flag.to_owned());
    let jobs = arguments.jobs.map(|jobs| format!("--jobs={jobs}"));
    let roots = arguments.roots.iter().map(|root| root.canonicalize().map_err(Error::io(root)));
    let service = Service::start(Settings {
        program: std::env::current_exe().map_err(Error::io("provefix".as_ref()))?,
        data,
        app: arguments.app.into_app(&home)?,
        command_line_runs: home.runs,
        roots: roots.collect::<Result<_, _>>()?,
        demos: crate::demo::names().map(str::to_owned).collect(),
        workers: arguments.workers,
        longest_queue: arguments.queue,
        longest_run: Duration::from_secs(arguments.timeout_seconds.into()),
        machine_flags: jobs.into_iter().chain(switch(arguments.allow_local, "--allow-local")).collect(),
        job_flags: switch(arguments.offline, "--offline").into_iter().collect(),
        token,
    })?;
    let (router, url) = (service::router(&service)?, listener.url());
    let link = service::sign_in_link(&url, &shown);
    terminal.print(|| json!({ "url": url, "link": link }), || vec![format!("listening on {url}\nsign in at {link}")]);
    listener.serve_with(router, service::signed_router(&service))
}
