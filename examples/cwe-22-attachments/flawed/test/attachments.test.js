import assert from 'node:assert';
import { test } from 'node:test';
import { attachment } from '../attachments.js';

test('an attachment is read from its folder', async () => {
  assert.match(await attachment('.', 'package.json'), /attachments/);
});
