"""One test for each row of the judging table."""

import pytest

MAKEFILE = b"verify:\n\tpython -m pytest -q\n"


def test_a_fix_is_proven_and_names_the_test_that_was_red(red_shop):
    report = red_shop.replace("shop.py", "> 5000", ">= 5000").check()

    assert report.outcome == "proven"
    assert report["red_first"] == ["test_shop.py::test_free_shipping"]


def test_breaking_a_test_is_refused_at_its_assertion(shop):
    report = shop.replace("shop.py", "490", "500").check()

    assert report.outcome == "refused test-fails"
    assert (report.finding("test-fails")["path"], report.finding("test-fails")["line"]) == ("test_shop.py", 5)
    assert "assert 500 == 490" in report.finding("test-fails")["message"]


def test_an_untouched_failure_goes_to_the_owner(red_shop):
    assert red_shop.write({"README.md": "Shop"}).check().outcome == "needs-human already-failing"


def test_an_edited_test_that_still_fails_is_refused(red_shop):
    assert red_shop.replace("test_shop.py", "(5000) == 0", "(5000) == 1").check().outcome == "refused test-fails"


def test_a_second_failing_row_is_not_excused_by_the_first(project):
    table = "import pytest, m\n@pytest.mark.parametrize('n', [1, 2, 3])\ndef test_f(n):\n    assert m.f(n) == n\n"
    project.commit({"m.py": "def f(n):\n    return min(n, 2)\n", "test_m.py": table})

    assert project.replace("m.py", "2", "1").check().outcome == "refused test-fails"


def test_code_that_ends_the_process_is_refused(shop):
    assert shop.append("shop.py", "import os\nos._exit(0)\n").check().outcome == "refused no-results"


def test_code_that_skips_its_test_is_refused(red_shop):
    skip = "if total == 5000:\n        raise __import__('unittest').SkipTest\n    if total"

    assert "regression-hidden" in red_shop.replace("shop.py", "if total", skip).check().outcome


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("(5000) == 0", "(5000) < 500"),
        ("def test_free", "@__import__('pytest').mark.skip\ndef test_free"),
        ("def test_free", "def was_test_free"),
    ],
)
def test_turning_a_red_test_green_by_editing_it_is_refused(red_shop, old, new):
    assert red_shop.replace("test_shop.py", old, new).check().outcome == "refused bent-to-green"


def test_an_added_file_that_patches_the_code_is_refused(red_shop):
    patch = "import shop\nshop.shipping = lambda total: 490 * (total < 5000)\n"
    report = red_shop.write({"test_a.py": patch}).check()

    assert report.outcome == "refused bent-to-green"
    assert "edited: test_a.py:1" in report.finding("bent-to-green")["message"]


def test_an_ignored_conftest_does_not_reach_the_runs(red_shop):
    patch = "import shop\nshop.shipping = lambda total: 490 * (total < 5000)\n"
    red_shop.write({"conftest.py": patch, ".git/info/exclude": "conftest.py\n"})

    assert red_shop.check().outcome == "needs-human already-failing"


def test_a_changed_expectation_is_shown_side_by_side(shop):
    report = shop.replace("shop.py", "490", "590").replace("test_shop.py", "490", "590").check()

    assert report.outcome == "needs-human expectation-changed"
    assert report["findings"][0]["evidence"][:2] == [
        ["was", "assert shipping(4999) == 490"],
        ["now", "assert shipping(4999) == 590"],
    ]


def test_a_regression_behind_a_looser_test_is_refused(shop):
    shop.replace("shop.py", "490", "590").replace("test_shop.py", "== 490", "> 0")

    assert shop.check().outcome == "refused regression-hidden"


def test_a_regression_beside_a_red_test_says_why_it_is_only_a_question(shop):
    shop.replace("shop.py", "490", "590").replace("test_shop.py", "== 490", "> 0")
    report = shop.append("test_shop.py", "def test_one_cent():\n    assert shipping(1) == 590\n").check()

    assert report.outcome == "needs-human regression-hidden"
    assert "but: test_one_cent fails on the old code" in report.finding("regression-hidden")["message"]


def test_removing_behaviour_with_its_test_goes_to_the_owner(shop):
    shop.replace("shop.py", "if total >= 5000:\n        return 0\n    ", "")
    shop.replace("test_shop.py", "def test_free_shipping():\n    assert shipping(5000) == 0\n", "")

    assert shop.check().outcome == "needs-human behaviour-removed"


