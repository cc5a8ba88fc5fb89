function merge(target, changes) {
  for (const key of Object.keys(changes)) {
    if (typeof changes[key] === 'object' && changes[key] !== null) {
      target[key] = merge(target[key] ?? {}, changes[key]);
    } else {
      target[key] = changes[key];
    }
  }
  return target;
}

module.exports = { merge };
