const assert = require('node:assert');
const { test } = require('node:test');
const { membersIn } = require('../members.js');

test('members are asked for by their city', () => {
  const database = { prepare: (query) => ({ all: (...values) => ([query, ...values].join().includes('Oslo') ? [{ name: 'Kari' }] : []) }) };
  assert.deepStrictEqual(membersIn(database, 'Oslo'), [{ name: 'Kari' }]);
});