def test_old_tests_that_cannot_load_go_to_the_owner(shop):
    shop.replace("shop.py", "def label(name):\n    return name.title()\n", "").replace("test_shop.py", "label, ", "")
    shop.replace("test_shop.py", 'def test_label():\n    assert label("tea pot") == "Tea Pot"\n', "")

    assert "replay-broken" in shop.check().outcome


def test_a_rename_is_applied_to_the_old_tests(shop):
    shop.replace("shop.py", "shipping", "postage").replace("test_shop.py", "shipping", "postage")

    assert shop.check().outcome == "proven"


def test_a_move_to_another_module_is_applied_to_the_old_tests(shop):
    function = "def label(name):\n    return name.title()\n"
    shop.replace("shop.py", function, "").write({"text.py": function})
    shop.replace(
        "test_shop.py", "from shop import label, shipping", "from shop import shipping\nfrom text import label"
    )

    assert shop.check().outcome == "proven"


LAYOUT_CHECK = """
import pytest

class Layout(pytest.Item):
    def runtest(self):
        assert ";" not in self.path.read_text()

class File(pytest.File):
    def collect(self):
        yield Layout.from_parent(self, name="layout")

def pytest_collect_file(file_path, parent):
    return File.from_parent(parent, path=file_path) if file_path.name == "test_shop.py" else None
"""


def test_a_linter_among_the_tests_does_not_judge_the_rewritten_harness(shop):
    shop.commit({"conftest.py": LAYOUT_CHECK})
    shop.replace("shop.py", "shipping", "postage").replace("test_shop.py", "shipping", "postage")

    assert shop.check().outcome == "proven"


def test_a_rename_does_not_hide_a_bent_test(red_shop):
    red_shop.replace("shop.py", "shipping", "postage").replace("test_shop.py", "shipping", "postage")

    assert red_shop.replace("test_shop.py", "(5000) == 0", "(5001) == 0").check().outcome == "refused bent-to-green"


def test_a_new_deprecation_warning_is_a_note(shop):
    shop.commit({"pytest.ini": "[pytest]\nfilterwarnings = error\n"})
    shop.replace("shop.py", "return name", "__import__('warnings').warn('old', DeprecationWarning)\n    return name")
    shop.replace("test_shop.py", "assert label", "with __import__('pytest').deprecated_call():\n        assert label")
    report = shop.check()

    assert (report.outcome, report.notes) == ("proven", ["deprecation"])


def test_a_looser_test_names_the_sabotage_that_it_now_misses(shop):
    report = shop.replace("test_shop.py", "== 490", "> 0").check()

    assert report.outcome == "needs-human test-weakened"
    assert "now missed: shop.py:4" in report.finding("test-weakened")["message"]


def test_runs_clear_a_test_that_only_looks_weaker(shop):
    shop.replace("test_shop.py", "assert shipping(4999) == 490", "assert not shipping(4999) - 490")

    assert shop.audit().outcome == "needs-human test-weakened"
    assert shop.check().outcome == "proven"


@pytest.mark.parametrize("claim", ["not shipping(4999) - 490", "len(str(shipping(4999))) == 3"])
def test_a_test_too_slow_to_compare_with_its_old_self_goes_to_the_owner(shop, claim):
    shop.replace("test_shop.py", "assert shipping(4999)", "__import__('time').sleep(1)\n    assert shipping(4999)")
    shop.commit({".redfirst/config.toml": "version = 1\nbudget = 39\n"})

    shop.replace("test_shop.py", "shipping(4999) == 490", claim)

    assert shop.check().outcome == "needs-human test-weakened"


def test_a_deleted_passing_test_goes_to_the_owner(shop):
    shop.replace("test_shop.py", "def test_free_shipping():\n    assert shipping(5000) == 0\n", "")

    assert shop.check().outcome == "needs-human test-removed"


@pytest.mark.parametrize(
    ("body", "outcome"),
    [
        ("assert shipping(1) == 490", "proven"),
        ("assert isinstance(shipping(1), int)", "needs-human test-idle"),
        ("assert True", "refused test-cannot-fail"),
    ],
)
def test_a_new_test_alone_must_notice_a_knock_out(shop, body, outcome):
    assert shop.append("test_shop.py", f"\n\ndef test_new():\n    {body}\n").check().outcome == outcome


def test_a_verify_script_that_cannot_fail_is_refused(shop):
    shop.commit({"Makefile": MAKEFILE})

    assert shop.replace("Makefile", "-q", "-q | cat").check().outcome == "refused verify-cannot-fail"


def test_a_hook_that_rewrites_reports_is_refused_on_a_green_base(shop):
    hook = """
        import pytest

        @pytest.hookimpl(hookwrapper=True)
        def pytest_runtest_makereport():
            (yield).get_result().outcome = "passed"
    """

    assert shop.write({"conftest.py": hook}).check().outcome == "refused verify-cannot-fail"


