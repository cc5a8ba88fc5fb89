function assertHarmless(outcome, { marker }) {
  assert.ok(!fs.existsSync(marker), 'the input ran as a command');
}
