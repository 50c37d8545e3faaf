"""What Java's habits ask of the task cycle."""

import pytest
from jvm_support import CODE, MAVEN_SHOP, TESTS

from redfirst.proof.results import Results
from redfirst.runners.base import Result
from redfirst.tasks.red import _resolve

FREE, TAX = f"{TESTS}::ShopTest::FromFifty::free", f"{TESTS}::ShopTest::tax"


@pytest.mark.parametrize(
    ("name", "tests"),
    [
        ("ShopTest#tax", [TAX]),
        ("shop.ShopTest.tax()", [TAX]),
        ("ShopTest$FromFifty#free", [FREE]),
        ("shop.ShopTest", [FREE, TAX]),
        ("OtherTest#tax", []),
        ("ShopTest#gone", []),
    ],
)
def test_a_criterion_names_a_test_as_java_tools_do(name, tests):
    assert _resolve(name, Results([Result(FREE, "", "failed"), Result(TAX, "", "passed")])) == tests


def test_a_method_that_returns_an_empty_value_is_a_stub(project):
    project.commit(MAVEN_SHOP)
    project.run("task", "new", "Add coupons", "--fix")
    stubs = "Optional<String> best() { return Optional.empty(); }\nList<String> all() { return List.of(); }\n"
    project.replace(CODE, "public int", f"{stubs}int real(int a) {{ return a * 2; }}\npublic int")

    said = project.run("task", "check").stdout

    assert "Shop.real is more than an empty stub" in said
    assert said.count("is more than") == 1
