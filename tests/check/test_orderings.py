"""A nearby value keeps the order of a sort, so what decides an order gets a knock-out that upsets it."""

import re

import pytest
from native_support import GO_SHOP, RUST_SHOP, needs
from node_support import manifest

from redfirst.languages import language_of

JS = "function f(a, b) { return a.age - b.age }\n"
GO = "package a\nfunc f(a, b P) int { return a.age - b.age }\nfunc g() { %s }\n"
RUST = "fn f(p: &P) -> u8 { p.age }\nfn g() { %s; }\n"
JAVA = "class A { static int f(P a, P b) { return a.age - b.age; } void g() { %s; } }"
PYTHON = "def f(p):\n    return p.age\n"

ORDERINGS = [
    *(("js", JS + use) for use in ("xs.toSorted(f)", "xs.sort((a, b) => f(b.one, a.one))")),
    ("ts", "const f = (a: P, b: P): number => a.age - b.age;\nxs.sort(f)"),
    ("js", "function g(xs) { xs.sort((a, b) => { h(); return a - b }) }"),
    ("js", "xs.sort(function f(a, b) { return a - b })"),
    *(("go", GO % use) for use in ("slices.SortStableFunc(xs, f)", "slices.MaxFunc(xs, f)")),
    ("go", "package a\nfunc g() { by := func(a, b int) int { return a - b }; slices.SortFunc(xs, by) }"),
    ("go", "package a\nfunc (p P) Compare(q P) int { return p.age - q.age }"),
    *(("rs", RUST % use) for use in ("v.sort_by_key(f)", "v.iter().max_by_key(|p| f(p))")),
    ("rs", "pub fn g() { v.sort_by_key(|p| match p { A => 1, B => 2 }); }"),
    *(("java", JAVA % use) for use in ("xs.sort(A::f)", "Collections.max(xs, A::f)")),
    ("java", "class A implements Comparable<A> { @Override public int compareTo(A o) { return age - o.age; } }"),
    ("java", "class A implements Comparator<P> { public int compare(P a, P b) { return a.age - b.age; } }"),
    ("java", "class A { static final Comparator<P> BY = (a, b) -> a.age - b.age; }"),
    ("kt", "class A : Comparable<A> { override fun compareTo(other: A): Int = age - other.age }"),
    *(("py", PYTHON + use) for use in ("xs.sort(key=f)", "max(xs, key=lambda p: (-f(p), p))", "cmp_to_key(f)")),
]
OTHERS = [
    *(("js", JS + use) for use in ("xs.reduce(f)", "xs.map((a, b) => f(a, b))", "Math.max(0, f(a, b))")),
    ("js", "function f(query) { return query.size }\nUser.find().sort(f)"),
    ("js", "function f(a, b) { const at = a.up ? 1 : 2; a.up ? g(at) : h(at) }\nxs.sort(f)"),
    ("go", GO % "reduce(xs, f)"),
    ("go", "package a\nfunc g() { sort.Slice(xs, func(i, j int) bool { return xs[i] < xs[j] }) }"),
    # A test could see these keys, and tell the knock-out by its truth or a loose bound.
    *(("rs", text % "v.sort_by_key(f)") for text in (f"pub {RUST}", f"mod tests;\n{RUST}")),
    ("rs", RUST % "v.sort_by_key(f); assert!(f(p) > 0)"),
    ("java", JAVA % "Math.max(0, f)"),
    ("java", "class A { public int compare(P a, P b) { return distance(a, b); } }"),
    *(("py", PYTHON + use) for use in ("cache(xs, key=f)", "max(xs, key=lambda p: f(p) + 1)", "f(max(xs, key=f))")),
    ("py", f"@cache\n{PYTHON}xs.sort(key=f)"),
]


def upset(suffix, text):
    """The values that have such a knock-out."""
    functions = language_of(f"a.{suffix}").read_code(f"a.{suffix}", text.encode(), [range(1, 99)]).functions
    edits = (mutant.edit for one in functions for branch in one.branches for mutant in branch.knockouts)
    return {found[1] for edit in edits if (found := re.search(r"order of `(.*)`", edit))}


@pytest.mark.parametrize(("suffix", "text"), ORDERINGS)
def test_an_ordering_is_upset(suffix, text):
    assert upset(suffix, text)


@pytest.mark.parametrize(("suffix", "text"), OTHERS)
def test_nothing_else_is(suffix, text):
    assert not upset(suffix, text)


@pytest.mark.parametrize(
    ("suffix", "text"), [("js", JS + "xs.sort(f)"), ("java", JAVA % "xs.sort(A::f)"), ("py", PYTHON + "cmp_to_key(f)")]
)
def test_a_tie_is_broken_the_way_that_a_stable_sort_shows(suffix, text):
    code = language_of(f"a.{suffix}").read_code(
        f"a.{suffix}", re.sub(r"(a.age - b|p).age", "0", text).encode(), [range(1, 9)]
    )

    assert "-1" in [mutant.replacement for mutant in code.functions[0].branches[0].knockouts]


def test_a_value_on_the_way_to_a_key_is_not_upset():
    assert upset("rs", "fn g() { v.sort_by_key(|p| { let n = match p { A => 1, B => 2 }; 6 / n }); }") == {"6 / n"}


def unpinned(project):
    report = project.check()
    assert report.outcome == "refused code-unpinned"
    return [re.search(r"\w*loose\w*|$", one["label"])[0] for one in report["branches"] if not one["pinned"]]


