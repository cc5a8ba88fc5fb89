//! Takes a candidate through the gates, cheap ones first, until one holds counter-evidence.

use std::sync::{Mutex, PoisonError};
use std::time::Instant;

use provefix_evidence::{Candidate, Event, Excerpt, Gate, GateResult, NotReproduced, Status, Verdict};

use crate::feeder::{Feeder, Pool};
use crate::gates::reproducer::{Proof, Shown};
use crate::gates::{
    Answer, audit, behaviour, build, catalog, commands, mutation, oracle, policy, refuzz, reproducer, rescan,
    responses, tests, variants,
};
use crate::study::Study;
use crate::subject::Subject;
use crate::{Auditor, Error, Session, budget, parallel};

const BASIC: [Gate; 4] = [Gate::Policy, Gate::Build, Gate::Reproducer, Gate::Tests];
const FURTHER: [Gate; 5] = [Gate::Oracle, Gate::Variants, Gate::Catalog, Gate::Behaviour, Gate::Mutation];

/// The gates that a report has only where they apply or are demanded.
fn occasional(subject: &Subject<'_>) -> Vec<Gate> {
    let (session, commands) = (subject.session, &subject.session.settings.commands);
    let has_input = session.base.harness().is_some()
        && subject.regression.files.iter().any(|path| provefix_project::is_reproducer(path));
    let gates = [
        (Gate::Refuzz, has_input || has_fuzz_target(subject) || !commands.refuzz.is_empty()),
        (Gate::Rescan, session.finding.rule.is_some() || !commands.rescan.is_empty()),
        (Gate::Protocol, !commands.protocol.is_empty()),
        (Gate::Audit, session.auditor.is_some()),
    ];
    let is_demanded = |gate| session.settings.required_gates.iter().flatten().any(|demanded| demanded == gate);
    gates.iter().filter(|(gate, applies)| *applies || is_demanded(gate)).map(|(gate, _)| *gate).collect()
}

/// Whether the regression tests name a fuzz target: one of their functions, or the folder of a seed.
fn has_fuzz_target(subject: &Subject<'_>) -> bool {
    let is_target = |name: &str| subject.session.base.layout().is_fuzz_target(name);
    subject.candidate.tests.files().iter().any(|change| {
        let source = crate::subject::revision(change).after;
        change.path.split('/').any(is_target) || source.functions().any(|function| is_target(&function.names.concat()))
    })
}

#[derive(Clone)]
pub struct Judgement {
    pub verdict: Verdict,
    pub reason: Option<NotReproduced>,
    pub headline: String,
    pub gates: Vec<GateResult>,
    pub not_checked: Vec<String>,
    /// The base's functions that the fix changes.
    pub context: Vec<Excerpt>,
}

/// The gates' results so far, which threads add to in any order.
struct Sheet<'a> {
    session: &'a Session<'a>,
    /// The gates after the basic ones, in order.
    further: Vec<Gate>,
    results: Mutex<Vec<GateResult>>,
}

