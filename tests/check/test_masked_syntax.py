"""What is hidden from a parser is still read where it matters, and its look-alikes are left alone."""

import pytest

from redfirst.languages import language_of
from redfirst.languages.base import Unparsable
from redfirst.languages.grammar.newer import as_known

GO = "package a\nfunc f() any {{ return {} }}\n".format
TS = "async function f(x) {{ {}; return 7 }}".format
JAVA = "class A {{ int f(S s) {{ return switch (s) {{ case {} -> 1; default -> 2; }}; }} }}".format
RUST = "struct S {{ #[cfg(x)] a: u8, b: u8 }}\nfn f(s: S) -> u8 {{ {} }}".format
PYTHON = "def f(x):\n    match x:\n        case {}:\n            return 1\n".format

VALID = [
    *(("go", GO(f"new({value})")) for value in ('[]string{"a)"}', "map[string]int{\n'a': 1,\n}", '[]byte("a")')),
    *(("go", GO(f"new({value})")) for value in ("struct{ n int }{1}", "func() int { return 1 }", "[]*int{new(1)}")),
    ("go", "package a\nfunc (s S) f[\n\tT any, // why\n\tU []T,\n](n T) T { return n }\n"),
    *(("ts", TS(f"{word} a: Disposable = g(), b: D = g()")) for word in ("using", "await using")),
    *(("tsx", TS(f"for ({word} c of x) g(c)")) for word in ("using", "await using")),
    ("ts", "class A<in out T, out U extends T, in V = T> { f(a: T) { return a } }"),
    *(("ts", TS(f"k<{kind}>()")) for kind in ("typeof import('a')", "import('a').B", 'A, typeof import("a")')),
    *(
        (suffix, f"export {what} from './a.json' with {{\n type: 'json' }}\n" + TS("g()"))
        for suffix, what in (("js", "{ default as a }"), ("js", "* as a"), ("ts", "*"))
    ),
    *(("java", JAVA(label)) for label in ("final String t", "P(final int x, final List<T> y)", "A _, final B.C<?> _")),
    ("java", JAVA("P(Q(_), int _),\n R(_) when s.ok()")),
    ("rs", RUST('let S { #[cfg(feature = "x")] a, b } = s; b')),
    ("rs", RUST("match s { S { b, #[cfg(x)]\n a: 1, .. } => b, _ => 2 }")),
    *(("py", PYTHON(pattern)) for pattern in ("+1", "['é', +1 | + .5]", "{+1: P(x=+2)}")),
]


def read(suffix, text):
    (function,) = language_of(f"a.{suffix}").read_code(f"a.{suffix}", text.encode(), [range(1, 99)]).functions
    return function


@pytest.mark.parametrize(("suffix", "text"), VALID)
def test_it_has_knock_outs(suffix, text):
    assert read(suffix, text).branches[0].knockouts


@pytest.mark.parametrize(
    ("suffix", "texts"),
    [
        ("go", [GO('new([]string{"a"})'), GO('new([]string{"b"})')]),
        ("ts", [TS(f"{word} a: D = g()") for word in ("const", "using", "await using")]),
        ("java", [JAVA(label) for label in ("A _, B _", "A _, C _", "D _, C _")]),
        ("rs", [RUST(f"match s {{ S {{ #[cfg({when})] a: 1, .. }} => 1, _ => 2 }}") for when in "xy"]),
    ],
)
def test_a_change_to_it_is_a_change(suffix, texts):
    assert len({read(suffix, text).tokens for text in texts}) == len(texts)


@pytest.mark.parametrize(
    ("dialect", "text"),
    [
        ("go", GO("g(new(T), new(a.T), new([]int), new(map[K]struct{}), new(func() (a, b)), new(*[2]List[int]))")),
        ("typescript", "import { a, out as b } from 'a' with { type: 'json' }; g(using, a < out, import('a'))"),
        ("java", JAVA("P(A _, B b)") + JAVA("ONE, TWO_") + "// a,\nfinal int n;"),
        ("rust", RUST("g(S { #[cfg(x)] a: 1, #[cfg(x)] b })")),
    ],
)
def test_what_the_parser_knows_stays(dialect, text):
    assert as_known(text, dialect) == text


@pytest.mark.parametrize(("suffix", "text"), [("go", GO("new([]int{1")), ("py", PYTHON("+x"))])
def test_an_error_is_still_an_error(suffix, text):
    with pytest.raises(Unparsable):
        read(suffix, text)
