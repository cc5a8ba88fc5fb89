//! What every question about one finding shares. Nothing here comes from the oracle.

use provefix_evidence::{ChangeSet, Claim, Excerpt, FileChange, Frame, Location, Severity};
use provefix_model::{Consultant, Message, Question, Role, Speaker, json_in};
use provefix_verify::{Error, Session, Showing, parallel};

use super::dialogue::{Complaint, Dialogue};
use super::library::Library;
use super::prompts;
use crate::rules::{adapter_task, catalog_test};
use crate::scope::Obstacle;
use crate::suspects;

const USUAL_ROOM: usize = 24_000;
const LONGEST_TEST: usize = 6_000;
const LONGEST_STRATEGY: usize = 400;
const MOST_PLACES: usize = 40;

pub struct Desk<'a> {
    pub session: &'a Session<'a>,
    pub models: &'a Consultant<'a>,
    pub library: Library<'a>,
    /// Where the flaw may be, the likeliest first.
    places: Vec<Location>,
    pub excerpts: Vec<Excerpt>,
    /// The user's tests.
    given: &'a ChangeSet,
    failure: String,
}

impl<'a> Desk<'a> {
    /// `failure` is how the `given` tests fail on the base.
    pub fn new(
        session: &'a Session<'a>,
        models: &'a Consultant<'a>,
        given: &'a ChangeSet,
        failure: Option<&Claim>,
    ) -> Result<Self, Error> {
        let (base, finding) = (session.base(), session.finding());
        let room = models.settings().context_characters.map_or(USUAL_ROOM, |room| room.get() as usize);
        let mut places = Vec::from_iter(finding.location.clone());
        places.extend(finding.stack.iter().filter_map(Frame::location));
        places
            .extend(failure.and_then(|own| own.excerpt.as_deref()).unwrap_or_default().lines().rev().filter_map(frame));
        let suspected = suspects(base.tree(), base.layout(), finding);
        let run = if failure.is_some() { session.functions_run_by(given)? } else { Default::default() };
        let is_run = |place: &&Location| failure.is_none() || run.iter().any(|own| own.path == place.path);
        places.extend(suspected.iter().filter(is_run).chain(&run).take(MOST_PLACES).cloned());
        let failure = failure.map(|own| format!("\n\nToday:\n{}", session.without_marks(&prompts::claim(own))));
        let library = Library::new(base.tree(), base.layout(), room);
        let excerpts = library.ranked(&places, &prompts::flaw(finding));
        Ok(Self { session, models, library, places, excerpts, given, failure: failure.unwrap_or_default() })
    }

    fn case(&self) -> String {
        let tests = self.given.files().iter().filter_map(|own| Some((&own.path, own.after.as_ref()?.text()?)));
        let tests: String =
            tests.map(|(path, text)| format!("# The test {path}\n{}\n", prompts::fenced(text))).collect();
        prompts::case(self.session.finding(), &self.excerpts) + &prompts::within(&tests, LONGEST_TEST)
    }

    /// `observed` is what trials have printed.
    pub fn open(&self, role: Role, task: &str, observed: &str) -> Dialogue {
        let message = Message::new(Speaker::User, prompts::task(&self.case(), task));
        Dialogue::new(role, message.observing(format!("{observed}{}", self.failure)))
    }

    pub fn branches(&self) -> usize {
        let finding = self.session.finding();
        match finding.severity.or_else(|| Some(finding.research.as_ref()?.severity.as_ref()?.value)) {
            Some(Severity::Critical) => 5,
            Some(Severity::High) => 4,
            _ => 3,
        }
    }

