// Appended to a file that holds mutants, so that they work in any runner, sandbox or browser.
// With a key alone it says whether that mutant is on. With `how` it gives a wrong value of the same type and sign.
function __redfirst__(key, how, given) {
  var probe = globalThis.__redfirst_probe__;
  if (!how) return (probe && probe.hit(key)) || PLANTED;

  function kind(value) {
    return Object.prototype.toString.call(value).slice(8, -1);
  }

  function shifted(letter) {
    return { z: 'a', Z: 'A', 9: '0' }[letter] || String.fromCharCode(letter.charCodeAt(0) + 1);
  }

  // `Object.prototype` as the value knows it, which in a sandbox is another.
  function root(value) {
    var parent = Object.getPrototypeOf(value);
    return parent ? root(parent) : value;
  }

  // Each of these returns the very value that it was given when it has nothing to offer.
  function near(value, depth) {
    var inner = (item) => near(item, depth - 1);
    if (typeof value === 'boolean') return !value;
    if (typeof value === 'bigint') return value + BigInt(value < 0 ? -1 : 1);
    if (typeof value === 'number') {
      if (!isFinite(value)) return 0.5;
      return Number.isSafeInteger(value) ? value + (value < 0 ? -1 : 1) : value * 1.5;
    }
    if (typeof value === 'string') return /[a-z\d]/i.test(value) ? value.replace(/[a-z\d]/gi, shifted) : value + 'x';
    if (!value || typeof value !== 'object' || !depth) return value;
    if (kind(value) === 'Promise') return value;
    if (value.$$typeof) return Object.assign({}, value, { props: near(value.props, depth) }); // a React element
    if (Array.isArray(value)) {
      var items = value.length ? value.map(inner) : ['x'];
      return items.every((item, at) => item === value[at]) ? value : items;
    }
    if (kind(value) === 'Date') return new Date(value.getTime() + 86401000);
    if (kind(value) === 'Set') return new Set(near(Array.from(value), depth));
    if (kind(value) === 'Map') {
      return new Map(value.size ? Array.from(value, (entry) => [entry[0], inner(entry[1])]) : [['x', 'x']]);
    }
    if (ArrayBuffer.isView(value) && value.map) return value.map(inner);
    var parent = Object.getPrototypeOf(value);
    var isFixed = Object.isFrozen(value) && Reflect.ownKeys(value).length; // a proxy must give such fields as they are
    if (parent && Object.getPrototypeOf(parent) && !isFixed) {
      // A copy of an instance would lose its private fields.
      return new Proxy(value, {
        get: (target, name) => {
          var item = target[name];
          if (typeof item !== 'function') return typeof name === 'symbol' ? item : inner(item);
          if (name === 'constructor') return item;
          var isShared = typeof name === 'symbol' ? name !== Symbol.toPrimitive : item === root(target)[name];
          if (isShared) return item.bind(target);
          // Many an instance shows itself only through its methods.
          var answer = (result) => (kind(result) === 'Promise' ? result.then(answer) : near(result, depth));
          return (...given) => answer(item.apply(target, given));
        },
      });
    }
    var other = Object.create(parent);
    var names = Object.keys(value);
    names.forEach((name) =>
      Object.defineProperty(other, name, {
        value: inner(value[name]),
        enumerable: true,
        writable: true,
        configurable: true,
      }),
    );
    if (!names.length) other.x = 'x';
    return names.length && names.every((name) => other[name] === value[name]) ? value : other;
  }

  function resized(value) {
    if (value && value.$$typeof) return null;
    if (Array.isArray(value) && value.length) return value.length > 1 ? value.slice(0, -1) : value.concat(value);
    if (kind(value) === 'Set' && value.size > 1) return new Set(Array.from(value).slice(1));
    if (kind(value) === 'Map' && value.size > 1) return new Map(Array.from(value).slice(1));
    return value;
  }

  function wrong(value) {
    if (kind(value) === 'Promise') return value.then(wrong);
    var other = how === 'near' ? near(value, 4) : resized(value);
    // Nothing is near a function or a handle. Undefined at least shows whether a test uses it.
    if (how === 'near' && other === value && value !== null) other = undefined;
    if (probe && !Object.is(other, value)) probe.hit('+' + key);
    return other;
  }

  return wrong(given);
}
