const assert = require('node:assert');
const { test } = require('node:test');
const { checksum } = require('../checksums.js');

test('an empty file has the known checksum', () => {
  assert.strictEqual(checksum('/dev/null'), '4294967295');
});
