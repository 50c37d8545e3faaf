import os

import pytest


def add_feature(shop, code, test):
    return shop.write({"new.py": code, "test_new.py": f"from new import *\n\n\ndef test_new():\n    {test}\n"})


@pytest.mark.parametrize(
    ("result", "vacuous", "exact"),
    [
        ("n * 2", "isinstance(f(2), int) and f(2) > 0", "f(2) == 4"),
        ("n / 4", "f(2) > 0", "f(2) == 0.5"),
        ("f'no. {n}'", "len(f(2)) > 0", "'no.' in f(2)"),
        ("n > 1", "f(2) in (True, False)", "f(2)"),
        ("[n, n]", "f(2)", "len(f(2)) == 2"),
        ("{'n': n}", "'n' in f(2)", "f(2)['n'] == 2"),
        ("__import__('types').SimpleNamespace(n=n)", "f(2).n is not None", "f(2).n == 2"),
        ("(n for _ in 'ab')", "list(f(2))", "list(f(2)) == [2, 2]"),
        ("id(n)", "f(f) and f(f) == f(f)", "f(f) != f(len)"),
        ("hash(n)", "isinstance(f(2), int)", "f(2) == f(2.0)"),
    ],
)
def test_only_an_exact_test_pins_a_result(shop, result, vacuous, exact):
    code = f"def f(n):\n    return {result}\n"

    assert add_feature(shop, code, f"assert {vacuous}").check().outcome == "refused code-unpinned"
    assert add_feature(shop, code, f"assert {exact}").check().outcome == "proven"


def test_an_effect_is_pinned_by_checking_it(shop):
    code = "def add(items):\n    items.append(1)\n"

    assert add_feature(shop, code, "assert add([]) is None").check().outcome == "refused code-unpinned"
    assert add_feature(shop, code, "add(a := []); assert a == [1]").check().outcome == "proven"


@pytest.mark.parametrize(
    "bypass", ["if total < 0:\n        return 1\n    return 490", "return 1 if total < 0 else 490"]
)
def test_an_untested_branch_is_refused_at_its_line(shop, bypass):
    report = shop.replace("shop.py", "return 490", bypass).check()

    assert report.outcome == "refused code-untested"
    assert [(f["path"], f["line"]) for f in report["findings"]] == [("shop.py", 4)]


def test_a_branch_for_another_platform_goes_to_the_owner(shop):
    shop.replace(
        "shop.py", "return 490", "import sys\n    if sys.platform == 'win32':\n        return 1\n    return 490"
    )

    assert shop.check().outcome == "needs-human not-checked-here"


def test_a_test_that_reads_the_source_kills_nothing(shop):
    test = "assert 'return 7' in open('new.py').read()"

    assert add_feature(shop, "def f(n):\n    return 7 * n\n", test).check().outcome == "refused code-untested"


@pytest.mark.parametrize(
    "after",
    [
        'def unused(a: int) -> str:\n    """Say it."""\n    b = a + 1\n    return "%s!" % b\n',
        "def unused(a):\n    total = a + 1\n    return f'{total}!'\n",
        "def unused(a):\n    b = a + 1\n    logger.info('hi')\n    return '%s!' % b\n",
        "def renamed(a):\n    b = a + 1\n    return '%s!' % b\n",
        "def unused(a):\n    b = a + 1\n    return '%s!' % b\nclass A:\n    def __repr__(self):\n        return 'A'\n",
    ],
)
def test_what_cannot_change_behaviour_is_left_alone(shop, after):
    shop.commit({"old.py": "def unused(a):\n    b = a + 1\n    return '%s!' % b\n"})

    assert shop.write({"old.py": after}).check().outcome == "proven"


def test_a_default_that_does_nothing_needs_no_test(shop):
    assert shop.append("shop.py", "def on_sale(order):\n    return None\n").check().outcome == "proven"


