// The arguments with which Node starts each runner.
'use strict';

const { existsSync, readFileSync, realpathSync } = require('fs');
const { dirname, join } = require('path');
const { root } = require('./channel.js');

const own = (name) => join(__dirname, name);

/** The real folder of an installed package. It goes round `exports`, which may hide the package's files. */
function installed(name, from) {
  for (let folder = from; folder !== dirname(folder); folder = dirname(folder)) {
    const candidate = join(folder, 'node_modules', name);
    if (existsSync(candidate)) return realpathSync(candidate);
  }
  return null;
}

function program(name, run) {
  const folder = installed(name, root + run.directory);
  if (!folder) return name;
  const { bin } = JSON.parse(readFileSync(join(folder, 'package.json'), 'utf8'));
  return join(folder, bin[name] || bin);
}

function command(run) {
  const files = (run.files || []).map((file) => root + file);
  switch (run.runner) {
    case 'mocha':
      return [program('mocha', run), ...run.arguments, '--reporter', own('mocha.js'), '--exit', ...files];
    case 'jest': {
      const fixed = ['--runInBand', '--ci', '--forceExit', '--passWithNoTests', '--coverage=false', '--watchman=false'];
      const ours = ['--bail=0', `--testRunner=${own('jest.js')}`, `--cacheDirectory=${own('cache')}`];
      return [program('jest', run), ...run.arguments, ...fixed, ...ours, ...(run.files ? ['--runTestsByPath', ...files] : [])];
    }
    case 'vitest':
      return [own('vitest.js')];
    default:
      return [...run.arguments, '--require', own(`${run.runner}.js`), ...files];
  }
}

module.exports = { command, installed };
