// Streams a Vitest run. It works on the task tree, which every version has; only the names of the hooks differ.
import { mkdtempSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

const { settings, send, describe, reside } = createRequire(import.meta.url)('./stream.cjs');

const STATUSES = { pass: 'passed', fail: 'failed', skip: 'skipped', todo: 'skipped', run: 'running' };

const tasksOf = (task) => [task, ...(task.tasks ?? []).flatMap(tasksOf)];
const testsOf = (task) => tasksOf(task).filter((each) => each.type !== 'suite');
const ran = (test) => ['pass', 'fail'].includes(test.result?.state);

// Vitest has the type checker keep its cache inside node_modules, which is only borrowed.
function withOwnCache(checker, project) {
  const script = join(mkdtempSync(join(tmpdir(), 'typecheck-')), checker);
  // The other checker takes its types from templates through plugins, which the cache's key leaves out.
  const cache = settings.cache && checker === 'tsc' ? join(settings.cache, String(project)) : script;
  const quoted = `'${cache.replaceAll("'", `'"'"'`)}.tsbuildinfo'`;
  writeFileSync(script, `#!/bin/sh\nexec ${checker} "$@" --tsBuildInfoFile ${quoted}\n`, { mode: 0o755 });
  return script;
}

// A bug that only the type checker objects to is not one that a test caught.
function hasten(config) {
  if (config.typecheck) config.typecheck.enabled = false;
  if (config.coverage) config.coverage.enabled = false;
}

function invalidate(vitest, file) {
  if (vitest.invalidateFile) vitest.invalidateFile(file);
  else for (const { server } of vitest.projects) server.moduleGraph.onFileChange(file);
}

export default class {
  known = new Map();

  // These are set here because Vitest refuses an option that the project's command has already given.
  onInit(vitest) {
    this.vitest = vitest;
    for (const [number, { config }] of [vitest, ...vitest.projects].entries()) {
      Object.assign(config, { bail: 0, watch: false, includeTaskLocation: true });
      config.snapshotOptions.updateSnapshot = 'none';
      if (settings.haste) hasten(config);
      const { enabled, checker, build } = config.typecheck ?? {};
      const isKnown = ['tsc', 'vue-tsc'].includes(checker);
      if (enabled && !build && isKnown) config.typecheck.checker = withOwnCache(checker, number);
    }
    const json = vitest.reporters.findLast((reporter) => reporter.constructor.name.startsWith('JsonReporter'));
    json.options = { ...json.options, outputFile: settings.report };
    if (settings.partial) {
      vitest.config.passWithNoTests = true;
      delete vitest.coverageProvider?.options?.thresholds;
    }
    if (settings.haste) vitest.disableCoverage ? vitest.disableCoverage() : (vitest.coverageProvider = undefined);
    if (settings.orders) return reside((order) => this.trial(order));
    send('begin');
  }

  async trial({ files, rewritten }) {
    this.known = new Map();
    this.ended = false;
    process.exitCode = 0;
    const { vitest } = this;
    for (const file of rewritten) invalidate(vitest, file);
    send('begin');
    if (vitest.runTestSpecifications) await vitest.runTestSpecifications(await vitest.globTestSpecifications(files));
    else await vitest.runFiles(await vitest.globTestFiles(files), false);
    return !process.exitCode;
  }

  onTestModuleCollected(module) {
    this.onCollected([module.task]);
  }

  onCollected(files = []) {
    for (const file of files) this.collect(file, file, []);
  }

  onTaskUpdate(packs) {
    for (const [id] of packs) {
      if (this.known.has(id)) this.tell(this.vitest.state.idMap.get(id));
    }
  }

  onTestRunEnd(modules, errors) {
    this.onFinished(modules.map((module) => module.task), errors);
  }

  onFinished(files = [], errors = []) {
    if (this.ended) return;
    this.ended = true;
    this.onCollected(files);
    for (const file of files) {
      for (const suite of tasksOf(file)) {
        if (suite.type === 'suite' && suite.result?.errors?.length) this.blame(file, suite);
      }
    }
    if (errors.length) send('error', { message: describe(errors) });
    send('end');
  }

  collect(file, suite, groups) {
    for (const task of suite.tasks) {
      const names = [...groups, String(task.name)];
      if (task.type === 'suite') {
        this.collect(file, task, names);
        continue;
      }
      const project = [file.projectName, file.meta?.typecheck && 'typecheck'].filter(Boolean).join(' ');
      const identity = { key: task.id, project, file: file.filepath, names, line: task.location?.line };
      if (!this.known.has(task.id)) this.known.set(task.id, { identity, meant: task.mode === 'run' });
      this.tell(task);
    }
  }

  // A failed `beforeAll` fails the tests that it kept from running, as it does in Jest.
  blame(file, suite) {
    const message = describe(suite.result.errors);
    const blocked = testsOf(suite).filter((test) => this.known.get(test.id).meant && !ran(test));
    for (const test of blocked) this.tell(test, { blocked: true, message });
    if (!blocked.length) send('broken', { file: file.filepath, loaded: file.tasks.length > 0, message });
  }

  tell(test, more) {
    const known = this.known.get(test.id);
    const { state, duration, errors, retryCount, note } = test.result ?? {};
    const status = STATUSES[state] ?? (known.meant ? 'listed' : 'skipped');
    if (status === known.status && !more) return;
    known.status = status;
    send('test', {
      ...known.identity,
      status,
      milliseconds: duration,
      retried: retryCount > 0,
      inverted: Boolean(test.fails),
      message: describe(errors) || note,
      ...more,
    });
  }
}
