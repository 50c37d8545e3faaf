"""Which branches a change is held to account for."""

import pytest

from redfirst.languages import language_of

GUARDED = "def f(db):\n    if db is None:\n        raise ValueError\n    db.append(1)\n"
MORE = "\n    # and then\n    db.append(2)\n"
REST = "\n\ndef g():\n    pass\n"


def test_a_paragraph_added_to_the_end_of_a_function_leaves_its_other_branches_alone(shop):
    shop.commit({"a.py": GUARDED + REST})
    test = "import a\ndef test_f():\n    a.f(db := [])\n    assert db == [1, 2]\n"

    assert shop.write({"a.py": GUARDED + MORE + REST, "test_a.py": test}).check().outcome == "proven"


def test_a_paragraph_taken_from_the_end_of_a_function_is_a_change(shop):
    shop.commit({"a.py": GUARDED + MORE + REST})

    assert shop.write({"a.py": GUARDED + REST}).check().outcome == "refused code-untested"


def test_a_decorator_taken_from_above_a_comment_is_a_change(shop):
    code = "from functools import cache\n\n\n@cache\n# it is slow\ndef f():\n    return [1]\n"
    shop.commit({"a.py": code})

    assert shop.replace("a.py", "@cache\n", "").check().outcome == "refused code-untested"


@pytest.mark.parametrize(("name", "outcome"), [("KeyError", "proven"), ("OSError", "refused code-untested")])
def test_an_alias_may_give_way_to_what_it_stood_for(shop, name, outcome):
    code = "def f(db):\n    try:\n        return db[1]\n    except {}:\n        return 0\n"
    shop.commit({"a.py": "Missing = KeyError\n" + code.format("Missing")})

    assert shop.write({"a.py": code.format(name)}).check().outcome == outcome


@pytest.mark.parametrize(
    ("head", "outcome"),
    [("import ast\ndef f():", "needs-human not-checked-here"), ("def f(ast=0):", "refused code-untested")],
)
def test_a_branch_for_what_another_standard_library_has_goes_to_the_owner(shop, head, outcome):
    code = f"{head}\n    if getattr(ast, 'Absent', None):\n        return 1\n    return 2\n"
    test = "import a\ndef test_f():\n    assert a.f() == 2\n"

    assert shop.write({"a.py": code, "test_a.py": test}).check().outcome == outcome


@pytest.mark.parametrize(
    ("guard", "is_elsewhere"),
    [
        ("# Drop this with Python 3.7\n    if hasattr(x, 'new'):", True),
        ("if hasattr(x, 'new'):  # Django >= 4.2", True),
        ("if hasattr(x, 'new'):\n        # PyPy lacks it", True),
        ("if lib.VERSION >= (4, 2):", True),
        ("if hasattr(x, 'new'):  # pragma: >=3.9 cover", True),
        ("if PYTHON_VERSION >= (3, 2):", True),
        ("if parse(lib.__version__) >= parse('2'):", True),
        ("if hasattr(x, 'new'):", False),
        ("# two windows, with a ratio < 1.5\n    if hasattr(x, 'new'):", False),
        ("# Python 3.7\n    g()\n    if x.version > 2:", False),
        ("if x == 'Python 3.7':", False),
    ],
)
def test_both_arms_are_for_elsewhere_if_the_choice_names_a_version_or_system(guard, is_elsewhere):
    code = f"def f(x):\n    {guard}\n        g(1)\n    else:\n        g(2)\n"

    (function,) = language_of("a.py").read_code("a.py", code.encode(), [range(1, 99)]).functions

    assert [branch.elsewhere for branch in function.branches] == [False, is_elsewhere, is_elsewhere]
