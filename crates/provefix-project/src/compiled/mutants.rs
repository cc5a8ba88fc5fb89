//! One build for all the mutants that compile side by side. Any other gets a build of its own when it is run.

use std::collections::BTreeSet;

use provefix_evidence::File;
use provefix_sandbox::Executor;
use provefix_syntax::Source;

use super::CompiledProject;
use super::builds::{Build, Mode, key};
use super::setup::LENIENT;
use crate::{Result, Start};

/// A compiler reports errors of one kind at a time.
const MOST_ROUNDS: usize = 4;

impl CompiledProject {
    pub(super) fn build_together(
        &self,
        executor: &dyn Executor,
        start: &Start,
        mutants: &[(&str, &[u8])],
    ) -> Result<()> {
        let toolchain = self.setup.toolchain;
        let with = |(path, text): &(&str, &[u8])| {
            let mut start = start.clone();
            start.edits.insert((*path).to_owned(), Some(File::new(*text)));
            start
        };
        let starts: Vec<Start> = mutants.iter().map(with).collect();
        let text = |(start, (path, _)): (&Start, &(&str, &[u8]))| self.files(start).bytes(path).unwrap_or_default();
        let texts: Vec<Vec<u8>> = starts.iter().zip(mutants).map(text).collect();
        let (plain, paths) =
            (self.files(start), BTreeSet::from_iter(mutants.iter().map(|(path, _)| (*path).to_owned())));
        // The number 0 stands for no mutant.
        let mut left: BTreeSet<usize> = (1..=mutants.len()).collect();
        for _ in 0..MOST_ROUNDS {
            let (mut files, mut branches, mut switched) = (plain.clone(), Vec::new(), Vec::new());
            for path in &paths {
                let own = left.iter().filter(|number| mutants[*number - 1].0 == path);
                let own: Vec<(usize, &[u8])> = own.map(|number| (*number, &*texts[number - 1])).collect();
                let source = Source::parse(path, plain.bytes(path).unwrap_or_default());
                let (text, lines) = source.switched(&own, toolchain.facts().chosen_mutant);
                if !lines.is_empty() {
                    files.write(path, text);
                    switched.push(path);
                }
                branches.extend(lines.into_iter().map(|(number, lines)| (number, path, lines)));
            }
            left = branches.iter().map(|(number, ..)| *number).collect();
            if left.is_empty() {
                break;
            }
            toolchain.link_tap(&mut files, &switched);
            let build = self.setup.compile(executor, &self.base, &files, &self.targets(start), LENIENT)?;
            if build.inventory.errors.is_empty() {
                for number in left {
                    let own = Build { mutant: Some(number), ..build.clone() };
                    self.builds.get_or_make(key(&starts[number - 1], Mode::Plain), || Ok(own))?;
                }
                break;
            }
            let places: Vec<_> = build.inventory.errors.iter().filter_map(|error| error.places.first()).collect();
            let blamed = branches
                .iter()
                .filter(|(_, path, lines)| places.iter().any(|own| own.0 == **path && lines.contains(&own.1)));
            if blamed.filter(|(number, ..)| left.remove(number)).count() == 0 {
                break;
            }
        }
        Ok(())
    }
}
