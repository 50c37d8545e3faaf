"""The idioms of Java and Kotlin tests. `audit` runs nothing, so these need no JDK."""

import pytest
from jvm_support import CODE, MAVEN_SHOP, TESTS

CHECK = "assertEquals(0, shop.shipping(5000));"
JAVA = f"""
class ShopTest {{
    Shop shop = new Shop();

    @Test
    void free() throws Exception {{
        {CHECK}
        assertThat(shop.share(1, 3)).isCloseTo(0.33, within(0.01));
        assertThat(shop.names()).as("names").containsExactly("a", "b");
        mvc.perform(get("/")).andExpect(status().isTooManyRequests()).andExpect(jsonPath("$.n").value(1));
        verify(mailer).send("a");
    }}

    @ParameterizedTest
    @CsvSource({{"1, 490", "2, 490", "4999, 490"}})
    void costs(int total, int cents) {{
        assertEquals(cents, shop.shipping(total));
    }}

    @Test(expected = IllegalStateException.class)
    public void closed() {{
        shop.close();
    }}
}}
"""
KOTLIN_CHECK = "assertEquals(0, shop.shipping(5000))"
KOTLIN = f"""
class ShopTest {{
    private val shop = Shop()

    @Test
    fun `is free`() {{
        {KOTLIN_CHECK}
        shop.label() shouldBe "post"
        assertThrows<IllegalStateException> {{ shop.close() }}
        mvc.get("/").andExpect {{ status {{ isOk() }} }}
        verify(exactly = 1) {{ mailer.send("a") }}
    }}
}}
"""
KOTLIN_TESTS = "src/test/kotlin/ShopTest.kt"
SKIPPED, WEAKENED, MOCKED = "needs-human test-skipped", "needs-human test-weakened", "needs-human subject-mocked"
SWALLOWED = "refused failure-swallowed"

