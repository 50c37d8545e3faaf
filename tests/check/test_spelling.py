"""A linter's rewrite of Python code is no change. Its nearest wrong twin is one."""

import pytest

from redfirst.languages import language_of
from redfirst.languages.base import STRICT
from redfirst.languages.python import read_code
from redfirst.proof.rearranged import CodeSide, rearranged

REWRITES = [
    # As it was, as a linter writes it, and a slip of the pen.
    ("return 'a' + x + 'b'", "return f'a{x}b'", "return f'b{x}a'"),
    ("return '%s%%' % x", "return f'{x}%'", "return '%d%%' % x"),
    ("return 'a%s' % x", "return 'a{}'.format(x)", "return 'a%s'.format(x)"),
    ("return 'a{}'.format(x)", "return 'a%s' % x", "return 'a{}' % x"),
    ("return '{{}}{}'.format(x)", "return f'{{}}{x}'", "return f'{x}{{}}'"),
    ("return '%s %s' % x", "return '%s %s' % (x)", "return '{} {}'.format(x)"),
    ("return x[1:]", "return x[1:None]", "return x[:1]"),
    ("return x[:-1]", "return x[:-1:]", "return x[::-1]"),
    ("return dict(**x, a=y)", "return {**x, 'a': y}", "return {'a': x, **y}"),
    ("return X", "return cast(list[str], X)", "return cast(x, X)"),
    ("return x", "return typing.cast(int, x)", "return ctypes.cast(y, x)"),
    ("return cast(User.age, String)", "return cast(Any, cast(User.age, String))", "return cast(User.id, String)"),
    ("return 'a' + str(x)", "return 'a%s' % x", "return f'a{x!r}'"),
    ("return f'{repr(x)}' + y", "return f'{x!r}{y}'", "return f'{x}{y}'"),
    ("return '{a}:{b!r}'.format(a=x, b=y)", "return f'{x}:{y!r}'", "return '{b}:{a!r}'.format(a=x, b=y)"),
    ("return '{1}{{{0}'.format(x, y)", "return f'{y}{{{x}'", "return '{1}{{{0:3}'.format(x, y)"),
    ("return not x in y", "return x not in y", "return x in y"),
    ("return x in [1, 2]", "return x in {1, 2}", "return x not in (1, 2)"),
    ("return x in y.keys()", "return x in y", "return x in y.values()"),
    ("return 1 == x", "return x == 1", "return x != 1"),
    ("return x == 1 or x == 2", "return x in (1, 2)", "return x == 1 or y == 2"),
    ("return x and (y and z)", "return x and y and z", "return x and (y or z)"),
    ("return list(), tuple(), dict(a=x)", "return [], (), {'a': x}", "return (), [], {'a': x}"),
    ("return set([x]), set([])", "return {x}, set([])", "return {x}, {}"),
    ("return list(a for a in x)", "return [a for a in x]", "return set(a for a in x)"),
    ("return dict((a, b) for a, b in x)", "return {a: b for a, b in x}", "return {b: a for a, b in x}"),
    ("return zip(x, y)", "return zip(x, y, strict=False)", "return zip(x, y, strict=True)"),
    ("g(); return None", "g(); return", "g(); return 0"),
    ("raise E('no')", "text = 'no'; raise E(text)", "text = 'no'; raise E(x)"),
    ("raise ValueError()", "raise ValueError", "raise KeyError"),
    ("try: g()\nexcept E: raise F", "try: g()\nexcept E as e: raise F from e", "try: g()\nexcept E as e: raise F(e)"),
    ("try: g()\nexcept E: pass", "with suppress(E): g()", "with suppress(E, F): g()"),
    ("if not x: g()\nelse: h()", "if x: h()\nelse: g()", "if x: g()\nelse: h()"),
    ("if x != y: g()\nelse: h()", "if x == y: h()\nelse: g()", "if x == y: g()\nelse: h()"),
    ("if x: return 1\nelse: g()", "if x: return 1\ng()", "g()\nif x: return 1"),
    ("if x: h()\nelse: g()", "if x: h()\nelse: g(); pass", "if x: h()\ng()"),
    ("if x: return 1\nreturn 2", "return 2 if not x else 1", "return 2 if x else 1"),
    ("if x: a = 1\nelse: a = 2\ng(a)", "a = 1 if x else 2\ng(a)", "a = 2 if x else 1\ng(a)"),
    ("if x:\n  if y: g()", "if x and y: g()", "if x or y: g()"),
    ("if x:\n  if y: g()\n  else: h()", "if x:\n  if not y: h()\n  else: g()", "if x and y: g()\nelse: h()"),
    ("with x:\n  with y: g()", "with x, y: g()", "with y, x: g()"),
    ("for a in x: yield a", "yield from x", "for a in x: yield y"),
    ("g()", "g(); return None", "g(); return False"),
    ("if x: return 1", "if x: return 1\nreturn None", "if x: return 1\nreturn 0"),
    ("return range(0, x)", "return range(x)", "return range(1, x)"),
    ("return range(0, x, y)", "return range(0, x, (y))", "return range(x, y)"),
    ("return getattr(x, 'a')", "return x.a", "return getattr(x, 'a', None)"),
    ("setattr(x, 'a', y)", "x.a = y", "setattr(y, 'a', x)"),
    ("return x.encode('utf-8')", "return x.encode()", "return x.encode('ascii')"),
    (
        "return isinstance(x, A) or isinstance(x, B) or y",
        "return isinstance(x, (A, B)) or y",
        "return isinstance(x, A) or isinstance(y, B) or y",
    ),
    ("return isinstance(x, (Ab, int))", "return isinstance(x, Ab | int)", "return isinstance(x, Ab & int)"),
    ("raise IOError(x)", "raise OSError(x)", "raise EOFError(x)"),
    ("return x != 1 and x != 2", "return x not in {1, 2}", "return x != 1 or x != 2"),
    ("return x[0].a == 1 or x[0].a == 2", "return x[0].a in (1, 2)", "return x[0].a == 1 or x[1].a == 2"),
    ("z = g(x)\nif z:\n h(z)", "if z := g(x):\n h(z)", "if z := g(y):\n h(z)"),
    (
        "z = g()\nif z is None:\n return 1\nh(z)",
        "if (z := g()) is None:\n return 1\nh(z)",
        "if z := g():\n return 1\nh(z)",
    ),
    ("z = g()\nif not z:\n h(z)", "if not (z := g()):\n h(z)", "if x and (z := g()):\n h(z)"),
    ("return x if x else y", "return x or y", "return y if x else x"),
    ("g(x if x else y)", "g(x or y)", "g(x and y)"),
    ("return getattr(x, '__doc__')", "return x.__doc__", "return getattr(x, '__doc')"),
    ("return '%s' % str(x)", "return f'{x}'", "return '%s' % repr(x)"),
    ("if x:\n if y:\n  return 1\ng()", "if x and y:\n return 1\ng()", "if x or y:\n return 1\ng()"),
    ("if x:\n g()\nelif y:\n g()", "if x or y:\n g()", "if x:\n g()\nelif y:\n h()"),
    ("if x:\n return 1\nelse:\n return None", "if x:\n return 1\nreturn None", "if x:\n return 1\nreturn 0"),
    ("if x:\n return 1\nelif y:\n return 1\ng()", "if x:\n return 1\nif y:\n return 1\ng()", "if x:\n return 1\ng()"),
    ("if x:\n g()\nif y:\n g()", "if x:\n g()\nif (y):\n g()", "if x or y:\n g()"),
    (*(f"if x:\n if y:\n  return 1\n {rest}\ng()" for rest in ("else:\n  return 2", "return 2", "else:\n  h()")),),
    ("return dict([(k, 1) for k in x])", "return {k: 1 for k in x}", "return {1: k for k in x}"),
    ("if not x:\n x = g(y)", "x = x or g(y)", "x = y or g(y)"),
    (*(f"try:\n g()\nexcept {kind}:\n h()" for kind in ("(IOError, OSError)", "OSError", "(KeyError, OSError)")),),
    (*(f"try:\n g()\nexcept {kind}:\n h()" for kind in ("socket.error", "EnvironmentError", "struct.error")),),
    ("if x > y:\n return False\nreturn True", "return not x > y", "return x > y"),
    ("if x:\n return True\nelse:\n return False", "return bool(x)", "return x"),
    ("if x.startswith(y):\n x = x[len(y):]", "x = x.removeprefix(y)", "if x.startswith(y):\n x = x[1:]"),
    ("if x.endswith('ab'):\n x = x[:-2]", "x = x.removesuffix('ab')", "if x.endswith('ab'):\n x = x[:-1]"),
]
# These are the same for the usual values only, so they are left to the owner.
NEAR_REWRITES = [
    ("super(A, x).g()", "super().g()", "super().h()"),
    ("g(x + [1, y])", "g([*x, 1, y])", "g([*x, y])"),
    ("g((1,) + x)", "g((1, *x))", "g((2, *x))"),
    ("for k in x.keys():\n g(k)", "for k in x:\n g(k)", "for k in x.values():\n g(k)"),
    ("g(x.endswith('a') or x.endswith('b'))", "g(x.endswith(('a', 'b')))", "g(x.startswith(('a', 'b')))"),
    ("g('%d of %s' % (x, y))", "g(f'{x} of {y}')", "g(f'{y} of {x} ')"),
    ("g('%.2f' % x)", "g(f'{x:.2f}')", "g(f'{x:.3f}')"),
    ("if x > y:\n return True\nreturn False", "return x > y", "return x >= y"),
    ("raise Halted()", "raise Halted", "raise Stopped"),
    ("g(type(x) is int)", "g(isinstance(x, int))", "g(isinstance(x, str))"),
    ("for x in x.parts:\n g(x)", "for part in x.parts:\n g(part)", "for y in x.parts:\n g(y)"),
    ("return g(x)", "assert not isinstance(x, A)\nreturn g(x)", "assert not x\nreturn g(x)"),
    ("if sys.version_info < (3, 9):\n g(x.old)\nelse:\n g(x)", "g(x)", "g(x.new)"),
    ("g(os.path.join(x))", "g(path.join(x))", "g(shlex.join(x))"),
    ("g(os.getcwd(), os)", "g(where(), os)", "g(os.getpid(), os)"),
]


