//! An agent that is a command.

use std::path::{self, Path};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};
use std::{env, fs, io};

use provefix_http::Secret;
use serde_json::Value;

use crate::group::Group;
use crate::{Error, Reply, Scratch};

/// The variables that every agent gets. Any other may hold a secret.
const ORDINARY: [&str; 10] =
    ["PATH", "HOME", "USER", "LOGNAME", "SHELL", "LANG", "LC_ALL", "TZ", "TMPDIR", "XDG_CONFIG_HOME"];
const LARGEST_FILE_MB: u64 = 64;
const LAST_CHARACTERS: usize = 300;
const PAUSE: Duration = Duration::from_millis(20);

#[derive(Clone)]
pub struct Backend {
    pub command: provefix_project::Command,
    /// The names of further environment variables that it gets.
    pub variables: Vec<String>,
    pub timeout: Duration,
}

impl Backend {
    /// The patch is the file that the command wrote, or else its edits in the workspace.
    pub fn run(&self, scratch: &Scratch, context: &Value) -> Result<Reply, Error> {
        let [context_file, patch_file, log] =
            ["context.json", "agent.patch", "agent.log"].map(|name| scratch.beside(name));
        fs::write(&context_file, format!("{context:#}\n")).map_err(Error::io(&context_file))?;
        let places =
            [("{context}", context_file), ("{workspace}", scratch.workspace()), ("{patch_output}", patch_file.clone())];
        let expand = |word: &String| {
            places.iter().fold(word.clone(), |word, (name, path)| word.replace(name, &path.to_string_lossy()))
        };
        let words: Vec<String> = self.command.words().iter().map(expand).collect();
        let group = self.start(&words, &scratch.workspace(), &log);
        let group = group.map_err(|source| Error::Start { program: words[0].clone(), source })?;
        let problem = match self.wait(group, &log).map_err(Error::io(&log))? {
            Some(problem) => problem,
            None => match collect(scratch, &patch_file) {
                Ok(patch) if patch.is_empty() => "wrote no patch and changed no file".to_owned(),
                Ok(patch) => return Ok(Reply::Patch(patch)),
                Err(error) => format!("left no readable answer: {error}"),
            },
        };
        Ok(Reply::Nothing(format!("the command {problem}{}", self.last_words(&log))))
    }

    fn start(&self, words: &[String], workspace: &Path, log: &Path) -> io::Result<Group> {
        // Counted from the workspace, a relative path would name a program of the project's.
        let program = if words[0].contains('/') { path::absolute(&words[0])? } else { words[0].clone().into() };
        let names = ORDINARY.into_iter().chain(self.variables.iter().map(String::as_str));
        let log = fs::File::create(log)?;
        let mut command = Command::new(program);
        command.args(&words[1..]).current_dir(workspace).stdin(Stdio::null()).stdout(log.try_clone()?).stderr(log);
        Group::start(command.env_clear().envs(names.filter_map(|name| Some((name, env::var_os(name)?)))))
    }

    /// What went wrong, if anything did. The group has ended afterwards.
    fn wait(&self, mut group: Group, log: &Path) -> io::Result<Option<String>> {
        let started = Instant::now();
        loop {
            if let Some(status) = group.status()? {
                return Ok((!status.success()).then(|| format!("failed, with {status}")));
            } else if started.elapsed() > self.timeout {
                return Ok(Some(format!("was stopped after {} s", self.timeout.as_secs())));
            } else if log.metadata().is_ok_and(|log| log.len() > LARGEST_FILE_MB << 20) {
                return Ok(Some(format!("was stopped, as it printed more than {LARGEST_FILE_MB} MiB")));
            }
            std::thread::sleep(PAUSE);
        }
    }

    fn last_words(&self, log: &Path) -> String {
        let text = String::from_utf8_lossy(&read(log).unwrap_or_default()).into_owned();
        let secrets = self.variables.iter().filter_map(|name| Secret::from_variable(name));
        let text = secrets.fold(text, |text, secret| secret.hide_in(text));
        let start = text.char_indices().rev().nth(LAST_CHARACTERS).map_or(0, |(start, _)| start);
        let end = text[start..].split_whitespace().collect::<Vec<_>>().join(" ").replace('`', "'");
        if end.is_empty() { end } else { format!("; its output ends with `{end}`") }
    }
}

fn collect(scratch: &Scratch, patch_file: &Path) -> io::Result<Vec<u8>> {
    match read(patch_file) {
        Ok(patch) if !patch.trim_ascii().is_empty() => Ok(patch),
        Err(error) if error.kind() != io::ErrorKind::NotFound => Err(error),
        _ => Ok(scratch.edits().map_err(io::Error::other)?.to_patch()),
    }
}

/// A pipe would block, and a link could lead anywhere.
fn read(path: &Path) -> io::Result<Vec<u8>> {
    let metadata = path.symlink_metadata()?;
    if metadata.is_file() && metadata.len() <= LARGEST_FILE_MB << 20 {
        fs::read(path)
    } else {
        Err(io::Error::other(format!("it is not a regular file of at most {LARGEST_FILE_MB} MiB")))
    }
}