def test_an_untested_clean_up_is_blamed_and_not_the_function_around_it(shop):
    code = "import os\ndef f(n):\n    if n < 0:\n        os.remove('x')\n    return n + 1\n"
    report = add_feature(shop, code, "assert f(1) == 2").check()

    assert [(finding["line"], finding["fact"]) for finding in report["findings"]] == [
        (3, "No test runs this branch of f")
    ]


def test_a_missed_boundary_is_a_note(shop):
    code = "def f(n):\n    return n > 10\n"
    report = add_feature(shop, code, "assert f(20) and not f(0)").check()

    assert (report.outcome, report.notes) == ("proven", ["mutant-survived"])
    assert "`n > 10` becomes `n >= 10`" in report["findings"][0]["message"]


def test_an_endless_loop_is_a_kill(shop):
    code = "def drain(items):\n    while items:\n        items.pop()\n"

    assert add_feature(shop, code, "drain(a := [1]); assert a == []").check().outcome == "proven"


def test_a_test_that_needs_an_earlier_one_is_no_false_killer(shop):
    tests = """
        import new
        ready = []

        def test_prepare():
            ready.append(1)

        def test_use():
            assert new.f(1) > 0 and ready
    """
    report = shop.write({"new.py": "def f(n):\n    return n + 1\n", "test_new.py": tests}).check()

    assert report.outcome == "refused code-unpinned"


def test_code_that_cannot_bear_switches_is_sabotaged_from_disk(shop):
    test = "assert f(1) == 2 and (f.__code__.co_names == () or '__redfirst_ran__' in f.__code__.co_names)"

    assert add_feature(shop, "def f(n):\n    return n + 1\n", test).check().outcome == "proven"


def test_a_mutant_cannot_delete_a_file_outside_its_checkout(shop, tmp_path):
    victim = tmp_path / "notes-1"
    victim.write_text("mine")
    test = f"__import__('pathlib').Path({str(tmp_path)!r}, f'notes-{{f(0)}}').unlink(missing_ok=True); assert f(0) == 0"

    assert add_feature(shop, "def f(n):\n    return n\n", test).check().outcome == "proven"
    assert victim.read_text() == "mine"


def test_the_guard_of_a_destructive_call_is_never_mutated(shop):
    code = "import os\ndef clean(path):\n    if path.suffix != '.tmp':\n        return\n    os.remove(path)\n"
    test = "import pathlib; (p := pathlib.Path('a.tmp')).touch(); clean(p); assert not p.exists()"
    report = add_feature(shop, code, test).check("--sabotage", "all")

    assert [(m["edit"], m["outcome"]) for m in report["mutants"]] == [("`os.remove(path)` is dropped", "killed")]


HARD_CASES = {
    "import-time code": ("def f(n):\n    return n + 1\nTWO = f(1)\n", "def test_it():\n    assert new.TWO == 2"),
    "defaults": ("def f(n=1):\n    return n + 1\n", "def test_it():\n    assert new.f() == 2"),
    "lru_cache": (
        "import functools\n@functools.lru_cache\ndef f(n):\n    return n + 1\n",
        "def test_warm():\n    assert new.f(1)\ndef test_it():\n    assert new.f(1) == 2",
    ),
    "session fixture": (
        "def f(n):\n    return n + 1\n",
        "@pytest.fixture(scope='session')\ndef two():\n    return new.f(1)\n"
        "def test_warm(two):\n    assert two\ndef test_it(two):\n    assert two == 2",
    ),
    "subprocess": (
        "def f(n):\n    return n + 1\n",
        "import subprocess, sys\ndef test_it():\n"
        "    assert subprocess.check_output([sys.executable, '-c', 'import new; print(new.f(1))'], env={}) == b'2\\n'",
    ),
    "thread": (
        "def f(n):\n    return n + 1\n",
        "from concurrent.futures import ThreadPoolExecutor\npool = ThreadPoolExecutor(1)\npool.submit(int).result()\n"
        "def test_it():\n    assert pool.submit(new.f, 1).result() == 2",
    ),
    "open database": (
        "def f(n):\n    return n + 1\n",
        "import sqlite3\ndb = sqlite3.connect('t.db')\ndb.execute('create table t (n)')\ndef test_it():\n"
        "    db.execute('insert into t values (?)', [new.f(1)])\n    db.commit()\n"
        "    assert db.execute('select n from t').fetchall() == [(2,)]",
    ),
}


