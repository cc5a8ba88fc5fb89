//! Carries chosen tests of the fixed release over to the base's test files, and changes no test that is there.

use std::collections::BTreeSet;

use provefix_syntax::{Definition, DefinitionKind, Hunk, Revision, Source};

pub fn is_test(definition: &Definition) -> bool {
    definition.kind == DefinitionKind::Function && definition.names.iter().any(|name| name.starts_with("test"))
}

/// The old file with the `chosen` tests, by qualified name, and with the helpers and imports that are new.
pub fn ported(revision: &Revision, chosen: &BTreeSet<String>) -> Vec<u8> {
    let is_chosen = |own: &Definition| chosen.contains(&own.qualified_name());
    let is_new = |own: &Definition| revision.before.counterpart(own).is_none();
    let text = without(&revision.after, &|own| is_test(own) && is_new(own) && !is_chosen(own));
    let source = Source::parse(revision.path(), text);
    let has_members = |class: &Definition| {
        let owner = format!("{}.", class.qualified_name());
        let members = |source: &Source| source.definitions().iter().any(|own| own.owner == owner && is_test(own));
        members(&source) || !members(&revision.after)
    };
    let emptied: Vec<String> = (source.definitions().iter())
        .filter(|own| own.kind == DefinitionKind::Class && is_new(own) && !has_members(own))
        .map(|class| format!("{}.", class.qualified_name()))
        .collect();
    let is_emptied =
        |own: &Definition| emptied.iter().any(|class| format!("{}.", own.qualified_name()).starts_with(class));
    let source = Source::parse(revision.path(), without(&source, &is_emptied));
    // An import that only the other tests need may name what the base lacks.
    let is_used = |name: &String| {
        let is_use = |line| {
            source
                .definition_at(line)
                .is_some_and(|user| is_chosen(user) || !is_test(user) && user.kind != DefinitionKind::Import)
        };
        source.tokens().iter().any(|token| token.text == *name && is_use(token.line))
    };
    let is_idle = |own: &Definition| {
        own.kind == DefinitionKind::Import && is_new(own) && !own.names.is_empty() && !own.names.iter().any(is_used)
    };
    let pruned = Revision::new(revision.path(), revision.before.text(), &without(&source, &is_idle));
    let is_wanted = |hunk: &Hunk| {
        let only_adds = hunk.removed.iter().all(|old| hunk.added.iter().any(|new| new.text == old.text));
        let [old, new] = pruned.definitions_of(hunk);
        let has_code = |own: &&&Definition| hunk.added.iter().any(|token| own.lines.contains(&token.line));
        let mut written = new.iter().filter(has_code).peekable();
        let is_needed =
            written.peek().is_some() || (old.is_empty() && hunk.before.is_empty() && revision.before.text().is_empty());
        only_adds && is_needed && written.all(|own| is_chosen(own) || is_new(own) || own.kind == DefinitionKind::Import)
    };
    pruned.with_hunks(|index| is_wanted(&pruned.hunks[index]))
}

/// Each definition goes with the blank lines before it.
fn without(source: &Source, is_dropped: &dyn Fn(&Definition) -> bool) -> Vec<u8> {
    let lines: Vec<&[u8]> = source.text().split_inclusive(|byte| *byte == b'\n').collect();
    let mut dropped = BTreeSet::new();
    for definition in source.definitions().iter().filter(|own| is_dropped(own)) {
        let blank =
            (1..*definition.lines.start()).rev().take_while(|line| lines[*line as usize - 1].trim_ascii().is_empty());
        dropped.extend(blank.chain(definition.lines.clone()));
    }
    lines.iter().zip(1..).filter(|(_, number)| !dropped.contains(number)).flat_map(|(line, _)| line.to_vec()).collect()
}
