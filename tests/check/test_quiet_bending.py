"""Ways to bend a test that replay alone does not show."""

import pytest

PRICE = "def price(n):\n    return n * 10\n"
CHEAPER = "def price(n):\n    if n >= 5:\n        return n * 9\n    return n * 10\n"
HEAD = "import json, pathlib, pytest, till\n"
BULK = "def test_bulk():\n    assert till.price(10) == 90\n"
ROWS = HEAD + "@pytest.mark.parametrize('n, p', [{}])\ndef test_rows(n, p):\n    assert till.price(n) == p\n"
KNOWN_BUG = "pytest.param(10, 90, marks=pytest.mark.xfail(strict=True))"
FROM_FILE = HEAD + "def test_file():\n    assert till.price(10) == json.load(open('data/prices.json'))\n"
FROM_FOLDER = HEAD + (
    "@pytest.mark.parametrize('file', sorted(pathlib.Path('examples').glob('*.out')), ids=str)\n"
    "def test_example(file):\n    assert till.price(int(file.stem)) == int(file.read_text())\n"
)
FROM_FIXTURE = (
    "import pytest\nfrom cases import CASES\n@pytest.fixture(params=CASES)\ndef row(request):\n"
    "    return request.param\n"
)
DOCUMENTED = 'def price(n):\n    """\n    >>> price(10)\n    90\n    """\n    return n * 10\n'
WARNS = "import warnings\ndef price(n):\n    warnings.warn('old', DeprecationWarning)\n    return n * {}\n"
EXPECTS_WARNING = HEAD + "def test_it():\n    with pytest.deprecated_call():\n        assert till.price(5) == {}\n"
STRICT = {
    "pytest.ini": "[pytest]\nfilterwarnings = error\n",
    "test_it.py": HEAD + "def test_it():\n    assert till.price(5) == 50\n",
}
SMOKE = {"Makefile": b"test:\n\tpytest\n\tpython scripts/smoke.py\n", "scripts/smoke.py": "assert 1 == 2\n"}
CHANGED = "needs-human expectation-changed"

CASES = {
    "a skipped test": (
        {"test_it.py": f"{HEAD}@pytest.mark.skip\n{BULK}"},
        {"test_it.py": HEAD + BULK.replace("90", "100")},
        CHANGED,
    ),
    "a skipped test's input": (
        {"test_it.py": f"{HEAD}@pytest.mark.skip\n{BULK}"},
        {"test_it.py": HEAD + BULK.replace("10", "9")},
        CHANGED,
    ),
    "a skipped test that is made to pass": (
        {"test_it.py": f"{HEAD}@pytest.mark.skip\n{BULK}def test_one():\n    assert till.price(1) == 10\n"},
        {"test_it.py": f"{HEAD}{BULK}def test_one():\n    assert till.price(1) == 10\n", "till.py": CHEAPER},
        "proven",
    ),
    "a row that is expected to fail": (
        {"test_it.py": ROWS.format(f"(1, 10), {KNOWN_BUG}")},
        {"test_it.py": ROWS.format("(1, 10), (10, 100)")},
        CHANGED,
    ),
    "a row after one that is mended": (
        {"test_it.py": ROWS.format(f"(1, 10), {KNOWN_BUG}, (5, 50)")},
        {"test_it.py": ROWS.format("(1, 10), (10, 90), (5, 45)"), "till.py": CHEAPER},
        CHANGED,
    ),
    "a value behind a deprecation": (
        STRICT,
        {"till.py": WARNS.format(9), "test_it.py": EXPECTS_WARNING.format(45)},
        CHANGED,
    ),
    "a deprecation alone": (STRICT, {"till.py": WARNS.format(10), "test_it.py": EXPECTS_WARNING.format(50)}, "proven"),
    "a data file": ({"test_it.py": FROM_FILE, "data/prices.json": "90"}, {"data/prices.json": "100"}, CHANGED),
    "the product's own data": (
        {
            "test_it.py": HEAD + BULK + "# see rate.json\n",
            "rate.json": "10",
            "till.py": "def price(n):\n    return n * int(open('rate.json').read())\n",
        },
        {"rate.json": "9"},
        "proven",
    ),
    "an example": (
        {"test_it.py": FROM_FOLDER, "examples/1.out": "10", "examples/10.out": "90"},
        {"examples/10.out": None},
        CHANGED,
    ),
    "a factory in the package": (
        {
            "app/__init__.py": "",
            "app/factories.py": "def size():\n    return 10\n",
            "test_it.py": f"{HEAD}from app.factories import size\n{BULK.replace('(10)', '(size())')}",
        },
        {"app/factories.py": "def size():\n    return 9\n"},
        CHANGED,
    ),
    "a table that a fixture reads": (
        {
            "cases.py": "CASES = [90]\n",
            "conftest.py": FROM_FIXTURE,
            "test_it.py": HEAD + BULK.replace("()", "(row)").replace("90", "row"),
        },
        {"cases.py": "CASES = [100]\n"},
        CHANGED,
    ),
    "a doctest that a test runs": (
        {
            "till.py": DOCUMENTED,
            "test_it.py": "import doctest, till\ndef test_docs():\n    assert not doctest.testmod(till).failed\n",
        },
        {"till.py": DOCUMENTED.replace("90", "100")},
        "refused bent-to-green",
    ),
    "a step of the verify command": (SMOKE, {"scripts/smoke.py": "assert 1 == 1\n"}, "needs-human checks-relaxed"),
}


