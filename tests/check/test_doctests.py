"""A doctest is a test, though it lives in the code or the docs."""

import pytest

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
