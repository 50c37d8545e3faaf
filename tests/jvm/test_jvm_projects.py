"""Builds of other shapes. Each start of a build tool costs seconds, so each test covers several things."""

import os

from jvm_support import CODE, GRADLE, JUNIT4, JUNIT5, MAVEN_SHOP, SHOP, SHOP_TESTS, TESTS, dependencies, need_maven, pom
from support import need

PARENT = "<parent><groupId>shop</groupId><artifactId>top</artifactId><version>1</version></parent>"
TILL = """
    package till;

    public class Till {
        public static int total(int goods) {
            return goods + new shop.Shop().shipping(goods);
        }
    }
"""
TILL_TESTS = """
    package till;

    public class TillTest {
        @org.junit.Test
        public void freeFromFifty() {
            org.junit.Assert.assertEquals(5000, Till.total(5000));
        }
    }
"""
MODULES = {
    f"core/{CODE}": SHOP.replace(">= 5000", "> 5000"),
    "app/src/main/java/till/Till.java": TILL,
    "app/src/test/java/till/TillTest.java": TILL_TESTS,
}


def test_maven_modules_with_junit_4_an_old_surefire_and_a_wrapper(project, tmp_path):
    need_maven()
    listed = (
        "<packaging>pom</packaging><modules><module>core</module><module>app</module><module>far</module></modules>"
    )
    project.commit(
        {
            **MODULES,
            "mvnw": f'echo "$@" >> {tmp_path}/calls; exec mvn "$@"\n',
            "pom.xml": pom(dependencies(JUNIT4), name="top", rest=listed),
            "core/pom.xml": pom(name="core", rest=PARENT),
            "app/pom.xml": pom(dependencies("shop:core:1", scope="compile"), name="app", rest=PARENT),
            "far/pom.xml": pom(name="far", rest=PARENT),
            "far/src/main/java/Far.java": "This module is not affected, and would not compile.",
        }
    )
    for module in ("", "core/", "app/"):
        project.replace(f"{module}pom.xml", "3.7.0", "2.12.4")  # the default of Maven 3.8
        project.replace(f"{module}pom.xml", "release>25", "release>11")
    # As an old Spring does, the test reads a class file. Its eighth byte is 55 for Java 11.
    version = 'assert shop.Shop.class.getResourceAsStream("Shop.class").readAllBytes()[7] == 55;'
    project.replace("app/src/test/java/till/TillTest.java", "Fifty() {", f"Fifty() throws Exception {{ {version}")
    project.commit()
    project.replace(f"core/{CODE}", "> 5000", ">= 5000")

    report = project.check()

    assert report.outcome == "proven"
    assert report["red_first"] == ["app/src/test/java/till/TillTest.java::TillTest::freeFromFifty"]
    assert {branch["pinned"] for branch in report["branches"]} == {True}
    assert len((tmp_path / "calls").read_text().splitlines()) == 1


def test_a_pom_that_ignores_failures_is_refused(project):
    need_maven()
    project.commit(MAVEN_SHOP)
    project.replace(
        "pom.xml", "<properties>", "<properties><maven.test.failure.ignore>true</maven.test.failure.ignore>"
    )

    assert project.check().outcome == "refused verify-cannot-fail"


def test_a_test_file_that_no_longer_compiles_hides_no_regression_in_another(project):
    need_maven()
    other = "package shop; class OtherTest { @org.junit.jupiter.api.Test void old() { new Shop().old(); } }"
    with_old = SHOP.replace("public int", "void old() {}\n\n        public int")
    project.commit({**MAVEN_SHOP, CODE: with_old, "src/test/java/shop/OtherTest.java": other})
    project.write({CODE: SHOP.replace(">= 5000", "> 5000"), "src/test/java/shop/OtherTest.java": None})
    project.replace(TESTS, "shipping(5000)", "shipping(5001)")

    assert project.check().outcome == "refused regression-hidden replay-broken test-removed"


def test_a_new_junit_6_test_is_traced_to_code_that_it_does_not_name(project):
    """This Surefire reports a class by its display name."""
    need_maven()
    build = pom(dependencies("org.junit.jupiter:junit-jupiter:6.1.3"))
    rows = '@Nested @DisplayName("from $50.") @org.junit.jupiter.params.ParameterizedClass @ValueSource(ints = {1, 2})'
    tests = SHOP_TESTS.replace("@Nested", rows).replace("FromFifty {", "FromFifty { FromFifty(int row) {}")
    tests = tests.replace("class ShopTest", '@DisplayName("The shop") class ShopTest')
    project.commit({**MAVEN_SHOP, "pom.xml": build, TESTS: tests, "src/main/java/till/Till.java": TILL})
    by_name = 'till.Till.class.getMethod("to" + "tal", int.class).invoke(null, 10)'
    new = f"@Test void exact() throws Exception {{ assertEquals(500, {by_name}); }}\n"
    new += f"@Test void idle() throws Exception {{ assertNotNull({by_name}); }}\n"
    project.replace(TESTS, "@Nested", f"{new}@Nested")

    report = project.check()

    assert [finding["message"].split()[0] for finding in report["findings"]] == ["ShopTest::idle"]
    assert report.outcome == "needs-human test-idle"


