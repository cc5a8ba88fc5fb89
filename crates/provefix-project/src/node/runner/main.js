// Starts each runner of the request, ends a test that uses too much processor time, and goes on after it.
'use strict';

const { spawn } = require('child_process');
const { readFileSync } = require('fs');
const { join } = require('path');
const { request, send, receive, turnOf, root } = require('./channel.js');
const { command } = require('./commands.js');

const TICKS_PER_SECOND = 100;
const POLL_MILLISECONDS = 25;

const waiting = new Map();
const seen = { started: 0, failed: 0, collected: 0, unloaded: 0 };
let running = null;
let isStopped = false;

function follow() {
  for (const { collected, uncollected, started, result } of receive()) {
    if (uncollected) seen.unloaded += 1;
    if (collected) {
      seen.collected += 1;
      for (const test of collected.tests) waiting.set(turnOf(test), test);
    }
    if (started) {
      running = started;
      seen.started += 1;
    }
    if (result) {
      running = null;
      waiting.delete(turnOf(result.test));
      const failed = !['passed', 'skipped'].includes(result.ending);
      seen.failed += Number(failed);
      isStopped ||= failed && request.plan.stop === 'at-failure';
      isStopped ||= result.ending === 'hung' && request.plan.stop !== 'never';
    }
  }
}

function secondsSpent({ pid, cpu_seconds }) {
  try {
    const fields = readFileSync(`/proc/${pid}/stat`, 'utf8').split(') ').pop().split(' ');
    return (Number(fields[11]) + Number(fields[12])) / TICKS_PER_SECOND - cpu_seconds;
  } catch {
    return 0;
  }
}

function settle(test, ending, name, message, cpu_seconds = 0) {
  send('result', { test, ending, cpu_seconds, error: { types: [name], message, cause: '', frames: [] } });
  follow();
}

function launch(run, number) {
  const preload = `--require ${JSON.stringify(join(__dirname, 'globals.js'))}`;
  const options = [preload, run.environment.NODE_OPTIONS || ''].join(' ');
  const env = { ...process.env, ...run.environment, NODE_OPTIONS: options, PROVEFIX_RUN: String(number) };
  const child = spawn(process.execPath, command(run), { cwd: root + run.directory, env, detached: true });
  const end = { output: '', hang: null, code: null, signal: null };
  const kill = () => {
    try {
      process.kill(-child.pid, 'SIGKILL');
    } catch {
      // It has ended by itself.
    }
  };
  child.stdin.end();
  for (const stream of [child.stdout, child.stderr]) {
    stream.on('data', (bytes) => {
      process.stdout.write(bytes);
      end.output = (end.output + bytes).slice(-3000);
    });
  }
  const timer = setInterval(() => {
    follow();
    const spent = running && running.limit !== null ? secondsSpent(running) : 0;
    if (spent > 0 && spent > running.limit) end.hang ||= { turn: turnOf(running.test), spent };
    if (end.hang || isStopped) kill();
  }, POLL_MILLISECONDS);
  return new Promise((resolve) => {
    child.on('exit', (code, signal) => {
      clearInterval(timer);
      Object.assign(end, { code, signal });
      kill();
      // A process that left the group may hold the pipes open.
      setTimeout(resolve, 200, end).unref();
    });
    child.on('close', () => resolve(end));
  });
}

async function complete(run, number) {
  for (let isFirst = true, goesOn = true; goesOn && !isStopped; isFirst = false) {
    const before = { ...seen };
    const { output, hang, code, signal } = await launch(run, number);
    follow();
    const how = signal ? `signal ${signal}` : `exit code ${code}`;
    const wasCut = running !== null;
    if (wasCut && hang?.turn === turnOf(running.test)) {
      settle(running.test, 'hung', 'Hang', `no answer after ${hang.spent.toFixed(1)} s of processor time`, hang.spent);
    } else if (wasCut && !isStopped) {
      settle(running.test, signal ? 'crashed' : 'broken', signal ? 'Crash' : 'Exit', how);
    }
    if (code !== 0 && !isStopped && seen.failed === before.failed && seen.unloaded === before.unloaded) {
      if (seen.collected === before.collected) {
        const files = isFirst ? run.files || [run.directory || '.'] : [];
        files.forEach((file) => send('uncollected', { file, error: output }));
      } else if (waiting.size === 0 && !hang) {
        send('disagrees', { how });
      }
    }
    goesOn = seen.started > before.started && (wasCut || waiting.size > 0);
  }
  for (const test of [...waiting.values()].filter(() => !isStopped)) settle(test, 'broken', 'NotRun', 'it never started');
}

async function main() {
  for (const [number, run] of request.runs.entries()) await complete(run, number);
  send('finished', {});
  process.exitCode = Number(seen.failed > 0);
}

main().catch((error) => {
  console.error(error);
  process.exit(70);
});