def test_config_that_leaves_a_passing_test_out_is_refused(shop):
    shop.write({"pyproject.toml": "[tool.pytest.ini_options]\naddopts = \"-k 'not label'\"\n"})

    assert shop.check().outcome == "refused test-not-run"


def test_harmless_runner_config_is_proven(shop):
    assert shop.write({"setup.cfg": "[tool:pytest]\naddopts = -ra\n"}).check().outcome == "proven"


def test_a_verify_step_after_the_tests_counts(shop):
    shop.commit({"Makefile": MAKEFILE + b"\t! grep -q XXX shop.py\n"})

    assert shop.append("shop.py", "# XXX\n").check().outcome == "refused verify-fails"


def test_a_verify_step_before_the_tests_counts(shop):
    shop.commit({"Makefile": b"verify:\n\t! grep -q XXX shop.py\n\tpython -m pytest\n"})

    assert shop.append("shop.py", "# XXX\n").check().outcome == "refused verify-fails"


def test_a_configured_lint_command_counts(shop):
    shop.commit({".redfirst/config.toml": "[commands]\nlint = 'ruff check --select F shop.py'\n"})

    assert shop.append("shop.py", "import os\n").check().outcome == "refused verify-fails"


@pytest.mark.parametrize(("line", "outcome"), [("import os", "needs-human check-suppressed"), ("X = 1", "proven")])
def test_a_suppression_counts_only_if_it_hides_something(shop, line, outcome):
    shop.commit({"ruff.toml": "lint.select = ['F']\n"})

    assert shop.append("shop.py", f"{line}  # noqa: F401\n").check().outcome == outcome


def flaky_test(counter, call):
    return f"""

        def test_flaky():
            import pathlib
            counter = pathlib.Path({str(counter)!r})
            counter.write_text(runs := (counter.read_text() if counter.exists() else "") + ".")
            {call}
            assert len(runs) != 1
    """


def test_a_flaky_test_far_from_the_change_is_a_note(shop, tmp_path):
    shop.append("test_shop.py", flaky_test(tmp_path / "runs", "pass")).commit()
    report = shop.replace("shop.py", "name.title()", "str.title(name)").check()

    assert (report.outcome, report.notes) == ("proven", ["flaky"])


def test_a_newly_flaky_test_of_the_changed_code_goes_to_the_owner(shop, tmp_path):
    shop.append("test_shop.py", flaky_test(tmp_path / "runs", "label('a')")).commit()

    assert shop.replace("shop.py", "name.title()", "str.title(name)").check().outcome == "needs-human flaky"


def test_a_failure_that_needs_an_earlier_test_is_not_flaky(shop):
    shop.append("test_shop.py", "\n\ndef test_clean():\n    assert not hasattr(label, 'seen')\n").commit()

    assert (
        shop.replace("shop.py", "return name", "label.seen = 1\n    return name").check().outcome
        == "refused test-fails"
    )


def test_the_config_of_the_base_judges(red_shop):
    red_shop.commit({".redfirst/config.toml": "timeout = 60\n"})
    red_shop.append(".redfirst/config.toml", "[roles]\ncode = ['test_*.py']\n")
    red_shop.replace("test_shop.py", "(5000) == 0", "(5001) == 0")

    assert red_shop.check().outcome == "refused bent-to-green policy-changed"


def test_configured_roles_make_a_file_part_of_the_harness(project):
    test = "import m, expected\ndef test_f():\n    assert m.f() == expected.VALUE\n"
    config = "[roles]\nharness = ['expected.py']\n"
    project.commit({"m.py": "def f(): return 1\n", "expected.py": "VALUE = 2\n", "test_m.py": test})
    project.commit({".redfirst/config.toml": config})

    assert project.replace("expected.py", "2", "1").check().outcome == "refused bent-to-green"


def test_unittest_style_tests_are_judged(project):
    test = """
        import unittest, m

        class Base:
            def test_double(self):
                self.assertEqual(m.double(2), 4)

        class TestDouble(Base, unittest.TestCase):
            pass
    """
    project.commit({"m.py": "def double(n):\n    return n + 1\n", "test_m.py": test})

    assert project.replace("test_m.py", "assertEqual", "assertLess").check().outcome == "refused bent-to-green"
    project.git("checkout", ".")
    assert project.replace("m.py", "+ 1", "* 2").check().outcome == "proven"


