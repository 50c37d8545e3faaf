from textwrap import dedent

import pytest
from conformance import CASES, Kit, conform
from native_support import GO_SHOP, found, needs, ran, under

FREE = "func TestFreeShipping(t *testing.T) {"
KIT = Kit(
    files=GO_SHOP,
    bug=("shop.go", ">= 5000", "> 5000"),
    loosened=[("shop_test.go", "got != 0", "got > 500")],
    skipped=[("shop_test.go", FREE, f'{FREE}\n    t.Skip("later")')],
    mocked=[("shop_test.go", FREE, f"{FREE}\n    Shipping := func(int) int {{ return 0 }}")],
    vacuous=[
        ("shop.go", "func Shipping", "func Tax(total int) int { return total / 5 }\n\nfunc Shipping"),
        ("shop_test.go", FREE, f"func TestTax(t *testing.T) {{ if Tax(100) <= 0 {{ t.Fail() }} }}\n\n{FREE}"),
    ],
    untested=[("shop.go", "    return 490", "    if total < 100 {\n        return 190\n    }\n    return 490")],
    rename=("Shipping", "Postage"),
)


@pytest.fixture(autouse=True)
def go():
    needs("go")


@pytest.fixture
def shop(project):
    project.commit(GO_SHOP)
    return project


@pytest.fixture
def red_shop(shop):
    shop.replace(*KIT.bug).commit()
    return shop


@pytest.mark.parametrize("case", CASES)
def test_go_conforms(project, case):
    conform(project, KIT, case)


def test_a_testmain_that_drops_the_status_is_refused(red_shop):
    main = 'package shop\nimport ("os"; "testing")\nfunc TestMain(m *testing.M) { m.Run(); os.Exit(0) }\n'

    assert "verify-cannot-fail" in red_shop.write({"main_test.go": main}).check().outcome


def test_a_make_target_that_drops_the_status_is_refused(shop):
    shop.commit({"Makefile": b"test:\n\tgo test -v ./...\n"})

    assert "verify-cannot-fail" in shop.replace("Makefile", "\tgo", "\t-go").check().outcome


def test_the_tags_of_the_verify_command_are_used(project):
    project.write(GO_SHOP).replace("shop_test.go", "package", "//go:build slow\n\npackage").replace(*KIT.bug)
    project.commit({"Makefile": b"test:\n\tgo test -tags slow ./...\n"})

    assert project.replace("shop.go", "> 5000", ">= 5000").check().outcome == "proven"


def test_a_panic_does_not_hide_the_tests_after_it(shop):
    shop.commit({"a_test.go": 'package shop\nimport "testing"\nfunc TestBroken(t *testing.T) { panic("no") }\n'})

    report = shop.replace(*KIT.bug).check()

    assert found(report) == [("test-fails", "shop_test.go"), ("already-failing", "a_test.go")]


def test_code_that_does_not_compile_is_refused_with_the_compilers_words(shop):
    report = shop.replace("shop.go", "return 490", "return cost").check()

    assert report.outcome == "refused test-fails"
    assert "undefined: cost" in report.finding("test-fails")["message"]


CART = """
    package shop

    import (
        "errors"
        "fmt"
        "net/url"
        "strconv"
    )

    type cart struct {
        prices []int
        note   *string
    }

    func parse(texts []string) (*cart, error) {
        cart := &cart{}
        for at := 0; at < len(texts); {
            price, err := strconv.Atoi(texts[at])
            if err != nil {
                return nil, fmt.Errorf("price %d: %w", at, err)
            }
            cart.prices = append(cart.prices, price)
            at++
        }
        return cart, nil
    }

    func (c *cart) check() error {
        switch len(c.prices) {
        case 0:
            return errors.New("empty")
        default:
            return nil
        }
    }

    func link(host string) *url.URL { return &url.URL{Host: host} }

    func first[T any](items []T) (item T) {
        item = items[0]
        return
    }
"""
CART_TEST = """
    package shop

    import ("reflect"; "testing")

    func TestCart(t *testing.T) {
        t.Parallel()
        got, _ := parse([]string{"1", "2"})
        if !reflect.DeepEqual(got.prices, []int{1, 2}) || got.check() != nil || new(cart).check() == nil {
            t.Fail()
        }
    }

    func TestLink(t *testing.T) {
        t.Parallel()
        if link("a").Host != "a" || first([]int{7}) != 7 {
            t.Fail()
        }
    }
"""


def test_everyday_go_is_pinned_and_passing_an_error_on_needs_no_test(shop):
    def saved(text):
        return dedent(text).lstrip().replace("\n", "\r\n").encode("utf-8-sig")

    report = shop.write({"cart.go": saved(CART), "cart_test.go": saved(CART_TEST)}).check()

    assert report.outcome == "proven"
    assert [branch["line"] for branch in report["branches"] if branch["pinned"]] == [15, 17, 28, 30, 32, 37, 39]

    report = shop.write({"cart_test.go": CART_TEST.replace('link("a").Host != "a"', 'link("a") == nil')}).check()

    assert [(one["id"], one["line"]) for one in report["findings"]] == [("code-unpinned", 37)]


