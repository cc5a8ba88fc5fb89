// Gives ES modules the `node:test` of `node.js`.
const NAMES = 'test, it, describe, suite, before, after, beforeEach, afterEach, mock, run, snapshot, assert, skip, todo, only';
const SOURCE = `import own from '${new URL('node.js', import.meta.url)}'; export default own; export const { ${NAMES} } = own;`;

export function resolve(specifier, context, next) {
  if (specifier !== 'node:test') return next(specifier, context);
  return { url: `data:text/javascript,${encodeURIComponent(SOURCE)}`, shortCircuit: true };
}
