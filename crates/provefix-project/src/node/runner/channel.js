// The request and the report, which all processes of a run share. It keeps its own references, as tests replace them.
'use strict';

const { openSync, readSync, writeSync, fstatSync, readFileSync } = require('fs');
const { join, dirname } = require('path');
const { parse, stringify } = JSON;

const request = parse(readFileSync(join(__dirname, 'request.json'), 'utf8'));
const descriptor = openSync(join(__dirname, 'report.jsonl'), 'a+');
let offset = 0;

// JSON has escapes for half a surrogate pair, which the reader refuses.
const wellFormed = (_, value) => (typeof value === 'string' ? Buffer.from(value).toString() : value);

function send(event, fields) {
  writeSync(descriptor, stringify({ [event]: fields }, wellFormed) + '\n');
}

/** The events since the last call. */
function receive() {
  const bytes = Buffer.alloc(fstatSync(descriptor).size - offset);
  readSync(descriptor, bytes, 0, bytes.length, offset);
  const whole = bytes.subarray(0, bytes.lastIndexOf('\n') + 1);
  offset += whole.length;
  return whole.toString().split('\n').slice(0, -1).map((line) => parse(line));
}

/** A test may be selected more than once, and each turn has a slot of its own. */
const turnOf = (test) => `${test.slot} ${test.id}`;

module.exports = { request, send, receive, turnOf, root: join(dirname(__dirname), 'project') + '/' };
