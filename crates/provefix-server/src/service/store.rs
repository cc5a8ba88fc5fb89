//! The runs in SQLite. A run changes state in one transaction with the event that says so.

use std::path::Path;
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};

use provefix_evidence::Verdict;
use rusqlite::{Connection, OptionalExtension, Params, Row, params, params_from_iter};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tokio::sync::watch;

use super::entry::now;
use super::{Entry, Notice, Order, Outcome, RunState, Starter, Tally, schema};
use crate::Error;

const USUAL_PAGE: u8 = 50;
pub(super) const MOST_EVENTS: u16 = 1000;

pub struct Store {
    connection: Mutex<Connection>,
    queued: Condvar,
    changed: watch::Sender<()>,
}

pub struct NewRun<'a> {
    pub order: &'a Order,
    pub title: String,
    pub starter: Starter,
    /// No second run starts with the same key.
    pub key: Option<&'a str>,
    /// Of the GitHub App, if the run acts as it.
    pub installation: Option<i64>,
}

/// It reads from a query string.
#[derive(Clone, Debug, Default, Deserialize)]
pub struct Filter {
    /// Only runs older than the one with this id.
    pub before: Option<i64>,
    pub limit: Option<std::num::NonZeroU8>,
    pub state: Option<RunState>,
    pub verdict: Option<Verdict>,
}

#[derive(Debug, Serialize)]
pub struct Listing {
    /// Newest first.
    pub runs: Vec<Entry>,
    /// The next page's `before`.
    pub next: Option<i64>,
}

impl Store {
    pub fn open(path: &Path) -> Result<Self, Error> {
        let mut connection = Connection::open(path)?;
        connection.execute_batch("PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL")?;
        schema::migrate(&mut connection)?;
        Ok(Self { connection: Mutex::new(connection), queued: Condvar::new(), changed: watch::Sender::new(()) })
    }

    /// Wakes after every change to any run.
    pub fn changes(&self) -> watch::Receiver<()> {
        self.changed.subscribe()
    }

    pub fn get(&self, id: i64) -> Result<Option<Entry>, Error> {
        Ok(select(&self.lock(), "id = ?", [id])?.pop())
    }

    /// A page comes from an index, so its cost does not grow with the number of runs.
    pub fn list(&self, filter: &Filter) -> Result<Listing, Error> {
        let limit = usize::from(filter.limit.map_or(USUAL_PAGE, u8::from));
        let conditions = [
            (
                "(created, id) < (SELECT created, id FROM runs WHERE id = ?) AND ",
                filter.before.map(|id| id.to_string()),
            ),
            ("state = ? AND ", filter.state.map(|state| state.to_string())),
            ("verdict = ? AND ", filter.verdict.map(|verdict| verdict.to_string())),
        ];
        let (conditions, values): (String, Vec<String>) =
            conditions.into_iter().filter_map(|(condition, value)| Some((condition, value?))).unzip();
        let clause = format!("{conditions} true ORDER BY created DESC, id DESC LIMIT {}", limit + 1);
        let mut runs = select(&self.lock(), &clause, params_from_iter(values))?;
        let next = (runs.len() > limit).then(|| runs[limit - 1].id);
        runs.truncate(limit);
        Ok(Listing { runs, next })
    }

    pub fn latest(&self, title: &str) -> Result<Option<Entry>, Error> {
        Ok(select(&self.lock(), "entry ->> 'title' = ? ORDER BY id DESC LIMIT 1", [title])?.pop())
    }

    /// For `Queued` and `Running`. The tallies have the others without a scan.
    pub fn count(&self, state: RunState) -> Result<u32, Error> {
        count(&self.lock(), state)
    }

    /// Oldest day first.
    pub fn tallies(&self) -> Result<Vec<Tally>, Error> {
        rows(&self.lock(), "SELECT day, outcome, runs, seconds FROM tallies ORDER BY day, outcome", [], |row| {
            Ok(Tally { day: row.get(0)?, outcome: row.get(1)?, runs: row.get(2)?, seconds: row.get(3)? })
        })
    }

