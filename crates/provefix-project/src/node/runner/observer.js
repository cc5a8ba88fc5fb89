// Watches one test: what it calls in the project, what comes back, and what else those calls do.
// The project's functions are instrumented to call `enter`, and the methods of what that gives.
'use strict';

const { basename } = require('path');
const { types } = require('util');
const { request } = require('./channel.js');
const { describeError } = require('./errors.js');
const { hooks } = require('./globals.js');
const { flatten } = require('./values.js');
const { Tap } = require('./tap.js');
const folders = require('./folders.js');

const MOST_CALLS = 60;
const SHARED = ['Object', 'Function', 'Array', 'String', 'Number', 'Boolean'];
// A late import is not something that a call does to its input.
const LOADED = /\.([cm]?[jt]sx?|node|map)$|\/node_modules\/|\/package\.json$/;

const { watch, profile } = request.plan;
let realm = globalThis;
let state = null;
// What the observer does itself is not the project's doing.
let isBusy = false;

function unseen(work) {
  const was = isBusy;
  isBusy = true;
  try {
    return work();
  } finally {
    isBusy = was;
  }
}

function read(values, into) {
  state.readings += 1;
  if (state.tap.swap || state.readings > 4 * MOST_CALLS) return;
  values.forEach((value) => Object.values(flatten(value)).forEach((leaf) => into.add(leaf)));
}

class Call {
  constructor(name, lines, role) {
    this.name = name;
    this.lines = lines;
    this.role = role;
    this.state = state;
    this.value = undefined;
    this.error = null;
  }

  at(first, last = first) {
    for (let line = first; this.lines && line <= last; line += 1) this.lines.add(line);
  }

  raise(error) {
    this.error = { error };
  }

  leave() {
    leave(this);
  }
}

/** `role` is `callback` for a function whose result is no caller's, and `open` for one that never calls `leave`. */
function enter(path, line, name, values, role) {
  if (!state || isBusy) return hooks.idle;
  const isEntry = state.entry === null;
  if (profile) [state.functions, ...(isEntry ? [state.entries] : [])].forEach((set) => set.add(`${line} ${path}`));
  const isWatched = watch?.functions[path]?.some(([first, last]) => first <= line && line <= last);
  if (!isWatched && !isEntry) return hooks.idle;
  const call = new Call(name, isWatched && state.lines[path], role);
  if (isEntry && role !== 'open') state.entry = call;
  if (watch && isEntry) read(values, state.entering);
  if (isWatched) read(values, state.reaching);
  return call;
}

function tapped(value) {
  if (!state || isBusy) return value;
  state.tap.isAnswering = state.entry !== null;
  return unseen(() => state.tap.pass(value));
}

function leave(call) {
  if (call.state !== state) return;
  if (call.lines && typeof call.value === 'string' && state.built.size < 4 * MOST_CALLS) state.built.add(call.value);
  if (state.entry !== call) return;
  state.entry = null;
  if (!watch || state.calls.length >= MOST_CALLS) return;
  const { tap } = state;
  const record = { function: call.name, result: {} };
  const returned = (value) => {
    const leaves = Object.entries(call.role === 'callback' ? {} : flatten(value));
    record.result = { returned: Object.fromEntries(leaves.map(([name, leaf]) => [name, tap.asFirstSeen(leaf)])) };
    notePollution();
  };
  const raised = (error) => {
    record.result = { raised: unseen(() => describeError(error)) };
    notePollution();
  };
  state.calls.push(record);
  if (call.error) return raised(call.error.error);
  returned(call.value);
  if (types.isPromise(call.value)) Promise.prototype.then.call(call.value, returned, raised);
}

/** The keys that built-in objects have gained during the test, each with its object. */
function gained() {
  return [...state.builtIn].flatMap(([object, known]) =>
    Object.getOwnPropertyNames(object).filter((key) => !known.has(key)).map((key) => ({ object, key })));
}

/** A key that the input does not name may be a polyfill. */
function notePollution() {
  if (!state) return;
  const input = state.tap.swap && Buffer.from(state.tap.swap.new, 'hex').toString();
  const isPolluted = ({ object, key }) => !SHARED.some((name) => realm[name] === object) && (!input || input.includes(key));
  if (gained().some(isPolluted)) state.effects.add('prototype');
}

function noteEffect(effect, pathOf) {
  if (!state || isBusy) return;
  state.spawned ||= effect === 'process';
  if (!state.entry) return;
  const path = unseen(pathOf);
  if (path && LOADED.test(path) && effect === 'read' && new Error().stack.includes('node:internal/modules')) return;
  if (path && state.opened.size < MOST_CALLS && !path.includes('/node_modules/')) state.opened.add(path);
  if (effect === 'write') state.created.add(path);
  // To remove a file that the call made is its own affair.
  if (effect !== 'read' && !(effect === 'delete' && state.created.has(path))) state.effects.add(effect);
}

function begin(test, swap) {
  const sets = ['functions', 'entries', 'entering', 'reaching', 'built', 'effects', 'opened', 'created'];
  const objects = SHARED.flatMap((name) => [realm[name], realm[name].prototype]);
  state = {
    ...Object.fromEntries(sets.map((name) => [name, new Set()])),
    lines: Object.fromEntries(Object.keys(watch?.functions || {}).map((path) => [path, new Set()])),
    builtIn: new Map(objects.map((object) => [object, new Set(Object.getOwnPropertyNames(object))])),
    tap: new Tap(swap),
    entry: null,
    calls: [],
    readings: 0,
    spawned: false,
  };
  if (watch) folders.begin(test.id);
}

function within({ data, file }, texts) {
  const start = Buffer.from(data.slice(0, 400), 'hex');
  const forms = [start.toString().replace(/\ufffd$/, '') || '\0', start.toString('latin1'), ...(file ? [basename(file)] : [])];
  return [...texts].some((text) => forms.some((form) => text.includes(form)));
}

function observed({ tap, entering, reaching, built, lines, calls, spawned, effects, opened }) {
  const embedding = [...built].filter((text) => !reaching.has(text));
  const places = (input) => ({ enters: within(input, entering), reaches: within(input, reaching), embedded: within(input, embedding) });
  const inputs = [...tap.noted.values()].map((input) => ({ ...input, ...places(input) }));
  return {
    complete: true,
    spawned,
    calls,
    swapped: tap.swapped,
    effects: [...effects],
    opened: [...opened].sort(),
    folders: unseen(folders.end),
    // What the project hands to the test is no input, unless it goes back in.
    inputs: inputs.filter(({ isAnswer, enters, reaches }) => !isAnswer || enters || reaches),
    lines: Object.fromEntries(Object.entries(lines).map(([path, ran]) => [path, [...ran]])),
  };
}

function end() {
  // What one input leaves on a built-in object must not hide the effect of the next.
  if (state.tap.swap) gained().forEach(({ object, key }) => Reflect.deleteProperty(object, key));
  const ended = state;
  state = null;
  return { functions: [...ended.functions], entries: [...ended.entries], observed: watch ? observed(ended) : null };
}

hooks.enter = enter;
if (watch) {
  hooks.tap = tapped;
  folders.fixNames();
  require('./effects.js').listen(noteEffect);
}

module.exports = { begin, end, enterRealm: (own) => (realm = own) };
