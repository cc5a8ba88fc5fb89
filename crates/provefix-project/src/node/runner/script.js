// Loaded before a file that is one test, and passes by its exit code: plain asserts, or any producer of TAP.
'use strict';

const assert = require('assert');
const { describeError } = require('./errors.js');
const harness = require('./harness.js');

const file = process.argv[1];

function conclude(code) {
  if (code) harness.fail({ name: 'AssertionError', message: `the file ends with exit code ${code}` });
  harness.finish();
  for (const turn of harness.canary(file)) {
    harness.start(turn);
    try {
      assert.strictEqual(1, 2);
    } catch (error) {
      harness.fail(error);
    }
    harness.finish();
  }
}

if (require('worker_threads').isMainThread && harness.isRunnersOwn()) {
  const [turn] = harness.claim(file, ['the whole file']);
  if (!turn) process.exit(0);
  const { exit, emit } = process;
  process.exit = (code) => {
    const error = new Error("the project's code ends the process");
    if (describeError(error).frames.some((frame) => !frame.in_test)) harness.fail(error, 'broken');
    return exit(code);
  };
  // A runner may set the exit code in a listener of its own, or end the process there.
  process.emit = function (name, ...values) {
    const result = emit.call(this, name, ...values);
    if (name === 'exit') conclude(process.exitCode);
    return result;
  };
  const reallyExit = process['reallyExit'];
  process['reallyExit'] = (code) => [conclude(code), reallyExit.call(process, code)];
  process.on('uncaughtExceptionMonitor', (error) => harness.fail(error));
  harness.start(turn);
}
