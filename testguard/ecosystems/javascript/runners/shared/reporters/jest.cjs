// Streams a Jest run. Jest gives a test no identity until its file is done, so earlier events are provisional.
'use strict';
const { settings, send, describe, reside } = require('./stream.cjs');

const namesOf = (test) => [...test.ancestorTitles, test.title].map(String);

// Jest is loaded already, and where it keeps these differs between versions.
const loaded = (name) =>
  Object.values(require.cache)
    .filter((module) => /[/](jest-cli|@jest[/]core)[/]build[/]/.test(module.filename))
    .map((module) => module.exports[name])
    .find(Boolean);

const HASTE = { runInBand: true, testLocationInResults: false, json: false, outputFile: undefined };

let isResident = false;

async function run(options) {
  const argv = await loaded('buildArgv')(process.argv.slice(2));
  const { results } = await loaded('runCLI')({ ...argv, ...HASTE, ...options }, argv.projects ?? [process.cwd()]);
  return results.success;
}

// A run of no test loads the transformer and the environment while the job is still busy elsewhere.
async function stay() {
  isResident = true;
  await run({ testNamePattern: '(?!)', reporters: [], silent: true });
  return reside(({ patterns }) => run({ _: patterns, reporters: [__filename] }));
}

module.exports = class {
  constructor() {
    this.keys = 0;
    this.provisional = new Map();
  }

  onRunStart() {
    if (settings.orders && !isResident) return stay();
    send('begin');
  }

  onTestCaseStart(file, test) {
    const entry = { key: String(this.keys++), title: JSON.stringify(namesOf(test)), running: true };
    this.entries(file).push(entry);
    this.tell(file, entry.key, test, { status: 'running' });
  }

  onTestCaseResult(file, test) {
    const title = JSON.stringify(namesOf(test));
    const entries = this.entries(file);
    const namesakes = entries.filter((entry) => entry.title === title);
    let entry = namesakes.find((each) => each.running);
    if (test.invocations > 1) send('drop', { keys: namesakes.filter((each) => each.failed).map((each) => each.key) });
    if (!entry) entries.push((entry = { key: String(this.keys++), title }));
    Object.assign(entry, { running: false, failed: test.status === 'failed' });
    this.tell(file, entry.key, test);
  }

  onTestFileResult(file, result) {
    const loaded = result.testResults.length > 0;
    // A worker that crashed returns no results, and then the provisional ones are all there is.
    if (loaded) send('drop', { keys: this.entries(file).map((entry) => entry.key) });
    for (const test of result.testResults) this.tell(file, String(this.keys++), test);
    if (result.testExecError) {
      const message = describe([result.failureMessage ?? result.testExecError]);
      send('broken', { file: file.path, loaded: loaded || this.entries(file).length > 0, message });
    }
    this.provisional.delete(this.unit(file));
  }

  onRunComplete(contexts, results) {
    if (settings.cache && settings.fillsCache) require('./transformers.cjs').vouch(contexts);
    if (results.runExecError) send('error', { message: describe([results.runExecError]) });
    for (const { filePath, keys } of results.snapshot.uncheckedKeysByFile ?? []) {
      send('obsolete', { file: filePath, message: describe(keys) });
    }
    for (const file of results.snapshot.filesRemovedList ?? []) send('obsolete', { file });
    send('end');
  }

  unit(file) {
    const { id, name } = file.context.config;
    return `${id ?? name} ${file.path}`;
  }

  entries(file) {
    const unit = this.unit(file);
    if (!this.provisional.has(unit)) this.provisional.set(unit, []);
    return this.provisional.get(unit);
  }

  tell(file, key, test, more) {
    send('test', {
      key,
      project: file.context.config.displayName?.name,
      file: file.path,
      names: namesOf(test),
      line: test.location?.line,
      status: ['passed', 'failed'].includes(test.status) ? test.status : 'skipped',
      milliseconds: test.duration,
      retried: test.invocations > 1,
      inverted: Boolean(test.failing),
      message: describe(test.failureMessages),
      ...more,
    });
  }
};
