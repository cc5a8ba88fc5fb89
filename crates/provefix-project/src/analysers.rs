//! The static analysers that can be run again on a few files, and the alerts that they print.

use std::path::{Path, PathBuf};

use provefix_evidence::{Finding, Location};
use provefix_intake::Repository;
use provefix_intake::sarif::Scan;
use provefix_sandbox::Tree;

use crate::paths::pattern;
use crate::{Command, c};

const SEMGREP_RULES: [&str; 4] = [".semgrep.yml", ".semgrep.yaml", "semgrep.yml", "semgrep.yaml"];

pattern!(
    ALERT,
    r"(?m)^(?:[^\n:]*/project/|\./)?([^\n:]+):([0-9]+):(?:[0-9]+:)? ?(?:warning|error)(?:\(([^)\n]+)\))?: ?(.*?)(?: \[([^\]\n]+)\])?\r?$"
);

pub struct Analyser {
    pub commands: Vec<Command>,
    /// The folders of this machine that it is installed in, if they are not the system's.
    pub folders: Vec<PathBuf>,
}

impl Analyser {
    /// `None` unless `tool` is known, installed, and has files and rules to work with.
    pub fn find(tool: &str, files: &[&str], tree: &Tree) -> Option<Self> {
        let tool = tool.to_lowercase();
        let name =
            ["cppcheck", "clang-tidy", "clang", "bandit", "semgrep"].into_iter().find(|name| tool.contains(name))?;
        let (options, reads): (Vec<&str>, fn(&str) -> bool) = match name {
            "cppcheck" => {
                let template = "--template={file}:{line}: warning: {message} [{id}]";
                (vec!["--quiet", "--enable=warning,portability", template], c::is_code)
            }
            "clang" => (vec!["--analyze", "--analyzer-output", "text", "-fno-caret-diagnostics", "-w"], c::is_code),
            "bandit" => {
                let template = "{relpath}:{line}: warning: {msg} [{test_id}]";
                // Its low alerts are what a right fix leaves, such as a command that runs without a shell.
                let options = ["--quiet", "--exit-zero", "--ignore-nosec", "--severity-level=medium"];
                (options.into_iter().chain(["--format", "custom", "--msg-template", template]).collect(), is_python)
            }
            // Its registry's rules would need a network.
            "semgrep" => {
                let folder = tree.paths().any(|path| path.starts_with(".semgrep/")).then_some(".semgrep");
                let rules = SEMGREP_RULES.into_iter().find(|path| tree.contains(path)).or(folder)?;
                let offline = ["--metrics=off", "--disable-version-check", "--disable-nosem", "--no-git-ignore"];
                (["scan", "--quiet", "--sarif", "--config", rules].into_iter().chain(offline).collect(), |_| true)
            }
            _ => return None,
        };
        let program = std::env::split_paths(&std::env::var_os("PATH")?)
            .find_map(|folder| folder.join(name).canonicalize().ok())?;
        let folders = if program.starts_with("/usr") { Vec::new() } else { virtual_environment(&program)? };
        let mut words: Vec<String> = [program.to_str()?].into_iter().chain(options).map(String::from).collect();
        if name.starts_with('c') {
            words.extend(c::include_flags(tree));
        }
        let length = words.len();
        words.extend(files.iter().filter(|path| reads(path)).map(|path| format!("./{path}")));
        (words.len() > length).then(|| Self { commands: vec![Command::new(words)], folders })
    }
}

fn is_python(path: &str) -> bool {
    path.ends_with(".py")
}

/// The environment around a program, as pipx and uv make one, and the Python that it was made from.
fn virtual_environment(program: &Path) -> Option<Vec<PathBuf>> {
    let environment = program.ancestors().nth(2).filter(|folder| folder.join("pyvenv.cfg").is_file())?;
    let python = environment.join("bin/python").canonicalize().ok()?;
    Some(
        [environment]
            .into_iter()
            .chain(python.ancestors().nth(2).filter(|own| !own.starts_with("/usr")))
            .map(PathBuf::from)
            .collect(),
    )
}

/// Reads SARIF, or else lines such as `src/a.c:3:1: warning: words [rule]`.
pub fn alerts(output: &str, repository: &Repository) -> Vec<Finding> {
    let json = output.find('{').zip(output.rfind('}')).and_then(|(start, end)| output.get(start..=end));
    if let Some(scan) = json.and_then(|json| Scan::read(json, repository).ok()) {
        return scan.findings().collect();
    }
    let alert = |found: regex::Captures<'_>| Finding {
        location: Some(Location { path: found[1].to_owned(), line: found[2].parse().unwrap_or_default() }),
        rule: found.get(5).or(found.get(3)).map(|rule| rule.as_str().to_owned()),
        summary: Some(found[4].to_owned()),
        ..Finding::default()
    };
    ALERT.captures_iter(output).map(alert).collect()
}