def read(body):
    source = "import os, shlex\nfrom os import path, getcwd as where\ndef f(x, y):\n"
    source += "".join(f"    {line}\n" for line in body.split("\n"))
    return read_code("f.py", source.encode(), [range(1, 19)])


def meaning(body):
    return [token for token in read(body).functions[0].tokens if token != STRICT]


def is_rearranged(before, after):
    old, new = (CodeSide({"f.py": read(body)}, "", "") for body in (before, after))
    found = list(rearranged(old, new))
    return all(branch in found for function in new.functions.values() for branch in function.branches)


@pytest.mark.parametrize(("before", "rewritten", "wrong"), NEAR_REWRITES)
def test_a_rewrite_that_can_differ_is_only_rearranged(before, rewritten, wrong):
    assert meaning(before) != meaning(rewritten)
    assert is_rearranged(before, rewritten) and not is_rearranged(before, wrong)


@pytest.mark.parametrize(("before", "rewritten", "wrong"), REWRITES)
def test_only_a_true_rewrite_means_the_same(before, rewritten, wrong):
    assert meaning(before) == meaning(rewritten) != meaning(wrong)


def test_a_rewrite_of_untested_code_is_proven_and_a_slip_is_not(shop):
    shop.commit({"old.py": "def f(x):\n    if not x:\n        return 'no'\n    else:\n        return 'a' + x\n"})

    assert shop.write({"old.py": "def f(x):\n    return f'a{x}' if x else 'no'\n"}).check().outcome == "proven"
    assert shop.replace("old.py", "if x", "if not x").check().outcome == "refused code-untested"