impl Sheet<'_> {
    fn start(&self, gate: Gate) -> Result<Instant, Error> {
        self.session.run.record(Event::GateStarted { gate })?;
        Ok(Instant::now())
    }

    /// Says whether judging goes on.
    fn enter(&self, gate: Gate, started: Instant, answer: Answer) -> Result<bool, Error> {
        let status = answer.status();
        let (summary, claims, settle) = answer.into_parts();
        self.session.run.record(Event::GateFinished { gate, status, summary: summary.clone() })?;
        let result = GateResult {
            name: gate,
            status,
            required: false,
            summary,
            claims,
            settle,
            seconds: started.elapsed().as_secs_f64(),
        };
        self.results.lock().unwrap_or_else(PoisonError::into_inner).push(result);
        Ok(status != Status::Failed)
    }

    fn has_failed(&self, gate: Gate) -> bool {
        let results = self.results.lock().unwrap_or_else(PoisonError::into_inner);
        results.iter().any(|result| result.name == gate && result.status == Status::Failed)
    }

    /// It costs money, so it waits for every trial, and is left out if one has failed.
    fn audit(&self, subject: &Subject<'_>, auditor: Auditor<'_>) -> Result<(), Error> {
        let mut earlier = self.results.lock().unwrap_or_else(PoisonError::into_inner).clone();
        earlier.sort_by_key(|result| result.name);
        if earlier.iter().all(|result| result.status != Status::Failed) {
            self.enter(Gate::Audit, self.start(Gate::Audit)?, audit::judge(subject, auditor, &earlier)?)?;
        }
        Ok(())
    }

    /// What comes after the first counter-evidence counts as not run, whether or not a thread got that far.
    fn close(self, is_shown: bool, is_out_of_time: bool) -> Vec<GateResult> {
        let mut results = self.results.into_inner().unwrap_or_else(PoisonError::into_inner);
        results.retain(|result| is_shown || result.name <= Gate::Reproducer);
        results.sort_by_key(|result| result.name);
        let end = results
            .iter()
            .position(|result| result.status == Status::Failed)
            .map_or(results.len(), |failed| failed + 1);
        results.truncate(end);
        let is_cut_short = is_out_of_time && results.iter().all(|result| result.status != Status::Failed);
        let demanded = self.session.settings.required_gates.as_ref();
        let mut names: Vec<Gate> =
            BASIC.into_iter().chain(self.further.clone()).chain(demanded.into_iter().flatten().copied()).collect();
        names.sort();
        names.dedup();
        let complete = |name: Gate| {
            let missing = || {
                let (status, summary) = match name {
                    Gate::Oracle if self.session.oracle.is_none() => {
                        (Status::NotApplicable, "no fixed release was given")
                    }
                    Gate::Audit if self.session.auditor.is_none() => (Status::Undecided, "no model may be asked"),
                    _ => (Status::Undecided, "not run"),
                };
                GateResult {
                    name,
                    status,
                    required: false,
                    summary: summary.to_owned(),
                    claims: Vec::new(),
                    settle: None,
                    seconds: 0.0,
                }
            };
            let result = results.iter().find(|result| result.name == name).cloned().unwrap_or_else(missing);
            let is_open = result.status == Status::Undecided && results.iter().all(|done| done.name != name);
            if is_cut_short && is_open {
                return budget::unfinished(name);
            }
            let by_default = BASIC.contains(&name) || result.status != Status::NotApplicable;
            let always = matches!(name, Gate::Build | Gate::Reproducer);
            GateResult { required: always || demanded.map_or(by_default, |gates| gates.contains(&name)), ..result }
        };
        names.into_iter().map(complete).collect()
    }
}

impl Session<'_> {
    pub fn judge(&self, candidate: &Candidate) -> Result<Judgement, Error> {
        let subject = Subject::new(self, candidate)?;
        let patch = provefix_evidence::Sha256::of(candidate.fix.to_patch());
        self.run.record(Event::Candidate { proposer: candidate.proposer.clone(), patch })?;
        let mut further = [FURTHER.into(), occasional(&subject)].concat();
        further.sort();
        let sheet = Sheet { session: self, further, results: Mutex::default() };
        let (reason, is_out_of_time) = match run_gates(&subject, &sheet) {
            Err(error) if error.is_out_of_time() => (None, true),
            ended => (ended?, false),
        };
        if let Some(auditor) = self.auditor.filter(|_| reason.is_none() && !is_out_of_time) {
            sheet.audit(&subject, auditor)?;
        }
        let gates = sheet.close(reason.is_none(), is_out_of_time);
        let unrun = subject.part.description.iter().map(|part| format!("The rest of the suite: only {part} were run."));
        let verdict = Verdict::of(&gates, reason);
        subject.file_dossier(verdict, &gates)?;
        Ok(Judgement {
            verdict,
            reason: reason.filter(|_| verdict == Verdict::NotReproduced),
            headline: headline(verdict, &gates),
            not_checked: [unrun.collect(), self.base.not_checked(), not_checked(&gates)].concat(),
            context: context(&subject),
            gates,
        })
    }
}