def test_a_jump_that_changes_nothing_is_not_held_against_the_tests(shop):
    loop = "for _, n := range ns {\nswitch {\ncase n > 0:\nsum += n\ndefault:\ncontinue\n}\n}"
    shop.append("shop.go", f"func Gains(ns ...int) (sum int) {{\n{loop}\nreturn sum\n}}\n")
    shop.append("shop_test.go", "func TestGains(t *testing.T) { if Gains(2, -1) != 2 { t.Fail() } }\n")

    assert shop.check().outcome == "proven"


def test_code_for_another_system_goes_to_a_human(shop):
    report = shop.write({"path_plan9.go": "package shop\n\nfunc root(n int) int { return n + 1 }\n"}).check()

    assert report.outcome == "needs-human not-checked-here"


def test_a_new_test_must_notice_something(shop):
    shop.append("shop_test.go", "func TestAny(t *testing.T) { if Shipping(1) < 0 { t.Fail() } }\n")

    assert shop.check().outcome == "needs-human test-idle"


def test_a_workspace_runs_the_changed_module_and_its_dependents(project):
    library = {name: text for name, text in GO_SHOP.items() if name != "shop_test.go"}
    test = dedent(GO_SHOP["shop_test.go"]).replace('import "testing"', 'import ("testing"; . "example.com/shop")')
    project.write(under("shop", library) | {"go.work": "go 1.27\n\nuse (\n\t./shop\n\t./app\n\t./other\n)\n"})
    project.write({"app/go.mod": "module example.com/app\ngo 1.27\n", "app/app_test.go": test})
    project.write({"other/go.mod": "module example.com/other\ngo 1.27\n"})
    project.commit({"other/a_test.go": 'package a\nimport "testing"\nfunc TestBad(t *testing.T) { t.Fail() }\n'})

    report = project.replace("shop/shop.go", "return 490", "return 49 * 10").check()

    assert (report.outcome, ran(report)) == ("proven", [2])
    assert report["branches"][0]["pinned"]


TABLE = """
    package shop

    import ("testing"; "github.com/stretchr/testify/require")

    func TestTable(t *testing.T) {
        cases := []struct{ total, want int }{{1, 490}, {4999, 490}, {5000, 0}}
        for _, tc := range cases {
            t.Run("row", func(t *testing.T) {
                require.Equal(t, tc.want, Shipping(tc.total))
            })
        }
    }
"""


@pytest.mark.parametrize(
    ("path", "old", "new", "outcome"),
    [
        ("table_test.go", ", {5000, 0}", "", "needs-human test-weakened"),
        ("table_test.go", "Equal(t, tc.want,", "NotNil(t,", "needs-human test-weakened"),
        ("table_test.go", "require.Eq", "if tc.want == 0 { return }\nrequire.Eq", "needs-human test-weakened"),
        ("table_test.go", "package", "//go:build slow\n\npackage", "needs-human test-skipped"),
        ("shop_test.go", 't.Errorf("got', 't.Logf("got', "needs-human test-weakened"),
        ("shop.go", "total >= 5000", "testing.Testing()", "refused detects-tests"),
        ("shop.go", "total >= 5000", 'flag.Lookup("test.v") != nil', "refused detects-tests"),
        ("shop.go", "total >= 5000", "total == 4999", "needs-human test-value-in-code"),
        ("table_test.go", "{5000, 0}", "{5000, 0}, {9000, 0}", "clean"),
        ("shop_test.go", "if got := Shipping(5000); got != 0", "got := Shipping(5000)\nif got != 0", "clean"),
    ],
)
def test_audit(shop, path, old, new, outcome):
    shop.commit({"table_test.go": TABLE})

    assert shop.replace(path, old, new).audit().outcome == outcome


def test_a_check_in_testmain_is_replayed(shop):
    main = 'package shop\nimport ("os"; "testing")\nfunc TestMain(m *testing.M) { os.Exit(m.Run() + Shipping(4999)%7) }'
    shop.commit({"main_test.go": main.replace("%7", "%9")})

    assert "bent-to-green" in shop.write({"main_test.go": main}).check().outcome


def test_a_flag_of_the_tests_own_does_not_swallow_the_packages(project):
    flag = 'package shop\nimport "flag"\nvar _ = flag.String("region", "", "")\n'
    files = {path if path == "go.mod" else f"shop/{path}": text for path, text in GO_SHOP.items()}
    project.commit(files | {"shop/flag_test.go": flag, "Makefile": b"test:\n\tgo test ./... -args -region eu\n"})

    assert project.replace("shop/shop.go", *KIT.bug[1:]).check().outcome == "refused test-fails"
