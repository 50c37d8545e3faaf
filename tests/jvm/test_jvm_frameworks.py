"""Other test frameworks and plugins, each with the real build tool."""

from jvm_support import CODE, JUNIT4, JUNIT5, SHOP, TESTS, dependencies, need_maven, pom

BUGGY = SHOP.replace(">= 5000", "> 5000")
OLDER = "3.5.4"  # from 3.6 on, Surefire takes no suite file, and runs JUnit 4 beside 5
FAILSAFE = """<plugin><artifactId>maven-failsafe-plugin</artifactId><version>3.7.0</version>
  <configuration><includes><include>**/*Flow.java</include></includes>
    <environmentVariables><TILL>open</TILL></environmentVariables></configuration>
  <executions><execution><goals><goal>integration-test</goal><goal>verify</goal></goals></execution></executions>
</plugin>"""
FLOW = "src/test/java/shop/TillFlow.java"
FLOW_TESTS = """
    package shop;

    class TillFlow {
        @org.junit.jupiter.api.Test
        void open() {
            org.junit.jupiter.api.Assertions.assertEquals("open", System.getenv("TILL"));
        }
    }
"""
JUNIT4_TESTS = """
    package shop;

    public class OldTest {
        @org.junit.Test
        public void free() {
            org.junit.Assert.assertEquals(0, new Shop().shipping(5000));
        }
    }
"""
TESTNG_TESTS = """
    package shop;

    import org.testng.annotations.*;

    public class ShopTest {
        @DataProvider
        Object[][] rows() {
            return new Object[][] {{5000, "a (b) [c]"}, {9000, "d"}};
        }

        @Test(dataProvider = "rows")
        public void free(int total, String label) {
            org.testng.Assert.assertEquals(new Shop().shipping(total), 0);
        }
    }
"""


def test_testng_rows_count_once_and_its_suite_file_is_runner_config(project):
    need_maven()
    listed = "<configuration><suiteXmlFiles><suiteXmlFile>all.xml</suiteXmlFile></suiteXmlFiles></configuration>"
    build = pom(dependencies("org.testng:testng:7.13.0")).replace("3.7.0</version>", f"{OLDER}</version>{listed}")
    suite = '<suite name="s"><test name="t"><classes><class name="shop.ShopTest"/></classes></test></suite>'
    project.commit({"pom.xml": build, "all.xml": suite, CODE: SHOP, TESTS: TESTNG_TESTS})
    project.replace("pom.xml", "<version>1<", "<version>2<")

    report = project.check()

    assert (report.outcome, report["unchecked"]) == ("proven", [])
    assert [run["passed"] for run in report["runs"] if run["cell"] == "green"] == [2]

    project.replace("all.xml", "ShopTest", "Other")
    assert {"path": "all.xml", "role": "runner"} in project.audit()["files"]


def test_failsafe_runs_once_its_tests_are_touched(project):
    """They pass only under Maven, and are all that pins the code."""
    need_maven()
    build = pom(dependencies(JUNIT5), plugins=FAILSAFE)
    project.commit({"pom.xml": build, CODE: BUGGY, FLOW: FLOW_TESTS})
    project.write({CODE: SHOP})
    more = "void free() { open(); org.junit.jupiter.api.Assertions.assertEquals(0, new Shop().shipping(5000)); }"
    project.replace(FLOW, "class TillFlow {", f"class TillFlow {{ @org.junit.jupiter.api.Test {more}")

    report = project.check()

    assert (report.outcome, report["unchecked"]) == ("proven", [])
    assert report["red_first"] == [f"{FLOW}::TillFlow::free"]


def test_a_dependency_that_silences_tests_is_not_proven(project):
    need_maven()
    old = "src/test/java/shop/OldTest.java"
    before, after = (pom(dependencies(JUNIT4, *more)).replace("3.7.0", OLDER) for more in ([], [JUNIT5]))
    project.commit({"pom.xml": before, CODE: SHOP, old: JUNIT4_TESTS, TESTS: JUNIT4_TESTS})
    project.commit({TESTS: JUNIT4_TESTS.replace("OldTest", "ShopTest")})
    moved = JUNIT4_TESTS.replace("OldTest", "ShopTest").replace("junit.Test", "junit.jupiter.api.Test")
    project.write({"pom.xml": after, TESTS: moved})

    report = project.check()

    assert ("test-not-run", old) in [(finding["id"], finding["path"]) for finding in report["findings"]]
