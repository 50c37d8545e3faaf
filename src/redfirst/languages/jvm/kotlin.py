"""Kotlin."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache, partial
from itertools import pairwise

from redfirst.languages.grammar import code
from redfirst.languages.grammar.shape import scope
from redfirst.languages.grammar.source import Node
from redfirst.languages.grammar.table import Claim
from redfirst.languages.jvm import assertions, harness, table
from redfirst.languages.jvm.table import Jvm

# Appended to a mutated file, so that it compiles with no change to the build. As an object it is ready before the
# file's own properties are, and `@PublishedApi` lets inline functions call it.
_BRIDGE = """
@Suppress("UNCHECKED_CAST") @PublishedApi internal object %s {
    private val probe = Class.forName("redfirst.Probe").getField("INSTANCE").get(null)
    public fun on(id: Int): Boolean = (probe as java.util.function.IntPredicate).test(id)
    public fun <T> near(id: Int, value: T): T =
        (probe as java.util.function.BiFunction<Int, Any?, Any?>).apply(id, value) as T
}
"""
_UNNAMED = {"anonymous_initializer": "init", "secondary_constructor": "constructor"}


class Kotlin(Jvm):
    dialect = "kotlin"
    functions = ("function_declaration", "getter", "setter", "lambda_literal", "anonymous_function", *_UNNAMED)
    classes = ("class_declaration", "object_declaration")
    constants = ("property_declaration",)
    members = ("class_body",)
    importers = ("import_header",)
    blocks = ("function_body", "statements", "control_structure_body")
    ifs = ("if_expression",)
    loops = ("for_statement", "while_statement", "do_while_statement")
    cases = ("when_entry",)
    tries = ("try_expression",)
    catches = ("catch_block",)
    calls = ("call_expression",)
    argument_lists = ("call_suffix",)
    assignments = ("assignment",)
    declarations = ("property_declaration",)
    binaries = tuple(
        f"{kind}_expression"
        for kind in ("comparison", "equality", "conjunction", "disjunction", "additive", "multiplicative")
    )
    strings = ("string_literal",)
    interpolations = ("interpolated_expression", "interpolated_identifier")
    numbers = ("integer_literal", "long_literal", "real_literal", "hex_literal")
    silent = ("import_list", "package_header", "type_parameters")
    transparent = ("parenthesized_expression",)
    bindings = (("variable_declaration", ""), ("parameter", ""))
    bridge = _BRIDGE
    statement_switch = "if (%s) { %s } else { %s }"
    expression_switch = "(if (%s) (%s) else (%s))"
    other_error = "throw Error()"
    narrowing = re.compile(r"\b(null|is|isNullOr\w+)\b")

    def name(self, node: Node) -> str:
        if node.kind in ("getter", "setter"):
            # On a line of its own an accessor follows its property; on the same line it is a part of it.
            near = (part for outer in node.ancestors() for part in reversed((outer, *outer.parts)))
            owner = next((part for part in near if part.kind in self.constants and part.start < node.start), None)
            return node.kind[:3] + (self.name(owner).capitalize() if owner else "")
        holder = node.part("variable_declaration") or node
        found = holder.part("simple_identifier", "type_identifier")
        return _UNNAMED.get(node.kind) or (found.text.strip("`") if found else "")

    def parameters(self, function: Node) -> list[Node]:
        found = function.part("function_value_parameters", "lambda_parameters")
        return found.parts if found else []

    def defaults(self, function: Node) -> list[Node]:
        found = function.part("function_value_parameters")
        return [value for sign, value in pairwise(found.children if found else ()) if sign.kind == "="]

    def is_return(self, node: Node) -> bool:
        return node.kind == "jump_expression" and node.text.startswith("return")

    def is_throw(self, node: Node) -> bool:
        """Or a call that cannot return, on which later code relies as it does on a `throw`."""
        if name := self.leaf(node):
            called = "." * bool(self.receiver(node)) + name
            return called == "error" or called in _never_return(node.source.text)
        return node.kind == "jump_expression" and node.text.startswith("throw")

    def returned(self, node: Node) -> list[Node]:
        return [part for part in super().returned(node) if part.kind != "label"]

    def is_value(self, statement: Node) -> bool:
        valueless = ("jump_expression", *self.assignments, *self.declarations, *self.loops, "function_declaration")
        return statement.kind not in valueless and not self.is_throw(statement) and self._is_used(statement)

    def _is_used(self, node: Node) -> bool:
        parent = node.parent
        if not parent or (parent.kind in self.blocks and parent.parts[-1] is not node):
            return False
        if parent.kind == "function_body":
            return parent.part("=") is not None
        if parent.kind == "lambda_literal":
            return _is_expression(self, self.statements(node)[-1])
        if parent.kind in (*self.blocks, *self.ifs, *self.cases, *self.tries, *self.catches, "when_expression"):
            return self._is_used(parent)
        return parent.kind not in (*self.loops, *_UNNAMED, "finally_block", "source_file")

    def leaf(self, node: Node) -> str:
        if node.kind not in self.calls:
            return ""
        called = self._called(node)
        return (called.parts[-1] if called.kind == "navigation_expression" else called).text.strip("?.` \t\r\n")

    def receiver(self, call: Node) -> Node | None:
        called = self._called(call) if call.kind in self.calls else call
        return called.parts[0] if called.kind == "navigation_expression" and called is not call else None

    def arguments(self, call: Node) -> list[Node]:
        """With a trailing lambda."""
        if call.kind not in self.calls:
            return []
        lists = (part for part in call.parts[-1].parts if part.kind != "type_arguments")
        found = [one for part in lists for one in (part.parts if part.kind == "value_arguments" else [part])]
        return [*self.arguments(call.parts[0]), *(one.parts[-1] for one in found if one.parts)]

    def _called(self, call: Node) -> Node:
        """`f(1) { }` may be parsed as a call of a call."""
        return self._called(call.parts[0]) if call.parts[0].kind in self.calls else call.parts[0]

    def must_stay(self, statement: Node) -> bool:
        return self.leaf(statement) == "contract"

    def allows(self, node: Node, replacement: str) -> bool:
        declaration = node.inside(self.constants)
        joins = node.kind == "additive_expression" and not any(part.kind in self.numbers for part in node.parts)
        is_constant = declaration is not None and "const " in declaration.header
        return not (joins or is_constant) and super().allows(node, replacement)

    def emptied(self, statements: Sequence[Node], function: Node) -> str | None:
        last = statements[-1]
        if self.leaf(last).startswith(("require", "check")) and re.search(r"(?i)null|\bis\b", last.text):
            return None  # later code relies on its smart cast
        if self.is_throw(last) and self._is_used(last):
            return self.other_error
        return (
            None
            if last.kind == "when_expression" and function.kind == "lambda_literal"
            else super().emptied(statements, function)
        )

    def gives_result(self, function: Node) -> bool:
        return function.kind == "lambda_literal" or function.part(":", "=") is not None

    def blanks(self, node: Node) -> Iterator[str]:
        if node.kind in self.declarations and not (node.part("=", "property_delegate") or "lateinit" in node.text):
            yield self.name(node)

    def may_be_default(self, function: Node) -> bool:
        owner = function.inside(self.classes)
        return bool(re.search(r"\b(open|override|interface)\b", function.header + (owner.header if owner else "")))

    def claims(self, node: Node) -> Iterator[Claim]:
        is_head = node.parent and node.parent.kind in self.calls  # the outer call has all the arguments
        return iter(()) if is_head else assertions.claims(self, node)

    def swallows(self, outer: Node, assertion: Node) -> bool:
        return self.leaf(outer) == "runCatching" and bool(outer.parent and outer.parent.kind == "statements")


@lru_cache(1)
def _never_return(text: str) -> set[str]:
    """An extension is there with a dot too, as it is called on a receiver."""
    found = re.findall(r"\bfun +(?:[\w<>?]+(\.))?(\w+)\([^{}()]*\)\s*:\s*Nothing\b(?!\?)", text)
    return {spelling for dot, name in found for spelling in (name, dot + name)}


def _is_expression(grammar: Kotlin, node: Node) -> bool:
    """The last `if` or `when` of a lambda may be a mere statement."""
    if node.kind not in (*grammar.ifs, *grammar.tries, "when_expression"):
        return True
    complete = node.kind in grammar.tries or any(part.part("else") for part in (node, *node.parts))
    return complete and not any(part.kind in grammar.assignments for part in scope(grammar, [node], lambdas=False))


GRAMMAR = Kotlin()
SUFFIXES = (".kt",)
SUPPRESSION = table.SUPPRESSION
read_code = partial(code.read_code, GRAMMAR)
read_harness = partial(harness.read_harness, GRAMMAR)
plant_failure = partial(harness.plant_failure, GRAMMAR, 'if (System.nanoTime() != 0L) throw AssertionError("planted")')
follow = harness.follow
mutate = partial(table.mutate, GRAMMAR)
