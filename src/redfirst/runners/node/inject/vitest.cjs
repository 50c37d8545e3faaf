// Vitest: a reporter in the main process, which also gives each project a set-up file that calls `worker`.
const fs = require('node:fs');
const { join } = require('node:path');

const { attach, described, install, isWanted, isWantedFile, log, mark, orders, without } = require('./probe.cjs');

/** Vite loads only from the project's own folder, so a stub there leads back to this file. */
function stub(folder, name, use) {
  const file = join(folder, `.redfirst-${name}.mjs`);
  const head = `import { createRequire } from 'node:module';\nconst own = ${JSON.stringify(__filename)};`;
  fs.writeFileSync(file, `${head}\nconst redfirst = createRequire(own)(own);\n${use}\n`);
  process.on('exit', () => fs.rmSync(file, { force: true }));
  return file;
}

function* testsIn(suite) {
  for (const task of suite.tasks) {
    if (task.tasks) yield* testsIn(task);
    else yield task;
  }
}

function groupsOf(task) {
  return task.suite && !task.suite.filepath ? [...groupsOf(task.suite), task.suite] : [];
}

const titlesOf = (task) => [...groupsOf(task), task].map(({ name }) => name);

class Reporter {
  reported = new Set();

  onInit(vitest) {
    this.vitest = vitest;
    for (const project of vitest.projects) {
      const { config, globTestFiles } = project;
      config.bail = 0; // a failure that is known, or approved, must not hide the tests after it
      project.globTestFiles = async (...args) => {
        const found = await globTestFiles.apply(project, args);
        if (Array.isArray(found)) return found.filter(isWantedFile);
        return { ...found, testFiles: found.testFiles.filter(isWantedFile) };
      };
      if (config.browser?.enabled) {
        log('blind');
        continue;
      }
      const setup = stub(config.root, 'setup', "redfirst.worker(await import('vitest'), globalThis);");
      config.setupFiles = [setup, ...config.setupFiles];
    }
    // The first control would store a snapshot that the repository does not hold.
    if (orders.groups) vitest.config.snapshotOptions.updateSnapshot = 'none';
  }

  onTestModuleEnd({ task }) {
    this.report(task);
  }

  onTestRunEnd() {
    if (this.finished) return;
    this.finished = true;
    const { config, state } = this.vitest;
    state.getFiles().forEach((file) => this.report(file));
    for (const error of config.dangerouslyIgnoreUnhandledErrors ? [] : state.getUnhandledErrors()) {
      if (error.VITEST_TEST_PATH) log('outside', { file: error.VITEST_TEST_PATH, ...described(error) });
    }
    log('finish');
  }

  onFinished() {
    this.onTestRunEnd();
  }

  report(module) {
    if (this.reported.has(module.id)) return;
    this.reported.add(module.id);
    const file = module.filepath;
    const tests = [...testsIn(module)];
    const failure = module.result?.errors?.[0];
    if (failure && !tests.length && !/^No test suite found/.test(failure.message)) {
      log('unloadable', { file, ...described(failure) });
    }
    const ran = tests.filter((test) => test.result?.state === 'pass');
    const [late] = ran.flatMap((test) => [module, ...groupsOf(test)]).flatMap((suite) => suite.result?.errors ?? []);
    if (late) log('outside', { file, ...described(late) }); // as in `afterAll`
    for (const test of tests) {
      const { state, errors, duration = 0 } = test.result ?? {};
      // A failed `beforeAll` leaves its tests skipped.
      const hook = state === 'skip' && [module, ...groupsOf(test)].find((suite) => suite.result?.errors?.length);
      const error = (hook ? hook.result.errors : errors)?.[0];
      if (state === 'run' || (!state && test.mode === 'run')) continue; // its worker died
      const outcome =
        state === 'fail' || hook ? 'failed' : state !== 'pass' ? 'skipped' : test.fails ? 'expected' : 'passed';
      log('result', { file, titles: titlesOf(test), outcome, seconds: duration / 1000, ...described(error) });
    }
  }
}

module.exports = Reporter;

module.exports.main = () => {
  const needsTypes = !orders.direct || Object.keys(orders.files ?? {}).some((file) => /-d\.\w+$/.test(file));
  let args = without(process.argv.slice(2), /--watch|-w|watch|--ui/);
  if (orders.direct) args = without(args, /--coverage(\.enabled)?/);
  if (orders.files) args = without(args, /--shard/); // it would be taken of the wanted files alone
  if (!needsTypes) args = without(args, /--typecheck/);
  if (args[0] !== 'run' && !args.includes('--run')) args.push('--run');
  args.push('--reporter=dot', `--reporter=${stub(process.cwd(), 'reporter', 'export default redfirst;')}`);
  const unless = (name, word) => args.some((given) => given.includes(name)) || args.push(word);
  if (orders.direct) unless('no-coverage', '--coverage.enabled=false');
  if (orders.files) unless('passWithNoTests', '--passWithNoTests');
  if (orders.serial) unless('arallelism', '--no-file-parallelism');
  process.argv.splice(2, Infinity, ...args);
};

module.exports.worker = ({ afterEach, beforeAll, beforeEach }, global) => {
  install(global);
  attach();
  const plans = new Map();
  const planFor = (task) => require('./trials.cjs').plan(task.file.filepath, titlesOf(task));

  // Vitest 4.1 reads the first parameter as a list of fixtures, and passes the suite last.
  beforeAll(function () {
    const suite = [...arguments].findLast((given) => given?.tasks);
    for (const task of testsIn(suite)) {
      if (!isWanted(suite.filepath, titlesOf(task))) task.mode = 'skip';
      else if (orders.groups && (task.concurrent || task.fails)) {
        planFor(task)?.refuse();
        task.mode = 'skip';
      } else if (orders.groups) Object.assign(task, { repeats: Infinity, retry: 0 });
    }
  });

  beforeEach(({ task, skip }) => {
    if (!orders.groups) return mark('start', task.file.filepath, titlesOf(task));
    if (!plans.has(task)) plans.set(task, planFor(task));
    return plans.get(task) ? plans.get(task).begin() : skip();
  });

  afterEach(({ task }) => {
    if (!orders.groups) return mark('end', task.file.filepath, titlesOf(task));
    const again = plans.get(task)?.end(task.result.state !== 'fail');
    Object.assign(task.result, { state: again ? 'run' : 'skip', errors: undefined });
  });
};
