use std::path::{Path, PathBuf};

use provefix_evidence::{Hint, Location};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Agent(#[from] provefix_agent::Error),
    #[error(transparent)]
    Evidence(#[from] provefix_evidence::Error),
    #[error(transparent)]
    Http(#[from] provefix_http::Error),
    #[error(transparent)]
    Import(#[from] crate::ImportError),
    #[error(transparent)]
    PullRequest(#[from] crate::PullRequestError),
    #[error(transparent)]
    Intake(#[from] provefix_intake::Error),
    #[error(transparent)]
    Model(#[from] provefix_model::Error),
    #[error(transparent)]
    Project(#[from] provefix_project::Error),
    #[error(transparent)]
    Research(#[from] provefix_research::Error),
    #[error(transparent)]
    Sandbox(#[from] provefix_sandbox::Error),
    #[error(transparent)]
    Verify(#[from] provefix_verify::Error),
    #[error("cannot use {}", path.display())]
    Io { path: PathBuf, source: std::io::Error },
    #[error("{} is larger than {limit_mb} MiB", path.display())]
    TooLarge { path: PathBuf, limit_mb: u64 },
    #[error("`{0}` is not a CWE id, an advisory id or a finding file")]
    UnknownFlaw(String),
    #[error("`{0}` is neither a folder nor a version")]
    UnknownOracle(String),
    #[error("the fixed release is the same tree as the base")]
    OracleIsBase,
    #[error("`{0}` is nothing that can be allowed")]
    UnknownAllowance(String),
    #[error("nothing has changed since the merge base with `{0}`")]
    NoChanges(String),
    #[error("the branch changes the symbolic link `{0}`, which provefix cannot judge")]
    ChangedLink(String),
    #[error("`{0}` is both a test given with --test and a file of the product")]
    TestReplacesSource(String),
    #[error("two different tests are to be placed at `{0}`")]
    TwoTestsAt(String),
    #[error("the adapter {} has no function whose name starts with `send`", .0.display())]
    NoSender(PathBuf),
    #[error("the project has no line {} in `{}`", .0.line, .0.path)]
    NoSuchPlace(Location),
    #[error("none of the findings is at {0}")]
    NoFindingAt(Location),
    #[error("the filters let none of the {0} findings through")]
    AllFiltered(usize),
    #[error("the project has no `{0}` to select tests from")]
    NoSuchTests(String),
    #[error("cannot judge {}", path.display())]
    InPatch { path: PathBuf, source: Box<Self> },
    #[error("the preset cannot be read")]
    Preset(#[source] toml::de::Error),
    #[error("there is no test and no input to try")]
    NoReproducer,
    #[error("{}: {message}", path.display())]
    Case { path: PathBuf, message: String },
    #[error("no sub-folder of {} holds a case.toml", .0.display())]
    NoCases(PathBuf),
    #[error("there is no example to train on, so nothing was uploaded")]
    NothingToTrainOn,
    #[error("nothing says how to run the script {}", .0.display())]
    UnknownScript(PathBuf),
    #[error("the commit changes `{0}`, which provefix cannot judge")]
    CannotJudge(String),
    #[error("a backport is for one finding, and there are {0}")]
    SeveralFindings(usize),
    #[error("there is not one dependency to patch: {0}")]
    NotOnePackage(String),
    #[error("there is no folder for caches and runs")]
    NoHome,
    #[error("`mode = \"local\"` would run the project's code unconfined")]
    LocalNotAllowed,
    #[error("the sandbox does not isolate as it should; these checks failed: {0}")]
    IsolationBroken(String),
    #[error("the run's {0} is not in the cache, and {1} no longer holds it")]
    TreeGone(&'static str, String),
    #[error("the run's configuration cannot be read")]
    StoredConfiguration(#[source] serde_json::Error),
}

impl Error {
    pub(crate) fn is_out_of_time(&self) -> bool {
        matches!(self, Self::Verify(error) if error.is_out_of_time())
            || matches!(self, Self::Project(provefix_project::Error::Sandbox(provefix_sandbox::Error::OutOfTime)))
    }

    pub fn io(path: &Path) -> impl FnOnce(std::io::Error) -> Self {
        move |source| Self::Io { path: path.to_owned(), source }
    }
}

impl Hint for Error {
    fn hint(&self) -> Option<String> {
        let hint = match self {
            Self::Agent(error) => return error.hint(),
            Self::Evidence(error) => return error.hint(),
            Self::Http(error) => return error.hint(),
            Self::Import(error) => return error.hint(),
            Self::PullRequest(error) => return error.hint(),
            Self::Intake(error) => return error.hint(),
            Self::Model(error) => return error.hint(),
            Self::Project(error) => return error.hint(),
            Self::Research(error) => return error.hint(),
            Self::Sandbox(error) => return error.hint(),
            Self::Verify(error) => return error.hint(),
            Self::InPatch { source, .. } => return source.hint(),
            Self::UnknownAllowance(_) => return Some(format!("choose from {}", crate::ALLOWANCES.join(", "))),
            Self::Io { .. } => "check that the path exists and that you may use it",
            Self::TooLarge { .. } => "check that this is the file that you meant",
            Self::UnknownFlaw(_) => {
                "give an id such as CWE-22, or the path of a finding.json, SARIF file or sanitizer's log"
            }
            Self::UnknownOracle(_) => "give --oracle the folder of the fixed source, or a version such as 1.2.3",
            Self::OracleIsBase => "run provefix in the vulnerable tree, and give --oracle the fixed one",
            Self::NoChanges(_) => "check out the branch with the fix, and give --base the branch that it started from",
            Self::ChangedLink(_) => "commit the link on its own, and verify the rest on top of it",
            Self::TestReplacesSource(_) | Self::TwoTestsAt(_) => {
                "choose another place for the test, as in --test FILE:tests/test_flaw.py"
            }
            Self::NoSender(_) => "define `def send(value, folder):` at the top level, and pass `value` to the project",
            Self::NoSuchPlace(_) => "give --at a path from the project's folder, and a line of that file",
            Self::NoFindingAt(_) => "leave out --at to work through them all",
            Self::AllFiltered(_) => "loosen --only-cwe, --min-severity, --only-path or --exclude-path",
            Self::NoSuchTests(_) => {
                "give a folder, a file or a test id as in tests/test_a.py::test_b, from the project's folder"
            }
            Self::Preset(_) => "mend its preset.toml",
            Self::NoReproducer => "give a test that fails while the flaw is there, or a crashing input",
            Self::Case { .. } | Self::NoCases(_) => {
                "a case.toml has `what` and `project`, and may have `at`, `tests`, `reproducer` and `oracle`"
            }
            Self::NothingToTrainOn => "name folders with verified runs, or lower --validation",
            Self::UnknownScript(_) => "end its name with .py or .sh, or give it a `#!` line",
            Self::CannotJudge(_) => "commit links, secrets and files outside the project's folder apart from the fix",
            Self::SeveralFindings(_) => "give a CWE id, an advisory, or one finding.json",
            Self::NotOnePackage(_) => "give --keep-version one advisory, and pin the version that you deploy",
            Self::NoHome => "set PROVEFIX_HOME or HOME",
            Self::LocalNotAllowed => "remove the setting, or add --allow-local if you trust the project and the patch",
            Self::IsolationBroken(_) => "run `provefix doctor`",
            Self::TreeGone(..) => {
                "check out that tree again, and name its folder with -C (or --oracle, for the fixed release)"
            }
            Self::StoredConfiguration(_) => "use the version of provefix that made the run",
        };
        Some(hint.to_owned())
    }
}
