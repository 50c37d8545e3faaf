"""What our launcher settles by itself, and what it leaves to the build tool."""

from jvm_support import CODE, JUNIT5, TESTS, dependencies, need_maven, pom

SHOP = """
    package shop;

    public class Shop {
        int count(int[] items) {
            if (items.length == 0) {
                return Errors.fail("no items");
            }
            return items.length;
        }

        int tax(int total) { return total / 5; }

        int refund() { return Errors.fail("no refunds"); }

        int idle() { return 7; }

        int price(String text) { return Integer.parseInt(text) * 10; }
    }

    class Errors {
        static int fail(String why) { throw new IllegalStateException(why); }
    }
"""
SHOP_TESTS = """
    package shop;

    import static org.junit.jupiter.api.Assertions.*;

    import org.junit.jupiter.api.Test;

    class ShopTest {
        static Object[][] carts() { return new Object[][] {{new int[] {4, 5}, 2}}; }

        @org.junit.jupiter.params.ParameterizedTest
        @org.junit.jupiter.params.provider.MethodSource("carts")
        void counts(int[] items, int count) { assertEquals(count, new Shop().count(items)); }

        @Test void empty() { assertThrows(IllegalStateException.class, () -> new Shop().count(new int[0])); }

        @Test void priceless() { assertThrows(NumberFormatException.class, () -> new Shop().price("x")); }

        @Test void taxed() { assertTrue(new Shop().tax(100) > 0); }

        @Test void refunds() { try { new Shop().refund(); } catch (Throwable any) {} }

        @Test void onlyUnderMaven() { assertEquals("open", System.getenv("TILL")); }
    }
"""
OPEN = "<configuration><environmentVariables><TILL>open</TILL></environmentVariables></configuration>"


def test_array_rows_and_calls_that_throw_are_judged_with_no_more_starts_of_maven(project, tmp_path):
    """Maven makes the whole run, and one to learn that the test which needs it reaches no mutant."""
    need_maven()
    build = pom(dependencies(JUNIT5)).replace("3.7.0</version>", f"3.7.0</version>{OPEN}")
    before = (
        SHOP.replace('"no ', '"')
        .replace("/ 5", "/ 4")
        .replace("7", "6")
        .replace("10", "9")
        .replace("length;", "length + 0;")
    )
    wrapper = f'echo "$@" >> {tmp_path}/calls; exec mvn "$@"\n'
    project.commit({".gitignore": "target/\n", "mvnw": wrapper, "pom.xml": build, CODE: before, TESTS: SHOP_TESTS})

    report = project.write({CODE: SHOP}).check()

    found = {(one["id"], one["line"]) for one in report["findings"]}
    assert found == {("code-unpinned", 11), ("code-unpinned", 13), ("code-untested", 15), ("code-untested", 17)}
    assert [branch["line"] for branch in report["branches"] if branch["pinned"]] == [4, 5]
    assert len((tmp_path / "calls").read_text().splitlines()) == 2