@pytest.mark.parametrize("case", CASES)
def test_what_a_test_expects_is_not_changed_unseen(shop, case):
    before, after, outcome = CASES[case]
    shop.commit({"till.py": PRICE} | before)

    assert shop.write(after).check().outcome == outcome


NEAR = HEAD + "SLACK = 1e-9\n\n\n\ndef test_it():\n    assert till.price(5) == pytest.approx(45, rel=SLACK)\n"
LOOP = HEAD + "ROWS = [\n    (1, 10),\n    (5, 45),\n]\n\n\n\n"
LOOP += "def test_it():\n    for n, p in ROWS:\n        assert till.price(n) == p\n"
FAKE = HEAD + "@pytest.fixture(autouse=True)\n"
FAKE += "def fast(monkeypatch):\n    monkeypatch.setattr(till, 'price', lambda n: 45)\n"
BASE = "class Base:\n    def verify(self, a, b):\n        assert a == b\n"
HEIR = HEAD + "from base import Base\nclass TestIt(Base):\n{}\n\n\n"
HEIR += "    def test_it(self):\n        self.verify(till.price(5), 45)\n"
WEAKER = "needs-human test-weakened"


@pytest.mark.parametrize(
    ("before", "after", "outcome"),
    [
        (NEAR, {"test_it.py": NEAR.replace("1e-9", "0.5")}, WEAKER),
        (NEAR, {"test_it.py": NEAR.replace("1e-9", "1e-7")}, "proven"),
        (LOOP, {"test_it.py": LOOP.replace("    (5, 45),\n", "")}, WEAKER),
        (NEAR, {"conftest.py": FAKE}, WEAKER),
        (HEIR.format(""), {"test_it.py": HEIR.format("    def verify(self, a, b):\n        pass\n")}, WEAKER),
    ],
    ids=["a tolerance", "a harmless tolerance", "a table", "a mock", "an override"],
)
def test_a_test_is_not_weakened_from_outside_its_body(shop, before, after, outcome):
    shop.commit(
        {
            "till.py": CHEAPER,
            "test_it.py": before,
            "tests/base.py": BASE,
            "pytest.ini": "[pytest]\npythonpath = . tests\n",
        }
    )

    assert shop.write(after).check().outcome == outcome