    /// One strategy for each branch. The source is ranked again by the names that the plan asks for.
    pub fn plan(&mut self) -> Result<Vec<String>, Error> {
        let case = format!("{}# Files\n{}", self.case(), self.library.listing());
        let messages = [Message::new(Speaker::System, prompts::PLAN), Message::new(Speaker::User, case)];
        let question = Question { role: Role::Plan, purpose: "a plan", messages: &messages, wants_json: true };
        let plan =
            self.models.ask(&question)?.ok().and_then(|own| json_in(&own.text, "strategies")).unwrap_or_default();
        let list =
            |name: &str| Vec::from_iter(plan[name].as_array().into_iter().flatten().filter_map(|own| own.as_str()));
        if !list("names").is_empty() {
            let words = prompts::flaw(self.session.finding()) + &list("names").join(" ");
            self.excerpts = self.library.ranked(&self.places, &words);
        }
        let mut strategies = Vec::new();
        for strategy in list("strategies").into_iter().chain(prompts::STRATEGIES) {
            let strategy = prompts::within(strategy.trim(), LONGEST_STRATEGY);
            strategies.extend((!strategy.is_empty() && !strategies.contains(&strategy)).then_some(strategy));
        }
        strategies.truncate(self.branches());
        Ok(strategies)
    }

    /// The catalog's test. Where no adapter was found or given, a model writes one, which trials then have to bear out.
    pub fn catalog(&self, adapter: Option<&str>) -> Result<Result<(ChangeSet, String), Obstacle>, Error> {
        let found = catalog_test(self.session, adapter)?;
        let task = found.as_ref().err().filter(|_| adapter.is_none()).and_then(adapter_task);
        let Some(task) = task else { return Ok(found) };
        let accept = |changes: ChangeSet| {
            let text =
                changes.files().iter().filter(|own| own.before.is_none()).find_map(|own| own.after.as_ref()?.text());
            let Some(text) = text else { return Ok(Err("the adapter has to be a new file".to_owned().into())) };
            let complaint =
                |own: Obstacle| Complaint("the adapter shows no flaw".to_owned(), prompts::claim(&own.claim));
            Ok(catalog_test(self.session, Some(text))?.map_err(complaint))
        };
        let mut dialogue = self.open(Role::Propose, &task, "");
        Ok(match dialogue.edits(self, "an adapter", accept)? {
            Ok((tests, _)) => {
                Ok((tests, format!("The probes were sent through an adapter from `{}`.", dialogue.model)))
            }
            Err(_) => found,
        })
    }

    /// A test for each branch, written with no patch in sight, or why it has none.
    pub fn tests(&self) -> Result<Vec<Result<ChangeSet, String>>, Error> {
        let sample = self.library.sample_test(self.excerpts.first().map_or("", |own| &own.path));
        let sample = sample.map(|own| format!("\n\nOne of the project's tests: {}", prompts::source(&[own])));
        let angles: Vec<(usize, &str)> = (1..=self.branches()).zip(prompts::ANGLES).collect();
        parallel::map(angles.len(), &angles, |(number, angle)| {
            let (task, sample) = (prompts::TEST, sample.as_deref().unwrap_or_default());
            let task = format!("{task} Try {angle}, and put the number {number} in the file's name.{sample}");
            self.open(Role::Propose, &task, "").edits(self, "a test", |files| self.validated(files))
        })
    }

    pub fn validated(&self, files: ChangeSet) -> Result<Result<ChangeSet, Complaint>, Error> {
        let layout = self.session.base().layout();
        let is_new_test = |own: &FileChange| {
            own.before.is_none()
                && layout.holds_tests(&own.path)
                && layout.role(&own.path) == provefix_project::Role::Test
        };
        if files.is_empty() || !files.files().iter().all(is_new_test) {
            return Ok(Err("a test has to be a new file, named and placed like the project's tests".to_owned().into()));
        }
        let Showing::Not(_, claim) = self.session.try_on_base(&files)? else { return Ok(Ok(files)) };
        let observed = self.session.without_marks(&prompts::claim(&claim));
        Ok(Err(Complaint("the test does not show the flaw".to_owned(), observed)))
    }
}

/// A line of a failure's excerpt, as in `at src/app.py:12`.
fn frame(line: &str) -> Option<Location> {
    let (path, line) = line.strip_prefix("at ")?.rsplit_once(':')?;
    Some(Location { path: path.to_owned(), line: line.parse().ok()? })
}
