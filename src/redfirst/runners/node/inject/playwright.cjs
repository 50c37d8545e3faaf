// Playwright Test: the project's config is passed through `configure`, which adds this reporter, makes the run start
// its own server, and puts the probe into each page.
const fs = require('node:fs');
const { createRequire } = require('node:module');
const path = require('node:path');

const ports = require('./ports.cjs');
const { log, orders, probe, without } = require('./probe.cjs');

const ENDINGS = ['ts', 'js', 'mts', 'mjs', 'cts', 'cjs'];

function about(test) {
  const titles = [test.title];
  let suite = test.parent;
  for (; suite.type === 'describe'; suite = suite.parent) if (suite.title) titles.unshift(suite.title);
  return { file: suite.location.file, titles };
}

class Reporter {
  onTestBegin(test) {
    log('start', about(test));
  }

  onTestEnd(test, { status, error, duration, retry }) {
    log('end', about(test));
    const verdict = test.outcome();
    if (status === 'interrupted' || (verdict === 'unexpected' && retry < test.retries)) return;
    const kept = verdict === 'expected' && status === 'failed' ? 'expected' : 'passed';
    const outcome = { unexpected: 'failed', skipped: 'skipped' }[verdict] ?? kept;
    const message =
      outcome === 'failed' ? (error?.message ?? error?.value ?? 'it passed, and is marked to fail') : undefined;
    if (/browserType\.launch/.test(message)) log('broken', { message });
    log('result', {
      ...about(test),
      outcome,
      seconds: duration / 1000,
      line: test.location.line,
      message,
      stack: error?.stack,
    });
  }

  onError({ message = '', stack, location }) {
    if (location && !/config\.webServer/.test(message) && !/No tests found/.test(message))
      log('unloadable', { file: location.file, message, stack });
  }

  onEnd({ status }) {
    if (status !== 'timedout' && status !== 'interrupted') log('finish'); // as by `globalTimeout`
  }

  printsToStdio() {
    return false;
  }
}

function inPage(active) {
  const seen = new Set();
  globalThis.__redfirst_probe__ = {
    hit(key) {
      if (!seen.has(key)) globalThis.__redfirst_hit__?.(key).catch(() => {});
      seen.add(key);
      return active.includes(key);
    },
  };
}

async function probed(context) {
  await context.exposeFunction('__redfirst_hit__', (key) => log('hit', { key }));
  await context.addInitScript(inPage, [...probe.active]);
  return context;
}

function wrapBrowsers() {
  const playwright = createRequire(fs.realpathSync(process.env.REDFIRST_PLAYWRIGHT))('playwright/test');
  const swaps = ports.chromiumArguments();
  for (const type of [playwright.chromium, playwright.firefox, playwright.webkit]) {
    const { launch, launchPersistentContext } = type;
    const led = (options = {}) => {
      if (!swaps.length) return options;
      if (type.name() !== 'chromium') {
        throw new Error('browserType.launch: your own server holds the port, and only Chromium can be led past it');
      }
      // Arguments given here replace those of the config.
      return { ...options, args: [...(options.args ?? type._playwright?._defaultLaunchOptions?.args ?? []), ...swaps] };
    };
    type.launch = async (options) => {
      const browser = await launch.call(type, led(options));
      const { newContext } = browser;
      browser.newContext = async (...given) => probed(await newContext.apply(browser, given));
      return browser;
    };
    type.launchPersistentContext = async (folder, options) =>
      probed(await launchPersistentContext.call(type, folder, led(options)));
  }
}

function configure(config, isMain) {
  const servers = [config.webServer ?? []].flat();
  if (isMain) {
    const address = [config, ...(config.projects ?? [])].map(({ use }) => use?.baseURL).find(Boolean);
    if (address && !servers.length && !config.globalSetup) {
      log('broken', { message: `the tests would meet whatever runs at ${address}. Give the config a webServer` });
      process.exit(1);
    }
    const wanted = servers.map(({ port, url }) => port ?? (url && new URL(url).port)).filter(Boolean);
    if (wanted.length) ports.choose(wanted);
  }
  if (process.env.TEST_WORKER_INDEX || (isMain && config.globalSetup)) wrapBrowsers();
  const webServer = servers.map((server) => ({ ...server, reuseExistingServer: false }));
  // A failure that is known, or approved, must not hide the tests after it.
  const whole = { maxFailures: 0, ...(orders.files && { shard: null }) };
  return { ...config, ...whole, webServer: Array.isArray(config.webServer) ? webServer : webServer[0] };
}

function offer(isMain) {
  let configured;
  globalThis.__redfirst_configure__ = (config) => (configured ??= configure(config.default ?? config, isMain));
}

function wrapConfig(args) {
  const at = args.findIndex((word) => /^(-c|--config)(=|$)/.test(word));
  const given =
    at < 0
      ? '.'
      : args
          .splice(at, args[at].includes('=') ? 1 : 2)
          .pop()
          .replace(/^-[\w-]+=/, '');
  const named = ENDINGS.map((ending) => path.resolve(given, `playwright.config.${ending}`));
  const own = fs.statSync(given).isFile() ? path.resolve(given) : named.find(fs.existsSync);
  const wrapper = path.join(
    path.dirname(own ?? named[0]),
    `.redfirst.config.${own?.match(/\.([cm])\w+$/)?.[1] ?? ''}ts`,
  );
  const head = own ? `import config from ${JSON.stringify(`./${path.basename(own)}`)};` : 'const config = {};';
  fs.writeFileSync(wrapper, `${head}\nexport default globalThis.__redfirst_configure__(config);\n`);
  process.on('exit', () => fs.rmSync(wrapper, { force: true }));
  return wrapper;
}

module.exports = Reporter;

module.exports.worker = () => offer(false);

module.exports.main = () => {
  offer(true);
  process.env.REDFIRST_PLAYWRIGHT = process.argv[1];
  const args = without(process.argv.slice(2), orders.files ? /-x|--max-failures|--shard/ : /-x|--max-failures/);
  args.push(`--config=${wrapConfig(args)}`, `--reporter=dot,${__filename}`);
  if (orders.direct) args.push('--retries=0');
  if (orders.serial) args.push('--workers=1');
  if (orders.files) {
    const places = Object.keys(orders.files).flatMap(
      (file) => orders.lines[file]?.map((line) => `${file}:${line}`) ?? file,
    );
    args.splice(1, 0, '--pass-with-no-tests', ...places.map((place) => place.replace(/[\\^$*+?()[\]{}|]/g, '\\$&')));
  }
  process.argv.splice(2, Infinity, ...args);
};
