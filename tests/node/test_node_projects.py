"""Workspaces, verify scripts, builds and odd files. Most use `node --test`, which starts fastest."""

import os
import subprocess
from textwrap import dedent

import pytest
from node_support import MODULES, NODE_TESTS, SHOP, install, listing, manifest, need_node
from support import SHOP as PYTHON_SHOP

BUG = ("shop.js", ">= 5000", "> 5000")
FIX = ("shop.js", "> 5000", ">= 5000")


@pytest.fixture
def shop(project):
    need_node()
    project.commit({"package.json": manifest("node --test"), "shop.js": SHOP, "shop.test.js": NODE_TESTS})
    return project


def workspace(project, manager, **rates):
    """`app` depends on `rates` and holds all of its tests. Any run of `other` fails."""
    install(project)
    (project.root / "node_modules").unlink()
    needs = {"rates": "workspace:*" if manager == "pnpm" else "*"}
    top = (
        manifest("pnpm -r test") if manager == "pnpm" else manifest("npm test --workspaces", workspaces=["packages/*"])
    )
    project.write(
        {
            "package.json": top,
            **({"pnpm-workspace.yaml": "packages:\n  - 'packages/*'\n"} if manager == "pnpm" else {}),
            "packages/rates/package.json": manifest(name="rates", version="1.0.0", **{"main": "shop.js"} | rates),
            "packages/rates/shop.js": SHOP,
            "packages/app/package.json": manifest("node --test", name="app", dependencies=needs),
            "packages/app/app.test.js": NODE_TESTS.replace("./shop.js", "rates"),
            "packages/other/package.json": manifest("node --test", name="other"),
            "packages/other/other.test.js": "throw new Error('this package was not affected');",
        }
    )
    command = [MODULES / ".bin/pnpm", "install"] if manager == "pnpm" else ["npm", "install", "--no-audit"]
    subprocess.run([*command, "--offline"], cwd=project.root, check=True, capture_output=True)
    project.commit()


@pytest.mark.parametrize("manager", ["npm", "pnpm"])
def test_a_workspace_package_is_loaded_from_the_checkout_and_only_dependents_run(project, manager):
    workspace(project, manager)
    project.replace(f"packages/rates/{BUG[0]}", *BUG[1:]).commit()
    project.replace(f"packages/rates/{FIX[0]}", *FIX[1:])
    before = listing(project.root / "node_modules")

    report = project.check()

    assert report.outcome == "proven"
    assert report["red_first"] == ["packages/app/app.test.js::postage::is free from fifty"]
    assert listing(project.root / "node_modules") == before


def test_a_stale_build_of_a_workspace_package_hides_no_regression(project):
    workspace(project, "npm", main="dist/shop.js", scripts={"build": "mkdir -p dist && cp shop.js dist/"})
    project.write({"packages/rates/dist/shop.js": SHOP}).replace(f"packages/rates/{BUG[0]}", *BUG[1:])

    assert project.check().outcome == "refused test-fails"


def test_a_package_that_tests_its_own_build_is_built(project):
    workspace(
        project,
        "npm",
        main="dist/shop.js",
        scripts={"build": "mkdir -p dist && cp shop.js dist/", "test": "node --test"},
    )
    project.write({"packages/rates/dist/shop.js": SHOP, "packages/app/app.test.js": None})
    project.write({"packages/app/package.json": manifest(name="app")})
    project.commit({"packages/rates/shop.test.js": NODE_TESTS.replace("./shop.js", "rates")})

    assert project.replace(f"packages/rates/{BUG[0]}", *BUG[1:]).check().outcome == "refused test-fails"


def test_verify_is_preferred_and_its_linter_sees_the_real_code(shop):
    scripts = {"test": "node --test", "lint": "! grep -E 'var |redfirst' shop.js", "verify": "npm run lint && npm test"}
    shop.replace(*BUG).commit({"package.json": manifest(scripts=scripts)})

    assert shop.replace(*FIX).check().outcome == "proven"
    assert shop.append("shop.js", "var unused;\n").check().outcome == "refused verify-fails"