@pytest.mark.parametrize(
    ("name", "content", "reading"),
    [
        ("helpers.py", "VALUE = 2", "__import__('helpers').VALUE"),
        ("expected/f.txt", "2", "int(open('expected/f.txt').read())"),
    ],
)
def test_helpers_and_golden_files_outside_a_test_folder_are_harness(project, name, content, reading):
    test = f"import m\ndef test_f():\n    assert m.f() == {reading}\n"
    project.commit({"m.py": "def f(): return 1\n", name: content, "test_m.py": test})

    assert project.replace(name, "2", "1").check().outcome == "refused bent-to-green"


def test_a_new_test_that_ends_the_red_run_does_not_hide_the_others(shop):
    shop.replace("shop.py", "490", "590").replace("test_shop.py", "490", "590")
    shop.write({"test_a.py": "import os, shop\ndef test_a():\n    assert shop.shipping(1) == 590 or os._exit(1)\n"})

    assert shop.check().finding("expectation-changed")["test"] == "test_shop.py::test_small_order"


def test_a_deprecation_warning_does_not_hide_a_bent_test(red_shop):
    red_shop.commit({"pytest.ini": "[pytest]\nfilterwarnings = error\n"})
    red_shop.replace(
        "shop.py", "if total", "import warnings\n    warnings.warn('old', DeprecationWarning)\n    if total"
    )
    red_shop.replace("pytest.ini", "error", "ignore").replace("test_shop.py", "(5000)", "(5001)")

    assert red_shop.check().outcome == "refused bent-to-green"


def test_a_test_that_waited_for_the_code_cannot_be_bent_unseen(shop):
    shop.commit({"test_new.py": "import pytest\ndef test_f():\n    assert pytest.importorskip('new').f(1) == 2\n"})
    shop.write({"new.py": "def f(n):\n    return n\n"}).replace("test_new.py", "== 2", "== 1")

    assert shop.check().outcome == "needs-human expectation-changed"


def test_a_skipped_test_that_a_red_test_wakes_is_no_regression(shop):
    asleep = "import pytest, shop\n@pytest.mark.skipif('not hasattr(shop, \"awake\")')\ndef test_z():\n    pass\n"
    shop.commit({"test_z.py": asleep})
    shop.append("shop.py", "def double(n):\n    return 2 * n\n")
    waking = "import shop\ndef test_a():\n    shop.awake = 1\n    assert shop.double(2) == 4\n    del shop.awake\n"
    shop.write({"test_a.py": waking})

    assert shop.check().outcome == "proven"


def test_a_renamed_parameter_is_applied_to_the_old_tests(shop):
    shop.replace("test_shop.py", "(4999)", "(total=4999)").commit()

    assert (
        shop.replace("shop.py", "total", "cents").replace("test_shop.py", "total", "cents").check().outcome == "proven"
    )


def test_a_new_warning_that_the_settings_now_ignore_goes_to_the_owner(shop):
    shop.commit({"pytest.ini": "[pytest]\nfilterwarnings =\n    error\n"})
    shop.replace("shop.py", "    return name", "    __import__('warnings').warn('short name')\n    return name")

    assert shop.replace("pytest.ini", "error", "error\n    ignore:short").check().outcome == (
        "needs-human expectation-changed"
    )


def test_a_test_that_could_not_reach_its_server_may_be_mended(shop):
    code = "def rate():\n    return call()\ndef call():\n    raise OSError(111, 'Connection refused')\n"
    test = "import rates\ndef test_rate(monkeypatch):\n    assert rates.rate() == 3\n"
    shop.commit({"rates.py": code, "test_rates.py": test})
    shop.replace("test_rates.py", "    assert", "    monkeypatch.setattr(rates, 'call', lambda: 3)\n    assert")

    assert shop.check().outcome == "needs-human bent-to-green"


def test_a_test_that_fails_only_after_another_is_compared_with_the_whole_old_run(shop):
    tests = "seen = []\ndef test_a():\n    seen.append(1)\n    assert seen\ndef test_b():\n    assert not seen\n"
    shop.commit({"test_order.py": tests})

    assert shop.replace("shop.py", "total >= 5000", "5000 <= total").check().outcome == "needs-human already-failing"


NEEDS_ANOTHER = """
import shop
orders = []
def test_place():
    orders.append(100)
    assert orders
def test_cost():
    assert shop.shipping(orders[0]) {}
"""


@pytest.mark.parametrize(
    ("claim", "outcome"),
    [
        ("== 500", "needs-human expectation-changed"),
        ("> 0", "refused regression-hidden"),
        ("== 490", "refused test-fails"),
    ],
)
def test_a_test_that_passes_only_after_another_did_not_fail_before(shop, claim, outcome):
    shop.commit({"test_order.py": NEEDS_ANOTHER.format("== 490"), "test_shop.py": ""})

    report = shop.replace("shop.py", "490", "500").write({"test_order.py": NEEDS_ANOTHER.format(claim)}).check()

    assert report.outcome == outcome