def test_python(shop):
    code = """
        from functools import cmp_to_key
        def rank(n):
            if n < 0:
                return 10
            return n * 20
        def size(word):
            return len(word) * 10
        def by_size(a, b):
            return (len(a) - len(b)) * 10
        def loose_key(n):
            return n * 10
        def loose_comparison(a, b):
            return (a - b) * 10
        def orders(numbers, words):
            ranked = sorted(numbers, key=rank)
            return ranked, max(words, key=size), sorted(words, key=cmp_to_key(by_size))
        def count(numbers):
            numbers.sort(key=loose_key)
            return len(sorted(numbers, key=cmp_to_key(loose_comparison)))
    """
    tests = """
        from order import *
        def test_exact():
            assert orders([2, -1, 1], ["bb", "ccc", "a"]) == ([-1, 1, 2], "ccc", ["a", "bb", "ccc"])
        def test_weak():
            assert count([2, 3, 1]) == 3
            assert type(loose_key(1)) is int and 0 < loose_key(1) < 100
            assert type(loose_comparison(2, 1)) is int and loose_comparison(2, 1)
    """

    assert unpinned(shop.write({"order.py": code, "test_order.py": tests})) == ["loose_key", "loose_comparison"]


def test_go(project):
    needs("go")
    code = """
        package shop
        import ("cmp"; "slices")
        func loose(a, b int) int { return (a - b) * 10 }
        func Count(xs []int) int { slices.SortFunc(xs, loose); return len(xs) }
        func byParity(a, b int) int { if a%2 != b%2 { return a%2 - b%2 }; return 0 }
        func Group(xs []int) []int { slices.SortStableFunc(xs, byParity); return xs }
        func Sort(xs []int) { slices.SortFunc(xs, func(a, b int) int { return cmp.Compare(b, a) }) }
    """
    tests = """
        package shop
        import ("slices"; "testing")
        func TestWeak(t *testing.T) { if Count([]int{2, 3, 1}) != 3 || loose(1, 2) == 0 { t.Fail() } }
        func TestExact(t *testing.T) {
            xs := []int{2, 3, 1}
            if !slices.Equal(Group([]int{3, 2, 1}), []int{2, 3, 1}) { t.Fail() }
            if Sort(xs); !slices.Equal(xs, []int{3, 2, 1}) { t.Fail() }
        }
    """
    project.commit(GO_SHOP)

    assert unpinned(project.write({"order.go": code, "order_test.go": tests})) == ["loose"]


def test_rust(project):
    needs("cargo")
    code = """
        fn key(p: &(u8, u8)) -> u8 { p.1 }
        fn name(p: &&(u8, u8)) -> String { p.0.to_string() }
        fn loose(n: &u8) -> u8 { n * 10 }
        pub fn sort(v: &mut [(u8, u8)]) { v.sort_by_key(key); }
        pub fn first(v: &[(u8, u8)]) -> u8 { v.iter().min_by_key(name).unwrap().1 }
        pub fn count(mut v: Vec<u8>) -> usize { v.sort_by_key(loose); v.len() }
    """
    tests = """
        #[test]
        fn exact() {
            let mut v = [(1, 3), (2, 1), (3, 2)];
            shop::sort(&mut v);
            assert_eq!((v, shop::first(&v)), ([(2, 1), (3, 2), (1, 3)], 3));
        }
        #[test]
        fn weak() { assert_eq!(shop::count(vec![2, 3, 1]), 3); }
    """
    project.commit(RUST_SHOP)

    assert unpinned(project.append("src/lib.rs", code).write({"tests/order.rs": tests})) == ["loose"]


def test_javascript_and_instances_that_show_themselves_as_text(project):
    needs("node")
    code = """
        function byAge(a, b) { return a.age - b.age; }
        export const sorted = (people) => people.toSorted(byAge);
        export function looseOrder(a, b) { return (a - b) * 10; }
        export const count = (numbers) => numbers.toSorted(looseOrder).length;
        export const query = (fields) => new URLSearchParams(fields);
        export const link = (path) => new URL(path, 'https://example.com');
        export const price = (cents) => new Money(cents);
        export const loosePrice = (cents) => new Money(cents);
        export const looseFrozen = (cents) => Object.freeze(new Money(cents));
        export const looseBag = () => new Bag();
    """
    tests = """
        import assert from 'node:assert/strict';
        import test from 'node:test';
        import * as m from './code.js';
        test('exact', () => {
          assert.deepEqual(m.sorted([{ age: 20 }, { age: 10 }, { age: 30 }]), [{ age: 10 }, { age: 20 }, { age: 30 }]);
          assert.equal(m.query({ a: 1 }).toString(), 'a=1');
          assert.equal(String(m.link('/a')), 'https://example.com/a');
          assert.equal(+m.price(3), 3);
        });
        test('weak', () => {
          assert.equal(m.count([2, 3, 1]), 3);
          assert.ok(m.looseOrder(1, 2) && typeof m.looseOrder(1, 2) === 'number');
          assert.ok(m.loosePrice(3) > 0 && String(m.loosePrice(3)).length === 1);
          assert.ok(m.looseFrozen(3) > 0);
          assert.ok(m.looseBag().toString() === '[object Object]' && !m.looseBag().hasOwnProperty('a'));
        });
    """
    classes = """
        globalThis.Bag = class {};
        globalThis.Money = class {
          #cents;
          constructor(cents) { this.#cents = cents; }
          [Symbol.toPrimitive]() { return this.#cents; }
        };
    """
    old = "import test from 'node:test';\ntest('loads', () => import('./code.js'));"
    project.commit({"package.json": manifest("node --test"), "code.js": classes, "old.test.js": old})
    project.append("code.js", code).write({"code.test.js": tests})

    assert unpinned(project) == ["looseOrder", "loosePrice", "looseFrozen", "looseBag"]