def test_a_script_that_calls_no_runner_is_refused(shop):
    assert "verify-cannot-fail" in shop.write({"package.json": manifest("echo ok")}).check().outcome


def test_a_script_never_installs(shop):
    scripts = {"pretest": "npm install left-over --offline", "test": "node --test"}
    shop.replace(*BUG).commit({"package.json": manifest(scripts=scripts)})

    assert shop.replace(*FIX).check().outcome == "proven"


def test_tests_that_are_built_first(shop):
    script = "mkdir -p dist && cp *.js dist/ && node --test dist/"
    shop.replace(*BUG).commit({"package.json": manifest(script), ".gitignore": "dist/"})

    report = shop.replace(*FIX).check()

    assert (report.outcome, report["red_first"]) == ("proven", ["shop.test.js::postage::is free from fifty"])


def test_crlf_a_byte_order_mark_and_wide_characters(shop):
    text = dedent(SHOP).replace("if (", "/* 😀é */ if (").replace("\n", "\r\n").encode("utf-8-sig")
    shop.commit({"shop.js": text.replace(b">=", b">")})

    report = shop.write({"shop.js": text}).check()

    assert report.outcome == "proven"
    assert {branch["pinned"] for branch in report["branches"]} == {True}


def test_a_function_moved_to_another_file(shop):
    shop.commit({"shop.test.js": NODE_TESTS.replace("* as shop", "{ shipping }").replace("shop.shipping", "shipping")})
    shop.write({"shop.js": None, "lib/post.js": SHOP}).replace("shop.test.js", "./shop.js", "./lib/post.js")

    assert shop.check().outcome == "proven"


@pytest.mark.parametrize(
    ("check", "outcome"), [("equal(run(), '490')", "proven"), ("ok(run())", "needs-human test-idle")]
)
def test_a_new_test_that_reaches_the_code_in_a_child_process(shop, check, outcome):
    shop.commit({"cli.js": "import { shipping } from './shop.js';\nprocess.stdout.write(`${shipping(1)}`);"})
    test = f"""
        import assert from 'node:assert';
        import {{ execSync }} from 'node:child_process';
        import test from 'node:test';
        const run = () => execSync('node cli.js').toString();
        test('prints', () => assert.{check});
    """

    assert shop.write({"cli.test.js": test}).check().outcome == outcome


def test_ts_nocheck_that_hides_an_error(shop):
    config = '{"compilerOptions": {"checkJs": true, "lib": ["es5"], "types": []}, "files": ["shop.js"]}'
    install(shop).commit({"tsconfig.json": config})
    shop.write({"shop.js": f"// @ts-nocheck\n{dedent(SHOP)}export const free = shipping.from;\n"})

    assert shop.check().outcome == "needs-human check-suppressed"


def test_missing_dependencies_are_named(shop, monkeypatch):
    shop.commit({"package.json": manifest("vitest run")})
    monkeypatch.setenv(
        "PATH", os.pathsep.join(p for p in os.environ["PATH"].split(os.pathsep) if "node_modules" not in p)
    )

    assert "Install the project's dependencies" in shop.replace(*BUG).check().outcome


def test_another_runner_through_junit_still_gets_knock_outs(shop):
    config = '[commands]\ntest = "node --test --test-reporter=junit --test-reporter-destination={junit}"\n'
    shop.commit({".redfirst/config.toml": config})

    assert (
        shop.replace("shop.js", "  return 490", "  if (total < 9) return 1;\n  return 490").check().verdict == "refused"
    )


def test_javascript_that_only_python_tests_surround_goes_to_a_human(project):
    project.commit(PYTHON_SHOP | {"static/shop.js": SHOP})

    assert project.replace("static/shop.js", "490", "590").check().outcome == "needs-human not-checked-here"


