// `node --test`: the reporter in the parent, and the hooks in each test file's process.
const { basename } = require('node:path');

const { attach, described, log, mark, orders } = require('./probe.cjs');

module.exports = async function* report(events) {
  log('session', { tool: 'node' });
  const titles = [];
  const said = {};
  for await (const { type, data } of events) {
    if (type === 'test:stderr') said[basename(data.file)] = (said[basename(data.file)] ?? '') + data.message;
    if (type === 'test:start') titles.splice(data.nesting, Infinity, data.name);
    if (type !== 'test:pass' && type !== 'test:fail') continue;
    const { file = data.name, details, line } = data;
    const error = details.error?.cause ?? details.error;
    if (type === 'test:fail') yield `${data.name}: ${error?.message ?? error}\n`;
    if (!data.nesting && file.endsWith(data.name) && /\.[cm]?[jt]sx?$/.test(data.name)) {
      const output = said[basename(file)] ?? '';
      if (error) log('unloadable', { file, message: output.match(/^\w*Error\b.*/m)?.[0] ?? String(error) });
    } else if (details.error?.failureType === 'subtestsFailed') {
      continue;
    } else if (details.type === 'suite') {
      if (error && !('todo' in data)) log('outside', { file, ...described(error) }); // in its body, or in a hook
    } else {
      const marked = 'skip' in data || 'todo' in data;
      const outcome = error ? (marked ? 'expected' : 'failed') : marked ? 'skipped' : 'passed';
      const seconds = details.duration_ms / 1000;
      log('result', { file, titles: titles.slice(0, data.nesting + 1), outcome, seconds, line, ...described(error) });
    }
  }
  log('finish');
};

module.exports.worker = () => {
  const file = process.argv[1];
  // By stem, because the tests may have been compiled to another folder.
  const stem = (path) => basename(path).replace(/\.\w+$/, '');
  if (orders.files && !Object.keys(orders.files).map(stem).includes(stem(file))) process.exit(0);
  const { afterEach, beforeEach } = require('node:test');
  attach();
  beforeEach((test) => mark('start', file, (test.fullName ?? test.name).split(' > ')));
  afterEach((test) => mark('end', file, (test.fullName ?? test.name).split(' > ')));
};
