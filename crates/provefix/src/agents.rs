//! The commands that serve coding agents.

use std::io::{stdin, stdout};
use std::process::ExitCode;
use std::time::Duration;

use clap::builder::NonEmptyStringValueParser;
use clap::{Args, Subcommand, value_parser};
use provefix_agent::{Backend, token};
use provefix_engine::Request;
use provefix_http::Secret;
use provefix_project::{AgentConfig, Command};
use provefix_server::{Error, Listener, mcp, patches};
use serde_json::json;

use crate::arguments::Job;
use crate::terminal::Terminal;

#[derive(Subcommand)]
pub enum Agents {
    /// Give a coding agent tools to get context, try a reproducer and verify a patch, over MCP on standard streams
    Mcp(Box<Job>),
    /// Serve POST /v1/patches in front of an agent's command, for `[agent] mode = "hermes"`
    #[command(visible_alias = "hermes-agent-server")]
    AgentServer(Server),
}

#[derive(Args)]
pub struct Server {
    /// One word of the command; repeat it for each. {context}, {workspace} and {patch_output} stand for paths
    #[arg(long, value_name = "WORD", required = true, allow_hyphen_values = true, value_parser = NonEmptyStringValueParser::new())]
    backend_command: Vec<String>,
    /// An environment variable that the command gets, such as its key; may be repeated
    #[arg(long, value_name = "NAME")]
    backend_env: Vec<String>,
    /// The time after which the command is stopped
    #[arg(long, value_name = "N", default_value_t = AgentConfig::DEFAULT_SECONDS, value_parser = value_parser!(u32).range(1..))]
    timeout_seconds: u32,
    /// How many requests are served at once
    #[arg(long, value_name = "N", default_value_t = 2, value_parser = value_parser!(u16).range(1..))]
    jobs: u16,
    /// A loopback address
    #[arg(long, default_value = "127.0.0.1")]
    host: String,
    /// 0 takes any free one
    #[arg(long, value_name = "N", default_value_t = 8765)]
    port: u16,
}

pub fn run(command: Agents, terminal: Terminal) -> ExitCode {
    let (outcome, terminal) = match command {
        // Standard output is the protocol's alone.
        Agents::Mcp(job) => (serve_tools(*job), Terminal { json: false }),
        Agents::AgentServer(server) => (serve_patches(server, terminal), terminal),
    };
    outcome.map_or_else(|error| terminal.error(&error), |()| ExitCode::SUCCESS)
}

fn serve_tools(job: Job) -> Result<(), Error> {
    let finding = job.finding.as_deref().map(|path| Request::read_finding(path, &job.directory())).transpose()?;
    mcp::serve(&job.into_request(finding.unwrap_or_default()), stdin().lock(), stdout())
}

fn serve_patches(server: Server, terminal: Terminal) -> Result<(), Error> {
    let listener = Listener::bind(&server.host, server.port)?;
    let (token, source) = match Secret::from_variable(token::VARIABLE) {
        Some(token) => (token, format!("${}", token::VARIABLE)),
        None => {
            let file = provefix_engine::agent_token_file()?;
            (token::read_or_create(&file)?, file.display().to_string())
        }
    };
    let timeout = Duration::from_secs(server.timeout_seconds.into());
    let backend = Backend { command: Command::new(server.backend_command), variables: server.backend_env, timeout };
    let (router, url) = (patches::router(backend, server.jobs, &token)?, listener.url());
    terminal.print(
        || json!({ "url": url, "token_in": source }),
        || vec![format!("listening on {url}, with the token in {source}")],
    );
    listener.serve(router)
}
