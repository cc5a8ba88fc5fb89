// Loaded into every Node process of a trial, so that tapped and instrumented files run even where nothing watches.
'use strict';

const idle = { value: undefined, at() {}, raise() {}, leave() {} };
const hooks = globalThis['_provefix_'] || { idle, tap: (value) => value, enter: () => idle };

/** Makes the hooks a global of `realm`. */
function expose(realm) {
  if (!realm._provefix_) Object.defineProperty(realm, '_provefix_', { value: hooks });
}

expose(globalThis);
module.exports = { hooks, expose };
