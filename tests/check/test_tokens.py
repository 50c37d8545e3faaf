"""A new layout is no change, and two programs that differ are never taken for one."""

import pytest

from redfirst.languages import language_of
from redfirst.proof.matching import is_rewrite

AROUND = {
    "go": "package f\nfunc f() T {\n%s\n}\n",
    "java": "class F { T f() { %s } }",
    "js": "function* f() { %s }",
    "kt": "fun f() {\n%s\n}\n",
    "rs": "fn f() { %s }",
}
BODIES = [
    # As it was, laid out anew, and another program.
    ("go", "for g();; { h() }", "for g(); ; {\nh()\n}", "for ;; g() { h() }"),
    ("go", "for ; g(); { h() }", "for ; (g()); { h() }", "for ;; g() { h() }"),
    ("go", "for g() { h() }", "for (g()) { h(); }", "for { g(); h() }"),
    ("go", "if g(); h() { k() }", "if g(); (h()) { k() }", "if g() { h(); k() }"),
    ("go", "switch g(); { case x: h() }", "switch g(); {\ncase x:\nh()\n}", "switch g() { case x: h() }"),
    ("go", "switch { case g(), h(): k() }", "switch { case g(),\nh(): k() }", "switch { case g(): h(); k() }"),
    ("go", "return g()", "return (g())", "return; g()"),
    ("go", "{ x := 1; g(x) }; h(x)", "{\nx := 1\ng(x)\n}\nh(x)", "{ x := 1; g(x); h(x) }"),
    ("go", r'g("a\n", "b")', r'g("a\n", `b`)', r'g(`a\n`, "b")'),
    ("go", 'g("a")', "g(`a`)", "g('a')"),
    ("go", "return true", "return (true)", "return false"),
    ("go", "x := g(); return x, ErrA", "y := g(); return y, ErrA", "x := g(); return x, ErrB"),
    ("go", "for _, x := range s { a = x }", "for _, y := range s { a = y }", "for _, x := range s { b = x }"),
    ("go", "g(s...)", "g(s...,)", "g(s)"),
    ("java", "for (g();;) h();", "for (g(); ; ) { h(); }", "for (;;g()) h();"),
    ("java", "for (g(), h();;) k();", "for (g(), h();;) { k(); }", "for (g(); h();) k();"),
    ("java", "for (;;g()) h();", "for (;;g()) { h(); }", "for (;;) { g(); h(); }"),
    ("java", "try { g(); } finally { h(); } k();", "try{g();}finally{h();}k();", "try { g(); } finally { h(); k(); }"),
    ("java", "synchronized (x) { g(); } h();", "synchronized(x){g();}h();", "synchronized (x) { g(); h(); }"),
    ("java", "g(x * 1000L);", "g(x * 1_000l);", "g(x * 1000);"),
    ("java", "g(0.1);", "g(0.10d);", "g(0.1f);"),
    ("java", "g(0x1f);", "g(31);", "g(31f);"),
    ("java", 'g(1 + "a");', 'g((1 + "a"));', "g(1 + 'a');"),
    ("java", "g(() -> h());", "g(() -> (h()));", "g(() -> { h(); });"),
    ("java", "g(x++);", "g((x++));", "g(++x);"),
    ("js", "for (g();;) h()", "for (g(); ; ) { h(); }", "for (;;g()) h()"),
    ("js", "for (;g();) h()", "for (; g(); ) { h(); }", "for (g();;) h()"),
    ("js", "g([a, , b])", "g([a, , b,])", "g([a, b])"),
    ("js", "g([])", "g([ ])", "g([,])"),
    ("js", "return g()", "return (\ng()\n);", "return\ng()"),
    ("js", "g(yield a)", "g((yield a))", "g(yield, a)"),
    ("js", "g((a, b), c)", "g((a, b), c,)", "g((a, b, c))"),
    ("js", "try { g() } catch { h() } k()", "try { g(); } catch { h(); } k();", "try { g() } catch { h(); k() }"),
    ("js", "a: { g(); break a } h()", "a: { g(); break a; } h();", "a: { g(); break a; h() }"),
    ("js", "g(x => h(x))", "g((x) => (h(x)))", "g(x => { h(x) })"),
    ("js", "g(a?.b.c)", "g((a?.b.c))", "g((a?.b).c)"),
    ("js", "g(a?.b)", "g((a)?.b)", "g(a.b)"),
    ("js", "g(...a)", "g(...a,)", "g(a)"),
    ("js", "g(1)", "g(0x1)", "g(1n)"),
    ("js", "g(<p><a/><b/></p>)", "g(<p>\n<a/>\n<b/>\n</p>)", "g(<p><a/> <b/></p>)"),
    ("kt", "g('a')", "g(('a'))", "g('b')"),
    ("kt", "g(1u)", "g((1u))", "g(1uL)"),
    ("kt", r'g("a\n", "b")', r'g("a\n", """b""")', r'g("""a\n""", "b")'),
    ("kt", "g(x as T?)", "g(x as /* or null */ T?)", "g(x as T)"),
    ("kt", "g(x !is T)", "g((x !is T))", "g(x is T)"),
    ("kt", "g(x !in y)", "g((x !in y))", "g(x in y)"),
    ("kt", "g()\nh(a?.b)", "g(); h(a\n?.b);", "g()\nh(a.b)"),
    ("kt", "try { g() } finally { h() }\nk()", "try { g() }\nfinally { h() }; k()", "try { g() } finally { h(); k() }"),
    ("rs", "g(|| h());", "g(|| { h() })", "g(|| { h(); });"),
    ("rs", "let x = match a { _ => g() };", "let x = match a { _ => { g() } };", "let x = match a { _ => { g(); } };"),
    ("rs", "g((a.., b));", "g(((a..), b,));", "g((a..b,));"),
    ("rs", "g(a..b);", "g((a..b));", "g(a..=b);"),
    ("rs", "g(*a?);", "g(*(a?));", "g((*a)?);"),
    ("rs", "{ let a = g(); h(); } k();", "{ let b = g(); h(); }; k()", "{ let a = g(); h(); k(); }"),
    ("rs", "g(vec![a, -b]);", "g(vec![a, -b,]);", "g(vec![a - b]);"),
    ("rs", "g(vec![a.b]);", "g(vec![a\n.b]);", "g(vec![a, b]);"),
    ("rs", "g(1u8);", "g(1_u8);", "g(1u64);"),
    ("rs", 'g("a");', 'g(r#"a"#);', 'g(b"a");'),
    ("rs", r'g(r"\n");', r'g(r#"\n"#);', r'g("\n");'),
    ("rs", "g(a.parse::<u8>());", "g(a.parse::< u8 >());", "g(a.parse::<u16>());"),
    ("rs", "if let (A, x) = a { g(x) }", "if let (A, y) = a { g(y) }", "if let (B, x) = a { g(x) }"),
    ("go", "g(a)", "_, _ = g(a)", "a, _ = g(a)"),
    ("rs", 'write!(f, "{}", a);', 'write!(f, "{a}");', 'write!(f, "{b}");'),
    (
        "rs",
        *(
            f"format!({one});"
            for one in ('"{{a}} {:?} {}", a, g(b, 1),', '"{{a}} {a:?} {}", g(b, 1)', '"{{a}} {a} {}", g(b, 1)')
        ),
    ),
    ("rs", *(f"panic!({one});" for one in ('"{} {}", a, b', '"{a} {}", b', '"{} {a}", b'))),
    ("rs", 'own!("{}", a);', 'own!("{}", a,);', 'own!("{a}");'),
    ("rs", "g(); h();", "#[allow(unused)] g(); h();", "#[cfg(any())] g(); h();"),
    ("rs", "if a { #[cfg(unix)] g(); }", "if a { #[cfg( unix )]\ng(); }", "if a { #[cfg(windows)] g(); }"),
    ("rs", *(f"match a {{ {mark} A => g(), _ => h() }};" for mark in ("", "#[allow(x)]", "#[cfg(x)]"))),
    ("java", "int x = g(); h(x * x);", "final var x = g(); h(x * x);", "long x = g(); h(x * x);"),
    ("java", "for (double x : s) h(x);", "for (final double y : s) h(y);", "for (float x : s) h(x);"),
]
WHOLE = [
    ("js", "function f(a, b) { g(a) }", "function f(x, b) { g(x) }", "function f(b, a) { g(a) }"),
    ("js", "function f(a) { g(a) }", "function f(x) { g(x) }", "function f(x, a) { g(a) }"),
    ("js", "function f({a, b}) { g(a, b) }", "function f({a, b,}) { g(a, b) }", "function f([a, b]) { g(a, b) }"),
    ("js", "function f({a: x}) { g(x) }", "function f({a: x,}) { g(x) }", "function f({b: x}) { g(x) }"),
    ("js", "function f([a]) { g(a) }", "function f([b]) { g(b) }", "function f([, a]) { g(a) }"),
    ("go", *(f"package f\nfunc f({a}) {{ g(a * a) }}\n" for a in ("a int64", "a int64,", "a int8"))),
    ("java", *(f"class F {{ void f({a}) {{ g(a * a); }} }}" for a in ("long a", "final long a", "int a"))),
    ("kt", *(f"fun f({a}) = g(a * a)\n" for a in ("a: Long", "a: Long,", "a: Int"))),
    ("rs", *(f"fn f({a}) {{ g(a * a); }}" for a in ("a: u64", "a: u64,", "a: u8"))),
    ("go", *(f"package f\nfunc f({a} T) {{ g(a, b) }}\n" for a in ("a, b", "a, b", "b, a"))),
    ("java", *(f"class F {{ void f({a}) {{ g(a, b); }} }}" for a in ("T a, T b", "final T a, T b", "T b, T a"))),
    ("js", "function f(a, b) { g(a, b) }", "function f(x, y) { g(x, y) }", "function f(b, a) { g(a, b) }"),
    ("js", "function f(a) { g(a) }", "function f(a,) { g(a) }", "function f(...a) { g(a) }"),
    ("kt", "fun f(a: T, b: T) = a - b\n", "fun f(a: T, b: T,) = a - b\n", "fun f(b: T, a: T) = a - b\n"),
    ("rs", "fn f(a: T, b: T) { g(a, b) }", "fn f(a: T, b: T,) { g(a, b); }", "fn f(b: T, a: T) { g(a, b) }"),
    ("js", "const f = () => g()", "const f = () => (g());", "const f = () => { g() }"),
    ("js", "function f() { return g() }", "const f = () => { return g() }", "async function f() { return g() }"),
    ("js", "function f() { g() }", "const f = function () { g() }", "function* f() { g() }"),
    ("js", "function f({a = 1}) { g(a) }", "function f({a = 1,}) { g(a) }", "function f({a = 2}) { g(a) }"),
    ("kt", "fun f() = g()\n", "fun f() =\n(g())\n", "fun f() { g() }\n"),
    ("kt", "fun f(a: Int = 1) = g(a)\n", "fun f(a: Int = 1,) = g(a)\n", "fun f(a: Int = 2) = g(a)\n"),
    ("rs", *(f"{mark}\nfn f() {{ g(); }}" for mark in ("#[cfg(unix)]", "#[inline] #[cfg( unix )]", "#[cfg(windows)]"))),
    ("rs", "fn f() -> impl T { g() }", "fn f() -> impl T { (g()) }", "fn f() -> impl T { g(); }"),
    ("py", *(f"def f(o):\n    {a} = o.{b}\n    g({a})\n" for a, b in ("xx", "yx", "yy"))),
    ("py", *(f"def f({a}):\n    g({b}={a})\n" for a, b in ("xx", "yx", "yy"))),
    ("js", *(f"function f(o) {{ const {a} = o.{b}; g({a}) }}" for a, b in ("xx", "yx", "yy"))),
    ("js", *(f"function f({a}) {{ g({{{b}: {a}}}) }}" for a, b in ("xx", "yx", "yy"))),
    ("js", "function f(x) { g({x}) }", "function f(x) { g({x,}) }", "function f(y) { g({y}) }"),
    ("go", *(f"package f\nfunc f() {{ {a} := o.{b}; g({a}) }}\n" for a, b in ("xx", "yx", "yy"))),
    ("java", *(f"class F {{ void f(T {a}) {{ this.{b} = {a}; }} }}" for a, b in ("xx", "yx", "yy"))),
    ("kt", *(f"fun f() {{ val {a} = o.{b}; g({a}) }}\n" for a, b in ("xx", "yx", "yy"))),
    ("rs", *(f"fn f() {{ let {a} = o.{b}; g({a}); }}" for a, b in ("xx", "yx", "yy"))),
]


@pytest.mark.parametrize(
    ("suffix", "before", "laid_out", "other"),
    [*((suffix, *(AROUND[suffix] % body for body in bodies)) for suffix, *bodies in BODIES), *WHOLE],
)
def test_only_a_new_layout_means_the_same(suffix, before, laid_out, other):
    path = f"f.{suffix}"
    read = (language_of(path).read_code(path, text.encode(), [range(1, 99)]) for text in (before, laid_out, other))
    old, same, wrong = (code.functions[0] for code in read)

    assert is_rewrite(old.tokens, same.tokens)
    assert not is_rewrite(old.tokens, wrong.tokens)
    assert [branch.tokens for branch in old.branches] != [branch.tokens for branch in wrong.branches]
