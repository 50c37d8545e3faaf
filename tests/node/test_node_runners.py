"""Settings and failures that would hide a result, and runners that redfirst does not follow."""

import pytest
from node_support import NODE_TESTS, SHOP, install, manifest, need_node

BUGGY = SHOP.replace(">= 5000", "> 5000")
RUNNERS = {
    "vitest": ("vitest --globals --bail 1 --no-file-parallelism", "import { shipping } from './shop.js';"),
    "jest": ("jest -i --bail", "const { shipping } = require('./shop.js');"),
    "node": (
        "node --test",
        "import { shipping } from './shop.js';\nimport { equal } from 'node:assert';\n"
        "import { after as afterAll, describe, test } from 'node:test';\n"
        "const expect = (got) => ({ toBe: (wanted) => equal(got, wanted) });",
    ),
}


@pytest.mark.parametrize("runner", RUNNERS)
def test_neither_bail_nor_a_check_outside_a_test_hides_a_bent_one(project, runner):
    script, head = RUNNERS[runner]
    check = "() => expect(shipping(5000)).toBe(0)"
    tests = {
        "a.test.js": f"{head}\ntest('a', {check});",
        "b.test.js": f"{head}\ntest('b', {check});",
        "c.test.js": f"{head}\ndescribe('c', () => {{ afterAll({check}); test('runs', () => {{}}); }});",
    }
    code = BUGGY.replace("export function", "exports.shipping = function") if runner == "jest" else BUGGY
    kind = "commonjs" if runner == "jest" else "module"
    install(project).commit({"package.json": manifest(script, type=kind), "shop.js": code} | tests)

    report = project.write({path: text.replace("toBe(0)", "toBe(490)") for path, text in tests.items()}).check()

    assert sorted(one["path"] for one in report["findings"] if one["id"] == "bent-to-green") == [*tests]


@pytest.fixture
def mixed(project):
    """`old.spec.js` is not run by `node --test`."""
    need_node()
    old = "it('is free', () => expect(shipping(5000)).to.equal(0));"
    return project.write({"shop.js": SHOP, "shop.test.js": NODE_TESTS, "old.spec.js": old})


@pytest.mark.parametrize("script", ["mocha", "node --test && (c8 ava || true)", "bun test"])
def test_a_runner_that_is_not_followed_is_named(mixed, script):
    mixed.commit({"package.json": manifest(script)})

    outcome = mixed.replace("old.spec.js", "equal(0)", "equal(490)").check().outcome

    assert outcome.startswith("error") and "`commands.test`" in outcome
    assert any(f"`{name}`" in outcome for name in ("mocha", "ava", "bun test"))


def test_an_edited_test_that_nothing_reports_is_listed_as_not_checked(mixed):
    mixed.commit({"package.json": manifest("node --test")})

    report = mixed.replace("old.spec.js", "equal(0)", "equal(490)").check()

    assert report["unchecked"] == ["old.spec.js: its changed tests gave no results"]


def test_yarn_plug_and_play_is_named(mixed):
    mixed.commit({"package.json": manifest("jest"), ".pnp.cjs": ""})

    assert "nodeLinker" in mixed.replace("shop.js", "490", "590").check().outcome
