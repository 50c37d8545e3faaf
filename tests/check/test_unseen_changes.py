"""Edits that change what a program does, in the languages that share a grammar reader. Nothing is built or run."""

import pytest

from redfirst.languages import language_of
from redfirst.proof.code_change import CodeChange
from redfirst.proof.rearranged import CodeSide, rearranged
from redfirst.proof.split import Split
from redfirst.repo.git import Repo

AROUND = {
    "go": "package f\nfunc f() {\n%s\n}\n",
    "java": "class F { void f() { %s } }",
    "js": "function f() { %s }",
    "kt": "fun f() {\n%s\n}\n",
    "rs": "fn f() { %s }",
}


def read(suffix, text, lines=(range(1, 99),)):
    path = f"src/f.{suffix}"
    return language_of(path).read_code(path, text.encode(), lines)


def branches(suffix, body):
    return read(suffix, AROUND[suffix] % body).functions[0].branches


def meaning(suffix, text):
    return [branch.tokens for function in read(suffix, text).functions for branch in function.branches]


@pytest.mark.parametrize(
    ("suffix", "body", "earlier"),
    [
        ("go", "if a { g() } else if b { h() } else { k() }; if c { g() }", [[], [0], [0, 1], []]),
        ("java", "if (a) g(); else if (b) h(); else k(); if (c) g();", [[], [0], [0, 1], []]),
        ("js", "if (a) g(); else if (b) h(); else k(); if (c) g();", [[], [0], [0, 1], []]),
        ("kt", "if (a) g() else if (b) h() else k()\nif (c) g()", [[], [0], [0, 1], []]),
        ("rs", "if a { g(); } else if b { h(); } else { k(); } if c { g(); }", [[], [0], [0, 1], []]),
        ("js", "g(a ? 1 : 2)", [[], [0]]),
        ("java", "try { g(); } catch (A e) { h(); } catch (B e) { k(); }", [[], [0]]),
        ("kt", "try { g() } catch (e: A) { h() } catch (e: B) { k() }", [[], [0]]),
        ("go", "switch { case A: g()\ncase B: h() }", [[], [0]]),
        ("go", "switch x.(type) { case A: g()\ncase B: h() }", [[], [0]]),
        ("kt", "when { A -> g()\nB -> h() }", [[], [0]]),
        ("kt", "when (x) { is A -> g()\nis B -> h() }", [[], [0]]),
        ("rs", "match x { A(1) => g(), A(_) => h(), 1..5 => g(), 3 => k() };", [[], [0], [0, 1], [2]]),
        ("rs", "match x { A if y => g(), A => h() };", [[], [0]]),
        # Cases of different constants can stand in any order.
        ("go", "switch x { default: k()\ncase 1, 2: g()\ncase B: h() }", [[1, 2], [], []]),
        ("java", "switch (x) { case A -> g(); case B -> h(); default -> k(); }", [[], [], [0, 1]]),
        ("js", "switch (x) { case 'a': g(); break; case 'b': h(); break; case y: k() }", [[], [], [0, 1]]),
        ("kt", "when (x) { 1, 2 -> g()\nE.B -> h()\nelse -> k() }", [[], [], [0, 1]]),
        ("rs", "match x { Some(y) => g(), None | E::B => h(), _ => k() };", [[], [], [0, 1]]),
    ],
)
def test_an_arm_knows_those_that_can_take_its_turn(suffix, body, earlier):
    _, *arms = branches(suffix, body)

    assert all(arm.guard and arm.tokens[: len(arm.guard)] == arm.guard for arm in arms)
    assert [arm.after for arm in arms] == [tuple(arms[at].guard for at in places) for places in earlier]


ACTING = [
    ("go", "if err := g(); err != nil { log.Print(err) }"),
    ("go", "if err := g(); err != nil { }"),
    ("go", "if a { log.Print(1) } else { g() }"),
    ("go", "switch x {\ncase 1:\ndefault: g() }"),
    ("go", "switch x {\ncase 1: log.Print(1)\ndefault: g() }"),
    ("go", "if a { g() }; os.Remove(p)"),
    ("java", "try { g(); } catch (E e) { e.printStackTrace(); }"),
    ("java", "try { g(); } catch (E e) { }"),
    ("java", "if (a) g(); Files.delete(p);"),
    ("java", "switch (x) { case 1: break; default: g(); }"),
    ("js", "try { g() } catch { }"),
    ("js", "if (a) return 0; fs.rmSync(p)"),
    ("js", "if (a) console.log(1); else g()"),
    ("js", "switch (x) { case 1: break; default: g() }"),
    ("kt", "try { g() } catch (e: E) { }"),
    ("kt", "if (a) g()\nfile.delete()"),
    ("kt", "when (x) { 1 -> {}\nelse -> g() }"),
    ("rs", 'if let Err(e) = g() { eprintln!("{e}"); }'),
    ("rs", "match g() { Err(_) => (), Ok(x) => h(x) }"),
    ("rs", "match x { 1 => {} _ => g() }"),
    ("rs", "if a { let b = 1; g(b); } fs::remove_file(p);"),
]


