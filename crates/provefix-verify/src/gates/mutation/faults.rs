//! The ways in which the patch is made worse: each hunk reverted, and each mutant of the added code.

use std::ops::RangeInclusive;

use provefix_evidence::{Location, MutantFate, Observation};
use provefix_syntax::{DefinitionKind, Mutant, MutantKind, Revision, Source, Statement};

use crate::parallel::spread;
use crate::study::{Case, Study};
use crate::wording::code;

const MOST_MUTANTS: usize = 60;

pub struct Fault<'s> {
    pub revision: &'s Revision,
    pub hunk: usize,
    /// `None` for the reverted hunk.
    pub mutant: Option<Mutant>,
    pub text: Vec<u8>,
    /// The lines of which one must run for the fault to matter. `None` for code that runs on import.
    pub lines: Option<RangeInclusive<u32>>,
}

impl Fault<'_> {
    pub fn line(&self) -> u32 {
        self.mutant.as_ref().map_or(self.revision.hunks[self.hunk].after.start, |mutant| mutant.line)
    }

    pub fn is_run_by(&self, case: &Case) -> bool {
        case.observed.spawned || self.lines.as_ref().is_none_or(|lines| case.may_run(self.revision.path(), lines))
    }

    pub fn is_in_hunk_of(&self, other: &Self) -> bool {
        std::ptr::eq(self.revision, other.revision) && self.hunk == other.hunk
    }

    /// Whether it takes a whole step out of code that was there before. Each such step has to be needed.
    pub fn tests_necessity(&self) -> bool {
        let Some(mutant) = &self.mutant else { return true };
        let definition = self.revision.after.definition_at(mutant.line);
        let is_old =
            definition.is_some_and(|own| own.names.is_empty() || self.revision.before.counterpart(own).is_some());
        is_old && matches!(mutant.kind, MutantKind::Statement | MutantKind::Argument)
    }

    pub fn is_conjunct(&self) -> bool {
        self.mutant.as_ref().is_some_and(|mutant| mutant.kind == MutantKind::Conjunct)
    }

    pub fn note(&self, study: &Study<'_>, fate: MutantFate) {
        let location = Location { path: self.revision.path().to_owned(), line: self.line() };
        study.subject.notebook.add(Observation::Mutant { location, change: self.describe(), fate });
    }

    pub fn describe(&self) -> String {
        let Some(mutant) = &self.mutant else { return "this hunk reverted".to_owned() };
        let original = self.revision.after.slice(mutant.bytes.clone());
        match mutant.kind {
            MutantKind::Statement | MutantKind::Argument => {
                format!("{} left out", code(original.lines().next().unwrap_or_default()))
            }
            _ => format!("{} in place of {}", code(&mutant.replacement), code(&original)),
        }
    }
}

/// The innermost statement around an offset.
pub fn statement_at(statements: &[Statement], offset: usize) -> Option<&Statement> {
    statements
        .iter()
        .filter(|statement| statement.bytes.contains(&offset))
        .min_by_key(|statement| statement.bytes.len())
}

pub fn faults<'s>(study: &Study<'s>) -> Vec<Fault<'s>> {
    let (mut reverts, mut mutants) = (Vec::new(), Vec::new());
    for revision in &study.subject.sources {
        // A fault that leaves the meaning as it is, or that is no program, can show nothing.
        let is_real = |text: &[u8]| {
            let faulty = Source::parse(revision.path(), text);
            !faulty.means_the_same(&revision.after) && (!faulty.has_syntax_error() || revision.after.has_syntax_error())
        };
        let in_body = |line: u32, lines: RangeInclusive<u32>| {
            let function = revision.after.function_at(line)?;
            (*lines.start() > *function.lines.start()).then_some(lines)
        };
        let statements = revision.after.statements();
        for (index, hunk) in
            revision.hunks.iter().enumerate().filter(|(_, hunk)| !revision.only_supports(hunk, &study.subject.sources))
        {
            let text = revision.with_hunks(|other| other != index);
            let [_, definitions] = revision.definitions_of(hunk);
            let lines = match definitions[..] {
                [only] if only.kind == DefinitionKind::Function && hunk.after.start > *only.lines.start() + 1 => {
                    Some(only.lines.clone())
                }
                _ => None,
            };
            reverts.extend(is_real(&text).then_some(Fault { revision, hunk: index, mutant: None, text, lines }));
        }
        for mutant in revision.mutants() {
            let Some(statement) = statement_at(&statements, mutant.bytes.start) else { continue };
            let added = revision.added().find(|token| mutant.subject.contains(&token.offset));
            let Some(hunk) = added.and_then(|token| revision.hunk_at(token.line)) else { continue };
            // Without its definition a name cannot be used, which says nothing about the tests.
            let defines =
                revision.after.definition_at(mutant.line).is_some_and(|own| own.kind == DefinitionKind::Assignment);
            let text = revision.after.replaced(&mutant.bytes, &mutant.replacement);
            if !(defines && mutant.kind == MutantKind::Statement) && is_real(&text) {
                let lines = in_body(mutant.line, *statement.lines.start()..=mutant.line);
                mutants.push(Fault { revision, hunk, mutant: Some(mutant), text, lines });
            }
        }
    }
    let (steps, others): (Vec<_>, Vec<_>) = mutants.into_iter().partition(Fault::tests_necessity);
    let others = spread(others, |fault| (fault.revision.path(), fault.line()));
    let room = MOST_MUTANTS.saturating_sub(steps.len()).max(MOST_MUTANTS / 2);
    let mutants = steps.into_iter().chain(others.into_iter().take(room)).collect();
    reverts.into_iter().chain(afford(mutants, study.subject.session.base.most_mutants())).collect()
}

/// Where there are too many, the kinds of mutant get even shares.
fn afford(mutants: Vec<Fault<'_>>, most: usize) -> Vec<Fault<'_>> {
    if mutants.len() <= most {
        return mutants;
    }
    let kind = |fault: &Fault<'_>| fault.mutant.as_ref().map(|mutant| mutant.kind);
    let mut chosen: Vec<_> = spread(mutants, kind).into_iter().take(most).collect();
    chosen.sort_by_key(kind);
    chosen
}
