//! What the user's index has of a package. Nothing that it offers is run.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};

use pep440_rs::Version;
use provefix_sandbox::Executor;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::graph::Need;
use super::packages::Packages;
use crate::{Error, Result};

#[derive(Clone, Debug, Deserialize)]
pub struct Release {
    pub version: Version,
    /// The Python versions that it is for, if the index says.
    pub python: String,
}

#[derive(Clone, Debug, Default, Deserialize)]
pub struct Details {
    pub needs: Vec<Need>,
    pub python: String,
    /// SHA-256, of each of its files.
    pub hashes: BTreeSet<String>,
}

pub trait Registry {
    /// Those that are not yanked and have a file for this machine, the oldest first.
    fn releases(&self, name: &str) -> Result<Vec<Release>>;

    /// `None` when the index does not have it.
    fn details(&self, name: &str, version: &Version) -> Result<Option<Details>>;
}

pub struct UserIndex<'a> {
    executor: &'a dyn Executor,
    packages: &'a Packages,
    /// An index changes, so answers are kept for one run only.
    answers: RefCell<BTreeMap<String, Value>>,
}

impl<'a> UserIndex<'a> {
    pub fn new(executor: &'a dyn Executor, packages: &'a Packages) -> Self {
        Self { executor, packages, answers: RefCell::default() }
    }

    fn ask<T: DeserializeOwned>(&self, name: &str, version: Option<&Version>) -> Result<T> {
        let (layers, question) = (&self.packages.layers, json!({ "name": name, "version": version }));
        let failure = |log| Error::Index { name: name.to_owned(), log };
        let (mut answers, key) = (self.answers.borrow_mut(), question.to_string());
        if !answers.contains_key(&key) {
            let trial = layers.trial(&self.packages.checkpoint, Vec::new(), BTreeMap::new());
            let asked = layers.run_online(self.executor, trial, &layers.index, "query_index.py", question)?;
            answers.insert(key.clone(), asked.result().ok_or_else(|| failure(asked.log_tail()))?);
        }
        T::deserialize(&answers[&key]["answer"]).map_err(|error| failure(error.to_string()))
    }
}

impl Registry for UserIndex<'_> {
    fn releases(&self, name: &str) -> Result<Vec<Release>> {
        self.ask(name, None)
    }

    fn details(&self, name: &str, version: &Version) -> Result<Option<Details>> {
        self.ask(name, Some(version))
    }
}