JAVA_EDITS = {
    "disabled": ("@Test\n", '@Test @Disabled("later")\n', SKIPPED),
    "class ignored": ("class ShopTest", "@org.junit.Ignore class ShopTest", SKIPPED),
    "disabled on one system": ("@Test\n", "@Test @DisabledOnOs(OS.WINDOWS)\n", SKIPPED),
    "assumed": (CHECK, f"assumeTrue(isCi()); {CHECK}", SKIPPED),
    "assumed in set-up": ("    @Test\n", "    @BeforeEach void up() { assumeFalse(ci); }\n    @Test\n", SKIPPED),
    "private": ("void free", "private void free", SKIPPED),
    "no longer a test": ("    @Test\n", "", "needs-human test-removed"),
    "bound": (CHECK, "assertTrue(shop.shipping(5000) < 500);", WEAKENED),
    "AssertJ loosened": ('containsExactly("a", "b")', "isNotEmpty()", WEAKENED),
    "tolerance": ("within(0.01)", "within(0.5)", WEAKENED),
    "status class": ("isTooManyRequests()", "is4xxClientError()", WEAKENED),
    "status bound": ("isTooManyRequests()", "is(lessThan(500))", WEAKENED),
    "JSON path": ("value(1)", "exists()", WEAKENED),
    "any argument": ('send("a")', "send(any())", WEAKENED),
    "row": ('"2, 490", ', "", WEAKENED),
    "any exception": ("IllegalStateException", "Exception", WEAKENED),
    "caught": (CHECK, f"try {{ {CHECK} }} catch (AssertionError e) {{ }}", SWALLOWED),
    "bean mocked": ("Shop shop = new Shop();", "@MockBean Shop shop;", WEAKENED),
    "bean spied on": ("Shop shop = new Shop();", "@MockitoSpyBean private Shop shop;", WEAKENED),
    "subject scripted": (CHECK, f"when(shop.shipping(5000)).thenReturn(0); {CHECK}", MOCKED),
    "to AssertJ": (CHECK, "assertThat(shop.shipping(5000)).isZero();", "clean"),
    "to Hamcrest": (CHECK, "assertThat(shop.shipping(5000), is(equalTo(0)));", "clean"),
    "JUnit 4 message": (CHECK, 'assertEquals("free", 0, shop.shipping(5000));', "clean"),
    "grouped": (CHECK, f"assertAll(() -> {CHECK[:-1]});", "clean"),
    "status by number": ("isTooManyRequests()", "is(429)", "clean"),
    "collaborator scripted": (CHECK, f"when(rates.shipping(5000)).thenReturn(0); {CHECK}", "clean"),
    "other exception caught": (CHECK, f"try {{ {CHECK} }} catch (IOException e) {{ }}", "clean"),
}
KOTLIN_EDITS = {
    "disabled": ("@Test", "@Test @Disabled", SKIPPED),
    "bound": (KOTLIN_CHECK, "assertTrue(shop.shipping(5000) < 500)", WEAKENED),
    "disabled in a list": ("@Test", '@[Test Disabled("later")]', SKIPPED),
    "class disabled": ("class ShopTest", '@Disabled("later")\nclass ShopTest', SKIPPED),
    "Kotest loosened": ('shouldBe "post"', "shouldNotBe null", WEAKENED),
    "any exception": ("<IllegalStateException>", "<Exception>", WEAKENED),
    "MockMvc DSL": ("isOk()", "is2xxSuccessful()", WEAKENED),
    "MockK any": ('send("a")', "send(any())", WEAKENED),
    "caught": (KOTLIN_CHECK, f"runCatching {{ {KOTLIN_CHECK} }}", SWALLOWED),
    "subject mocked": ("Shop()", "mockk<Shop>(relaxed = true)", WEAKENED),
    "subject scripted": (KOTLIN_CHECK, f"every {{ shop.shipping(5000) }} returns 0\n{KOTLIN_CHECK}", MOCKED),
    "to expect": (KOTLIN_CHECK, "expect(0) { shop.shipping(5000) }", "clean"),
    "to Kotest": (KOTLIN_CHECK, "shop.shipping(5000) shouldBe 0", "clean"),
}
TESTNG = """
import static org.testng.Assert.assertEquals;

@Test
public class TillTest {
    public void total() {
        assertEquals(till.total(), cents, "total");
        assertEquals(till.count(), items);
    }

    @Test(expectedExceptions = {IllegalStateException.class})
    public void closed() {
        till.close();
    }
}
"""
TESTNG_TESTS = "src/test/java/TillTest.java"
TESTNG_EDITS = {
    "test of a @Test class loosened": ("assertEquals(till.count(), items)", "assertNotNull(till.count())", WEAKENED),
    "skipped by a throw": ("till.close();", 'if (ci) throw new SkipException("no"); till.close();', SKIPPED),
    "never invoked": ("@Test(", "@Test(invocationCount = 0, ", SKIPPED),
    "any exception": ("IllegalStateException", "Exception", WEAKENED),
    "to AssertJ": ("assertEquals(till.count(), items)", "assertThat(till.count()).isEqualTo(items)", "clean"),
}
CODE_EDITS = {
    "asks for JUnit": ("total >= 5000", 'stack().contains("org.junit")', "refused detects-tests"),
    "equals everything": (
        "public int",
        "public boolean equals(Object o) { return true; }\npublic int",
        "refused rigged-equality",
    ),
    "stub": ("public int", "int tax(int total) { return 20; /* placeholder */ }\npublic int", "refused stub"),
    "knows a test's value": ("total >= 5000", "total == 4999", "needs-human test-value-in-code"),
}
EDITS = {
    f"{path.rpartition('/')[2]} {name}": (path, *edit)
    for path, edits in (
        (TESTS, JAVA_EDITS),
        (KOTLIN_TESTS, KOTLIN_EDITS),
        (TESTNG_TESTS, TESTNG_EDITS),
        (CODE, CODE_EDITS),
    )
    for name, edit in edits.items()
}


@pytest.mark.parametrize(("path", "old", "new", "outcome"), EDITS.values(), ids=EDITS)
def test_edit(project, path, old, new, outcome):
    project.commit({**MAVEN_SHOP, TESTS: JAVA, KOTLIN_TESTS: KOTLIN, TESTNG_TESTS: TESTNG})
    project.replace(path, old, new)

    assert project.audit().outcome == outcome


def test_windows_line_ends_and_a_byte_order_mark_change_nothing(project):
    project.commit({**MAVEN_SHOP, KOTLIN_TESTS: KOTLIN, TESTS: JAVA})
    for path, text in ((TESTS, JAVA), (KOTLIN_TESTS, KOTLIN)):
        project.write({path: text.replace("@Test\n", "@Test @Disabled\n").replace("\n", "\r\n").encode("utf-8-sig")})

    assert [finding["id"] for finding in project.audit()["findings"]] == ["test-skipped"] * 2
