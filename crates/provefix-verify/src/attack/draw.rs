//! Derives the inputs to try, after the patch is frozen.

use provefix_catalog::{Effect, Probe, respellings, with_words_of};
use provefix_project::Input;

use crate::experiment::Experiment;
use crate::parallel::{interleave, spread};
use crate::study::{Case, Kind, Study};

const MOST_TESTS: usize = 4;
const MOST_INPUTS_OF_A_TEST: usize = 2;
const MOST_INPUTS: usize = 90;
const MOST_SLOW_INPUTS: usize = 32;
const MOST_AT_OTHER_INPUTS: usize = 64;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    /// The attack, written another way.
    Attack,
    /// The attack with a part of another input, which may have made it legitimate.
    Crossing,
    /// An attack on another input of the changed code than the reproducer's.
    OtherInput,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Source {
    /// Variants of the test's own input.
    Reproducer,
    /// The class's probes.
    Catalog,
}

pub fn draw<'s>(study: &'s Study<'_>, source: Source) -> Vec<(Origin, Experiment<'s>)> {
    let mut reds: Vec<&Case> = study.reds().filter(|case| !study.payloads(case).is_empty()).collect();
    reds.sort_by_key(|case| (!study.payloads(case).iter().any(|input| study.suspects(input)), case.is_slow()));
    let reds = spread(reds, |case| (case.green.family.clone(), case.observed.lines.clone()));
    let mut lists = Vec::new();
    let mut probed: Vec<(&Case, usize)> = Vec::new();
    for case in reds.iter().copied().take(MOST_TESTS) {
        for (rank, input) in study.payloads(case).into_iter().take(MOST_INPUTS_OF_A_TEST).enumerate() {
            let as_list = |origin, probes: Vec<Probe>| -> Vec<_> {
                probes.into_iter().filter_map(|probe| Some((origin, Experiment::new(case, input, probe)?))).collect()
            };
            // The class's probes replace the whole input, so once for each way into the code is enough.
            let is_new =
                |(other, other_rank): &(&Case, usize)| other.green.family != case.green.family || *other_rank != rank;
            if source == Source::Catalog && probed.iter().all(is_new) {
                lists.push(as_list(Origin::Attack, class_probes(study, case, input, rank == 0)));
                probed.push((case, rank));
            }
            if source == Source::Reproducer && (rank == 0 || study.suspects(input) || study.class.is_none()) {
                lists.push(as_list(Origin::Attack, respellings(&input.data, &study.material())));
                let others: Vec<&[u8]> = case.observed.inputs.iter().map(|other| other.data.as_slice()).collect();
                lists.push(as_list(Origin::Crossing, with_words_of(&input.data, &others)));
            }
        }
    }
    // The first test's lists are tried whole.
    let rest = lists.split_off(lists.len().min(if source == Source::Catalog { 1 } else { 2 }));
    let most = if reds.first().is_some_and(|case| case.is_slow()) { MOST_SLOW_INPUTS } else { MOST_INPUTS };
    let mut drawn = distinct(interleave(lists).into_iter().chain(interleave(rest)), most);
    if source == Source::Reproducer {
        drawn.extend(distinct(at_other_inputs(study, &reds), MOST_AT_OTHER_INPUTS));
        let typed = interleave(
            spread(study.reds(), |case| case.green.family.clone())
                .into_iter()
                .take(MOST_TESTS)
                .map(super::typed::experiments),
        );
        drawn.extend(distinct(typed.into_iter().map(|experiment| (Origin::Attack, experiment)), most / 2));
    }
    drawn
}