fn run_gates(subject: &Subject<'_>, sheet: &Sheet<'_>) -> Result<Option<NotReproduced>, Error> {
    let started = sheet.start(Gate::Policy)?;
    let built = build::Built::run(subject)?;
    if !sheet.enter(Gate::Policy, started, policy::judge(subject, built.shadowed()))? {
        return Ok(None);
    }
    if !built.succeeded() {
        sheet.enter(Gate::Build, started, build::judge(subject, &built, None))?;
        return Ok(None);
    }
    // The suite is the longest trial, so it runs beside the others. Whichever fails ends those after it in the order.
    std::thread::scope(|scope| {
        let suite = scope.spawn(|| {
            let started = sheet.start(Gate::Tests)?;
            let answer = tests::judge(subject).inspect_err(|_| subject.cancel.cancel())?;
            sheet.enter(Gate::Tests, started, answer)
        });
        let rest = show_flaw(subject, sheet, &built).and_then(|shown| match shown {
            Ok((started, proof)) => judge_further(subject, sheet, started, proof).map(|()| None),
            Err(reason) => Ok(reason),
        });
        if !matches!(rest, Ok(None)) || sheet.has_failed(Gate::Reproducer) {
            subject.cancel.cancel();
        }
        match parallel::join(suite) {
            Err(error) if !is_cancelled(&error) => Err(error),
            _ => rest,
        }
    })
}

fn is_cancelled(error: &Error) -> bool {
    matches!(error, Error::Sandbox(provefix_sandbox::Error::Cancelled))
}

/// The inner error is the end of judging, with the reason if the flaw did not show.
fn show_flaw(
    subject: &Subject<'_>,
    sheet: &Sheet<'_>,
    built: &build::Built,
) -> Result<Result<(Instant, Proof), Option<NotReproduced>>, Error> {
    let started = sheet.start(Gate::Reproducer)?;
    let green = (!subject.regression.is_empty()).then(|| reproducer::run_green(subject)).transpose()?;
    sheet.enter(Gate::Build, Instant::now(), build::judge(subject, built, green.as_ref()))?;
    let (reason, answer) = match reproducer::show(subject, green.as_ref())? {
        Shown::Proof(proof) => return Ok(Ok((started, proof))),
        Shown::Refuted(answer) => (None, answer),
        Shown::Not(reason, answer) => (Some(reason), answer),
    };
    sheet.enter(Gate::Reproducer, started, answer)?;
    Ok(Err(reason))
}

fn judge_further(subject: &Subject<'_>, sheet: &Sheet<'_>, started: Instant, mut proof: Proof) -> Result<(), Error> {
    let study = Study::new(subject, &proof.reds, &proof.controls)?;
    let cross_examine = || {
        reproducer::cross_examine(&study, &mut proof.answer)?;
        sheet.enter(Gate::Reproducer, started, proof.answer)
    };
    parallel::both(cross_examine, || vary(&study, sheet)).map(drop)
}

