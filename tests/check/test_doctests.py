"""A doctest is a test, though it lives in the code or the docs."""

import ast

import pytest

from redfirst.languages.python.doctests import blend

CODE = '''
def double(n):
    """Twice as much.

    >>> double(2)
    4
    """
    return n * 2
'''
CONFIG = "[pytest]\naddopts = --doctest-modules --doctest-glob=*.md\n"


@pytest.fixture
def documented(shop):
    shop.commit({"pytest.ini": CONFIG, "sums.py": CODE})
    return shop


def test_a_failing_example_is_mended_in_the_code_and_not_in_its_answer(documented):
    documented.replace("sums.py", "n * 2", "n * 3").commit()

    assert documented.replace("sums.py", "    4\n", "    6\n").check().outcome == "refused bent-to-green"
    assert documented.write({"sums.py": CODE}).check().outcome == "proven"


def test_an_example_that_changes_with_the_code_goes_to_the_owner(documented):
    documented.replace("sums.py", "n * 2", "n * 3").replace("sums.py", "    4\n", "    6\n")

    assert documented.check().outcome == "needs-human expectation-changed"


def test_a_removed_example_goes_to_the_owner(documented):
    documented.write({"sums.py": "def double(n):\n    return n * 2\n"})

    assert documented.check().outcome == "needs-human test-removed"


def test_new_examples_and_new_wording_are_proven(documented):
    documented.replace("sums.py", "Twice as much", "Double").replace(
        "sums.py", "    4\n", "    4\n    >>> double(0)\n    0\n"
    )
    documented.append("sums.py", 'def half(n):\n    """\n    >>> half(4)\n    2\n    """\n    return n // 2\n')

    assert documented.check().outcome == "proven"


def test_an_example_in_the_docs_cannot_be_bent(documented):
    documented.commit({"README.md": ">>> import sums\n>>> sums.double(3)\n7\n"})

    assert documented.replace("README.md", "7", "6").check().outcome == "refused bent-to-green"


def test_the_example_of_a_property_cannot_hide_behind_its_setter(documented):
    box = (
        'class Box:\n    @property\n    def size(self):\n        """\n        >>> Box().size\n        1\n        """\n'
    )
    documented.commit({"box.py": box + "        return 1\n\n    @size.setter\n    def size(self, to):\n        pass\n"})

    assert documented.replace("box.py", "1\n", "2\n").check().outcome == "needs-human expectation-changed"


@pytest.mark.parametrize("saved", [bytes, lambda code: b"\xef\xbb\xbf" + code.replace(b"\n", b"\r\n")])
@pytest.mark.parametrize(
    "code",
    [
        b"def f(n): return n\n",
        b"def f(\n    n,\n): return n\n",
        b"def f(n):\n\tif n:\n\t\treturn n\n",
        b"@wrap\ndef f(n):\n    @wrap\n    def g(): pass\n",
        b"@overload\ndef f(n): ...\ndef f(n):\n    'Caf\xc3\xa9'\n",
    ],
)
def test_an_example_goes_back_into_any_layout(code, saved):
    blended = ast.parse(blend(saved(code), saved(b"def f(n):\n    '>>> f(1)'\n")))

    assert ast.get_docstring(blended.body[-1]) == ">>> f(1)"


def test_a_failing_example_is_shown_with_both_answers(documented):
    report = documented.replace("sums.py", "n * 2", "n * 3").check()

    assert "double(2) gives 6, not 4" in report.finding("test-fails")["message"]
