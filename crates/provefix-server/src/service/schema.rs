//! The database's format. Its version, in `user_version`, is the number of steps taken.

use rusqlite::Connection;

use crate::Error;

/// A released step never changes: add one.
const STEPS: [&str; 1] = ["
    CREATE TABLE runs (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        key TEXT UNIQUE,
        entry TEXT NOT NULL,
        created TEXT AS (entry ->> 'created') STORED,
        state TEXT AS (entry ->> 'state') STORED,
        verdict TEXT AS (entry ->> 'verdict') STORED
    );
    CREATE INDEX runs_by_time ON runs (created);
    CREATE INDEX runs_by_state ON runs (state, created);
    CREATE INDEX runs_by_verdict ON runs (verdict, created);
    CREATE INDEX runs_by_title ON runs (entry ->> 'title');
    CREATE TABLE orders (run INTEGER PRIMARY KEY, installation INTEGER, body TEXT NOT NULL);
    CREATE TABLE events (
        run INTEGER, number INTEGER, time TEXT NOT NULL, event TEXT NOT NULL, PRIMARY KEY (run, number)
    ) WITHOUT ROWID;
    CREATE TABLE tallies (
        day TEXT, outcome TEXT, runs INTEGER NOT NULL, seconds REAL NOT NULL, PRIMARY KEY (day, outcome)
    ) WITHOUT ROWID;
"];

pub fn migrate(connection: &mut Connection) -> Result<(), Error> {
    take_steps(connection, &STEPS)
}

fn take_steps(connection: &mut Connection, steps: &[&str]) -> Result<(), Error> {
    let transaction = connection.transaction()?;
    let version: u32 = transaction.pragma_query_value(None, "user_version", |row| row.get(0))?;
    for step in steps.get(version as usize..).ok_or(Error::NewerDatabase(version))? {
        transaction.execute_batch(step)?;
    }
    transaction.pragma_update(None, "user_version", steps.len() as u32)?;
    Ok(transaction.commit()?)
}

#[cfg(test)]
#[allow(clippy::unwrap_used)]
mod tests {
    use super::*;

    #[test]
    fn a_database_moves_forward_wholly_or_not_at_all_and_never_back() {
        let mut connection = Connection::open_in_memory().unwrap();
        migrate(&mut connection).unwrap();
        connection.execute("INSERT INTO runs (entry) VALUES ('{}')", []).unwrap();
        let later = [&STEPS[..], &["ALTER TABLE runs ADD COLUMN later INTEGER DEFAULT 7"]].concat();
        assert!(take_steps(&mut connection, &[&later[..], &["broken"]].concat()).is_err());
        for _ in 0..2 {
            take_steps(&mut connection, &later).unwrap();
        }
        assert_eq!(connection.query_row("SELECT later FROM runs", [], |row| row.get(0)), Ok(7));
        assert!(matches!(migrate(&mut connection), Err(Error::NewerDatabase(_))));
    }
}
