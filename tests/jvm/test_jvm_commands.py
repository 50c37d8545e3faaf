"""When the build tool is started, and with what. A script stands in for it, since only the calls matter here."""

import math
from types import SimpleNamespace

import pytest
from jvm_support import CODE, SHOP, TESTS, need_maven, pom

from redfirst.runners.base import Job
from redfirst.runners.jvm.builds import Builder
from redfirst.runners.jvm.tool import BuildTool, Built, Fork

TEST = "package shop; class ShopTest { @Test void free() { assertEquals(0, new Shop().shipping(5000)); } }"
WRAPPER = """
    echo "$@" >> %s
    for module in %s; do
        mkdir -p $module/target/surefire-reports
        echo '<testsuite><testcase classname="shop.ShopTest" name="free"/></testsuite>' \\
            > $module/target/surefire-reports/TEST-shop.xml
    done
"""


def test_the_profiles_of_the_verify_command_reach_narrow_runs(project):
    """Without its profiles this build gives no results, and that would be an error."""
    need_maven()
    wrapper = '    case "$*" in *till,fast*) ;; *) exit 1 ;; esac' + WRAPPER % ("/dev/null", ".")
    config = '[commands]\ntest = "sh mvnw test -P till,fast"\n'
    project.commit({"mvnw": wrapper, "pom.xml": pom(), ".redfirst/config.toml": config, CODE: SHOP, TESTS: TEST})

    assert project.replace(CODE, "490", "590").check().outcome == "refused code-untested"


def test_a_run_of_one_module_does_not_stand_for_a_change_to_two(project, tmp_path):
    need_maven()
    calls = tmp_path / "calls"
    listed = "<packaging>pom</packaging><modules><module>a</module><module>b</module></modules>"
    project.write({"mvnw": WRAPPER % (calls, "a"), "pom.xml": pom(name="top", rest=listed), f"a/{TESTS}": TEST})
    project.write({f"{module}/pom.xml": pom(name=module) for module in "ab"})
    first = project.commit({f"{module}/{CODE}": SHOP for module in "ab"})
    project.append(f"b/{CODE}", "// reworded\n").commit()
    project.append(f"a/{CODE}", "// reworded\n")

    project.check()
    project.check("--base", first)

    assert [call.split("-pl ")[1].split()[0] for call in calls.read_text().splitlines()] == ["a", "a,b"]


class Tool(BuildTool):
    output = "target"

    def role(self, path):
        return "code"

    def built(self, job):
        return Built(sources=self.sources(job) | {CODE: "as it was"}, complete=True)


@pytest.mark.parametrize(("made_from", "by_javac"), [("Shop", False), ("Till", True)])
def test_javac_does_not_stand_in_where_a_processor_wrote_code_from_the_changed_class(
    project, tmp_path, made_from, by_javac
):
    need_maven()
    project.write(
        {CODE: SHOP, "target/generated-sources/annotations/Mapper.java": f"class Mapper {{ {made_from} x; }}"}
    )
    checkout = SimpleNamespace(root=project.root, kept=tmp_path, out=tmp_path, temp=tmp_path)
    fork = Fork("", "", "", [str(project.root / "target/classes")], [])

    build = Builder(Tool(None, "", [""]), Job(checkout, [], math.inf, 60), [fork], {}).build([], None)

    assert (build is not None) == by_javac