    /// What was asked, and the installation. A run from the command line has neither.
    pub fn order(&self, id: i64) -> Result<Option<(Order, Option<i64>)>, Error> {
        let read = |row: &Row<'_>| Ok((parsed(row, 0)?, row.get(1)?));
        Ok(self.lock().query_row("SELECT body, installation FROM orders WHERE run = ?", [id], read).optional()?)
    }

    pub(super) fn events(&self, id: i64, after: i64) -> Result<Vec<Notice>, Error> {
        let query = "SELECT number, time, event FROM events WHERE run = ? AND number > ? ORDER BY number LIMIT ?";
        rows(&self.lock(), query, params![id, after, MOST_EVENTS], |row| {
            Ok(Notice { number: row.get(0)?, time: row.get(1)?, event: row.get(2)? })
        })
    }

    /// How many events the run's last attempt has had.
    pub(super) fn events_of_attempt(&self, id: i64) -> Result<u32, Error> {
        let query = "SELECT max(number) - max(iif(event ->> 'kind' = 'started', number, 0)) FROM events WHERE run = ?";
        Ok(self.lock().query_row(query, [id], |row| row.get(0))?)
    }

    pub(super) fn with_key(&self, key: &str) -> Result<Option<Entry>, Error> {
        Ok(select(&self.lock(), "key = ?", [key])?.pop())
    }

    pub(super) fn running(&self) -> Result<Vec<Entry>, Error> {
        select(&self.lock(), "state = 'running'", [])
    }

    /// Also says whether the run is new.
    pub fn enqueue(&self, run: &NewRun<'_>, longest_queue: u32) -> Result<(Entry, bool), Error> {
        let (title, body) = (run.title.clone(), json!(run.order));
        self.change(|database| {
            if let Some(known) = select(database, "key = ?", [run.key])?.pop() {
                return Ok((known, false));
            } else if count(database, RunState::Queued)? >= longest_queue {
                return Err(Error::QueueFull(longest_queue));
            }
            let (starter, created, outcome) = (run.starter, now(), Outcome::default());
            let mut entry = Entry { id: 0, title, starter, created, started: None, ended: None, attempts: 0, outcome };
            insert(database, run.key, &mut entry)?;
            database.execute("INSERT INTO orders VALUES (?, ?, ?)", params![entry.id, run.installation, body])?;
            append(database, entry.id, &json!({ "kind": "queued" }))?;
            self.queued.notify_one();
            Ok((entry, true))
        })
    }

    /// Stores a run that ended elsewhere. Its id is given here.
    pub fn adopt(&self, key: &str, mut entry: Entry) -> Result<(), Error> {
        self.change(|database| insert(database, Some(key), &mut entry).and_then(|()| tally(database, &entry)))
    }

    /// Waits for the oldest queued run, and marks it as running.
    pub(super) fn claim(&self) -> Result<Entry, Error> {
        let mut connection = self.lock();
        let mut entry = loop {
            match select(&connection, "state = 'queued' ORDER BY created, id LIMIT 1", [])?.pop() {
                Some(entry) => break entry,
                None => connection = self.queued.wait(connection).unwrap_or_else(PoisonError::into_inner),
            }
        };
        (entry.outcome.state, entry.started, entry.attempts) = (RunState::Running, Some(now()), entry.attempts + 1);
        let event = json!({ "kind": "started", "attempt": entry.attempts });
        self.commit(connection, |database| update(database, &entry, &event))?;
        Ok(entry)
    }

    /// Says whether the run still goes on. If not, nothing is added.
    pub(super) fn record(&self, id: i64, events: &[Value]) -> Result<bool, Error> {
        let connection = self.lock();
        let goes_on = !select(&connection, "id = ? AND state = 'running'", [id])?.is_empty();
        if goes_on && !events.is_empty() {
            self.commit(connection, |database| events.iter().try_for_each(|event| append(database, id, event)))?;
        }
        Ok(goes_on)
    }

