// Vitest's own runner, which also chooses the tests and reports them.
import { createRequire } from 'node:module';
// @ts-ignore: it is the project's.
import * as vitest from 'vitest';

const harness = createRequire(import.meta.url)(process.env.PROVEFIX_HARNESS);
// @ts-ignore: so is this.
const Base = vitest['TestRunner'] || (await import('vitest/runners')).VitestTestRunner;
const CANARY = 'a test that must fail';
const turns = new Map();

harness.enterRealm(globalThis);

/** A test that is to run several times is in its suite that often. */
function choose(suite, titles, file) {
  suite.tasks = suite.tasks.flatMap((task) => {
    task.concurrent = false;
    if (task.type === 'suite') return choose(task, [...titles, task.name], file) ? [task] : [];
    const isCanary = task.name === CANARY && titles.length === 0;
    const own = isCanary ? harness.canary(file) : harness.claim(file, [...titles, task.name]);
    if (!['run', 'queued'].includes(task.mode)) {
      own.splice(0).forEach((turn) => [harness.start(turn), harness.finish('skipped')]);
    }
    turns.set(task, own);
    return own.map(() => task);
  });
  return suite.tasks.length > 0;
}

export default class extends Base {
  async importFile(file, source) {
    await super.importFile(file, source);
    if (source === 'collect') vitest.test(CANARY, () => vitest.expect(1).toBe(2));
  }

  onCollected(files) {
    for (const file of files) {
      if (file.result?.state === 'fail') harness.unloadable(file.filepath, file.result.errors?.[0]);
      else if (!choose(file, [], file.filepath)) file.mode = 'skip';
    }
    return super.onCollected?.(files);
  }

  async onBeforeRunTask(test) {
    await super.onBeforeRunTask?.(test);
    test.result = undefined;
    harness.start(turns.get(test).shift());
  }

  onAfterRunTask(test) {
    if (test.result.state === 'fail') harness.fail(test.result.errors?.[0]);
    harness.finish(test.result.state === 'pass' ? 'passed' : 'skipped');
    return super.onAfterRunTask?.(test);
  }

  onAfterRunSuite(suite) {
    harness.finish('skipped');
    return super.onAfterRunSuite?.(suite);
  }
}
