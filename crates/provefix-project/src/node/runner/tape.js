// Loaded before a file of tape. It chooses and reports each test as tape queues it.
'use strict';

const { dirname, join } = require('path');
const { installed } = require('./commands.js');
const harness = require('./harness.js');

const file = process.argv[1];

function failure({ operator, name, error, actual, expected }) {
  const isThrown = actual?.stack && ['error', 'throws', 'doesNotThrow'].includes(operator);
  if (isThrown) return actual;
  const shown = [expected, actual].map((value) => require('util').inspect(value, { depth: 2 }));
  const message = operator === 'throws' ? 'Missing expected exception' : `${name}: expected ${shown[0]}, got ${shown[1]}`;
  return { name: 'AssertionError', message, stack: error?.stack };
}

/** A subtest's failure is its test's. */
function listen(test) {
  test.on('test', listen);
  test.on('result', (result) => typeof result === 'object' && !result.ok && !result.todo && harness.fail(failure(result)));
}

function follow(test, turn) {
  test.once('prerun', () => harness.start(turn));
  test.once('end', () => harness.finish(test._skip || !test._cb ? 'skipped' : 'passed'));
  const run = test.run;
  // Some versions say nothing before they skip a test.
  if (test._skip || !test._cb) test.run = () => [test.emit('prerun'), run.call(test)];
  listen(test);
  return test;
}

if (require('worker_threads').isMainThread && harness.isRunnersOwn()) {
  const library = join(installed('tape', dirname(file)), 'lib');
  const [Results, Test] = ['results.js', 'test.js'].map((name) => require(join(library, name)));
  const { push } = Results.prototype;
  Results.prototype.push = function (test) {
    const [first, ...others] = harness.claim(file, [test.name]);
    if (!first) return push.call(this, Object.assign(test, { _skip: true }));
    const copies = others.map((turn) => follow(new Test(test.name, { skip: test._skip }, test._cb), turn));
    const failing = (own) => [own.equal(1, 2), own.end()];
    const canary = harness.canary(file).map((turn) => follow(new Test('a test that must fail', {}, failing), turn));
    [follow(test, first), ...copies, ...canary].forEach((own) => push.call(this, own));
  };
  process.on('uncaughtExceptionMonitor', (error) => [harness.fail(error), harness.finish()]);
}
