//! Runs the `provefix` binary on the projects in `testdata/`. It needs the sandbox, git, Python, a package index and the
//! C tools of `scripts/lib.sh`.
#![allow(clippy::unwrap_used)]

mod case;
mod examples;
mod folder;
mod index;
mod outcome;
mod python;

mod advisories;
mod agents;
mod alerts;
mod backport;
mod bad_input;
mod bad_tests;
mod branches;
mod c;
mod catalog;
mod compiled;
mod dashboard;
mod deliver;
mod evidence;
mod flaky_tests;
mod forks;
mod inputs;
mod intake;
mod interruption;
mod isolation;
mod long_suites;
mod models;
mod node;
mod right_patches;
mod scripts;
mod serve;
mod services;
mod tampering;
mod upgrades;
mod verdicts;
mod wrong_patches;
