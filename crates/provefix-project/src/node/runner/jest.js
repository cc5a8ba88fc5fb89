// Jest's own test runner, jest-circus, with a listener that chooses the tests and reports them.
'use strict';

const { dirname } = require('path');
const harness = require('./harness.js');

const turns = new Map();

function choose(block, titles, file, realm) {
  const copy = (test, turn, body) => {
    const own = { ...test, errors: [], concurrent: false, ...body };
    turns.set(own, turn);
    return own;
  };
  block.children = block.children.flatMap((child) => {
    if (child.type !== 'test') return choose(child, [...titles, child.name], file, realm) ? [child] : [];
    const own = harness.claim(file, [...titles, child.name]).map((turn) => copy(child, turn));
    const failing = { fn: () => realm.expect(1).toBe(2), failing: false };
    const canary = own.length > 0 && !['skip', 'todo'].includes(child.mode) ? harness.canary(file) : [];
    return [...own, ...canary.map((turn) => copy(child, turn, failing))];
  });
  return block.children.length > 0;
}

/** Jest keeps an error together with one that has the place of the test. */
function cause(entry) {
  const [error, place] = Array.isArray(entry) ? entry : [entry];
  return error?.stack || !place ? error : Object.assign(place, { message: String(error) });
}

function report({ name, test, error }) {
  if (name === 'test_start') harness.start(turns.get(test));
  // By the end of the test, Jest has turned an error of `node:assert` into a text.
  if (name === 'test_fn_failure' && error?.stack && !test.failing) harness.fail(error);
  if (name === 'hook_failure') harness.fail(error, 'broken');
  if (name === 'test_skip' || name === 'test_todo') harness.finish('skipped');
  if (name === 'test_done') {
    test.errors.forEach((entry) => harness.fail(cause(entry)));
    harness.finish();
  }
}

module.exports = async function run(globalConfig, config, environment, runtime, file, ...rest) {
  const near = (name, from) => require.resolve(name, { paths: [dirname(from)] });
  const settings = near('jest-config', near('@jest/core', require.main.filename));
  const circus = require(near('jest-circus/runner', settings));
  const projects = environment.handleTestEvent?.bind(environment);
  harness.enterRealm(environment.global);
  environment.handleTestEvent = (event, state) => {
    if (event.name === 'run_start') choose(state.rootDescribeBlock, [], file, environment.global);
    report(event);
    return projects?.(event, state);
  };
  try {
    return await (circus.default || circus)(globalConfig, config, environment, runtime, file, ...rest);
  } catch (error) {
    harness.unloadable(file, error);
    throw error;
  }
};