@pytest.mark.parametrize(("check", "outcome"), [("=== 429", "proven"), ("< 500", "refused code-unpinned")])
def test_a_test_that_only_notices_a_missing_response_pins_nothing(shop, check, outcome):
    test = f"""
        import assert from 'node:assert';
        import test from 'node:test';
        import {{ refuse }} from './api.js';
        test('refuses', () => {{
          let status;
          refuse({{ status: (code) => ({{ end: () => (status = code) }}) }});
          assert.ok(status {check});
        }});
    """
    shop.write({"api.js": "export function refuse(res) {\n  res.status(429).end();\n}", "api.test.js": test})

    assert shop.check().outcome == outcome


def test_a_check_that_the_top_package_hands_to_its_members_still_counts(project):
    workspace(project, "npm", scripts={"lint": "! grep 'var ' shop.js"})
    project.replace("package.json", "npm test", "npm run lint --workspaces --if-present && npm test").commit()

    assert project.append("packages/rates/shop.js", "var unused;\n").check().outcome == "refused verify-fails"


def test_the_first_tests_of_a_project(project):
    need_node()
    project.commit({"package.json": manifest()})
    project.write({"package.json": manifest("node --test"), "shop.js": SHOP, "shop.test.js": NODE_TESTS})

    assert project.check().outcome == "proven"


def test_a_void_function_must_have_its_effect_checked(shop):
    install(shop).commit({"package.json": manifest("vitest --globals"), "shop.test.js": "test('a', () => {});"})
    code = "export const save = (store: { put(n: number): void }): void => store.put(1);"
    test = "import { save } from './save';\ntest('saves', () => expect(save({ put() {} })).toBeUndefined());"

    assert shop.write({"save.ts": code, "save.test.ts": test}).check().outcome == "refused code-unpinned"


def test_a_row_that_goes_with_its_behaviour_is_a_question(shop):
    rows = "for (const [n, cost] of [[1, 490], [5000, 0]]) it(`${n}`, () => assert.equal(shop.shipping(n), cost));"
    shop.commit({"shop.test.js": dedent(NODE_TESTS).partition("describe(")[0] + rows})
    shop.write({"shop.js": "export function shipping(total) { return 490; }"})

    assert shop.replace("shop.test.js", ", [5000, 0]", "").check().outcome == "needs-human behaviour-removed"


@pytest.mark.parametrize(("check", "outcome"), [("=== 7", "proven"), ("> 0", "refused code-unpinned")])
def test_an_instance_is_pinned_through_its_methods(shop, check, outcome):
    shop.commit({"sum.js": "class Sum { #n = 0; add(n) { this.#n += n; return this } async end() { return this.#n } }"})
    shop.append("sum.js", "\nexport const start = () => new Sum().add(2);")
    shop.append("shop.test.js", f"it('adds', async () => assert.ok(await start().add(5).end() {check}));")

    assert shop.append("shop.test.js", "import { start } from './sum.js';").check().outcome == outcome


def test_init_names_the_runner_and_the_commands_as_they_are_typed(shop):
    scripts = {"test": "node --test", "lint": "eslint ."}
    shop.commit({"package.json": manifest(scripts=scripts), "pnpm-lock.yaml": "", "tsconfig.json": "{}"})

    assert "Tests: node --test in ./, through `pnpm run test`" in shop.run("init", "--yes", "--host", "claude").stdout
    assert "- Lint and types: `pnpm run lint`\n" in (shop.root / "AGENTS.md").read_text()


def test_a_slow_build_is_not_taken_for_a_hung_test(shop):
    slow = "grep -q '>= 5000' shop.js || sleep 1.5; node --test"
    shop.replace(*BUG).commit({"package.json": manifest(slow), ".redfirst/config.toml": "timeout = 1\n"})

    assert shop.replace(*FIX).check()["red_first"] == ["shop.test.js::postage::is free from fifty"]