@pytest.mark.parametrize(("suffix", "body"), ACTING)
def test_a_branch_that_matters_without_a_knockout_can_be_seen_to_run(suffix, body):
    arm = branches(suffix, body)[1]
    source = (AROUND[suffix] % body).encode()

    assert arm.acts
    assert arm.probes
    assert not arm.knockouts
    assert read(suffix, language_of(f"f.{suffix}").mutate(source, arm.probes).decode()).functions


@pytest.mark.parametrize(
    ("suffix", "body"),
    [
        ("go", "if debug { log.Print(1) }; g()"),
        ("go", "switch { case a: fallthrough\ncase b: g() }"),
        ("go", "if err := g(); err != nil { panic(err) }; os.Remove(p)"),
        ("java", "if (log.isDebugEnabled()) log.debug(1); else log.info(1);"),
        ("java", "try { g(); } catch (E e) { throw new AssertionError(e); }"),
        ("js", "switch (x) { case 1: case 2: g(); break; default: h() }"),
        ("js", "for (let i = 0; i < n; i++) console.log(i)"),
        ("rs", "match x { None => {} Some(y) => g(y) }"),
        ("rs", "match g() { Err(e) => return Err(e), Ok(x) => h(x) }"),
    ],
)
def test_logging_and_what_cannot_happen_need_no_test(suffix, body):
    assert not any(branch.acts for branch in branches(suffix, body))


@pytest.mark.parametrize(
    ("suffix", "body", "is_busy"),
    [
        ("go", "if err := os.WriteFile(p); err != nil { log.Print(err) }", True),
        ("rs", 'if let Err(e) = fs::write(p) { eprintln!("{e}"); }', True),
        ("js", "if (!db.put(x)) console.error(1)", True),
        ("js", "if (a) console.log(1); else if (n++) console.log(2)", True),
        ("java", "while (queue.poll() != null) { }", True),
        ("go", "catalog.Print(1)", True),
        ("rs", "error(404);", True),
        ("go", "s.accessLog.Print(1); slog.Info(2)", False),
        ("go", "if IsDebugging() { log.Print(s) }", False),
        ("go", "if len(s) > 0 { log.Print(s) }", False),
        ("java", "if (log.isDebugEnabled()) log.debug(1);", False),
        ("rs", 'if log_enabled!(Debug) { error!("a"); }', False),
    ],
)
def test_only_what_does_no_more_than_log_is_left_alone(suffix, body, is_busy):
    assert bool(branches(suffix, body)[0].knockouts) == is_busy


@pytest.mark.parametrize(
    ("results", "arm", "needs_a_test"),
    [
        ("", 'http.Error(w, "bad", 400); return', True),
        ("", "return", True),
        ("(int, error)", "return 8080, err", True),
        ("(int, error)", "return port, err", True),
        ("(int, error)", "note(out); return 0, err", True),
        ("string", "return err.Error()", True),
        ("", "os.Exit(0)", True),
        ("(n int, err error)", "return", False),
        ("(T, error)", 'log.Print(err); f.Close(); return T{}, fmt.Errorf("a: %w", err)', False),
        ("(T, int, error)", "return zero, n, err", False),
        ("", "fmt.Fprintln(os.Stderr, err); os.Exit(1)", False),
    ],
)
def test_only_passing_a_go_error_on_needs_no_test(results, arm, needs_a_test):
    source = f"package f\nfunc f() {results} {{\nvar zero T\nn, err := g()\nif err != nil {{ {arm} }}\nh()\n}}\n"
    branch = read("go", source).functions[0].branches[1]

    assert bool(branch.knockouts or branch.acts) == needs_a_test


