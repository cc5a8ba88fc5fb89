// The jobs of set-up. `dependencies` holds a copy of the project's manifests, and what is installed for them.
'use strict';

const fs = require('fs');
const { dirname, join, relative, resolve } = require('path');
const { gunzipSync } = require('zlib');
const { manager, output, read, run } = require('./managers.js');
const { all, edit, installed, manifestOf, members } = require('./packages.js');

const [dependencies, project] = ['dependencies', 'project'].map((name) => join(dirname(__dirname), name));
const SECTIONS = ['dependencies', 'devDependencies', 'optionalDependencies'];
const NOT_FROM_REGISTRY = /^(git|github:|https?:)|^[\w-]+\/[\w.-]+(#.*)?$/;

function withoutToolsFromElsewhere() {
  const isElsewhere = ([, range]) => NOT_FROM_REGISTRY.test(String(range));
  const drop = ({ devDependencies: own = {} }) => Object.entries(own).filter(isElsewhere).forEach(([name]) => delete own[name]);
  members().forEach((member) => edit(member, drop));
  return true;
}

/** A link to a workspace has to lead to the project's source, and not to the copy of its manifest. */
function relinkWorkspaces() {
  for (const { path } of all().filter(({ isLink }) => isLink)) {
    const target = relative(dependencies, resolve(dirname(path), fs.readlinkSync(path)));
    if (target.split('/').includes('node_modules')) continue;
    fs.unlinkSync(path);
    fs.symlinkSync(join(project, target), path);
  }
}

function override(manifest, name, key, version) {
  if (name === 'yarn') manifest.resolutions = { ...manifest.resolutions, [key.slice(0, key.lastIndexOf('@'))]: version };
  else if (name === 'pnpm') manifest.pnpm = { ...manifest.pnpm, overrides: { ...manifest.pnpm?.overrides, [key]: version } };
  else manifest.overrides = { ...manifest.overrides, [key]: version };
}

const jobs = {
  install() {
    const own = manager();
    const attempts = [
      [own.lock && own.frozen, null],
      [own.loose, own.lock && `The dependencies do not install as \`${own.lock}\` has them, and were resolved anew.`],
      [() => withoutToolsFromElsewhere() && own.loose(), 'Development dependencies that are not from the registry were left out.'],
    ];
    const attempt = members().length > 0 ? attempts.find(([install]) => install && install()) : [];
    if (!attempt) throw new Error(`${own.name} failed`);
    relinkWorkspaces();
    const needs = (one) => Object.keys({ ...one.dependencies, ...one.optionalDependencies, ...one.peerDependencies });
    const packages = installed().map((one) => ({ name: one.name, version: one.version, needs: needs(one) }));
    return { toolchain: [`Node ${process.versions.node}`], compromises: attempt.slice(1).filter(Boolean), packages };
  },

  /** Install scripts, without a network. One that wants to download fails, and tests may well do without it. */
  rebuild() {
    const env = { npm_config_ignore_scripts: 'false', npm_config_nodedir: dirname(dirname(process.execPath)) };
    for (const { path, scripts = {} } of installed().reverse()) {
      const own = ['preinstall', 'install', 'postinstall'].filter((name) => scripts[name]);
      const words = own.map((name) => ['run', name, '--ignore-scripts']);
      if (own.length === 0 && fs.existsSync(join(path, 'binding.gyp'))) words.push(['exec', '--offline', '--call', 'node "$npm_config_node_gyp" rebuild']);
      words.every((command) => run('npm', command, { cwd: path, env, timeout: 600000 }));
    }
  },

  link() {
    for (const member of members().filter((own) => fs.existsSync(join(own, 'node_modules')) && fs.existsSync(join(project, own)))) {
      fs.rmSync(join(project, member, 'node_modules'), { recursive: true, force: true });
      fs.symlinkSync(resolve(member, 'node_modules'), join(project, member, 'node_modules'));
    }
  },

  download({ name, version }) {
    const archive = output('npm', ['pack', '--ignore-scripts', '--silent', '--', `${name}@${version}`]).split('\n').pop();
    fs.writeFileSync(join(__dirname, 'release.tar'), gunzipSync(fs.readFileSync(archive)));
    fs.unlinkSync(archive);
  },

  versions: ({ name }) => [JSON.parse(output('npm', ['view', '--json', '--', name, 'versions']))].flat(),

  /** Gives the manifests and the lock file after the moves. */
  upgrade({ moves }) {
    const own = manager();
    const lockName = own.name === 'npm' && own.lock && JSON.parse(read(own.lock)).name;
    const ranges = members().map((member) => [member, manifestOf(member)]);
    const ask = (isExact) => {
      for (const [member, before] of ranges) {
        for (const [section, { name, to }] of SECTIONS.flatMap((section) => moves.map((move) => [section, move]))) {
          const range = before[section]?.[name];
          if (range) edit(member, (manifest) => (manifest[section][name] = (isExact ? '' : /^(\^|~|>=)?/.exec(range)[0]) + to));
        }
      }
    };
    const brought = moves.filter((move) => move.is_brought);
    edit('.', (manifest) => brought.forEach(({ name, from, to }) => from.forEach((old) => override(manifest, own.name, `${name}@${old}`, to))));
    // Asked for exactly at first, so that the lock file gets the smallest step and not the latest release.
    for (const isExact of [true, false]) {
      ask(isExact);
      if (own.lock && !own.relock(isExact ? brought.map(({ name }) => name) : [])) throw new Error('the lock file cannot be updated');
    }
    // npm names a project that has no name after its folder.
    if (lockName) fs.writeFileSync(own.lock, read(own.lock).replace(/"name": ".*"/, () => `"name": ${JSON.stringify(lockName)}`));
    const paths = [...members().map((member) => join(member, 'package.json')), ...(own.lock ? [own.lock] : [])];
    return Object.fromEntries(paths.map((path) => [path, fs.readFileSync(path, 'utf8')]));
  },
};

const job = JSON.parse(process.argv[2]);
fs.mkdirSync(dependencies, { recursive: true });
process.chdir(dependencies);
try {
  fs.writeFileSync(join(__dirname, 'result.json'), JSON.stringify(jobs[job.job](job) ?? null));
} catch (error) {
  console.error(error.message);
  process.exitCode = 1;
}
