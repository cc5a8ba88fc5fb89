// Stands in for a connection that the caller supplies. As a database does, it refuses a function that it lacks.
function database() {
  const check = (query) => {
    const call = /([a-z]{6,})\(\)/.exec(String(query).replace(/'[^']*'|"[^"]*"|`[^`]*`/g, ''));
    if (call && call[1] !== 'random') throw new Error(`no such function: ${call[1]}`);
  };
  const answer = (...values) => {
    const rows = Object.defineProperty([], 'rows', { value: [] });
    values.filter((value) => typeof value === 'function').forEach((callback) => callback(null, rows));
    return rows;
  };
  const run = (query, ...values) => (check(query), answer(...values));
  const prepare = (query) => (check(query), { all: answer, get: answer, run: answer });
  return { query: run, execute: run, all: run, get: run, run, prepare };
}

function assertHarmless(outcome) {
  assert.ok(!/no such function|function \S+ does not exist/i.test(String(outcome)), 'the input ran as SQL');
}
