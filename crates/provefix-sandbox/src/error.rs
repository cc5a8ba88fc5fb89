#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("the trial was cancelled")]
    Cancelled,
}

impl provefix_evidence::Hint for Error {
    fn hint(&self) -> Option<String> {
        None
    }
}