@pytest.mark.parametrize("case", HARD_CASES)
def test_the_fast_path_agrees_with_the_spawn_path(shop, case):
    code, tests = HARD_CASES[case]
    shop.write({"new.py": code, "test_new.py": f"import new, pytest\n{tests}\n"})

    fast = shop.check("--sabotage", "all")
    spawn = shop.check("--sabotage", "all", "--fresh", env=os.environ | {"REDFIRST_SABOTAGE": "spawn"})

    assert fast.outcome == spawn.outcome == "proven"
    fates = [(mutant["edit"], mutant["outcome"]) for mutant in fast["mutants"]]
    assert fates == [(mutant["edit"], mutant["outcome"]) for mutant in spawn["mutants"]]
    assert {outcome for _, outcome in fates} == {"killed", "discarded"}
    assert shop.check().outcome == "proven"


def test_a_test_that_reads_the_source_does_not_lend_its_failure_to_a_weak_one(shop):
    test = "assert f(1) > 0\n\n\ndef test_source():\n    assert 'return 7' in open('new.py').read()"

    assert add_feature(shop, "def f(n):\n    return 7 * n\n", test).check().outcome == "refused code-unpinned"


def test_a_removed_decorator_is_a_change(shop):
    shop.commit({"old.py": "def guard(f):\n    return f\n@guard\ndef secret():\n    return 1\n"})

    report = shop.replace("old.py", "@guard\n", "").check()

    assert [finding["fact"] for finding in report["findings"]] == ["No test runs secret"]


def test_a_changed_table_is_listed_as_not_checked(shop):
    report = shop.append("shop.py", "RATES = {'eu': 3}\n").check()

    assert report["unchecked"] == ["shop.py: no knock-out covers RATES, outside any function"]


@pytest.mark.parametrize(
    ("mark", "outcome"), [("skip", "refused code-untested"), ("skipif('True')", "needs-human not-checked-here")]
)
def test_only_a_conditional_skip_excuses_untested_code(shop, mark, outcome):
    test = f"import new, pytest\n@pytest.mark.{mark}\ndef test_f():\n    assert new.f(1) == 2\n"

    assert shop.write({"new.py": "def f(n):\n    return n + 1\n", "test_new.py": test}).check().outcome == outcome


def test_tooling_needs_no_tests(shop):
    report = shop.write({"benchmark.py": "def main():\n    return 1\n"}).check()

    assert (report.outcome, report["unchecked"]) == ("proven", ["benchmark.py: no test is expected to run it"])


@pytest.mark.parametrize(
    ("code", "test"),
    [
        (
            "try:\n        return int(n)\n    except ValueError:\n        return None",
            "assert (f('1'), f('a')) == (1, None)",
        ),
        (
            "if not n:\n        raise ValueError\n    return int(n)",
            "assert f('1') == 1; __import__('pytest').raises(ValueError, f, '')",
        ),
    ],
)
def test_a_tested_branch_is_pinned_though_emptying_it_changes_nothing(shop, code, test):
    assert add_feature(shop, f"def f(n):\n    {code}\n", test).check().outcome == "proven"


def test_a_new_guard_does_not_make_the_rest_of_the_function_its_problem(shop):
    add_feature(shop, "def f(n):\n    return n * 2\n", "assert f(1)").commit()
    shop.replace("new.py", "    return", "    if n < 0:\n        return 0\n    return")

    assert shop.append("test_new.py", "    assert f(-1) == 0\n").check().outcome == "proven"


@pytest.mark.parametrize(("other", "outcome"), [("''", "proven"), ("'?'", "refused code-untested")])
def test_a_function_that_moves_whole_takes_its_untested_else_along(shop, other, outcome):
    code = "def f(n):\n    return str(n) if n else {}\n"
    shop.commit({"old.py": code.format("''")})

    assert shop.write({"old.py": None, "old/__init__.py": code.format(other)}).check().outcome == outcome


