"""Untested code that is only put another way is the owner's call. With anything new in it, it is refused."""

import pytest

from redfirst.languages import language_of
from redfirst.proof.rearranged import CodeSide, rearranged

LABEL = """
class Parcel:
    def __init__(self, weight):
        self.weight = weight

    def label(self, name, zone):
        if self.weight > 30:
            return name.strip().upper() + zone.lower()
        return name
"""
RESULT = "return name.strip().upper() + zone.lower()"
HELPER = "\ndef shout(text):\n    return text.strip().upper()\n"
CASES = {
    "a temporary": (True, (RESULT, "loud = name.strip().upper()\n            return loud + zone.lower()")),
    "a helper": (True, ("name.strip().upper()", "shout(name)"), ("\nclass", f"{HELPER}\nclass")),
    "a renamed attribute": (True, ("self.weight", "self.kilos")),
    "a hint for the type checker": (True, (RESULT, f"assert zone is not None\n            {RESULT}")),
    "another assertion": (False, (RESULT, f"assert zone\n            {RESULT}")),
    "a moved boundary": (False, ("> 30", ">= 30")),
    "another variable": (False, ("zone.lower", "name.lower")),
    "swapped operands": (False, (RESULT, "return zone.lower() + name.strip().upper()")),
    "a new condition": (False, (RESULT, f"if name:\n                {RESULT}")),
    "a new argument": (False, ("strip()", "strip(zone)")),
    "a negation": (False, ("self.weight > 30", "not self.weight > 30")),
    "a lost call": (False, (".strip()", "")),
    "a repeated call": (False, ("return name\n", "return name.upper()\n")),
    "another method": (False, ("lower", "title")),
    "a helper that does more": (False, ("name.strip().upper()", "shout(name)[:9]"), ("\nclass", f"{HELPER}\nclass")),
    "a further use of a helper": (False, ("return name\n", "return shout(name)\n"), ("\nclass", f"{HELPER}\nclass")),
}


@pytest.mark.parametrize("case", CASES)
def test_only_code_with_nothing_new_goes_to_the_owner(shop, case):
    is_rearranged, *edits = CASES[case]
    code = LABEL
    for old, new in edits:
        assert old in code
        code = code.replace(old, new)
    shop.commit({"parcel.py": LABEL})

    outcome = shop.write({"parcel.py": code}).check().outcome

    assert outcome == "needs-human code-rearranged" if is_rearranged else outcome.startswith("refused")
    assert is_rearranged or "code-untested" in outcome


def test_a_branch_that_moves_with_other_variables_is_told_from_new_code_beside_it(shop):
    old = (
        "def parse(url):\n    kept = {}\n    if 'ttl' in url:\n        kept['ttl'] = int(url['ttl'])\n    return kept\n"
    )
    new = (
        "def parse(query):\n    return options(query, {'v': 2})\n"
        "def options(given, found):\n"
        "    if 'ttl' in given:\n        found['ttl'] = int(given['ttl'])\n    return found\n"
    )
    test = "import urls\ndef test_parse():\n    assert urls.parse({}) == {'v': 2}\n"
    shop.commit({"urls.py": old})

    assert shop.write({"urls.py": new, "test_urls.py": test}).check().outcome == "needs-human code-rearranged"
    assert shop.replace("urls.py", "int(", "float(").check().outcome == "refused code-untested"


def test_a_rearranged_branch_does_not_hide_new_code_inside_it(shop):
    shop.commit({"parcel.py": LABEL})
    shop.replace("parcel.py", "        if self.weight", "        kilos = self.weight\n        if kilos")

    assert shop.replace("parcel.py", "lower", "title").check().outcome == "refused code-rearranged code-untested"


def test_a_renamed_private_method_is_no_change(shop):
    code = (
        "class A:\n    def __old(self):\n        return self.size * 2\n    def f(self):\n        return self.__old()\n"
    )
    shop.commit({"a.py": code})

    assert shop.write({"a.py": code.replace("__old", "__new")}).check().outcome == "proven"


def test_a_new_variable_does_not_excuse_another_attribute_of_its_name(shop):
    code = "def f(box):\n    g(1)\n    if box:\n        size = box.size\n        g(size)\n"
    shop.commit(
        {
            "a.py": code,
            "test_a.py": "import a\ndef test_f():\n    a.g = (seen := []).append\n    a.f(0)\n    assert seen\n",
        }
    )

    shop.write({"a.py": code.replace("size", "mass").replace("g(1)", "g(2)")})

    assert shop.check().verdict != "proven"


