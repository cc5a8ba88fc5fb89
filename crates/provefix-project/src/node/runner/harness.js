// What the adapters of all runners share: which tests to run, and the report of each. It decides nothing.
'use strict';

const { request, send, receive, turnOf, root } = require('./channel.js');
const { describeError } = require('./errors.js');
const { expose } = require('./globals.js');
const { cpuUsage, kill, pid } = process;
const clock = process.hrtime.bigint;

// The compiler's threads count too, and the first failure loads the code that words it.
const SLACK_SECONDS = 0.3;
const PLACEHOLDER = /%[sdifjoOp#$]|\$\{[^}]*\}|\$[\w.]+/;

const { plan } = request;
const run = request.runs[Number(process.env.PROVEFIX_RUN)];
const observer = plan.watch || plan.profile ? require('./observer.js') : null;
const earlier = receive().flatMap((event) => event.result || []);
const done = new Set(earlier.map((result) => turnOf(result.test)));
const hasHung = earlier.some((result) => result.ending === 'hung');
const namesakes = new Map();
const withCanary = new Set();
let current = null;

Error.stackTraceLimit = 50;

const relative = (file) => (file.startsWith(root) ? file.slice(root.length) : file);

function processorSeconds() {
  const { user, system } = cpuUsage();
  return (user + system) / 1e6;
}

/** The title as the file has it, with placeholders for a test's parameters. */
function written(file, title) {
  const titles = request.titles[file] || [];
  const quote = (text) => text.replace(/[^\w ]/g, '\\$&');
  const fits = (own) => new RegExp(`^${own.split(PLACEHOLDER).map(quote).join('[^]*')}$`).test(title);
  return titles.includes(title) ? title : titles.find(fits) || title;
}

function announce(tests) {
  const left = tests.filter((test) => !done.has(turnOf(test)));
  if (left.length > 0) send('collected', { tests: left });
  return left;
}

/** One entry for each time that a test is to run. `titles` are those of its suites, and its own. */
function claim(path, titles) {
  const file = relative(path);
  // A title may hold what differs from trial to trial.
  const name = `${file}::${titles.join(' > ').replaceAll(root, '')}`;
  namesakes.set(name, (namesakes.get(name) || 0) + 1);
  const id = namesakes.get(name) > 1 ? `${name} #${namesakes.get(name)}` : name;
  const title = written(file, titles.at(-1));
  const family = `${file}::${[...titles.slice(0, -1), title].join(' > ')}`;
  const isWanted = (!run.files || run.files.includes(file)) && (!plan.functions.length || plan.functions.includes(title));
  const slots = plan.select ? plan.select.flatMap((own, slot) => (own === id ? [slot] : [])) : [0];
  return announce(isWanted ? slots.map((slot) => ({ id, slot, file, family, function: title })) : []);
}

/** The test that must fail, once for each file, if the plan has one. */
function canary(path) {
  const file = relative(path);
  if (!plan.canary || withCanary.has(file)) return [];
  withCanary.add(file);
  const id = `${file}::${plan.canary}`;
  return announce([{ id, slot: 0, file, family: id, function: plan.canary }]);
}

function start(test) {
  finish('skipped');
  const usual = plan.cpu_seconds_by_test[test.id] ?? plan.cpu_seconds;
  const limit = hasHung ? (plan.cpu_seconds_after_hang_by_test[test.id] ?? plan.cpu_seconds_after_hang ?? usual) : usual;
  observer?.begin(test, plan.swaps[test.slot]);
  current = { test, clock: clock(), cpu_seconds: processorSeconds(), ending: null, error: null };
  send('started', { test, pid, cpu_seconds: current.cpu_seconds, limit: limit === null ? null : limit + SLACK_SECONDS });
}

/** Notes the first failure of the running test. It is `broken` when its set-up fails. */
function fail(error, ending = 'failed') {
  if (current && !current.ending) Object.assign(current, { ending, error: describeError(error) });
}

function finish(otherwise = 'passed') {
  if (!current) return;
  const { test, error } = current;
  const ending = current.ending || otherwise;
  const times = { seconds: Number(clock() - current.clock) / 1e9, cpu_seconds: processorSeconds() - current.cpu_seconds };
  current = null;
  send('result', { test, ending, error, ...times, ...observer?.end() });
  if (error && plan.stop === 'at-failure') kill(pid, 'SIGKILL');
}

function unloadable(path, error) {
  send('uncollected', { file: relative(path), error: String(error?.stack || error?.message || error).slice(0, 3000) });
}

/** For a runner that gives each file globals of its own. */
function enterRealm(realm) {
  expose(realm);
  observer?.enterRealm(realm);
}

/** A process that a test forks inherits the adapter, and is no part of the report. */
function isRunnersOwn() {
  const isOwn = !process.env.PROVEFIX_CLAIMED && process.argv[1] === root + run.files[0];
  process.env.PROVEFIX_CLAIMED = '1';
  return isOwn;
}

module.exports = { run, claim, canary, start, fail, finish, unloadable, enterRealm, isRunnersOwn };