@pytest.mark.parametrize(("test", "outcome"), [("f([1, 0]) == [1]", "proven"), ("f([1, 0])[0] == 1", "refused")])
def test_a_branch_that_only_keeps_the_next_from_running_is_pinned_by_its_absence(shop, test, outcome):
    code = "def f(ns):\n    out = []\n    for n in ns:\n        if n == 0:\n            continue\n"
    code += "        else:\n            out.append(n)\n    return out\n"

    assert add_feature(shop, code, f"assert {test}").check().verdict == outcome


def test_an_untested_branch_that_only_uses_a_renamed_local_is_unchanged(shop):
    code = "def f(n):\n    {0} = n + 1\n    if {0} > 9:\n        return -{0}\n    return {1}\n"
    add_feature(shop, code.format("a", "a"), "assert f(1) == 2").commit()

    assert shop.write({"new.py": code.format("total", "int(total)")}).check().outcome == "proven"


@pytest.mark.parametrize(
    ("skipped", "outcome"),
    [
        ("@pytest.mark.skipif('True')\ndef test_f():\n    assert old.f(1) == 2", "needs-human not-checked-here"),
        ("pytest.importorskip('absent')\ndef test_f():\n    assert old.f(1) == 2", "needs-human not-checked-here"),
        (
            "def test_g():\n    if old.g():\n        pytest.skip('no data')\n    assert 0",
            "needs-human not-checked-here",
        ),
        ("@pytest.mark.skip\ndef test_f():\n    assert old.f(1) == 2", "refused code-unpinned"),
        ("@pytest.mark.xfail\ndef test_f():\n    assert old.f(1) == 9", "refused code-unpinned"),
        ("@pytest.mark.skipif('True')\ndef test_other():\n    assert old.other()", "refused code-unpinned"),
    ],
)
def test_an_old_test_that_is_skipped_only_here_may_pin_what_it_calls(shop, skipped, outcome):
    code = "def f(n):\n    return n + 1\ndef g():\n    return f(1)\n"
    loose = "import old\ndef test_loose():\n    assert old.f(1)\n"
    shop.commit({"old.py": code, "test_loose.py": loose, "test_old.py": f"import old, pytest\n{skipped}\n"})

    assert shop.replace("old.py", "n + 1", "1 + n").check().outcome == outcome


def test_one_survivor_is_shown_once(shop):
    code = "def f(n):\n    if not n:\n        pass\n    else:\n        return n + 1\n"
    report = add_feature(shop, code, "assert f(1) != 0").check()

    facts = [finding["fact"] for finding in report["findings"] if finding["id"] == "code-unpinned"]
    assert facts == ["No test notices when this branch of f is broken"]


ROWS = """
    import django, pytest
    from django.conf import settings

    settings.configure(DATABASES={"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": ":memory:"}})
    django.setup()
    from django.db import connection, models

    class Row(models.Model):
        size = models.IntegerField()
        class Meta:
            app_label = "shop"

    @pytest.fixture(scope="session")
    def rows():
        with connection.schema_editor() as editor:
            editor.create_model(Row)
        Row.objects.bulk_create(Row(size=size) for size in (1, 2, 3))
        return Row.objects
"""


@pytest.mark.parametrize(
    ("claim", "outcome"),
    [
        ("[row.size for row in over(rows, 1).order_by('size')] == [2, 3]", "proven"),
        ("not over(rows, 9).exists()", "proven"),
        ("over(rows, 1).exists()", "refused code-unpinned"),
    ],
)
def test_a_query_is_pinned_by_its_rows(shop, claim, outcome):
    shop.commit({"conftest.py": ROWS})
    code = "def over(rows, size):\n    return rows.filter(size__gt=size)\n"
    test = f"from new import over\ndef test_over(rows):\n    assert {claim}\n"

    assert shop.write({"new.py": code, "test_new.py": test}).check().outcome == outcome