def test_gradle_modules(project, monkeypatch):
    need((GRADLE / "gradle").exists(), "Gradle")
    monkeypatch.setenv("PATH", f"{GRADLE}{os.pathsep}{os.environ['PATH']}")
    script = "plugins { id 'java-library' }\nrepositories { mavenCentral() }\n"
    jupiter = f"testImplementation '{JUNIT5}'; testRuntimeOnly 'org.junit.platform:junit-platform-launcher'"
    project.commit(
        {
            **MODULES,
            f"core/{TESTS}": SHOP_TESTS,
            ".gitignore": "build/\n.gradle/\n",
            "gradle.properties": "org.gradle.jvmargs=-XX:TieredStopAtLevel=1 -XX:+UseSerialGC\n",
            "settings.gradle": "include 'core', 'app'\n",
            "core/build.gradle": f"{script}dependencies {{ {jupiter} }}\ntest {{ useJUnitPlatform() }}\n",
            "app/build.gradle": f"{script}dependencies {{ api project(':core'); testImplementation '{JUNIT4}' }}\n"
            "testing.suites { slowTest(JvmTestSuite) { useJUnit(); dependencies { implementation project() } } }\n",
        }
    )
    slow = "app/src/slowTest/java/till/SlowTest.java"
    project.commit({slow: TILL_TESTS.replace("TillTest", "SlowTest")})
    project.write({"core/build/classes/java/main/shop/Shop.class": "The user's own output stays behind."})
    project.replace(f"core/{CODE}", "> 5000", ">= 5000")

    report = project.check()

    assert report.outcome == "proven"
    assert sorted(test.partition("::")[2] for test in report["red_first"]) == [
        "ShopTest::FromFifty::free",
        "TillTest::freeFromFifty",
    ]
    assert [note.partition(":")[0] for note in report["unchecked"]] == [slow]

    project.git("checkout", ".")
    project.append(
        "core/build.gradle", "test { ignoreFailures = true; exclude '**/Shop*'; failOnNoDiscoveredTests = false }\n"
    )
    project.append(slow, "// A touched suite runs.\n")
    report = project.check()

    assert "bent-to-green" in report.outcome
    assert slow in {finding["path"] for finding in report["findings"]}


def test_kotlin(project):
    need_maven()
    goals = "".join(
        f"<execution><id>{g}</id><goals><goal>{g}</goal></goals></execution>" for g in ("compile", "test-compile")
    )
    plugin = (
        "<plugin><groupId>org.jetbrains.kotlin</groupId><artifactId>kotlin-maven-plugin</artifactId>"
        f"<version>2.5.0</version><executions>{goals}</executions></plugin>"
    )
    folders = (
        "<sourceDirectory>src/main/kotlin</sourceDirectory><testSourceDirectory>src/test/kotlin</testSourceDirectory>"
    )
    libraries = dependencies(JUNIT5) + dependencies("org.jetbrains.kotlin:kotlin-stdlib:2.5.0", scope="compile")
    code, tests = "src/main/kotlin/Shop.kt", "src/test/kotlin/Tests.kt"
    project.commit({"pom.xml": pom(libraries, plugins=plugin, build=folders), code: "package shop\n"})
    project.write(
        {
            code: """
                package shop

                data class Quote(val cents: Int, val label: String)

                fun quote(total: Int?): Quote {
                    if (total == null) throw IllegalArgumentException("no total")
                    val cents = when {
                        total >= 5000 -> 0
                        else -> 490
                    }
                    return Quote(cents, "post")
                }

                fun tax(total: Int) = total / 5

                inline fun twice(of: () -> Int): Int = 2 * of()

                val TAX_OF_TEN = tax(10)

                fun collect(text: String, into: MutableList<Int>) {
                    try {
                        into.add(text.toInt())
                    } catch (e: NumberFormatException) {
                    } catch (e: IllegalStateException) {
                    }
                }
            """,
            tests: """
                package shop

                import org.junit.jupiter.api.Assertions.*
                import org.junit.jupiter.api.Test
                import org.junit.jupiter.api.assertThrows

                class ShopTest {
                    @Test
                    fun `is free (from fifty)`() {
                        assertEquals(listOf(Quote(490, "post"), Quote(0, "post")), listOf(4999, 5000).map { quote(it) })
                    }

                    @Test
                    fun `needs a total`() {
                        assertThrows<IllegalArgumentException> { quote(null) }
                    }

                    @Test
                    fun `has tax`() = assertTrue(tax(100) > 0)

                    @Test
                    fun `doubles with twice()`() = assertEquals(4, twice { 2 })

                    @Test
                    fun collects() {
                        val found = mutableListOf<Int>()
                        listOf("1", "x").forEach { collect(it, found) }
                        assertEquals(listOf(1), found)
                    }
                }
            """,
        }
    )

    report = project.check()

    assert report.outcome == "refused code-unpinned not-checked-here"
    assert {branch["line"]: branch["pinned"] for branch in report["branches"]} == {
        5: True,
        6: True,
        8: True,
        9: True,
        14: False,
        16: True,
        20: True,
        24: False,
    }
    assert f"{tests}::ShopTest::doubles with twice()" in {mutant["killed_by"] for mutant in report["mutants"]}