def test_a_plus_may_give_way_to_formatting_but_not_replace_it(shop):
    """Only the plus fails on a number."""
    code = "def f(n):\n    if n:\n        return {}\n    return 'none' + n\n"
    shop.commit({"old.py": code.format("'n=' + n")})
    assert shop.write({"old.py": code.format("'n=' + str(n)")}).check().outcome == "proven"

    shop.commit()
    assert shop.write({"old.py": code.format("'n=' + n")}).check().outcome == "refused code-untested"


@pytest.mark.parametrize(
    ("path", "code", "spellings"),
    [
        ("f.go", "package f\nfunc f(s []int) []int { return s[%s] }\n", ("1:", "1 :", ":1")),
        ("f.js", "function f(s) { const [%s] = s; return x }", (", x", ", x,", "x")),
        ("f.rs", "fn f() { g([%s]) }", ("0, 3", "0, 3,", "0; 3")),
        ("f.rs", "fn f() { g(vec![%s]) }", ("0, 3", "0, 3,", "0; 3")),
    ],
)
def test_punctuation_counts_where_it_decides_the_meaning(path, code, spellings):
    read = (language_of(path).read_code(path, (code % one).encode(), [range(1, 9)]) for one in spellings)
    before, reformatted, wrong = (one.functions[0].tokens for one in read)

    assert before == reformatted != wrong


@pytest.mark.parametrize(("name", "is_same"), [("__exit__", True), ("close", False)])
def test_false_and_none_are_one_answer_only_from_a_context_manager(name, is_same):
    code = f"def {name}(self):\n    self.end()\n"
    one, other = (read_code("f.py", text.encode(), [range(1, 9)]) for text in (code, f"{code}    return False\n"))

    assert (one.functions[0].tokens == other.functions[0].tokens) == is_same