    pub(super) fn queue_again(&self, mut entry: Entry) -> Result<(), Error> {
        entry.outcome.state = RunState::Queued;
        self.change(|database| update(database, &entry, &json!({ "kind": "interrupted" })))
    }

    /// A run ends once: a later call changes nothing.
    pub(super) fn end(&self, id: i64, outcome: &Outcome) -> Result<(), Error> {
        self.change(|database| {
            let Some(open) = select(database, "id = ? AND state IN ('queued', 'running')", [id])?.pop() else {
                return Ok(());
            };
            let entry = Entry { ended: Some(now()), outcome: outcome.clone(), ..open };
            update(database, &entry, &outcome.last_event()).and_then(|()| tally(database, &entry))
        })
    }

    fn lock(&self) -> MutexGuard<'_, Connection> {
        self.connection.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn change<T>(&self, work: impl FnOnce(&Connection) -> Result<T, Error>) -> Result<T, Error> {
        self.commit(self.lock(), work)
    }

    fn commit<T>(
        &self,
        mut connection: MutexGuard<'_, Connection>,
        work: impl FnOnce(&Connection) -> Result<T, Error>,
    ) -> Result<T, Error> {
        let transaction = connection.transaction()?;
        let result = work(&transaction)?;
        transaction.commit()?;
        self.changed.send_replace(());
        Ok(result)
    }
}

fn rows<T>(
    database: &Connection,
    query: &str,
    values: impl Params,
    read: impl FnMut(&Row<'_>) -> rusqlite::Result<T>,
) -> Result<Vec<T>, Error> {
    Ok(database.prepare_cached(query)?.query_map(values, read)?.collect::<Result<_, _>>()?)
}

fn parsed<T: DeserializeOwned>(row: &Row<'_>, column: usize) -> rusqlite::Result<T> {
    serde_json::from_str(row.get_ref(column)?.as_str()?)
        .map_err(|error| rusqlite::Error::FromSqlConversionFailure(column, rusqlite::types::Type::Text, error.into()))
}

fn select(database: &Connection, clause: &str, values: impl Params) -> Result<Vec<Entry>, Error> {
    rows(database, &format!("SELECT id, entry FROM runs WHERE {clause}"), values, |row| {
        Ok(Entry { id: row.get(0)?, ..parsed(row, 1)? })
    })
}

fn count(database: &Connection, state: RunState) -> Result<u32, Error> {
    Ok(database.query_row("SELECT count(*) FROM runs WHERE state = ?", [state.to_string()], |row| row.get(0))?)
}

fn insert(database: &Connection, key: Option<&str>, entry: &mut Entry) -> Result<(), Error> {
    database.prepare_cached("INSERT INTO runs (key, entry) VALUES (?, ?)")?.execute(params![key, json!(entry)])?;
    entry.id = database.last_insert_rowid();
    Ok(())
}

fn update(database: &Connection, entry: &Entry, event: &Value) -> Result<(), Error> {
    database.execute("UPDATE runs SET entry = ? WHERE id = ?", params![json!(entry), entry.id])?;
    append(database, entry.id, event)
}

fn append(database: &Connection, id: i64, event: &Value) -> Result<(), Error> {
    let query =
        "INSERT INTO events VALUES (?1, 1 + (SELECT ifnull(max(number), 0) FROM events WHERE run = ?1), ?2, ?3)";
    database.prepare_cached(query)?.execute(params![id, now(), event])?;
    Ok(())
}

fn tally(database: &Connection, entry: &Entry) -> Result<(), Error> {
    let query = "INSERT INTO tallies VALUES (substr(?1, 1, 10), ?2, 1, ?3)
                 ON CONFLICT DO UPDATE SET runs = runs + 1, seconds = seconds + ?3";
    let values = params![entry.ended, entry.outcome.word(), entry.outcome.seconds.unwrap_or_default()];
    database.prepare_cached(query)?.execute(values)?;
    Ok(())
}
