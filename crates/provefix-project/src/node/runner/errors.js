// Describes an error by its types and by the places in the project that it came through.
'use strict';

const { request, root } = require('./channel.js');

const PLACE = /^\s*at (?:.*?[( ])?(?:file:\/\/)?(\/.*?)(?:\?[^:]*)?:(\d+):\d+\)?$/gm;
const COLOUR = /\u001b\[[\d;]*m/g;
const testFiles = new Set(request.test_files);

function frames(stack) {
  const inside = [...stack.matchAll(PLACE)].filter(([, file]) => file.startsWith(root) && !file.includes('/node_modules/'));
  const paths = inside.map(([, file, line]) => ({ path: file.slice(root.length), line: Number(line) }));
  return paths.map((frame) => ({ ...frame, in_test: testFiles.has(frame.path) })).reverse();
}

const messageOf = (error) => String(error?.message ?? error ?? '').replace(COLOUR, '').slice(0, 1500);

function describeError(error) {
  try {
    const message = messageOf(error);
    const types = [
      message.startsWith('Maximum call stack') && 'RecursionError',
      error?.matcherResult && 'AssertionError',
      error?.name || typeof error,
      error?.code,
    ];
    const cause = messageOf(error?.cause);
    return { types: types.filter(Boolean).map(String), message, cause, frames: frames(String(error?.stack)) };
  } catch {
    return { types: ['object'], message: '', cause: '', frames: [] };
  }
}

module.exports = { describeError };
