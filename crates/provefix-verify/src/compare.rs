//! Compares what one test saw on two trees.

use std::collections::BTreeMap;

use provefix_project::{Call, CallResult, Observed};

use crate::wording::{code, shorten};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Change {
    /// The first tree returns, and the second raises.
    Refuses,
    /// The first tree raises, and the second returns.
    Accepts,
    /// They return different values. These are the names of the parts that differ.
    Alters(Vec<String>),
}

#[derive(Clone, Debug)]
pub struct Difference {
    /// The number of the call, among the test's calls into the project.
    pub call: usize,
    pub change: Change,
}

/// Each call at which the two differ, up to where they stop making the same calls. Error types are not compared.
pub fn differences(first: &Observed, second: &Observed) -> Vec<Difference> {
    let pairs = first.calls.iter().zip(&second.calls).take_while(|(left, right)| left.function == right.function);
    let mut found = Vec::new();
    for (call, (left, right)) in pairs.enumerate() {
        let change = match (&left.result, &right.result) {
            (CallResult::Returned(_), CallResult::Raised(_)) => Change::Refuses,
            (CallResult::Raised(_), CallResult::Returned(_)) => Change::Accepts,
            (CallResult::Returned(left), CallResult::Returned(right)) => Change::Alters(differing_parts(left, right)),
            (CallResult::Raised(_), CallResult::Raised(_)) => continue,
        };
        if change != Change::Alters(Vec::new()) {
            found.push(Difference { call, change });
        }
    }
    found
}

/// An attribute that only one value has is no difference: a fix may add one.
fn differing_parts(left: &BTreeMap<String, String>, right: &BTreeMap<String, String>) -> Vec<String> {
    let differs = |(name, value): &(&String, &String)| right.get(*name).is_some_and(|other| other != *value);
    left.iter().filter(differs).map(|(name, _)| name.clone()).collect()
}

/// The first difference that does not also show between two runs on the first tree, as a time or an id would.
pub fn steady_difference(first: &Observed, first_again: &Observed, second: &Observed) -> Option<Difference> {
    let noise = differences(first, first_again);
    differences(first, second).into_iter().find_map(|mut difference| {
        match (
            &mut difference.change,
            noise.iter().find(|noise| noise.call == difference.call).map(|noise| &noise.change),
        ) {
            (_, None) => {}
            (Change::Alters(parts), Some(Change::Alters(noisy))) => parts.retain(|part| !noisy.contains(part)),
            _ => return None,
        }
        (difference.change != Change::Alters(Vec::new())).then_some(difference)
    })
}

/// Whether `third` does at this call what `first` does.
pub fn sides_with(first: &Observed, third: &Observed, difference: &Difference) -> bool {
    let same_call = first
        .calls
        .get(difference.call)
        .zip(third.calls.get(difference.call))
        .is_some_and(|(left, right)| left.function == right.function);
    same_call
        && differences(first, third).iter().filter(|other| other.call == difference.call).all(|other| {
            match (&other.change, &difference.change) {
                (Change::Alters(theirs), Change::Alters(ours)) => ours.iter().any(|part| !theirs.contains(part)),
                (Change::Alters(_), Change::Refuses) => true,
                _ => false,
            }
        })
}

pub fn acts_alike(first: &Observed, second: &Observed) -> bool {
    first.calls.len() == second.calls.len() && first.effects == second.effects && differences(first, second).is_empty()
}

pub fn raises(observed: &Observed) -> bool {
    observed.calls.iter().any(|call| matches!(call.result, CallResult::Raised(_)))
}

impl Difference {
    /// What the call does on one tree, in words.
    pub fn on(&self, observed: &Observed) -> String {
        match observed.calls.get(self.call) {
            None => "is not called".to_owned(),
            Some(Call { result: CallResult::Raised(error), .. }) => format!("raises {}", code(&error.to_string())),
            Some(Call { result: CallResult::Returned(parts), .. }) => {
                let name = if let Change::Alters(names) = &self.change {
                    names.first().map_or("", String::as_str)
                } else {
                    ""
                };
                let value = code(&shorten(parts.get(name).map_or("", String::as_str), 100));
                if name.is_empty() { format!("returns {value}") } else { format!("returns {value} at {}", code(name)) }
            }
        }
    }

    pub fn describe(&self, base: &Observed, patch: &Observed) -> String {
        let function = base.calls.get(self.call).map_or("", |call| &call.function);
        format!("{} {} on the base, and {} on the patch", code(function), self.on(base), self.on(patch))
    }
}
