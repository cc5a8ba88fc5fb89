use provefix_evidence::Hint;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Evidence(#[from] provefix_evidence::Error),
    #[error(transparent)]
    Model(#[from] provefix_model::Error),
    #[error(transparent)]
    Project(#[from] provefix_project::Error),
    #[error(transparent)]
    Sandbox(#[from] provefix_sandbox::Error),
    #[error("cannot read `{path}` from the snapshot")]
    Snapshot { path: String, source: std::io::Error },
    #[error("the test runner does not start on the unchanged project:\n{output}")]
    RunnerDoesNotStart { output: String },
}

impl Hint for Error {
    fn hint(&self) -> Option<String> {
        match self {
            Self::Evidence(error) => error.hint(),
            Self::Model(error) => error.hint(),
            Self::Project(error) => error.hint(),
            Self::Sandbox(error) => error.hint(),
            Self::Snapshot { .. } => None,
            Self::RunnerDoesNotStart { .. } => {
                Some("name what the tests need under `[python] requirements` or `test_args` in target.toml".to_owned())
            }
        }
    }
}
