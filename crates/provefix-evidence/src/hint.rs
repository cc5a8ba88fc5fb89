/// An error that may know what the user can do about it.
pub trait Hint: std::error::Error {
    fn hint(&self) -> Option<String>;
}

/// The error's own text, and then that of each cause.
pub fn causes(error: &dyn std::error::Error) -> Vec<String> {
    std::iter::successors(Some(error), |error| error.source()).map(ToString::to_string).collect()
}