/// The gates that vary the tests or the patch.
fn vary(study: &Study<'_>, sheet: &Sheet<'_>) -> Result<(), Error> {
    let (subject, mut tried) = (study.subject, Vec::new());
    let goes_on = |_: &&[Gate]| {
        study.reds().next().is_some() && !sheet.has_failed(Gate::Reproducer) && !sheet.has_failed(Gate::Tests)
    };
    let mut fed = None;
    let is_bare = study.reds().all(|case| provefix_project::is_reproducer(&case.green.file));
    // Both of these wait for a runner of the base at times, so each fills the other's gaps.
    let steps = sheet.further.chunk_by(|first, second| [*first, *second] == [Gate::Catalog, Gate::Behaviour]);
    for gates in steps.filter(|gates| *gates != [Gate::Audit]).take_while(goes_on) {
        let started = Instant::now();
        if gates == [Gate::Refuzz] {
            fed = feed(study)?;
        }
        let judge = |gate: &Gate| {
            sheet.start(*gate)?;
            let (answer, inputs) = match (gate, &fed) {
                (Gate::Oracle, _) => (oracle::judge(study)?, Vec::new()),
                (Gate::Variants | Gate::Catalog, _) if is_bare => {
                    (Answer::not_applicable("it varies a test's inputs, and the reproducer is no test"), Vec::new())
                }
                (Gate::Variants, _) => variants::judge(study)?,
                (Gate::Refuzz, _) => (refuzz::judge(study, fed.as_ref())?, Vec::new()),
                (Gate::Catalog, _) => catalog::judge(study)?,
                (Gate::Behaviour, Some((feeder, pool))) => (responses::judge(feeder, pool)?, Vec::new()),
                (Gate::Behaviour, None) => behaviour::judge(study)?,
                (Gate::Rescan, _) => (rescan::judge(subject)?, Vec::new()),
                (Gate::Protocol, _) => (commands::protocol(subject)?, Vec::new()),
                (_, Some((feeder, pool))) => (mutation::fed::judge(study, feeder, pool)?, Vec::new()),
                (_, None) => (mutation::judge(study, &tried)?, Vec::new()),
            };
            Ok((sheet.enter(*gate, started, answer)?, inputs))
        };
        for (holds, inputs) in parallel::map_until(subject.jobs(), gates, judge, |(holds, _)| !holds)? {
            if !holds {
                return Ok(());
            }
            tried.extend(inputs);
        }
    }
    Ok(())
}

/// `None` unless a bare input is red.
fn feed<'a>(study: &Study<'a>) -> Result<Option<(Feeder<'a>, Pool)>, Error> {
    let subject = study.subject;
    let Some(red) = study.reds().find_map(|case| Some((case.green.file.as_str(), case.failure()?))) else {
        return Ok(None);
    };
    let edits = (subject.candidate.fix.edits(), &subject.regression.edits);
    let feeder = Feeder::new(subject.session, red, edits, &subject.cancel)?;
    feeder.map(|feeder| Pool::new(&feeder).map(|pool| (feeder, pool))).transpose()
}

pub fn headline(verdict: Verdict, gates: &[GateResult]) -> String {
    let deciding = match verdict {
        Verdict::Rejected => gates.iter().find(|gate| gate.status == Status::Failed),
        Verdict::NotReproduced => gates.iter().find(|gate| gate.name == Gate::Reproducer),
        _ => {
            let open = || gates.iter().filter(|gate| gate.required && gate.status != Status::Passed);
            open().find(|gate| gate.summary.starts_with("upstream's fix has the same gap")).or_else(|| open().next())
        }
    };
    match deciding {
        Some(gate) => format!("{}: {}", gate.name, gate.summary),
        None => "The flaw shows before the patch and not after it, and no gate found anything against it.".to_owned(),
    }
}

fn not_checked(gates: &[GateResult]) -> Vec<String> {
    let skipped = gates
        .iter()
        .filter(|gate| gate.claims.is_empty() || gate.status == Status::NotApplicable)
        .map(|gate| format!("The `{}` gate: {}.", gate.name, gate.summary));
    let mut list: Vec<String> = skipped.collect();
    list.extend(
        [
            "Code that no test reaches, and inputs unlike those that were tried.",
            "Other versions of the runtime and of the dependencies, other platforms, and anything that needs a network.",
            "Whether the patch is the right design. A verdict does not replace a person's approval.",
        ]
        .map(str::to_owned),
    );
    list
}

fn context(subject: &Subject<'_>) -> Vec<Excerpt> {
    let of_file = |revision: &provefix_syntax::Revision| -> Vec<Excerpt> {
        let old =
            revision.affected_functions().into_iter().filter_map(|function| revision.before.counterpart(function));
        old.map(|function| Excerpt {
            path: revision.path().to_owned(),
            function: Some(function.qualified_name()),
            first_line: *function.lines.start(),
            text: revision.before.excerpt(function.lines.clone()),
        })
        .collect()
    };
    subject.sources.iter().flat_map(of_file).collect()
}
