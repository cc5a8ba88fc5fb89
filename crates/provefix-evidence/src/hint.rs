/// An error that may know what the user can do about it.
pub trait Hint: std::error::Error {
    fn hint(&self) -> Option<String>;
}