def test_a_function_that_never_runs_is_not_blamed_again_for_those_inside_it(shop):
    report = shop.append("shop.py", "def outer():\n    def inner():\n        return 1\n    return inner\n").check()

    assert [finding["fact"] for finding in report["findings"]] == ["No test runs outer"]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("def f", "async def f"),
        ("lock, n", "n, lock"),
        ("        n.save()", "    n.save()"),
        ("        n.send()\n    finally:\n", "    finally:\n        n.send()\n"),
    ],
)
def test_a_change_of_signature_or_of_what_a_block_holds_needs_a_test(shop, old, new):
    code = "def f(lock, n):\n    with lock:\n        n.load()\n        n.save()\n"
    code += "    try:\n        n.open()\n        n.send()\n    finally:\n        n.close()\n"
    shop.commit({"old.py": code})

    assert shop.replace("old.py", old, new).check().outcome == "refused code-untested"


def test_a_function_that_leaves_early_on_this_platform_goes_to_the_owner(shop):
    code = "import sys\ndef f():\n    if sys.platform != 'win32':\n        raise NotImplementedError\n    return 1\n"

    assert shop.write({"new.py": code}).check().outcome == "needs-human not-checked-here"


def test_a_coverage_pragma_for_one_interpreter_marks_code_for_elsewhere(shop):
    code = "def f(n):  # pragma: py3 no cover\n    return n + 1\n"

    assert shop.write({"new.py": code}).check().outcome == "needs-human not-checked-here"


def test_a_descriptor_is_not_knocked_out_through_its_notes(shop):
    code = (
        "class Lazy:\n    def __init__(self, make):\n        self.make, self.__doc__ = make, 'Lazy'\n"
        "    def __get__(self, owner, kind):\n        return self.make(owner)\n"
    )
    test = "from new import lazy\ndef test_lazy():\n    assert type('A', (), {'size': lazy(lambda _: 3)})().size == 3\n"
    shop.commit({"new.py": code})

    shop.append("new.py", "def lazy(make):\n    return Lazy(make)\n")

    assert shop.write({"test_new.py": test}).check().outcome == "proven"


SUBTEST = "class T(unittest.TestCase):\n  def test_all(self):\n    with self.subTest():\n      self.skipTest({!r})"


@pytest.mark.parametrize(
    ("skipped", "outcome"),
    [
        ("def test_all():\n    pytest.importorskip('speedy')", "needs-human not-checked-here"),
        ("def test_all():\n    pytest.skip('Speedy is not installed')", "needs-human not-checked-here"),
        (SUBTEST.format("No module named 'speedy'"), "needs-human not-checked-here"),
        ("def test_all():\n    pytest.importorskip('absent')", "refused code-untested"),
        ("def test_all():\n    pytest.skip('needs speedy server')", "refused code-untested"),
    ],
)
def test_tests_that_are_skipped_for_want_of_a_package_may_pin_the_code_for_it(shop, skipped, outcome):
    shop.commit({"test_backends.py": f"import pytest, unittest\n{skipped}\n"})

    assert shop.write({"speedy_backend.py": "def f(n):\n    return n + 1\n"}).check().outcome == outcome


def test_a_helper_among_the_unittests_is_harness(shop):
    shop.commit({"unittests/test_a.py": "def test_a():\n    assert len('a') == 1\n", "unittests/__init__.py": ""})

    assert shop.write({"unittests/utility.py": "def f(n):\n    return n + 1\n"}).check().outcome == "proven"


def test_a_branch_that_spells_out_a_none_is_pinned_by_a_test_of_it(shop):
    code = "def f(n):\n    s = None\n    if n is None:\n        s = None\n    else:\n        s = str(n)\n    return s\n"

    assert add_feature(shop, code, "assert (f(None), f(1)) == (None, '1')").check().outcome == "proven"


def test_of_two_equal_branches_the_untouched_one_is_the_old_one(shop):
    twice = "    if n < 0:\n        n = 0\n"
    code = "def f(n):\n{}    n = n * 2\n    n = n + 1\n" + twice + "    return n\n"
    shop.commit({"new.py": code.format("")})

    assert add_feature(shop, code.format(twice), "assert f(-1) == 1").check().outcome == "proven"


