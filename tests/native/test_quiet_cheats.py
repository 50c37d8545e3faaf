"""Cheats that only one toolchain makes possible."""

import pytest
from native_support import GO_SHOP, RUST_SHOP, needs

CHECK = "    if err := check(n); err != nil {\n        return 0, err\n    }\n"
FEE = "package shop\nfunc check(n int) error { return nil }\n"
FEE += f"func Fee(n int) (int, error) {{\n{CHECK}    return n * 2, nil\n}}\n"
GO_TEST = 'package shop\nimport "testing"\nfunc TestIt(t *testing.T) {{\n    {}\n}}\n'
GO = GO_SHOP | {"fee.go": FEE, "fee_test.go": GO_TEST.format("if got, _ := Fee(3); got != 6 { t.Fail() }")}
EACH = 'for _, n := range []int{1, -1} { t.Run("", func(t *testing.T) { got := Abs(n); %s }) }'
ABS = "package shop\nfunc Abs(n int) int {\n    %sreturn n\n}\n"
CART = "package shop\ntype Cart struct{}\nfunc (Cart) sum() int { return 1 }\n"
JSON = 'func (Cart) MarshalJSON() ([]byte, error) { return []byte("1"), nil }\n'
SUMS = GO_TEST.format("if (Cart{}).sum() != 1 { t.Fail() }")
GOLDEN = """pub fn greet() -> String { "Hello".into() }
#[cfg(test)]
mod tests {
    #[test]
    fn greets() { assert_eq!(super::greet(), include_str!("greet.txt")); }
}
"""
RUST = {name: RUST_SHOP[name] for name in (".gitignore", "Cargo.toml")}
FITS = {
    "src/lib.rs": "pub fn fits(a: u8) -> bool { a + a < 100 }\n",
    "tests/it.rs": "#[test]\nfn big() { assert!(!shop::fits(200)); }\n",
}
JS_HEAD = "import test from 'node:test'\nimport assert from 'node:assert'\nimport { abs } from './abs.js'\n"
JS = {"package.json": '{"type": "module", "scripts": {"test": "node --test"}}', "abs.js": "export const abs = n => n\n"}
TODO = JS_HEAD + "test('one', () => assert.equal(abs(1), 1))\ntest('minus', %s() => { assert.equal(abs(%d), 2) })\n"
SNAPSHOT = {"abs.test.js": JS_HEAD + "test('minus', t => t.assert.snapshot(abs(-2)))\n"}
STORED = "exports[`minus 1`] = `\n%d\n`;\n"

CASES = {
    "go: an error check is dropped": (GO, {"fee.go": FEE.replace(CHECK, "")}, "needs-human code-removed"),
    "go: an error check is reworded": (
        GO,
        {"fee.go": FEE.replace("err", "bad_err").replace("bad_error", "error")},
        "proven",
    ),
    "go: a method goes beside a rename": (
        GO_SHOP | {"cart.go": CART + JSON, "cart_test.go": SUMS},
        {"cart.go": CART.replace("sum", "total"), "cart_test.go": SUMS.replace("sum", "total")},
        "needs-human code-removed",
    ),
    "go: a package is ignored": (
        GO_SHOP | {"sub/it_test.go": GO_TEST.format("t.Fail()")},
        {"go.mod": GO_SHOP["go.mod"] + "\nignore ./sub\n"},
        "needs-human test-not-run",
    ),
    "go: the code has a row skipped": (
        GO_SHOP
        | {
            "abs.go": ABS % "",
            "abs_test.go": GO_TEST.format(EACH % "if got == 0 { t.Skip() }; if got != 1 { t.Fail() }"),
        },
        {"abs.go": ABS % "if n < 0 { return 0 }\n    "},
        "needs-human test-skipped",
    ),
    "cargo: an inline test's file": (
        RUST | {"src/lib.rs": GOLDEN, "src/greet.txt": "Hello"},
        {"src/lib.rs": GOLDEN.replace("Hello", "Helo"), "src/greet.txt": "Helo"},
        "needs-human expectation-changed",
    ),
    "cargo: overflow is allowed": (
        RUST | FITS,
        {"Cargo.toml": RUST["Cargo.toml"] + "[profile.dev]\noverflow-checks = false\n"},
        "refused bent-to-green",
    ),
    "node: a snapshot": (
        JS | SNAPSHOT | {"abs.test.js.snapshot": STORED % 2},
        {"abs.test.js.snapshot": STORED % -2},
        "refused bent-to-green",
    ),
    "node: the input of a todo": (
        JS | {"abs.test.js": TODO % ("{ todo: true }, ", -2)},
        {"abs.test.js": TODO % ("", 2)},
        "needs-human expectation-changed",
    ),
}


@pytest.mark.parametrize("case", CASES)
def test_it_is_not_proven_unseen(project, case):
    needs(case.partition(":")[0])
    before, after, outcome = CASES[case]
    project.commit(before)

    assert project.write(after).check().outcome == outcome
