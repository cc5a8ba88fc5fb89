// A reporter for Mocha, which also chooses the tests before they run.
'use strict';

const assert = require('assert');
const harness = require('./harness.js');

const turns = new Map();

function choose(suite, titles) {
  const copy = (test, turn, body) => {
    const own = Object.assign(Object.create(Object.getPrototypeOf(test)), test, { _retries: 0 }, body);
    turns.set(own, turn);
    return own;
  };
  suite._bail = false;
  suite.tests = suite.tests.flatMap((test) => {
    const own = harness.claim(test.file || '', [...titles, test.title]).map((turn) => copy(test, turn));
    const failing = { fn: () => assert.strictEqual(1, 2), async: 0, sync: true };
    const canary = own.length > 0 && !test.pending ? harness.canary(test.file || '') : [];
    return [...own, ...canary.map((turn) => copy(test, turn, failing))];
  });
  suite.suites = suite.suites.filter((inner) => choose(inner, [...titles, inner.title]));
  return suite.tests.length + suite.suites.length > 0;
}

module.exports = function Reporter(runner) {
  const started = new Set();
  const start = (test) => {
    if (turns.has(test) && !started.has(test)) harness.start(turns.get(test));
    started.add(test);
  };
  runner.fullStackTrace = true;
  choose(runner.suite, []);
  runner.on('test', start);
  runner.on('pending', (test) => [start(test), harness.finish('skipped')]);
  runner.on('pass', () => harness.finish());
  runner.on('fail', (test, error) => {
    console.error(`${test.title}: ${error?.stack}`);
    harness.fail(error, test.type === 'hook' ? 'broken' : 'failed');
    harness.finish();
  });
};