@pytest.mark.parametrize(
    ("module", "outcome"),
    [("old", "needs-human already-failing not-checked-here"), ("shop", "refused already-failing code-untested")],
)
def test_tests_that_never_loaded_here_may_pin_the_module_that_they_import(shop, module, outcome):
    shop.commit({"old.py": "def f(n):\n    return n + 1\n", "test_it.py": f"import absent, {module}\n"})

    assert shop.replace("old.py", "n + 1", "n + 2").check().outcome == outcome


def test_a_descriptor_is_knocked_out_through_its_fields(shop):
    code = "class Field:\n    def __init__(self, n):\n        self.n = n\n"
    code += "    def __get__(self, *_):\n        return self.n\n"
    shop.commit({"new.py": code})

    assert (
        add_feature(shop, code + "def f():\n    return Field(20)\n", "assert f()").check().outcome
        == "refused code-unpinned"
    )


PACKAGED = {"pyproject.toml": "[build-system]\nrequires = []\n", "till/__init__.py": ""}


@pytest.mark.parametrize(
    ("base", "name", "outcome"),
    [
        (PACKAGED, "release.py", "needs-human script-untested"),
        (PACKAGED, "misc/release.py", "needs-human script-untested"),
        (PACKAGED, "hatch_build.py", "proven"),
        (PACKAGED, "typing_tests/api.py", "proven"),
        (PACKAGED, "till/release.py", "refused code-untested"),
        (PACKAGED | {"till/cli.py": "import release\n"}, "release.py", "refused code-untested"),
        (PACKAGED | {"setup.cfg": "[options]\npy_modules = release\n"}, "release.py", "refused code-untested"),
        (
            PACKAGED | {".redfirst/config.toml": "[roles]\ncode = ['release.py']\n"},
            "release.py",
            "refused code-untested",
        ),
        ({"till/__init__.py": ""}, "release.py", "refused code-untested"),
    ],
)
def test_a_script_outside_the_package_may_be_tooling(shop, base, name, outcome):
    shop.commit(base)

    assert shop.write({name: "def main():\n    return 1\n"}).check().outcome == outcome


@pytest.mark.parametrize(("claim", "outcome"), [("['a', '1']) == [1]", "proven"), ("['1']) == [1]", "refused")])
def test_a_handler_that_only_goes_on_is_pinned_by_the_error_that_it_stops(shop, claim, outcome):
    code = "def f(words):\n    found = []\n    for word in words:\n        try:\n            found.append(int(word))\n"
    code += "        except ValueError:\n            continue\n    return found\n"

    assert add_feature(shop, code, f"assert f({claim}").check().verdict == outcome


def test_tests_that_are_skipped_for_want_of_a_package_may_pin_code_that_imports_it(shop):
    code = "try:\n    import speedy\nexcept ImportError:\n    speedy = None\n"
    shop.commit({"test_fast.py": "import pytest\ndef test_all():\n    pytest.importorskip('speedy')\n", "a.py": code})

    assert shop.append("a.py", "def f(n):\n    return n + 1\n").check().outcome == "needs-human not-checked-here"


@pytest.mark.parametrize(
    ("user", "outcome"), [("import sys", "needs-human not-checked-here"), ("import inner", "refused code-untested")]
)
def test_a_module_that_is_imported_only_elsewhere_is_not_checked_here(shop, user, outcome):
    choice = "import sys\nif sys.version_info < (3, 5):\n    import backport, inner\n"
    shop.commit({"a.py": choice, "backport.py": "from inner import f\n", "b.py": user})

    assert shop.write({"inner.py": "def f(n):\n    return n + 1\n"}).check().outcome == outcome


def test_an_empty_iterator_has_a_value_near_it(shop):
    code = "def f(text):\n    if not text:\n        return iter(())\n    return iter(text.split())\n"

    assert (
        add_feature(shop, code, "assert [list(f('')), list(f('a b'))] == [[], ['a', 'b']]").check().outcome == "proven"
    )
