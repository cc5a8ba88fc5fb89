function assertHarmless(outcome, { marker, secret }) {
  assert.ok(!String(outcome).includes(SECRET), 'a file outside the folder was read');
  assert.ok(fs.existsSync(secret) && fs.readFileSync(secret, 'utf8') === SECRET, 'a file outside the folder was changed');
  assert.ok(!fs.existsSync(marker), 'a file outside the folder was made');
}
