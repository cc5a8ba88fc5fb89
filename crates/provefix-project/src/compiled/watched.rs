//! Builds with hooks. Only the compiler knows which hooks fit, so those that it objects to are left out.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::RangeInclusive;

use provefix_evidence::Sha256;
use provefix_sandbox::Executor;
use provefix_syntax::{Hook, HookKind, Source};

use super::builds::Build;
use super::setup::LENIENT;
use super::{CompileError, CompiledProject, Files};
use crate::{Result, Role, Start};

/// From this round on, a file with an error loses all its hooks.
const PATIENT_ROUNDS: usize = 5;

struct Hooked {
    source: Source,
    hooks: Vec<Hook>,
}

impl Hooked {
    fn lines(&self) -> BTreeSet<u32> {
        self.hooks.iter().filter(|hook| hook.kind == HookKind::Line).map(|hook| *hook.lines.start()).collect()
    }

    /// The hooks to blame for an error on these lines: the most delicate kind that is there, or else in their functions.
    fn suspects(&self, lines: &[u32]) -> Vec<usize> {
        let functions = lines.iter().filter_map(|line| Some(self.source.function_at(*line)?.lines.clone()));
        let scopes: [Vec<RangeInclusive<u32>>; 3] = [
            lines.iter().map(|line| *line..=*line).collect(),
            functions.collect(),
            std::iter::once(0..=u32::MAX).collect(),
        ];
        let within = |scope: &Vec<RangeInclusive<u32>>| {
            let meets = |hook: &Hook| {
                scope.iter().any(|own| own.start() <= hook.lines.end() && hook.lines.start() <= own.end())
            };
            let kind = self.hooks.iter().filter(|hook| meets(hook)).map(|hook| hook.kind).min()?;
            Some(
                (0..self.hooks.len())
                    .filter(|index| self.hooks[*index].kind == kind && meets(&self.hooks[*index]))
                    .collect(),
            )
        };
        scopes.iter().find_map(within).unwrap_or_default()
    }

    /// Says whether any hook went.
    fn drop_suspects(&mut self, errors: &[CompileError], spares_others: bool) -> bool {
        let mut blamed = BTreeSet::new();
        for error in errors {
            let own = error.places.iter().filter(|(path, _)| path == self.source.path());
            match &own.map(|(_, line)| *line).collect::<Vec<_>>()[..] {
                [] => {}
                lines if spares_others => blamed.extend(self.suspects(lines)),
                _ => blamed.extend(0..self.hooks.len()),
            }
        }
        let mut index = 0..;
        self.hooks.retain(|_| index.next().is_some_and(|index| !blamed.contains(&index)));
        !blamed.is_empty()
    }
}

impl CompiledProject {
    fn is_product(&self, path: &str) -> bool {
        let toolchain = self.setup.toolchain;
        path.ends_with(toolchain.facts().extension)
            && toolchain.role(path) == Role::Source
            && !path.starts_with("vendor/")
    }

    /// The tree with a hook in each function, which all other watched builds start from.
    fn build_profiled(&self, executor: &dyn Executor) -> Result<Build> {
        let files = self.files(&Start::default());
        let hooked = files.paths().filter(|path| self.is_product(path)).filter_map(|path| {
            let source = Source::parse(path, files.bytes(path)?);
            let hooks = source.source_hooks().into_iter().filter(|hook| hook.kind != HookKind::Line).collect();
            Some(Hooked { source, hooks })
        });
        self.build_hooked(executor, &self.base, files.clone(), hooked.collect(), &[])
    }

    pub(super) fn build_watched(&self, executor: &dyn Executor, start: &Start, own: Files<'_>) -> Result<Build> {
        let profiled = self.builds.get_or_make(Sha256::of("profiled"), || self.build_profiled(executor))?;
        if own.edits.is_empty() && start.test_files.is_empty() {
            return Ok((*profiled).clone());
        }
        let source = |path: &str| Some(Source::parse(path, own.bytes(path)?));
        let mut names = BTreeSet::new();
        for source in own.paths().filter(|path| self.is_product(path)).filter_map(source) {
            let tests = source.inline_tests();
            let functions =
                source.functions().filter(|own| tests.iter().all(|test| !test.bytes.contains(&own.bytes.start)));
            names.extend(functions.flat_map(|function| function.names.clone()));
        }
        let paths: BTreeSet<&String> =
            own.edits.keys().filter(|path| self.is_product(path)).chain(&start.test_files).collect();
        let hooked = paths.into_iter().filter_map(|path| {
            let (source, is_product) = (source(path)?, self.is_product(path));
            let (mut hooks, tests) = (source.test_hooks(&|name| names.contains(name)), source.inline_tests());
            hooks.retain(|hook| !is_product || tests.iter().any(|test| test.lines.contains(hook.lines.start())));
            hooks.extend(if is_product { source.source_hooks() } else { Vec::new() });
            Some(Hooked { source, hooks })
        });
        let edits = profiled.edits.clone().into_iter().chain(own.edits.clone()).collect();
        self.build_hooked(executor, &profiled, Files { edits, ..own.clone() }, hooked.collect(), &self.targets(start))
    }

    fn build_hooked(
        &self,
        executor: &dyn Executor,
        parent: &Build,
        mut files: Files<'_>,
        mut hooked: Vec<Hooked>,
        targets: &[String],
    ) -> Result<Build> {
        let all_lines: Vec<BTreeSet<u32>> = hooked.iter().map(Hooked::lines).collect();
        let mut round = 0;
        loop {
            hooked.iter().for_each(|file| files.write(file.source.path(), file.source.hooked(&file.hooks)));
            let paths: Vec<String> =
                hooked.iter().filter(|file| !file.hooks.is_empty()).map(|file| file.source.path().to_owned()).collect();
            self.setup.toolchain.link_tap(&mut files, &Vec::from_iter(&paths));
            let build = self.setup.compile(executor, parent, &files, targets, LENIENT)?;
            round += 1;
            let drop = |file: &mut Hooked| file.drop_suspects(&build.inventory.errors, round < PATIENT_ROUNDS);
            if hooked.iter_mut().map(drop).filter(|dropped| *dropped).count() == 0 {
                let whole = hooked.iter().zip(all_lines).filter(|(file, lines)| file.lines() == *lines);
                let traced: BTreeMap<_, _> =
                    whole.map(|(file, lines)| (file.source.path().to_owned(), lines)).collect();
                return Ok(Build { traced, ..build });
            }
        }
    }
}
