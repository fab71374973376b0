// Streams a run or a listing of Playwright Test.
'use strict';
const { send, describe } = require('./stream.cjs');

function statusOf(test, result) {
  if (result.status === 'interrupted') return 'running';
  return { expected: 'passed', flaky: 'passed', unexpected: 'failed', skipped: 'skipped' }[test.outcome()];
}

module.exports = class {
  constructor() {
    this.loaded = false;
    send('begin');
  }

  printsToStdio() {
    return false;
  }

  onBegin(_, suite) {
    for (const test of suite.allTests()) {
      this.loaded = true;
      this.tell(test, test.expectedStatus === 'passed' ? 'listed' : 'skipped');
    }
  }

  onTestBegin(test) {
    if (!test.results.some((result) => result.errors.length)) this.tell(test, 'running');
  }

  onTestEnd(test, result) {
    this.tell(test, statusOf(test, result));
  }

  onError(error) {
    const message = describe([error]);
    if (error.location) send('broken', { file: error.location.file, loaded: this.loaded, message });
    else send('error', { message });
  }

  onEnd() {
    send('end');
  }

  tell(test, status) {
    const names = [test.title];
    let suite = test.parent;
    for (; suite.type === 'describe'; suite = suite.parent) names.unshift(suite.title);
    send('test', {
      key: test.id,
      project: suite.project().name,
      file: suite.location.file,
      names,
      line: test.location.file === suite.location.file ? test.location.line : undefined,
      status,
      milliseconds: test.results.reduce((sum, result) => sum + Math.max(result.duration, 0), 0),
      retried: test.outcome() === 'flaky',
      inverted: test.expectedStatus === 'failed',
      message: describe(test.results.flatMap((result) => result.errors)),
    });
  }
};