fn distinct<'s>(all: impl IntoIterator<Item = (Origin, Experiment<'s>)>, most: usize) -> Vec<(Origin, Experiment<'s>)> {
    let mut kept: Vec<(Origin, Experiment<'s>)> = Vec::new();
    for (origin, new) in all {
        let is_known = |(_, old): &(Origin, Experiment<'_>)| {
            std::ptr::eq(old.input, new.input) && old.probe.data == new.probe.data
        };
        if kept.len() < most && new.probe.data != new.input.data && !kept.iter().any(is_known) {
            kept.push((origin, new));
        }
    }
    kept
}

/// An input that does not look like an attack may be the very folder or command that the caller chose.
fn is_attack(study: &Study<'_>, case: &Case, input: &Input, is_likeliest: bool) -> bool {
    let is_any_wrong = study.class.is_some_and(|class| class.other_inputs.is_some());
    study.suspects(input) || (is_likeliest && (is_any_wrong || !case.targets(&input.data).is_empty()))
}

/// Whether a red test has an input whose place the class's probes can take.
pub fn takes_probes(study: &Study<'_>) -> bool {
    study.reds().any(|case| study.payloads(case).first().is_some_and(|input| is_attack(study, case, input, true)))
}

fn class_probes(study: &Study<'_>, case: &Case, input: &Input, is_likeliest: bool) -> Vec<Probe> {
    let session = study.subject.session;
    let root = session.executor.root();
    let folders: Vec<String> = case
        .observed
        .folders
        .iter()
        .map(|folder| folder.strip_prefix(root).unwrap_or(folder).trim_start_matches('/').to_owned())
        .collect();
    let folders = folders.get(1..).unwrap_or_default();
    let Some(class) = study.class.filter(|_| is_attack(study, case, input, is_likeliest)) else { return Vec::new() };
    let mut probes = class.probes_for(&input.data, &session.marks, root, folders);
    // The project may add an ending to the name, or want a file of one kind. The attack's own target suits it.
    if let Some((folder, _)) = case.targets(&input.data).first().and_then(|path| path.rsplit_once('/')) {
        let name = String::from_utf8_lossy(&input.data).rsplit(['/', '\\']).next().unwrap_or_default().to_owned();
        probes.splice(..0, class.probes_at(&format!("{folder}/{name}")));
    }
    if class.effects.contains(&Effect::Markup) {
        probes.extend(class.probes_in_quotes(&input.data, &session.marks, root));
    }
    probes
}

/// A bare word that the regression test's author sends in as legitimate. It is no query or command by design.
fn is_plain_control(case: &Case, input: &Input) -> bool {
    matches!(case.kind, Kind::Control) && input.data.iter().all(|byte| byte.is_ascii_alphanumeric() || *byte == b'_')
}

fn at_other_inputs<'s>(study: &'s Study<'_>, reds: &[&Case]) -> Vec<(Origin, Experiment<'s>)> {
    let Some((class, leading)) = study.class.and_then(|class| Some((class, class.other_inputs.as_ref()?))) else {
        return Vec::new();
    };
    let (marks, root) = (&study.subject.session.marks, study.subject.session.executor.root());
    let attack =
        reds.first().and_then(|case| study.payloads(case).into_iter().next()).map_or(&[][..], |input| &input.data);
    let mut probes = class.probes_for(b"", marks, root, &[]);
    probes.retain(|probe| leading.contains(&probe.technique));
    let by_depth = class.effects.contains(&Effect::Overflow);
    // A test may shrink the stack, so that a short input overflows it.
    let stack_limit = reds.first().filter(|_| by_depth).and_then(|case| case.observed.stack_limit);
    probes.push(Probe { stack_limit, ..marks.aim(attack, root) });
    let cases = spread(study.legitimate(), |case| {
        (case.observed.lines.clone(), case.observed.calls.first().map(|call| call.function.clone()))
    });
    let mut seen: Vec<&Input> = Vec::new();
    let sites = cases.into_iter().map(|case| {
        let mut inputs = study.own_inputs(case);
        inputs.retain(|input| {
            (input.reaches || by_depth || is_plain_control(case, input))
                && seen.iter().all(|other| other.data != input.data)
        });
        inputs.truncate(if by_depth { 1 } else { 8 });
        seen.extend(&inputs);
        inputs.into_iter().map(|input| (case, input)).collect()
    });
    let mut sites: Vec<(&Case, &Input)> = interleave(sites.collect::<Vec<Vec<_>>>());
    sites.sort_by_key(|(case, input)| {
        (!input.embedded && !is_plain_control(case, input), !matches!(case.kind, Kind::Control))
    });
    let sites = sites.into_iter().take(if by_depth { 6 } else { usize::MAX });
    let at_site = |(case, input)| probes.iter().filter_map(move |probe| Experiment::new(case, input, probe.clone()));
    sites.flat_map(at_site).map(|experiment| (Origin::OtherInput, experiment)).collect()
}
