// Jest: its runner of files and its runner of tests are wrapped as they load, which reaches every `projects` entry.
const Module = require('node:module');

const { attach, install, isWanted, isWantedFile, log, mark, orders, without } = require('./probe.cjs');

function titlesOf(node) {
  return node.parent ? [...titlesOf(node.parent), node.name] : [];
}

function report({ path: file }, { testResults, testExecError }) {
  if (testExecError && !testResults.length) return unloadable({ path: file }, testExecError);
  // As in `afterAll`. The stack holds the message.
  if (testExecError) log('outside', { file, message: testExecError.message || testExecError.stack });
  for (const {
    ancestorTitles,
    title,
    status,
    duration,
    failureMessages: [message],
    failing,
  } of testResults) {
    const outcome = status === 'failed' ? status : status !== 'passed' ? 'skipped' : failing ? 'expected' : status;
    log('result', {
      file,
      titles: [...ancestorTitles, title],
      outcome,
      seconds: (duration ?? 0) / 1000,
      message,
      stack: message,
    });
  }
}

function unloadable({ path: file }, { message, stack }) {
  if (!/must contain at least one test/.test(message)) log('unloadable', { file, message, stack });
}

const wrapped = new WeakSet();

function wrapFileRunner(exports) {
  const { prototype } = exports.default;
  if (wrapped.has(prototype)) return exports;
  wrapped.add(prototype);
  const { runTests } = prototype;
  prototype.runTests = function (tests, ...rest) {
    const options = rest.pop(); // Jest 27 has three callbacks before it
    this.on('test-file-success', ([test, result]) => report(test, result));
    this.on('test-file-failure', ([test, error]) => unloadable(test, error));
    const wanted = tests.filter(({ path }) => isWantedFile(path));
    const serial = options.serial || orders.serial || (orders.files && wanted.length < 4);
    return runTests.call(this, wanted, ...rest, { ...options, serial });
  };
  return exports;
}

function listener(file, global, failing) {
  const plans = new Map();
  return ({ name, test }) => {
    // Retries are how the fast path runs a test again.
    if (name === 'run_start' && orders.groups) global[Symbol.for('RETRY_TIMES')] = 1e9;
    if (name === 'test_start') {
      const titles = titlesOf(test);
      if (test.failing) failing.add(titles.join(' '));
      if (!isWanted(file, titles)) test.mode = 'skip';
      else if (orders.groups) {
        if (!plans.has(test)) plans.set(test, require('./trials.cjs').plan(file, titles));
        if (test.concurrent || test.failing) plans.get(test)?.refuse();
        if (test.concurrent || test.failing || !plans.get(test)) test.mode = 'skip';
        else plans.get(test).begin();
      } else mark('start', file, titles);
    } else if (name === 'test_done' && orders.groups) {
      test.errors = plans.get(test).end(!test.errors.length) ? [new Error('once more')] : [];
    } else if (['test_done', 'test_skip', 'test_todo'].includes(name) && !orders.groups) {
      mark('end', file, titlesOf(test));
    }
  };
}

function wrapTestRunner(exports) {
  const run = exports.default ?? exports;
  return async (globalConfig, config, environment, runtime, file, ...rest) => {
    const failing = new Set();
    const listen = listener(file, environment.global, failing);
    const own = environment.handleTestEvent?.bind(environment);
    environment.handleTestEvent = (event, state) => {
      listen(event);
      return own?.(event, state);
    };
    install(environment.global);
    attach();
    // The first control would store a snapshot that the repository does not hold.
    const settings = orders.groups ? { ...globalConfig, updateSnapshot: 'none' } : globalConfig;
    const result = await run(settings, config, environment, runtime, file, ...rest);
    for (const test of result.testResults) test.failing = failing.has(test.fullName);
    return result;
  };
}

function worker() {
  const load = Module._load;
  Module._load = function (request, ...rest) {
    const exports = load.call(this, request, ...rest);
    if (/\/jest-runner\/build\/index\.js$/.test(request)) return wrapFileRunner(exports);
    return /\/jest-circus\/(build\/)?runner\.js$/.test(request) && request.startsWith('/')
      ? wrapTestRunner(exports)
      : exports;
  };
}

function main() {
  let args = without(process.argv.slice(2), /--watch(All)?|--bail|-b/);
  if (orders.direct) args = without(args, /--coverage|--collectCoverage/);
  // A failure that is known, or approved, must not hide the tests after it.
  const options = { cacheDirectory: orders.cache, watchman: false, watchAll: false, bail: 0 };
  // A sabotaged test may time out and leave its server open.
  if (orders.direct) Object.assign(options, { coverage: false, forceExit: true });
  const added = Object.entries(options).filter(([name]) => !args.some((word) => word.split('=')[0] === `--${name}`));
  process.argv.splice(2, Infinity, ...added.map(([name, value]) => `--${name}=${value}`), ...args);
  process.on('exit', () => log('finish'));
  worker();
}

module.exports = { main, worker };