def test_a_result_that_is_no_longer_named_first_is_rearranged(shop):
    shop.commit({"a.py": "def f(data):\n    data = data.strip().lower()\n    return data\n"})

    shop.write({"a.py": "def f(data):\n    return data.strip().lower()\n"})

    assert shop.check().outcome == "needs-human code-rearranged"


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("db.commit()", "db.commit"),
        ("return db.total(1, key)", "db.total(1, key)"),
        ("assert db.get(key) is not None", "assert db.pop(key) is not None"),
        ("return isinstance(key, int | None)", "return isinstance(key, (int, None))"),
    ],
)
def test_a_slip_is_no_rearrangement(shop, old, new):
    code = "def f(db, key):\n    db.open(2)\n    {}\n"
    shop.commit({"a.py": code.format(old)})

    assert shop.write({"a.py": code.format(new)}).check().outcome == "refused code-untested"


def test_an_assertion_of_another_class_is_not_proven(shop):
    shop.commit({"a.py": "def f(key):\n    assert isinstance(key, int)\n    return g(key, 1) + 2\n"})

    assert shop.replace("a.py", "int", "str").check().outcome == "needs-human code-rearranged"


def test_a_rename_that_hides_a_method_from_subclasses_is_a_change(shop):
    code = "class A:\n    def _h(self):\n        return self.n * 2\n"
    code += "class B(A):\n    def g(self):\n        return self._h()\n"
    shop.commit({"a.py": code})

    assert shop.write({"a.py": code.replace("_h", "__h")}).check().verdict != "proven"


def test_swapped_parameters_are_no_rearrangement_in_any_language():
    def side(text):
        return CodeSide({"f.js": language_of("f.js").read_code("f.js", text.encode(), [range(1, 9)])}, text, text)

    old = "function f(a, b) { g(a.x, b.y) }"

    assert list(rearranged(side(old), side("function f(a, b) { const x = a.x; g(x, b.y) }")))
    assert not list(rearranged(side(old), side(old.replace("a, b", "b, a"))))


@pytest.mark.parametrize(("call", "outcome"), [("tidy(name)", "needs-human code-rearranged"), ("tidy(1)", "refused")])
def test_a_method_that_becomes_a_function_is_called_as_before(shop, call, outcome):
    user = "    def f(self, name):\n        if name:\n            self.names.append(%s)\n"
    shop.commit({"a.py": "class A:\n    def tidy(self, s):\n        return s.strip()\n" + user % "self.tidy(name)"})

    shop.write({"a.py": "def tidy(s):\n    return s.strip()\nclass A:\n" + user % call})
    shop.write({"test_a.py": "import a\ndef test_tidy():\n    assert a.tidy(' x') == 'x'\n"})

    assert shop.check().outcome.startswith(outcome)


@pytest.mark.parametrize(
    ("rest", "claim", "outcome"),
    [
        ("if item == []: raise ValueError", "a.vet(1, [])", "needs-human code-shortcut"),
        ("if item == []: raise ValueError", "", "refused code-untested"),
        ("if item == 1 or item == []: raise ValueError", "a.vet(1, [])", "proven"),
        ("seen.append(item)\n    if item == []: raise ValueError", "a.vet(1, [])", "refused code-unpinned"),
    ],
)
def test_an_early_exit_that_skips_only_further_questions_may_be_a_shortcut(shop, rest, claim, outcome):
    code = f"def vet(item, seen):\n    {rest}\n"
    test = "import a, pytest\ndef test_vet():\n    with pytest.raises(ValueError):\n        a.vet([], [])\n"
    shop.commit({"a.py": code, "test_a.py": test})

    shop.write({"a.py": code.replace(":\n", ":\n    if isinstance(item, int):\n        return\n", 1)})

    assert shop.write({"test_a.py": f"{test}    {claim}\n"}).check().outcome == outcome


def test_a_caught_error_may_take_another_name(shop):
    code = "def f():\n    try:\n        g()\n    except KeyError as {0}:\n        return str({0})\n"
    shop.commit({"a.py": code.format("e")})

    assert shop.write({"a.py": code.format("error")}).check().outcome == "proven"


