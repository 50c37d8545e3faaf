// What every Node process of a run shares: the orders, the log of events, and the probe that switches call.
// Built-ins are captured at once, since tests mock them and fake the clock.
const { openSync, readFileSync, writeSync } = require('node:fs');

const { stringify } = JSON;
const clock = process.hrtime.bigint;
const now = () => Number(clock()) / 1e6;
const orders = JSON.parse(readFileSync(process.env.REDFIRST_NODE, 'utf8'));
const events = openSync(orders.events, 'a');
const author = `${process.pid}.${require('node:worker_threads').threadId}`;

const ENDLESS = 1e6; // passes through switches
const ATTRIBUTE_MS = 5; // how often a process that knows nothing of tests repeats itself

function log(is, data) {
  writeSync(events, `${stringify({ is, by: author, ...data })}\n`);
}

const probe = {
  active: new Set(orders.active),
  counts: new Map(), // by key, since the test began
  passes: 0, // through any switch
  limit: 0, // where the control's passes are known, the number that makes a loop endless
  attached: false,
  since: now(),

  hit(key) {
    const count = (probe.counts.get(key) ?? 0) + 1;
    probe.counts.set(key, count);
    if (count === 1 && !orders.groups) log('hit', { key });
    if (!probe.attached && now() - probe.since > ATTRIBUTE_MS) restart();
    probe.passes += 1;
    const isEndless = probe.limit
      ? probe.passes > probe.limit
      : probe.active.size && probe.passes > ENDLESS && now() - probe.since > orders.patience * 1000;
    if (isEndless) throw new RangeError('the sabotage makes this loop endless');
    return probe.active.has(key);
  },
};

function restart() {
  probe.counts.clear();
  probe.passes = 0;
  probe.since = now();
}

function install(global) {
  Object.defineProperty(global, '__redfirst_probe__', { value: probe, configurable: true });
}

/** This process runs tests, and says when each starts and ends. */
function attach() {
  probe.attached = true;
  restart();
  log('attached');
}

function mark(is, file, titles) {
  restart();
  log(is, { file, titles });
}

function isWantedFile(file) {
  return !orders.files || file in orders.files;
}

/** The test's name in the source. The first pattern that matches decides, as it does when results are read. */
function nameOf(file, titles) {
  const joined = titles.map((title) => String(title).trim().replace(/\s+/g, ' ')).join('::');
  return orders.patterns[file]?.find(([pattern]) => new RegExp(pattern).test(joined))?.[1] ?? joined;
}

function isWanted(file, titles) {
  const names = orders.files?.[file];
  const name = (names || orders.avoid[file]) && nameOf(file, titles);
  return (!names || names.includes(name)) && !orders.avoid[file]?.includes(name);
}

/** A command line without some options. Their values are numbers, shards or booleans, so that none looks like a path. */
function without(args, { source }) {
  const option = new RegExp(`^(${source})(=|$)`);
  const isValue = (word, at) => /^([\d/]+|true|false)$/.test(word) && option.test(args[at - 1] ?? '');
  return args.filter((word, at) => !option.test(word) && !isValue(word, at));
}

function described(error) {
  return error && { message: `${error.name ?? 'Error'}: ${error.message ?? error}`, stack: String(error.stack ?? '') };
}

module.exports = {
  attach,
  described,
  ENDLESS,
  install,
  isWanted,
  isWantedFile,
  log,
  mark,
  nameOf,
  orders,
  probe,
  restart,
  without,
};
