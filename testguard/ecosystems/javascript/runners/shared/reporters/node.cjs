// Streams a run of node:test. NODE_OPTIONS loads it into the runner, and into the process of each test file.
//
// A reporter would not do. It lives in the runner, which takes a file that exits early for one that passed, and
// which never hears of the failures before that exit.
'use strict';
const path = require('node:path');
const { Readable } = require('node:stream');
const { fileURLToPath } = require('node:url');
const { isMainThread } = require('node:worker_threads');
const { isSelected } = require('./selection.cjs');
const { settings, sendWhole: send, describe } = require('./stream.cjs');

const folder = process.cwd(); // A test may leave it.
const pathOf = (file = '') => (file.startsWith('file:') ? fileURLToPath(file) : file);
const isWholeFile = ({ nesting, name, file }) => nesting === 0 && path.resolve(folder, name) === pathOf(file);
const isMarked = (mark) => mark !== undefined && mark !== false;
const causeOf = ({ details }) => describe([details.error?.cause ?? details.error]);
const failureOf = ({ details }) => details.error?.failureType;

// Node does not export the class of its stream of events, so this waits for the first event.
function whenTestsStart(listen) {
  Readable.prototype.emit = function (type, ...rest) {
    if (type === 'test:enqueue' || type === 'test:start') {
      delete Readable.prototype.emit;
      listen(this, rest[0]);
    }
    return Object.getPrototypeOf(Readable.prototype).emit.call(this, type, ...rest);
  };
}

// The programs that tests start are no part of the run.
function hideFromChildren() {
  const others = (process.env.NODE_OPTIONS ?? '').replace(`--require=${JSON.stringify(__filename)}`, '').trim();
  if (others) process.env.NODE_OPTIONS = others;
  else delete process.env.NODE_OPTIONS;
}

function resultOf(data, hasFailed) {
  // With `--test-rerun-failures`, a pass may only be remembered from an earlier run.
  const isSkipped = isMarked(data.skip) || isMarked(data.todo) || data.details.passed_on_attempt !== undefined;
  return {
    status: isSkipped ? 'skipped' : hasFailed ? 'failed' : 'passed',
    milliseconds: data.details.duration_ms,
    retried: data.details.attempt > 0,
    inverted: isMarked(data.expectFailure),
    message: hasFailed ? causeOf(data) : [data.skip, data.todo].find((reason) => typeof reason === 'string'),
  };
}

// Follows the tests of this process. Node reports them in the order of declaration, each group around its members.
class Follower {
  keys = 0;
  started = [];
  running = [];
  unreported = new Map();

  constructor(stream, entry) {
    this.entry = entry;
    stream.on('test:enqueue', (data) => this.count(data, +1));
    stream.on('test:dequeue', (data) => this.run(data));
    stream.on('test:start', (data) => this.start(data));
    stream.on('test:pass', (data) => this.finish(data, false));
    stream.on('test:fail', (data) => this.finish(data, true));
  }

  placeOf(data) {
    const origin = pathOf(data.file);
    // The lines of other languages are those of the code that a loader made of them.
    return { file: this.entry ?? origin, origin, line: /\.[cm]?js$/.test(origin) ? data.line : undefined };
  }

  // A file is open while it owes a result. A test that was cancelled early was never queued.
  count(data, change) {
    const wasOpen = this.unreported.size > 0;
    const identity = `${data.nesting} ${data.file}:${data.line}:${data.column} ${data.name}`;
    const owed = (this.unreported.get(identity) ?? 0) + change;
    if (owed > 0) this.unreported.set(identity, owed);
    else this.unreported.delete(identity);
    const isOpen = this.unreported.size > 0;
    if (isOpen !== wasOpen) send(isOpen ? 'open' : 'close', { file: this.entry });
  }

  // This only names the test that a timeout or a crash interrupts.
  run(data) {
    this.running = [...this.running.slice(0, data.nesting), data.name];
    send('test', { key: `${process.pid}`, ...this.placeOf(data), names: this.running, status: 'running' });
  }

  start(data) {
    const names = [...(this.started[data.nesting - 1]?.names ?? []), data.name];
    this.started[data.nesting] = { key: `${process.pid}:${this.keys++}`, names, members: [] };
  }

  finish(data, hasFailed) {
    const { key, names, members } = this.started[data.nesting];
    const test = { key, ...this.placeOf(data), names, ...resultOf(data, hasFailed) };
    send('drop', { keys: [`${process.pid}`] });
    if (isWholeFile(data)) {
      if (hasFailed) send('broken', { file: test.file, message: test.message });
    } else if (data.details.type !== 'suite') {
      // To the source, subtests are the rows of the test that holds them.
      for (const member of members) send('test', Object.assign(member, { depth: names.length }));
      send('test', test);
      members.push({ ...test, wasCancelled: failureOf(data) === 'cancelledByParent' });
    } else if (test.status === 'failed' && !['subtestsFailed', 'cancelledByParent'].includes(failureOf(data))) {
      this.blame(test, members);
    }
    this.started[data.nesting - 1]?.members.push(...members);
    this.count(data, -1);
  }

  // A group failed by itself, as when one of its hooks did.
  blame({ file, message }, members) {
    const cancelled = members.filter((member) => member.wasCancelled);
    for (const member of cancelled) send('test', Object.assign(member, { message, wasCancelled: false }));
    if (cancelled.length === 0) send('broken', { file, loaded: true, message });
  }
}

// The files tell of their own tests. What is left is a process that failed otherwise.
function supervise(stream) {
  const output = new Map();
  const note = (file, text) => output.set(file, `${output.get(file) ?? ''}${text}`.slice(-settings.longestMessage));
  let remarks = '';
  stream.on('test:stderr', ({ file, message }) => note(path.resolve(pathOf(file)), message));
  stream.on('test:diagnostic', ({ message }) => (remarks += /^Error: /.test(message) ? `${message}\n` : ''));
  stream.on('test:fail', (data) => {
    if (!isWholeFile(data)) return;
    const file = pathOf(data.file);
    send('broken', { file, message: `${remarks}${output.get(file) ?? causeOf(data)}` });
    remarks = '';
  });
}

function lead(stream, first) {
  const isShared = process.execArgv.some((word, at, all) => /test-isolation[= ]none/.test(`${word} ${all[at + 1]}`));
  send('begin');
  if (isWholeFile(first) && !isShared) {
    supervise(stream);
  } else if (settings.shard?.index > 1) {
    // One process cannot be split, so the first shard has it all.
    send('end');
    process.exit(0);
  } else {
    hideFromChildren();
    new Follower(stream, isShared ? undefined : process.argv[1]);
  }
  // Node's own handler may still report tests, so this one comes after it.
  process.once('exit', () => send('end'));
}

// Starting a process for a file that is not selected only costs time.
function narrowArguments() {
  const isPlain = (word) => /^[\w./-]+\.[cm]?[jt]sx?$/.test(word);
  const [program, ...files] = process.argv;
  const kept = files.filter((word) => !isPlain(word) || isSelected(path.resolve(word)));
  // With no file at all, Node would look for tests everywhere.
  process.argv = [program, ...(kept.length > 0 ? kept : files.slice(0, 1))];
}

if (isMainThread && process.env.NODE_TEST_CONTEXT) {
  if (!isSelected(process.argv[1])) process.exit(0);
  const entry = process.argv[1];
  hideFromChildren();
  whenTestsStart((stream) => new Follower(stream, entry));
} else if (isMainThread) {
  if (process.execArgv.includes('--test') && !settings.shard) narrowArguments();
  whenTestsStart(lead);
}
