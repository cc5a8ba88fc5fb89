// Loaded before a file of `node:test`. The file gets that module with each test chosen and reported.
'use strict';

const assert = require('assert');
const { AsyncLocalStorage } = require('async_hooks');
const { readFileSync } = require('fs');
const Module = require('module');
const { pathToFileURL } = require('url');
const real = require('node:test');
const harness = require('./harness.js');

const file = process.argv[1];
// The titles of the suites around, or `null` inside a test.
const place = new AsyncLocalStorage();

function parse(values) {
  const body = values.find((value) => typeof value === 'function');
  const options = values.find((value) => value && typeof value === 'object');
  return { title: values.find((value) => typeof value === 'string') || body?.name || '<anonymous>', options, body };
}

/** A subtest's failure is its test's. */
async function watched(body, context) {
  const subtest = context.test.bind(context);
  context.test = (...values) => inner(subtest, parse(values));
  try {
    if (body?.length !== 2) return await body?.call(context, context);
    await new Promise((resolve, reject) => body.call(context, context, (error) => (error ? reject(error) : resolve(null))));
  } catch (error) {
    harness.fail(error);
    throw error;
  }
}

function inner(register, { title, options, body }) {
  return register(title, options, options?.todo ? body : (context) => watched(body, context));
}

function enrol(turn, { title, options, body }) {
  return real.test(title, { ...options, skip: false, todo: false, only: false, concurrency: 1 }, async (context) => {
    let ending = null;
    harness.start(turn);
    if (options?.skip || options?.todo) return harness.finish('skipped');
    for (const name of ['skip', 'todo']) context[name] = () => (ending = 'skipped');
    context.after(() => {
      if (!ending || context['passed'] === false) harness.fail(context['error'] || new Error('Test timed out, or was cancelled'));
      harness.finish(ending || 'failed');
    });
    await place.run(null, () => watched(body, context));
    ending ||= 'passed';
  });
}

function test(parsed) {
  if (place.getStore() === null) return inner(real.test, parsed);
  const own = harness.claim(file, [...(place.getStore() || []), parsed.title]).map((turn) => enrol(turn, parsed));
  const failing = { title: 'a test that must fail', options: {}, body: () => assert.strictEqual(1, 2) };
  if (own.length > 0) own.push(...harness.canary(file).map((turn) => enrol(turn, failing)));
  return Promise.all(own);
}

function suite({ title, options, body }) {
  const titles = place.getStore() === null ? null : [...(place.getStore() || []), title];
  return real.describe(title, { ...options, concurrency: 1 }, (context) => place.run(titles, () => body?.call(context, context)));
}

function withVariants(register) {
  const variant = (more) => (...values) => {
    const parsed = parse(values);
    return register({ ...parsed, options: { ...parsed.options, ...more } });
  };
  return Object.assign(variant({}), { skip: variant({ skip: true }), todo: variant({ todo: true }), only: variant({}) });
}

const [tests, suites] = [test, suite].map(withVariants);
const { before, after, beforeEach, afterEach, mock, run } = real;
const hooks = { before, after, beforeEach, afterEach, mock, run, snapshot: real['snapshot'], assert: real['assert'] };
module.exports = Object.assign(tests, hooks, { test: tests, it: tests, describe: suites, suite: suites });

if (require('worker_threads').isMainThread && harness.isRunnersOwn()) {
  const load = Module['_load'];
  Module['_load'] = (name, ...rest) => (name === 'node:test' ? module.exports : load(name, ...rest));
  // Hooks for ES modules take a thread, so only files that need them get them.
  if (/from\s*['"]node:test['"]/.test(readFileSync(file, 'utf8'))) Module.register('./node-hooks.mjs', pathToFileURL(__filename));
  process.on('uncaughtExceptionMonitor', (error) => harness.fail(error));
  process.on('unhandledRejection', (error) => harness.fail(error));
}
