const assert = require('node:assert');
const { test } = require('node:test');
const { merge } = require('../preferences.js');

test('a change keeps the other preferences', () => {
  const merged = merge({ editor: { tabs: 2, wrap: true } }, { editor: { tabs: 4 } });
  assert.deepStrictEqual(merged, { editor: { tabs: 4, wrap: true } });
});
