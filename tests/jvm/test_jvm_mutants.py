"""Which knock-outs a method gets, and that they all compile together."""

import subprocess
from textwrap import dedent

from jvm_support import need_maven

from redfirst.languages.jvm import java, kotlin
from redfirst.runners.jvm.launcher import INJECT

SOURCE = dedent("""
    import java.util.*;

    class Order {
        private final int size;
        private final String names[];

        Order(int size) {
            if (size < 0) throw new IllegalArgumentException();
            this.size = size + 1;
            names = new String[size];
        }

        String label(Object o, String prefix) {
            if (!(o instanceof String text)) return prefix + o;
            int number;
            try {
                number = Integer.parseInt(text);
            } catch (NumberFormatException e) {
                throw new IllegalStateException(e);
            }
            return switch (number + size) {
                case 0 -> "none";
                case 1 -> throw new IllegalStateException();
                default -> { yield prefix + text; }
            };
        }

        void each(List<String> items) {
            while (true) {
                items.forEach(item -> System.out.println(item));
                if (items.isEmpty()) break;
                items.remove(0);
            }
        }

        void quietly(List<String> items) {
            try {
                items.clear();
            } catch (IllegalStateException e) {
            } catch (RuntimeException e) {
                e.printStackTrace();
            }
        }

        static class Builder {
            private int size;

            Builder size(int size) {
                this.size = size;
                return this;
            }

            Builder single() {
                return size(1);
            }
        }
    }
""").encode()


def functions():
    return {function.name: function for function in java.read_code("Order.java", SOURCE, [range(1, 99)]).functions}


def test_a_fluent_method_can_be_pinned_by_its_effect_alone():
    def edits(name):
        return [mutant.edit for mutant in functions()[name].branches[0].knockouts]

    assert "`this.size = size;` is dropped" in edits("Order.Builder.size")
    assert "returns `this` in place of `size(1)`" in edits("Order.Builder.single")


def test_a_constructor_is_held_to_what_it_computes():
    knockouts = functions()["Order.Order"].branches[0].knockouts

    assert [mutant.edit for mutant in knockouts] == ["assigns a value near `size + 1`"]


def test_a_kotlin_call_that_cannot_return_is_knocked_out_as_a_throw_is():
    source = b"""
fun size(node: Any?): Int {
    if (node == null) error("none")
    if (node !is String) wrong("no text")
    if (node == "") log.error("empty")
    return node.length
}

fun wrong(why: String): Nothing = throw Exception(why)
"""
    branches = kotlin.read_code("Size.kt", source, [range(1, 99)]).functions[0].branches

    assert [branch.knockouts[0].replacement for branch in branches[1:3]] == ["throw Error()"] * 2
    assert not branches[3].knockouts


def test_a_kotlin_extension_that_cannot_return_is_a_throw_too():
    source = b"""
fun size(node: Any?): Int {
    val found = when (node) {
        null -> "none".trim().wrong()
        else -> 1
    }
    return found
}

fun String.wrong(): Nothing = throw Exception(this)
"""
    branches = kotlin.read_code("Size.kt", source, [range(1, 99)]).functions[0].branches

    assert branches[1].knockouts[0].replacement == "throw Error()"


def test_a_nearby_value_reaches_through_wrappers_and_survives_a_cycle(tmp_path):
    need_maven()
    (tmp_path / "Try.java").write_text("""package redfirst;
        class Try {
            Try self = this, again = this, inner;
            int value;

            public static void main(String[] args) {
                Try top = new Try(), last = top;
                for (int level = 0; level < 5; level++) last = last.inner = new Try();
                for (Try one = top; one != last; one = one.inner) one.self = one.again = null;
                System.out.print(((Try) Nearby.near(top)).inner.inner.inner.inner.inner.value);
            }
        }""")
    subprocess.run(["javac", "-d", ".", "Try.java", INJECT / "Nearby.java"], cwd=tmp_path, check=True)

    assert subprocess.check_output(["java", "redfirst.Try"], cwd=tmp_path, text=True) == "1"


def test_all_mutants_compile_at_once(tmp_path):
    need_maven()
    found = functions().values()
    assert [len(branch.probes) for branch in functions()["Order.quietly"].branches] == [0, 1, 1]
    mutants = [
        m
        for f in found
        for m in (*f.mutants, *(m for branch in f.branches for m in (*branch.knockouts, *branch.probes)))
    ]
    (tmp_path / "Order.java").write_bytes(java.mutate(SOURCE, list({mutant.id: mutant for mutant in mutants}.values())))

    done = subprocess.run(["javac", "Order.java"], cwd=tmp_path, capture_output=True, text=True)

    assert len(mutants) > 25
    assert done.returncode == 0, done.stderr