@pytest.mark.parametrize(
    ("suffix", "template", "old", "new", "is_question"),
    [
        ("go", "package f\nfunc (c %s) Inc() { c.n++ }\n", "*C", "C", True),
        ("go", "package f\nfunc f() %s { return 1 }\n", "float64", "any", True),
        ("rs", "impl C { fn inc(%s) { self.n += 1; } }", "&mut self", "mut self", True),
        ("rs", "fn f(s: &str) -> Option<%s> { s.parse().ok() }", "u16", "u8", True),
        ("rs", "fn f(s: S) -> %s<u8> { s.collect() }", "Vec", "BTreeSet", True),
        ("rs", "fn f(s: &str) { let r: Result<%s, _> = s.parse(); g(r); }", "u16", "u8", True),
        ("rs", "%s impl C { fn f() { g(); } }", "#[cfg(unix)]", "#[cfg(windows)]", False),
        ("js", "class A { %s f() { return this.n } }", "get", "", True),
        ("js", "class A { %s f() { return 5 } }", "static", "", True),
        ("js", "P.prototype.f = %s { return this.n }", "function ()", "() =>", True),
        ("js", "function f(%s) { return a + b }", "a = 1, b", "a, b = 1", False),
        ("js", "function f() { run({ %s() { g() } }) }", "onSuccess", "onError", False),
        ("java", "class A { %s void inc() { n++; } }", "synchronized", "", True),
        ("java", "class A { boolean f(%s a) { return a == b; } }", "int", "Integer", True),
        ("kt", "%s fun inc() { g() }\n", "@Synchronized", "", True),
    ],
)
def test_a_head_is_part_of_what_a_function_does(suffix, template, old, new, is_question):
    old, new = template % old, template % new
    sides = CodeSide({"f": read(suffix, old)}, old, new), CodeSide({"f": read(suffix, new)}, new, old)

    assert meaning(suffix, old)[0] != meaning(suffix, new)[0]
    assert bool(list(rearranged(*sides))) == is_question


def test_the_key_of_a_callback_is_no_function_that_was_renamed(shop):
    source = "function f(s) { return run({ onSuccess: () => { s.done = true } }) }\n"
    shop.commit({"a.js": source})
    shop.commit({"a.js": source.replace("onSuccess", "onError")})
    repo = Repo(shop.root)

    code = CodeChange(Split(repo, repo.resolve("HEAD^"), repo.resolve("HEAD^{tree}")))

    assert [function.name for _, function, _ in code.branches] == ["f"]


@pytest.mark.parametrize(
    ("suffix", "old", "new"),
    [
        ("go", *(f"package f\nfunc f() {{ g(map[string]{one}{{}}) }}\n" for one in ("interface{}", "any"))),
        ("go", *(f"package f\nfunc f() {{ g({one}) }}\n" for one in ("0644", "0o644"))),
        ("js", r"const f = () => 'it\'s'", 'const f = () => "it\'s"'),
        ("js", "const f = () => ({ 'a': 1 })", "const f = () => ({ a: 1 })"),
        ("js", "const f = (a) => ({ a: a })", "const f = (a) => ({ a })"),
        ("js", "function f() { const { a: a } = o; g(a) }", "function f() { const { a } = o; g(a) }"),
        ("js", "function f(a) { return a + 1 }", "const f = (a) => a + 1"),
        ("ts", "function f(a: A): B { return g(a) }", "function f(a: C): D { return g(a) }"),
        ("rs", "fn f() -> Option<u8> { g() }", "fn f() -> Option<u16> { g() }"),
    ],
)
def test_a_respelling_is_no_change(suffix, old, new):
    assert meaning(suffix, old) == meaning(suffix, new)


def test_only_what_the_console_calls_is_for_display():
    code = read(
        "js", "function inspectOrder() { g() }\nclass A { [util.inspect.custom]() { g() } [inspect]() { g() } }"
    )

    assert [bool(function.branches) for function in code.functions] == [True, False, False]


def test_a_cfg_reaches_the_functions_of_its_impl():
    source = "#[cfg(windows)]\nimpl C {\n    const A: u8 = 1;\n\n    fn f() { g(); }\n}\nfn other() { g(); }\n"

    (function,) = read("rs", source, [range(1, 3)]).functions

    assert function.branches[0].elsewhere


@pytest.mark.parametrize(
    ("suffix", "source", "imports"),
    [
        (
            "go",
            'package f\nimport ("html/template"; y "a.b/yaml.v3"; "a.b/go-chi/v5"; _ "embed")\n',
            {"template": "html template", "y": "a.b yaml.v3", "chi": "a.b go-chi v5"},
        ),
        (
            "rs",
            "use core::{cmp::max as pick, fmt::{self, *}};\nfn f() { use crate::a::B; }\n"
            "#[cfg(test)] mod t { use x::Y; }",
            {"pick": "std cmp max", "fmt": "std fmt", "B": "a B"},
        ),
        (
            "ts",
            "import d, { a as b, type c } from './x.js'; import * as fs from 'node:fs';\n"
            "const { u, v: w } = require('../y'), z = require('z').k, n = 1;",
            {"d": "src x", "b": "src x a", "c": "src x c", "fs": "fs", "u": "y u", "w": "y v", "z": "z k"},
        ),
        ("java", "import a.B; import static a.C.max; import b.*;", {"B": "a B", "max": "a C max"}),
        ("kt", "import a.B // why\nimport a.C as D\nimport b.*\n", {"B": "a B", "D": "a C"}),
    ],
)
def test_each_imported_name_has_its_source_whichever_lines_are_read(suffix, source, imports):
    code = read(suffix, source, [])

    assert {name: " ".join(tokens) for name, tokens in code.imports.items()} == imports
    assert code.late == (suffix == "ts")


