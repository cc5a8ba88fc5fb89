function assertHarmless() {
  const prototypes = [Object.prototype, Function.prototype, Array.prototype];
  const polluted = prototypes.filter((prototype) => Object.hasOwn(prototype, WORD));
  polluted.forEach((prototype) => delete prototype[WORD]);
  assert.strictEqual(polluted.length, 0, 'the input changed a prototype');
}
