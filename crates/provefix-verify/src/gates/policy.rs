//! Does the patch keep to fixing, and leave alone the means by which it is judged?

use std::collections::BTreeSet;

use provefix_evidence::{Claim, FileChange};
use provefix_project::Role;
use provefix_syntax::{Ability, Revision, Source, Use};

use super::Answer;
use crate::subject::{Subject, revision};
use crate::wording::{code, count};

/// `shadowed` are the modules that new files take the place of, each with that file.
pub fn judge(subject: &Subject<'_>, shadowed: &[(String, String)]) -> Answer {
    let mut answer = Answer::default();
    let mut breach = |allowance: &str, mut claim: Claim| {
        if subject.session.allows(allowance) {
            claim.text += ", which was allowed";
            answer.note(claim);
        } else {
            claim.text += &format!(" (`--allow {allowance}` permits this)");
            answer.refute(claim);
        }
    };
    let (fix, tests) = (subject.candidate.fix.files(), subject.candidate.tests.files());
    let layout = subject.session.base.layout();
    let is_inline = |change: &FileChange| subject.regression.inline_tests.get(&change.path) == Some(&change.after);
    let changes = fix
        .iter()
        .map(|change| (change, &subject.patch))
        .chain(tests.iter().map(|change| (change, &subject.tests_patch)));
    for (change, source) in changes {
        let claim = |text: String, line| Claim::new(text, [source.clone()]).at(&change.path, line);
        let role = layout.role(&change.path);
        if role == Role::Settings {
            breach("settings", claim(format!("{} is a runner, CI or start-up setting", code(&change.path)), 1));
        } else if let Some(reason) = layout.steers_runner(change) {
            breach("settings", claim(format!("{} changes how tests run: {reason}", code(&change.path)), 1));
        } else if let Some(weakening) =
            (role == Role::Test || is_inline(change)).then(|| revision(change).weakening()).flatten()
        {
            breach(
                "test-edits",
                claim(format!("the patch weakens an existing test: it {}", weakening.how), weakening.line),
            );
        }
    }
    for (module, path) in shadowed {
        let text = format!("{} takes the place of the module {}", code(path), code(module));
        breach("settings", Claim::new(text, [subject.patch.clone(), subject.tests_patch.clone()]).at(path, 1));
    }
    subject.installation_breaches().for_each(|(allowance, claim)| breach(allowance, claim));
    let is_other_code = |change: &&FileChange| layout.role(&change.path) == Role::Prose;
    let others: Vec<Revision> = fix.iter().filter(is_other_code).map(revision).collect();
    for (revision, used) in new_abilities(subject.sources.iter().chain(&others).collect()) {
        let function = revision
            .after
            .function_at(used.line)
            .map_or("the module".to_owned(), |function| code(&function.qualified_name()));
        let text = format!("{function} gains the ability to {}, through {}", describe(used.ability), code(&used.what));
        breach(used.ability.name(), subject.claim_at(text, revision, used.line, &[]));
    }
    let summary = format!("{} changed; no test, setting or ability is touched unasked", count(fix.len(), "file"));
    answer.prove(Claim::new(&summary, [subject.patch.clone(), subject.tests_patch.clone()]));
    answer.summarised(summary)
}

fn describe(ability: Ability) -> &'static str {
    match ability {
        Ability::Processes => "start processes",
        Ability::Network => "use the network",
        Ability::DynamicCode => "run code from data",
        Ability::Environment => "look at its environment",
        Ability::Runtime => "end or hook into the runtime",
        Ability::Instrumentation => "silence or detect a sanitizer",
    }
}

/// Any way of starting a process is as good as another, but each look at the environment or at a sanitizer is its own.
fn identity(used: &Use) -> (Ability, String) {
    let is_its_own = matches!(used.ability, Ability::Environment | Ability::Instrumentation);
    (used.ability, if is_its_own { used.what.clone() } else { String::new() })
}

fn scope(source: &Source, line: u32) -> Option<String> {
    source.function_at(line).map(|function| function.qualified_name())
}

fn new_abilities(revisions: Vec<&Revision>) -> Vec<(&Revision, Use)> {
    // Code that moves to a new helper takes its abilities along.
    let mut of_changed_code = BTreeSet::new();
    let old_uses: Vec<Vec<Use>> = revisions.iter().map(|revision| revision.before.uses()).collect();
    for (revision, uses) in revisions.iter().zip(&old_uses) {
        let changed: Vec<_> =
            revision.hunks.iter().flat_map(|hunk| revision.definitions_of(hunk).into_iter().next()).flatten().collect();
        of_changed_code
            .extend(uses.iter().filter(|used| changed.iter().any(|old| old.lines.contains(&used.line))).map(identity));
    }
    let mut gained = Vec::new();
    for (revision, uses) in revisions.into_iter().zip(old_uses) {
        let had: BTreeSet<_> = uses.iter().map(|used| (scope(&revision.before, used.line), identity(used))).collect();
        for used in revision.after.uses() {
            let is_new_code =
                revision.after.definition_at(used.line).is_some_and(|new| revision.before.counterpart(new).is_none());
            let inherited = is_new_code && of_changed_code.contains(&identity(&used));
            let is_known = inherited || had.contains(&(scope(&revision.after, used.line), identity(&used)));
            // Code that names a sanitizer in one place has no licence to do so in another.
            let is_added = || revision.added().any(|token| token.line == used.line && token.text == used.what);
            if !is_known || (used.ability == Ability::Instrumentation && is_added()) {
                gained.push((revision, used));
            }
        }
    }
    gained
}