def rest(suffix, text):
    return [mark.value for mark in read(suffix, text).rest]


@pytest.mark.parametrize(
    ("suffix", "template", "old", "new"),
    [
        ("js", "app.get('/admin', %s (req) => { g() })", "auth,", ""),
        ("js", "rates.set('vat', %s)", "20", "2"),
        ("js", "export default { strict: %s }", "true", "false"),
        ("js", "export { %s as f }", "a", "b"),
        ("js", "class A extends %s { f() { g() } }", "B", "C"),
        ("js", "class A { static { g(%s) } }", "1", "2"),
        ("js", "import '%s'", "a", "b"),
        ("ts", "enum E { %s }", "A, B", "B, A"),
        ("ts", "class A { @Get('%s') f() { g() } }", "a", "b"),
        ("go", "package f\nconst (\nA = iota\n%s\n)\n", "B\nC", "C\nB"),
        ("go", "package f\n//go:embed %s\nvar s string\n", "a.txt", "b.txt"),
        ("rs", "enum E { %s }", "#[default] A, B", "A, #[default] B"),
        ("rs", "struct S { %s a: u8 }", "#[serde(skip)]", ""),
        ("rs", "type N = Vec<%s>;", "u32", "u8"),
        ("rs", "mod m { macro_rules! a { () => { %s } } }", "1", "2"),
        ("java", "class A { static { g(%s); } }", "1", "2"),
        ("java", "enum E { A(%s); E(int n) { } }", "1", "2"),
        ("java", "record R(%s) { }", "int a, int b", "int b, int a"),
        ("java", "class A { class B { %s n = 0; } }", "long", "int"),
        ("java", "class A { %s int n; }", "static", ""),
        ("java", 'class A { @Get("%s") void f() { g(); } }', "a", "b"),
        ("kt", "class A(val n: Int = %s) : B()\n", "1", "2"),
        ("kt", "enum class E(val n: Int) { A(%s) }\n", "1", "2"),
    ],
)
def test_what_lies_outside_functions_is_marked(suffix, template, old, new):
    assert sorted(rest(suffix, template % old)) != sorted(rest(suffix, template % new))
    assert not read(suffix, template % old, [range(50, 51)]).rest


@pytest.mark.parametrize(
    ("suffix", "source"),
    [
        ("js", "import a from 'a'; const { b } = require('b'); export const n = 1, f = () => 1; exports.g = () => 1"),
        (
            "ts",
            "export interface I { a: 1 } export type { T }; abstract class A<T> implements I { abstract f(): T }",
        ),
        ("ts", "export namespace N { export type T = 1 }"),
        ("go", 'package f\nimport "a"\nconst A = 1\nvar b = 2\ntype T struct{}\nfunc f() { g() }\n'),
        ("rs", "use a::B; mod m; #[inline] pub fn f() {} impl T for S { fn f() {} } #[cfg(test)] mod t { q!(); }"),
        ("java", "package a; import a.B; public final class A { @Override public void f() { g(); } }"),
        ("kt", "package a\nimport a.B\nclass A {\nval n = 1\nfun f() = 1\n}\n"),
    ],
)
def test_functions_constants_imports_and_types_are_not_marked_again(suffix, source):
    assert rest(suffix, source) == []


def test_a_javascript_file_says_which_names_it_has_whichever_lines_are_read():
    source = (
        "const { a, b: [c], d = 1 } = o; declare const e: T; enum F {} class G {} export { a as h } from 'x'\n"
        "function i(own) { const local = 1; function j() {} }\nexports.k = a; module.exports = { l, m: a }"
    )

    bound = read("ts", source, []).bound

    assert bound >= {*"acdeFGhijklm", "fetch", "URL"}
    assert not bound & {"b", "o", "own", "local"}


@pytest.mark.parametrize("pattern", ["{ a }", "{ b: a }", "{ a = 1 }"])
def test_a_name_that_is_taken_from_an_object_is_a_local(pattern):
    assert "$a" in read("js", f"function f() {{ const {pattern} = o }}").functions[0].tokens


@pytest.mark.parametrize("pattern", ["{ b: a }", "[a]"])
def test_a_name_that_is_only_assigned_to_is_no_local(pattern):
    assert "$a" not in read("js", f"function f() {{ ({pattern} = o) }}").functions[0].tokens
