//! Finds adapters that show a place's flaw by running it, and makes the regression test from them.

use std::collections::{BTreeMap, BTreeSet};

use provefix_evidence::{ChangeSet, Claim, Edits, File, FileChange, NotReproduced, Source};
use provefix_project::{FailureKind, Plan, Start, TestResult, Watch};
use provefix_verify::{Error, Session};

use super::adapter::{self, Access, Adapter};
use super::codebase::Codebase;
use super::draft::{Kit, Sender, Style, identifier, reserved_names};
use super::places::Place;
use super::survey::{Target, survey, targets};
use crate::scope::Obstacle;

const MOST_ADAPTERS: usize = 400;
const MOST_PROBED: usize = 36;
const MOST_ENTRIES: usize = 3;
const MOST_ATTACKED: usize = 5;
const MOST_OTHERS: usize = 3;
/// An adapter may start a server, and never return.
const IDLE_SECONDS: f64 = 5.0;
const LONGEST_EXPECTATION: usize = 160;

#[derive(Clone)]
pub struct Reproduction {
    pub tests: ChangeSet,
    /// Says which entry point was driven.
    pub note: String,
}

pub type Outcome = Result<Reproduction, Obstacle>;

struct Lab<'a> {
    session: &'a Session<'a>,
    place: &'a Place<'a>,
    style: Style,
    targets: Vec<Target>,
    logs: Vec<Source>,
}

/// What one adapter did with every probe and control.
struct Trial<'a> {
    sender: Sender<'a>,
    lines: BTreeSet<u32>,
}

/// `given` is the text of the user's adapter.
pub fn reproduce<'a>(
    session: &'a Session<'a>,
    codebase: &Codebase<'_>,
    place: &'a Place<'a>,
    given: Option<&str>,
) -> Result<Outcome, Error> {
    let mut lab =
        Lab { session, place, style: Style::of(codebase), targets: targets(codebase, place), logs: Vec::new() };
    let mut names: Vec<&String> = place.sites.iter().flat_map(|site| &site.sink.forms).collect();
    names.retain({
        let mut seen = BTreeSet::new();
        move |name| seen.insert(*name)
    });
    let forms: Vec<_> = names.into_iter().map(|name| &place.class.recipe().forms[name]).collect();
    let (survey, log) =
        survey(session, codebase, place, &lab.targets, &forms, &lab.style, &reserved_names(place.class, &forms))?;
    lab.logs.push(log);
    let by_design: Vec<String> = place.sites.iter().flat_map(|site| site.leading_names()).collect();
    let (mut stopped, mut first_outcomes) = (Vec::new(), Vec::new());
    for form in forms {
        let kit = Kit::new(place, form, survey.module.as_deref(), given.unwrap_or_default());
        let mut adapters = match given {
            Some(text) => adapter::from_user(&provefix_syntax::Source::parse("adapter.py", text), form),
            None => adapter::from_survey(&survey, &lab.targets, form, &by_design),
        };
        adapters.truncate(MOST_ADAPTERS);
        let mut reaching = lab.reaching(&kit, &adapters)?;
        // What only a private function lets through is no flaw if its callers stop it.
        if reaching.iter().any(|own| own.rank.0 < Access::Private) {
            reaching.retain(|own| own.rank.0 < Access::Private);
        }
        for of_entry in reaching.chunk_by(|left, right| left.entry == right.entry).take(MOST_ENTRIES) {
            let trials = lab.probe(&kit, &of_entry[..of_entry.len().min(MOST_PROBED)])?;
            first_outcomes.extend(trials.iter().filter_map(|trial| Some(trial.sender.controls.first()?.1.clone())));
            let senders = choose(trials);
            if !senders.is_empty() {
                return Ok(Ok(lab.finish(codebase, &kit, &senders)));
            }
            let entry = format!("`{}`", of_entry[0].entry);
            stopped.extend((!stopped.contains(&entry)).then_some(entry));
        }
    }
    let location = place.location();
    let only_raises = first_outcomes.first().filter(|_| first_outcomes.iter().all(|own| own.starts_with("raises")));
    let (reason, text) = match (stopped.is_empty(), given) {
        (false, _) if let Some(raises) = only_raises => (
            NotReproduced::NotReached,
            format!("no probe has an effect at {location}, but {} {raises} for ordinary input too", stopped[0]),
        ),
        (false, _) => (
            NotReproduced::ProbesStopped,
            format!("no probe has an effect at {location} through {}", stopped.join(" or ")),
        ),
        (true, Some(_)) => (NotReproduced::NotReached, format!("the given adapter does not reach {location}")),
        (true, None) => (NotReproduced::NotReached, format!("no adapter was found that reaches {location}")),
    };
    let claim = Claim::new(text, lab.logs).at(&location.path, location.line);
    let problems = Some(survey.problems.join("\n")).filter(|problems| !problems.is_empty() && stopped.is_empty());
    Ok(Err(Obstacle { reason, claim: Claim { excerpt: problems, ..claim } }))
}

