// Streams a Mocha run. It is loaded with `--require`, so the project keeps its reporter and each worker has it too.
'use strict';
const { fileURLToPath } = require('node:url');
const { isSelected } = require('./selection.cjs');
const { settings, sendWhole: send, describe } = require('./stream.cjs');

// The project's own Mocha is loaded already, and cannot be resolved from this folder.
const Mocha = Object.values(require.cache)
  .filter((module) => /[/]lib[/]mocha\.c?js$/.test(module.filename))
  .map((module) => module.exports)
  .find((exported) => exported.prototype?.loadFilesAsync);
const { loadFilesAsync, run } = Mocha.prototype;
const { addTest } = Mocha.Suite.prototype;

const records = new Map();
let keys = 0;

// A retry runs a copy of the test.
function recordOf(test) {
  const original = test.retriedTest() ?? test;
  if (!records.has(original)) records.set(original, { key: `${process.pid}:${keys++}` });
  return records.get(original);
}

function placeOfCall() {
  const frames = [...String(new Error().stack).matchAll(/^ +at (?:.*? \()?((?:file:|[/]).*):(\d+):\d+\)?$/gm)];
  const frame = frames.find(([, file]) => !file.includes('/node_modules/'));
  if (!frame) return { origin: '' };
  return { origin: frame[1].startsWith('file:') ? fileURLToPath(frame[1]) : frame[1], line: Number(frame[2]) };
}

Mocha.Suite.prototype.addTest = function (test) {
  recordOf(test).place = placeOfCall();
  return addTest.call(this, test);
};

// A test that a hook adds may not know its file.
const fileOf = (runnable) => runnable && (runnable.file ?? fileOf(runnable.parent));
const isWanted = (test) => isSelected(fileOf(test) ?? '');

// Mocha gives up at the first file that does not load. Here the others still run.
Mocha.prototype.loadFilesAsync = async function (...options) {
  const { files, suite: root } = this;
  for (const file of files) {
    const known = { suites: [...root.suites], tests: [...root.tests] };
    this.files = [file];
    try {
      await loadFilesAsync.apply(this, options);
    } catch (error) {
      if (isSelected(file)) send('broken', { file, message: describe([error]) });
      console.error(error);
      Object.assign(root, known);
      for (const test of records.keys()) if (test.file === file) records.delete(test);
      // The interface is still inside the `describe` that threw.
      this.ui(this.options.ui);
    }
  }
  this.files = files;
};

function tell(test, status, error) {
  const record = recordOf(test);
  if (record.status === 'failed') return;
  record.status = status;
  send('test', {
    key: record.key,
    file: fileOf(test),
    ...record.place,
    names: test.titlePath(),
    status,
    milliseconds: test.duration,
    retried: test.currentRetry() > 0,
    message: error && describe([error]),
  });
}

// Every file is loaded, since any may set up what the others need. Only its tests are left out.
function prepare(suite) {
  suite.bail(false);
  suite.tests = suite.tests.filter(isWanted);
  suite.suites.forEach(prepare);
}

function list(root, { grep, invert }) {
  root.eachTest((test) => {
    const isChosen = !grep || (test.fullTitle().search(grep) >= 0) !== Boolean(invert);
    tell(test, isChosen ? 'listed' : 'deselected');
  });
  // What is missing from the suites by now was dropped for an `.only`.
  for (const [test, { status }] of records) if (!status && isWanted(test)) tell(test, 'skipped');
}

// After a hook fails, Mocha says nothing of the tests that it kept from running.
function failOutsideTests(runnable, error) {
  const blocked = [];
  if (runnable.type === 'hook') {
    runnable.parent.eachTest((test) => {
      if (['listed', 'running'].includes(recordOf(test).status)) blocked.push(test);
    });
  }
  for (const test of blocked) tell(test, test.isPending() ? 'skipped' : 'failed', error);
  if (blocked.some((test) => !test.isPending())) return;
  const file = fileOf(runnable) ?? fileOf(runnable.ctx?.currentTest) ?? '';
  send('broken', { file, loaded: true, message: `${runnable.title}\n${describe([error])}` });
}

function follow(runner, mocha) {
  runner.on('start', () => {
    prepare(mocha.suite);
    list(mocha.suite, mocha.options);
  });
  runner.on('test', (test) => tell(test, 'running'));
  runner.on('pass', (test) => tell(test, 'passed'));
  runner.on('pending', (test) => tell(test, 'skipped'));
  runner.on('fail', (runnable, error) => {
    if (runnable.type === 'test') tell(runnable, 'failed', error);
    else failOutsideTests(runnable, error);
  });
  runner.on('end', () => records.clear()); // A worker goes on to another file.
}

// The workers tell of their own tests and hooks. What is left is the death of one.
function supervise(runner) {
  runner.on('fail', (runnable, error) => {
    if (!runnable.type) failOutsideTests(runnable, error);
  });
}

Mocha.prototype.run = function (...callbacks) {
  // A dry run would pass every test.
  this.options.dryRun = false;
  if (settings.partial) this.options.failZero = false;
  if (!this.isWorker) send('begin');
  const runner = run.apply(this, callbacks);
  const isParallel = runner.isParallelMode?.() ?? runner.constructor.name === 'ParallelBufferedRunner';
  if (isParallel) supervise(runner);
  else follow(runner, this);
  if (!this.isWorker) runner.on('end', () => send('end'));
  return runner;
};
