"""Syntax that the languages have and our parsers lack must not let untested code through."""

import ast
import shutil
import subprocess
import sysconfig

import pytest
from native_support import GO_SHOP
from support import need

from redfirst.languages import language_of

NEWER = [
    ("py", "lazy import json\nlazy from os import path\ndef f(x):\n    return json.dumps(x)\n"),
    ("py", "def f(x):\n    return [*a for a in x]\n"),
    ("go", "package a\nfunc (s S[K]) f[T any, U []T](g func(int) T) T { return g(s.n) }\n"),
    (
        "go",
        "package a\nfunc f() *int { h(new(T), new([]int), new(struct{}), new(42), new(a.b.c)); return new(g(2)) }\n",
    ),
    ("java", "import module java.base;\nclass A { int f(int a) { return a + 1; } }"),
    ("java", "class A { int f(S s) { return switch (s) { case S.P(int x) -> x; default -> 2; }; } }"),
    ("java", "class A { int f(S s) { return s instanceof a.S.P(int x) ? x : 2; } }"),
    ("java", "class f extends B { f(int a) { if (a < 0) { throw new E(); } // why\n super(a); g(a); } }"),
    ("kt", "context(log: Log, n: (Int) -> Int)\nprivate fun f(a: Int): Int = a + 1\n"),
    ("rs", 'unsafe extern "C" { pub safe fn g() -> u8; safe static N: u8; }\nfn f() -> u8 { g() }'),
    ("ts", "import defer * as x from 'a';\nexport type * from 'b';\nfunction f(a) { return x.g(a) }"),
]


def read(suffix, text):
    return language_of(f"a.{suffix}").read_code(f"a.{suffix}", text.encode(), [range(1, 99)])


@pytest.mark.parametrize(("suffix", "text"), NEWER)
def test_it_is_knocked_out_like_any_other_code(suffix, text):
    (function,) = read(suffix, text).functions

    assert function.name.endswith("f") and function.branches[0].knockouts


@pytest.mark.parametrize("value", ["[*a + b for a in x]", "{**a for a in x}", "g('é', (*(*b for b in a) for a in x))"])
def test_a_knock_out_keeps_the_unpacking_in_a_comprehension(value):
    (function,) = read("py", f"def f(x):\n    return {value}\n").functions
    (plain,) = read("py", f"def f(x):\n    return {value.replace('*', '')}\n").functions

    assert function.branches[0].knockouts[0].replacement == f"__redfirst_near__(({value}))"
    assert function.tokens != plain.tokens


def test_the_text_of_a_template_is_not_mutated_in_place():
    text = "def f(x):\n    return g(t'a {x} b', 1)\n"
    mutants = read("py", text).functions[0].mutants

    assert [mutant.edit for mutant in mutants] == ["`1` becomes `2`"]
    assert ast.parse(language_of("a.py").mutate(text.encode(), mutants))


@pytest.mark.parametrize(("claim", "outcome"), [("== '[1, 2]'", "proven"), ("", "refused code-unpinned")])
def test_a_project_on_python_3_15(shop, claim, outcome):
    made = shutil.which("python3.15") and subprocess.run(
        ["python3.15", "-m", "venv", "--without-pip", ".venv"], cwd=shop.root
    )
    need(made and not made.returncode, "Python 3.15")
    (shop.root / ".venv/lib/python3.15/site-packages/borrowed.pth").write_text(sysconfig.get_path("purelib"))
    shop.commit({".gitignore": ".venv"})
    shop.write({"new.py": "lazy import json\ndef f(rows):\n    return json.dumps([*row for row in rows])\n"})
    shop.write({"test_new.py": f"lazy import new\ndef test_f():\n    assert new.f([[1], [2]]) {claim}\n"})

    assert shop.check().outcome == outcome


@pytest.mark.parametrize(("wrong", "outcome"), [("!= 3", "proven"), ("< 0", "refused code-unpinned")])
def test_a_generic_method_in_go(project, wrong, outcome):
    need(shutil.which("go"), "Go")
    project.commit(GO_SHOP)
    project.append("shop.go", "type Box int\nfunc (b Box) Add[T ~int](n T) T { return *new(T(b) + n) }\n")
    project.append("shop_test.go", f"func TestAdd(t *testing.T) {{ if Box(1).Add(2) {wrong} {{ t.Fail() }} }}\n")

    assert project.check().outcome == outcome


# Only the project's own interpreter knows this codec, as it would know a syntax.
UNREADABLE = {
    "conftest.py": "import codecs\ncodecs.register(lambda name: codecs.lookup('utf-8') if name == 'ours' else None)\n",
    "old.py": "# coding: ours\ndef f(n):\n    return n + 1\n",
}


@pytest.mark.parametrize(("claim", "outcome"), [("f(1) == 3", "proven"), ("f(1)", "needs-human not-checked-here")])
def test_code_that_cannot_be_parsed_is_not_proven_when_it_can_be_undone_unnoticed(shop, claim, outcome):
    shop.commit(UNREADABLE)
    shop.replace("old.py", "n + 1", "n + 2")

    report = shop.write({"test_old.py": f"from old import f\ndef test_f():\n    assert {claim}\n"}).check()

    assert (report.outcome, report.notes) == (outcome, ["unparsable"])


def test_missing_a_function_that_cannot_be_parsed_says_nothing_of_what_it_does(shop):
    shop.commit(UNREADABLE)
    shop.append("old.py", "def g(n):\n    return n * 2\n")

    report = shop.write({"test_old.py": "import old\ndef test_g():\n    assert old.g(1)\n"}).check()

    assert report.outcome == "needs-human not-checked-here"


def test_hunks_that_cannot_be_parsed_and_are_too_many_to_undo_are_not_proven(shop):
    functions = "".join(f"def f{n}():\n    return {n}\n\n\n" for n in range(6))
    shop.commit(UNREADABLE | {"old.py": f"# coding: ours\n{functions}"})
    shop.write({"old.py": f"# coding: ours\n{functions.replace('return ', 'return 1')}"})
    claims = "".join(f"    assert old.f{n}() == 1{n}\n" for n in range(5))

    report = shop.write({"test_old.py": f"import old\ndef test_f():\n{claims}"}).check()

    assert report.outcome == "needs-human not-checked-here"
    assert report.finding("not-checked-here")["line"] == 23
