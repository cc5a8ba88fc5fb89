// The package manager that a project's lock file asks for. None of them may run a package's code.
'use strict';

const { spawnSync } = require('child_process');
const fs = require('fs');
const { tmpdir } = require('os');
const { join } = require('path');

const YARNS_REGISTRY = /https:\/\/registry\.yarnpkg\.com\//g;
// A dependency from git is built as it is fetched, so git is not to be had.
const CAUTIOUS = { npm_config_ignore_scripts: 'true', npm_config_git: 'false', npm_config_audit: 'false', npm_config_fund: 'false' };
const PNPM_BY_LOCK = { 5: '7', 6: '8' };

const read = (path) => (fs.existsSync(path) ? fs.readFileSync(path, 'utf8').replace(/^\ufeff/, '') : '');

function run(program, words, options = {}) {
  console.log('$', program.split('/').pop(), ...words);
  const env = { ...process.env, ...CAUTIOUS, ...options.env };
  return spawnSync(program, words, { stdio: ['ignore', 'inherit', 'inherit'], ...options, env }).status === 0;
}

function output(program, words) {
  const { status, stdout } = spawnSync(program, words, { stdio: ['ignore', 'pipe', 'inherit'], encoding: 'utf8', maxBuffer: 1 << 26 });
  if (status !== 0) throw new Error(`${program} ${words[0]} failed`);
  return stdout.trim();
}

/** Fetches a manager from the user's registry, in the version that the project names or else in `version`. */
function fetched(name, packageName, version) {
  const named = new RegExp(`^${name}@(\\d+\\.\\d+\\.\\d+)`).exec(JSON.parse(read('package.json') || '{}').packageManager || '');
  const prefix = join(tmpdir(), 'manager');
  if (!run('npm', ['install', '--prefix', prefix, `${packageName}@${named?.[1] ?? version}`])) throw new Error(`${name} does not install`);
  return join(prefix, 'node_modules/.bin', name);
}

function npm(lock) {
  const install = (...more) => run('npm', ['install', ...more]) || run('npm', ['install', '--legacy-peer-deps', ...more]);
  return {
    name: 'npm',
    lock,
    frozen: () => run('npm', ['ci']) || run('npm', ['ci', '--legacy-peer-deps']),
    loose: () => install(),
    relock: (names) => install('--package-lock-only') && (!names.length || run('npm', ['update', '--package-lock-only', ...names])),
  };
}

function pnpm(lock) {
  const program = fetched('pnpm', 'pnpm', PNPM_BY_LOCK[/lockfileVersion: '?(\d+)/.exec(read(lock))?.[1]] ?? '9');
  const fixed = ['--ignore-scripts', '--ignore-pnpmfile', '--config.package-import-method=copy', '--config.manage-package-manager-versions=false'];
  const install = (...more) => run(program, ['install', ...fixed, ...more]);
  const loose = (...more) => install('--no-frozen-lockfile', ...more);
  return { name: 'pnpm', lock, frozen: () => install('--frozen-lockfile'), loose, relock: () => loose('--lockfile-only') };
}

function yarn(lock) {
  const registry = output('npm', ['config', 'get', 'registry']).replace(/\/?$/, '/');
  if (read(lock).includes('__metadata:')) {
    const program = fetched('yarn', '@yarnpkg/cli-dist', /version: [78]|version: \d\d/.test(read(lock).slice(0, 400)) ? '4' : '3');
    const env = { YARN_NODE_LINKER: 'node-modules', YARN_ENABLE_SCRIPTS: '0', YARN_NPM_REGISTRY_SERVER: registry, YARN_ENABLE_TELEMETRY: '0' };
    const install = (...more) => run(program, ['install', ...more], { env: { ...env, YARN_ENABLE_IMMUTABLE_INSTALLS: '0' } });
    const loose = () => install('--mode=skip-build');
    return { name: 'yarn', lock, frozen: () => install('--immutable', '--mode=skip-build'), loose, relock: () => install('--mode=update-lockfile') };
  }
  const program = fetched('yarn', 'yarn', '1');
  const install = (...more) => {
    // The lock file names Yarn's mirror of the public registry, and the user's own registry takes its place.
    const mirror = read(lock).match(YARNS_REGISTRY)?.[0];
    fs.writeFileSync(lock, read(lock).replace(YARNS_REGISTRY, registry));
    const succeeded = run(program, ['install', '--ignore-scripts', '--ignore-engines', '--non-interactive', '--registry', registry, ...more]);
    if (mirror) fs.writeFileSync(lock, read(lock).replaceAll(registry, mirror));
    return succeeded;
  };
  return { name: 'yarn', lock, frozen: () => install('--frozen-lockfile'), loose: () => install(), relock: () => install() };
}

/** For the project in the current folder. */
function manager() {
  const byLock = { 'pnpm-lock.yaml': pnpm, 'yarn.lock': yarn, 'npm-shrinkwrap.json': npm, 'package-lock.json': npm };
  const lock = Object.keys(byLock).find((name) => fs.existsSync(name));
  if (lock) return byLock[lock](lock);
  return fs.existsSync('pnpm-workspace.yaml') ? { ...pnpm('pnpm-lock.yaml'), lock: null } : npm(null);
}

module.exports = { manager, read, run, output };