def test_an_untested_refusal_may_become_the_else_of_the_opposite_condition(shop):
    test = "import a\ndef test_f():\n    assert a.f(2) == 4\n"
    shop.commit(
        {"a.py": "def f(n):\n    if not n:\n        raise KeyError('no')\n    return n * 2\n", "test_a.py": test}
    )

    shop.write({"a.py": "def f(n):\n    if n:\n        return 2 * n\n    else:\n        raise KeyError('no')\n"})

    assert shop.check().outcome == "needs-human code-rearranged"
    assert shop.replace("a.py", "KeyError", "OSError").check().outcome == "refused code-untested"


def test_an_untested_arm_may_go_from_a_statement_into_an_expression(shop):
    code = "def f(n):\n    if n is None:\n        m = g(1)\n    else:\n        m = 2\n    return m + n\n"
    shop.commit({"a.py": code, "test_a.py": "import a\ndef test_f():\n    assert a.f(2) == 4\n"})

    shop.write({"a.py": "def f(n):\n    m = g(1) if n is None else 2\n    return m * n\n"})

    assert shop.check().outcome == "needs-human code-rearranged"
    assert shop.replace("a.py", "g(1)", "g(3)").check().outcome == "refused code-untested"


def test_a_renamed_attribute_is_seen_in_a_function_that_changes_elsewhere(shop):
    code = "class A:\n    def set(self, flag, to):\n        if flag == '-w':\n            self.{} = to.strip()\n"
    code += "        return {}\n"
    test = "import a\ndef test_set():\n    assert a.A().set('', '') == 2\n"
    shop.commit({"a.py": code.format("writeCmd", 1)})

    shop.write({"a.py": code.format("write_cmd", 2), "test_a.py": test})

    assert shop.check().outcome == "needs-human code-rearranged"
    assert shop.replace("a.py", "strip", "lower").check().outcome == "refused code-untested"


def test_a_function_that_is_renamed_and_edited_keeps_its_untouched_branches(shop):
    code = "def {}(flag, to):\n    if flag == '-w':\n        return to.strip().lower() + {}\n"
    code += "    else:\n        raise KeyError(flag, to)\n"
    test = "import a\ndef test_set():\n    assert a.set_flag('-w', ' A') == 'a?'\n"
    shop.commit({"a.py": code.format("setFlag", "'!'")})

    assert shop.write({"a.py": code.format("set_flag", "'?'"), "test_a.py": test}).check().outcome == "proven"
    assert shop.replace("a.py", "KeyError", "OSError").check().outcome == "refused code-untested"


def test_names_may_change_their_case_all_at_once(shop):
    code = "def addUp(firstOne, nextOne):\n    return firstOne + nextOne\n"
    shop.commit({"a.py": code})

    shop.write({"a.py": code.replace("Up", "_up").replace("One", "_one")})

    assert shop.check().outcome == "proven"
    assert shop.replace("a.py", "+", "-").check().outcome == "refused code-untested"


def test_equality_may_become_identity(shop):
    shop.commit({"a.py": "def f(n):\n    if n == TOP:\n        return n + 1\n    return n\n"})

    assert shop.replace("a.py", "==", "is").check().outcome == "needs-human code-rearranged"
    assert shop.replace("a.py", " is ", " is not ").check().outcome == "refused code-untested"


def test_a_method_may_move_to_another_class(shop):
    method = "    def size(self, short):\n        return 'S' if short else 'L'\n"
    shop.commit({"base.py": f"class Base:\n{method}", "a.py": "from base import Base\nclass A(Base):\n    n = 1\n"})

    shop.write({"base.py": None, "a.py": f"class A:\n    n = 1\n{method}"})

    assert shop.check().outcome == "proven"
    assert shop.replace("a.py", "'L'", "'M'").check().outcome == "refused code-untested"


def test_a_handler_for_an_old_python_may_go(shop):
    body = "g(1)\n    h.drop(2)\n"
    old = "g(1)\n    try:\n        h.drop(2)\n    except AttributeError:\n        # Python 2 lacks it\n        pass\n"
    shop.commit({"a.py": f"def f():\n    {old}"})

    assert shop.write({"a.py": f"def f():\n    {body}"}).check().outcome == "needs-human code-rearranged"