impl Lab<'_> {
    /// Each case's result, in order.
    fn run(
        &mut self,
        purpose: &str,
        kit: &Kit,
        adapters: &[&Adapter],
        cases: &[(usize, bool, &str)],
    ) -> Result<Vec<Option<TestResult>>, Error> {
        if cases.is_empty() {
            return Ok(Vec::new());
        }
        let path = self.style.folder.clone() + &self.style.file.replace("{}", "provefix_adapters");
        let edits = Edits::from([(path.clone(), Some(File::new(kit.try_out(&self.style, adapters, cases))))]);
        let nearest = self.targets.iter().filter(|own| own.distance == 0).map(|own| (own.first, own.last));
        let watch = Watch { functions: BTreeMap::from([(self.place.location().path, nearest.collect())]) };
        let start = Start { edits, test_files: vec![path.clone()], is_terse: true, ..Start::default() };
        let plan = Plan { watch: Some(watch), idle_seconds: Some(IDLE_SECONDS), ..Plan::default() };
        let logged = self.session.run_on_base(purpose, start, plan)?;
        self.logs.push(logged.log);
        let mut by_id: BTreeMap<String, TestResult> =
            logged.run.results.into_iter().map(|own| (own.id.clone(), own)).collect();
        Ok((0..cases.len()).map(|index| by_id.remove(&format!("{path}::{}case[{index}]", self.style.prefix))).collect())
    }

    fn lines(&self, result: &Option<TestResult>) -> BTreeSet<u32> {
        let observed = result.as_ref().and_then(|result| result.observed.as_ref());
        observed.and_then(|observed| observed.lines.get(&self.place.location().path)).cloned().unwrap_or_default()
    }

    /// Whether a flagged line ran. One that runs on import counts when a function that uses its result runs.
    fn is_reached(&self, result: &Option<TestResult>) -> bool {
        let lines = self.lines(result);
        let is_run = |site: &super::site::Site<'_>| {
            site.whole.function().is_none() || lines.range(site.whole.lines()).next().is_some()
        };
        !lines.is_empty() && self.place.sites.iter().any(is_run)
    }

    fn reaching<'d>(&mut self, kit: &Kit, adapters: &'d [Adapter]) -> Result<Vec<&'d Adapter>, Error> {
        let adapters: Vec<&Adapter> = adapters.iter().collect();
        let pair = |(index, own): (usize, &&'d Adapter)| {
            [
                (index, false, own.original.as_ref().unwrap_or(&kit.controls[0]).as_str()),
                (index, true, kit.probes[0].1.as_str()),
            ]
        };
        let cases: Vec<_> = adapters.iter().enumerate().flat_map(pair).collect();
        let results = self.run("the adapters", kit, &adapters, &cases)?;
        let reached =
            adapters.iter().zip(results.chunks(2)).filter(|(_, pair)| pair.iter().any(|own| self.is_reached(own)));
        let mut reached: Vec<(&Adapter, &[Option<TestResult>])> =
            reached.map(|(adapter, pair)| (*adapter, pair)).collect();
        // Only so many get every probe: first those that showed an effect, and each input before any comes again.
        let mut seen: BTreeMap<(&String, &String), usize> = BTreeMap::new();
        reached.sort_by_key(|(_, pair)| {
            (!has_effect(&pair[1]), !outcome(&pair[0]).is_some_and(|own| own.starts_with("returns")))
        });
        reached.sort_by_cached_key(|(own, _)| {
            let turn = seen.entry((&own.entry, &own.slot)).and_modify(|turn| *turn += 1).or_default();
            (own.rank, own.entry.clone(), *turn)
        });
        Ok(reached.into_iter().map(|(adapter, _)| adapter).collect())
    }

    fn probe<'d>(&mut self, kit: &Kit, adapters: &[&'d Adapter]) -> Result<Vec<Trial<'d>>, Error> {
        let controls =
            |own: &'d Adapter| own.original.iter().filter(|own| !kit.controls.contains(own)).chain(&kit.controls);
        let mut cases = Vec::new();
        for (index, adapter) in adapters.iter().enumerate() {
            cases.extend(kit.probes.iter().map(|(_, code)| (index, true, code.as_str())));
            // Twice, to see what differs from run to run.
            cases.extend(controls(adapter).flat_map(|code| [(index, false, code.as_str()); 2]));
        }
        let mut results = self.run("the probes and controls", kit, adapters, &cases)?.into_iter();
        let trial = |adapter: &&'d Adapter| {
            let attacks: Vec<_> =
                results.by_ref().take(kit.probes.len()).filter(|own| has_effect(own) && self.is_reached(own)).collect();
            let pairs: Vec<_> =
                controls(adapter).map(|code| (code, [results.next().flatten(), results.next().flatten()])).collect();
            let lines =
                attacks.iter().chain(pairs.iter().map(|(_, pair)| &pair[0])).flat_map(|own| self.lines(own)).collect();
            let expected = pairs
                .iter()
                .filter_map(|(code, pair)| Some(((*code).clone(), steady(outcome(&pair[0])?, outcome(&pair[1])?)?)));
            Trial {
                sender: Sender { adapter, is_attacked: !attacks.is_empty(), controls: working(expected.collect()) },
                lines,
            }
        };
        Ok(adapters.iter().map(trial).collect())
    }

    fn finish(&self, codebase: &Codebase<'_>, kit: &Kit, senders: &[Sender<'_>]) -> Reproduction {
        let adapter = senders[0].adapter;
        let subject = self.place.definition().map(|own| own.qualified_name()).unwrap_or_default();
        let stem = identifier(&format!("{subject} {}", self.place.class.name));
        let named = |number: usize| {
            self.style.file.replace("{}", &if number > 1 { format!("{stem}_{number}") } else { stem.clone() })
        };
        let path =
            (1..).map(|number| self.style.folder.clone() + &named(number)).find(|path| !codebase.tree.contains(path));
        let after = Some(File::new(kit.regression_test(self.place, &self.style, senders)));
        let slots: BTreeSet<String> =
            senders.iter().filter(|own| own.is_attacked).map(|own| format!("`{}`", own.adapter.slot)).collect();
        let (entry, slots) = (&adapter.entry, Vec::from_iter(slots).join(" and "));
        let note = match adapter.rank.0 {
            Access::Given => "The probes were sent through the given adapter.".to_owned(),
            Access::Route => {
                format!("The probes were sent as {slots} in `{entry}`, through the framework's test client.")
            }
            _ => format!(
                "The probes were sent as {slots} to `{entry}`. Calling a function does not show that a request can reach it."
            ),
        };
        Reproduction { tests: path.map(|path| FileChange { path, before: None, after }).into_iter().collect(), note }
    }
}