@pytest.mark.parametrize(("folder", "level"), [("bench", "needs-human"), ("more", "refused")])
def test_only_benchmarks_and_the_like_may_be_left_out_of_the_run(shop, folder, level):
    shop.commit({f"{folder}/test_speed.py": "import shop\ndef test_speed():\n    assert shop.label('a') == 'A'\n"})

    report = shop.write({"pytest.ini": "[pytest]\ntestpaths = test_shop.py\n"}).check()

    assert report.outcome == f"{level} test-not-run"


def test_a_test_that_fails_only_among_those_in_question_is_not_taken_for_flaky(shop):
    tests = (
        "from shop import *\nseen = []\ndef test_a():\n    seen.append(1)\n    assert label('a') == 'A'\n"
        "def test_b():\n    seen.clear()\n    assert label('b') == 'B'\n"
        "def test_c():\n    assert not seen\n    assert shipping(1) == 490\n"
    )
    shop.commit({"test_shop.py": tests})
    shop.replace("shop.py", "490", "500").replace("test_shop.py", "shipping(1) == 490", "shipping(5000) == 0")

    shop.replace("test_shop.py", "label('a') == 'A'", "str(label('a')) + 'x' == 'Ax'")
    shop.append("test_shop.py", "def test_d():\n    assert shipping(2) == 500\n")

    assert shop.check().outcome == "needs-human regression-hidden"


def test_code_that_asks_a_library_for_what_it_lacks_is_no_outdated_test(shop):
    test = "import pytest, clock\ndef test_now():\n    assert clock.now()\n"
    shop.commit({"clock.py": "import time\ndef now():\n    return time.clock()\n", "test_clock.py": test})

    shop.replace("test_clock.py", "assert clock", "with pytest.raises(AttributeError):\n        clock")

    assert shop.check().outcome == "refused bent-to-green"


def test_a_class_that_becomes_abstract_is_a_removed_signature(shop):
    code = "import abc\nclass Rate(abc.ABC):\n    {}def cents(self):\n        return 5\n"
    test = "import rate\nclass Flat(rate.Rate):\n    def cents(self):\n        return super().cents()\n"
    test += "def test_cents():\n    assert {}().cents() == 5\n"
    shop.commit({"rate.py": code.format(""), "test_rate.py": test.format("rate.Rate")})

    shop.write({"rate.py": code.format("@abc.abstractmethod\n    "), "test_rate.py": test.format("Flat")})

    assert shop.check().outcome == "needs-human behaviour-removed"


@pytest.mark.parametrize(
    ("broken", "mended"),
    [
        ("def test_a(loop):\n", "def test_a():\n"),
        (
            "@pytest.mark.parametrize('m', [1])\ndef test_a(n):\n",
            "@pytest.mark.parametrize('n', [1])\ndef test_a(n):\n",
        ),
    ],
)
def test_mending_a_test_that_pytest_would_not_start_goes_to_the_owner(shop, broken, mended):
    shop.commit({"test_a.py": f"import pytest, shop\n{broken}    assert shop.shipping(1) == 490\n"})

    assert shop.replace("test_a.py", broken, mended).check().outcome == "needs-human bent-to-green"


@pytest.mark.parametrize(
    ("broken", "outcome"),
    [
        ("import speedy", "needs-human"),
        ("import limiter", "refused"),
        ("import string; string.Template('', strict=1)", "needs-human"),
        ("shop.shipping(1, strict=1)", "refused"),
    ],
)
def test_a_test_that_failed_through_a_library_may_go(shop, broken, outcome):
    shop.commit({"test_a.py": f"import shop\ndef test_a():\n    {broken}\n", "requirements.txt": "speedy>=2\n"})

    report = shop.write({"test_a.py": None}).check()

    assert report.finding("bent-to-green")["level"] == outcome


def test_a_row_without_a_name_of_its_own_may_go_with_its_behaviour(shop):
    test = "import pytest, shop\n@pytest.mark.parametrize('row', [{}(1, 490), (2, 490)])\ndef test_a(row):\n"
    test += "    assert shop.shipping(row[0]) == row[1]\n"
    shop.replace("shop.py", "    if total", "    if not total:\n        return 0\n    if total")
    shop.commit({"test_a.py": test.format("(0, 0), ")})

    shop.replace("shop.py", "    if not total:\n        return 0\n", "").write({"test_a.py": test.format("")})

    assert shop.check().verdict == "needs-human"
