//! From a weakness class to places, regression tests and patches, for Python.

mod adapter;
pub mod codebase;
mod draft;
mod holes;
pub mod places;
pub mod reproduce;
pub mod rules;
mod site;
mod survey;
#[cfg(test)]
mod tests;
mod values;