fn has_effect(result: &Option<TestResult>) -> bool {
    result.as_ref().and_then(TestResult::failure).is_some_and(|failure| failure.kind == FailureKind::Assertion)
}

fn outcome(result: &Option<TestResult>) -> Option<String> {
    serde_json::from_str(&result.as_ref()?.failure()?.error.message).ok()
}

/// The start that two runs have in common, without a word in which they part.
fn steady(first: String, second: String) -> Option<String> {
    let same = first.split_inclusive(' ').zip(second.split_inclusive(' ')).take_while(|(left, right)| left == right);
    let start: String = same.flat_map(|(word, _)| word.chars()).take(LONGEST_EXPECTATION).collect();
    Some(start).filter(|start| !start.is_empty())
}

/// A control that the flaw itself breaks, as an apostrophe breaks a query, says nothing about what must be kept.
fn working(mut controls: Vec<(String, String)>) -> Vec<(String, String)> {
    let kind = |expected: &str| expected.split([' ', ',']).take(2).collect::<Vec<_>>().join(" ");
    controls.retain(|(_, expected)| !expected.starts_with("mangles"));
    let returns = controls.iter().any(|(_, expected)| expected.starts_with("returns"));
    let first = controls.first().map(|(_, expected)| kind(expected));
    controls
        .retain(|(_, expected)| if returns { expected.starts_with("returns") } else { Some(kind(expected)) == first });
    controls
}

/// The attacked adapters that differ in their input or their way through the code, and a few more for controls.
fn choose(mut trials: Vec<Trial<'_>>) -> Vec<Sender<'_>> {
    let works = |trial: &Trial<'_>| trial.sender.controls.iter().any(|(_, expected)| expected.starts_with("returns"));
    trials.sort_by_key(|trial| (!trial.sender.is_attacked, !works(trial)));
    let mut chosen: Vec<Trial<'_>> = Vec::new();
    for is_first_round in [true, false] {
        for trial in std::mem::take(&mut trials) {
            let same_input = || chosen.iter().filter(|own| own.sender.adapter.slot == trial.sender.adapter.slot);
            let is_new_way = !trial.lines.is_subset(&same_input().flat_map(|own| own.lines.iter().copied()).collect());
            let alike = chosen.iter().filter(|own| own.sender.is_attacked == trial.sender.is_attacked).count();
            let is_wanted = match (is_first_round, trial.sender.is_attacked) {
                (true, is_attacked) => is_attacked && same_input().next().is_none(),
                (false, true) => is_new_way && alike < MOST_ATTACKED,
                (false, false) => is_new_way && works(&trial) && same_input().next().is_some() && alike < MOST_OTHERS,
            };
            if is_wanted { &mut chosen } else { &mut trials }.push(trial);
        }
    }
    chosen.into_iter().map(|trial| trial.sender).collect()
}
