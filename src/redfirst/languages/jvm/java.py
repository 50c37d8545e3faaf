"""Java."""

import re
from collections.abc import Iterator
from functools import partial

from redfirst.languages.base import Tokens
from redfirst.languages.grammar import code
from redfirst.languages.grammar.source import Node
from redfirst.languages.grammar.table import HOLE, Claim, Edit
from redfirst.languages.grammar.tokens import WIDTH
from redfirst.languages.jvm import assertions, harness, table
from redfirst.languages.jvm.table import Jvm

_PRIMITIVES = ("boolean", "byte", "short", "char", "int", "long", "float", "double")
_BOXES = ("Boolean", "Byte", "Short", "Character", "Integer", "Long", "Float", "Double")
_NUMBERS = {"short", "int", "long", "float", "double"}
# Appended to a mutated file, so that it compiles with no change to the build.
_BRIDGE = """
@SuppressWarnings("unchecked") final class %s {
    static final java.util.function.IntPredicate ON = (java.util.function.IntPredicate) probe();
    static final java.util.function.BiFunction<Integer, Object, Object> NEAR =
        (java.util.function.BiFunction<Integer, Object, Object>) ON;
    static Object probe() {
        try { return Class.forName("redfirst.Probe").getField("INSTANCE").get(null); }
        catch (ReflectiveOperationException error) { throw new LinkageError("no probe", error); }
    }
    static boolean on(int id) { return ON.test(id); }
    static int stop(int id) { if (on(id)) { throw new Error("another error"); } return id; }
    static <T> T near(int id, T value) { return (T) NEAR.apply(id, value); }
""" + "".join(
    f"    static {p} near(int id, {p} value) {{ return ({p}) NEAR.apply(id, value); }}\n" for p in _PRIMITIVES
)


class Java(Jvm):
    dialect = "java"
    functions = (
        "method_declaration",
        "constructor_declaration",
        "compact_constructor_declaration",
        "lambda_expression",
    )
    classes = ("class_declaration", "record_declaration", "enum_declaration", "interface_declaration", "enum_constant")
    constants = ("variable_declarator",)
    members = ("class_body", "interface_body", "enum_body_declarations", "annotation_type_body")
    importers = ("import_declaration",)
    blocks = ("block", "constructor_body")
    ifs = ("if_statement",)
    ternaries = ("ternary_expression",)
    loops = ("for_statement", "enhanced_for_statement", "while_statement", "do_statement")
    cases = ("switch_block_statement_group", "switch_rule")
    tries = ("try_statement", "try_with_resources_statement", "synchronized_statement")
    catches = ("catch_clause",)
    returns = ("return_statement", "yield_statement")
    throws = ("throw_statement",)
    calls = ("method_invocation", "object_creation_expression")
    argument_lists = ("argument_list",)
    assignments = ("assignment_expression", "update_expression")
    declarations = ("local_variable_declaration",)
    binaries = ("binary_expression",)
    strings = ("string_literal",)
    numbers = ("decimal_integer_literal", "hex_integer_literal", "decimal_floating_point_literal")
    collections = ("array_initializer",)
    silent = ("import_declaration", "package_declaration", "type_arguments", "type_parameters")
    bindings = (
        *(("variable_declarator", "name"), ("formal_parameter", "name"), ("catch_formal_parameter", "name")),
        *(("enhanced_for_statement", "name"), ("lambda_expression", "parameters"), ("inferred_parameters", "")),
    )
    bridge = _BRIDGE + "}\n"
    statement_switch = "{ if (%s) { %s } else { %s } }"
    expression_switch = "(%s ? (%s) : (%s))"
    other_error = "throw new Error();"
    narrowing = re.compile(r"instanceof\s+(final\s+)?[\w.]+(<.*>)?(\s+\w|\()")

    def name(self, node: Node) -> str:
        return "" if node.kind in self.constants and not node.field("value") else super().name(node)

    def is_silent(self, node: Node) -> bool:
        """What `var` and `final` change is no behaviour."""
        parent = node.parent
        if parent and parent.kind in (*self.declarations, "formal_parameter", "enhanced_for_statement"):
            return node.kind == "modifiers" or (parent.field("type") is node and not WIDTH.fullmatch(node.text))
        return node.kind in self.silent

    def hints(self, node: Node) -> Tokens:
        """`==` compares boxed numbers by identity."""
        compares = node.kind in self.functions and re.search(r"[=!]=(?!\s*null)", node.text)
        kinds = (kind.text for one in self.parameters(node) if (kind := one.field("type"))) if compares else ()
        return (*super().hints(node), *("<boxed>" for kind in kinds if kind in _BOXES))

    def may_be_statement(self, node: Node) -> bool:
        return node.named and not self.is_value(node)

    def is_value(self, statement: Node) -> bool:
        parent = statement.parent
        if parent and parent.kind == "switch_rule" and statement.kind == "expression_statement":
            switch = parent.inside(("switch_expression",))
            stands_alone = (*self.blocks, *self.cases, *self.ifs, *self.loops, "labeled_statement")
            return bool(switch and switch.parent and switch.parent.kind not in stands_alone)
        return bool(parent and parent.kind == "lambda_expression")

    def leaf(self, node: Node) -> str:
        found = node.field("name") or node.field("type") if node.kind in self.calls else None
        return found.text.partition("<")[0].rpartition(".")[2] if found else ""

    def receiver(self, call: Node) -> Node | None:
        return call.field("object") if call.kind in self.calls else None

    def nearby(self, value: Node, function: Node) -> Iterator[Edit]:
        # The body of `x -> f(x)` may have no value.
        is_call = value.parent is function and value.kind == "method_invocation"
        # A constructor that only keeps its arguments has nothing to get wrong.
        block = value.inside((*self.blocks, *self.ifs, *self.ternaries))
        is_kept = block and block.kind == "constructor_body" and value.kind not in (*self.binaries, *self.ternaries)
        if not is_call and _only_throws(value.source.text, self.leaf(value)):
            yield Edit(f"stop({HOLE})", "another error in place of {}", "throws")
        elif not (is_call or is_kept):
            yield from super().nearby(value, function)

    def allows(self, node: Node, replacement: str) -> bool:
        """A `+` may join text, so it is swapped only between what is plainly a number."""
        is_sum = node.kind in self.binaries and node.part("+") is not None
        return (not is_sum or all(map(self._is_number, node.parts))) and super().allows(node, replacement)

    def _is_number(self, node: Node) -> bool:
        node = self.bare(node)
        if node.kind in self.binaries:
            return not node.part("+") or all(map(self._is_number, node.parts))
        name = self.leaf(node) or node.text.rpartition(".")[2]
        if node.kind in self.numbers or name in ("length", "size"):
            return True
        declared = set(re.findall(rf"([\w>\]]+) +{re.escape(name)}\b", node.source.text)) - {"return"}
        return bool(declared & _NUMBERS) and not declared & {"String", "CharSequence", "Object", "var"}

    def must_stay(self, statement: Node) -> bool:
        is_late = statement.text.startswith(("super(", "this("))  # see `newer`
        return is_late or statement.kind == "explicit_constructor_invocation" or super().must_stay(statement)

    def gives_result(self, function: Node) -> bool:
        result = function.field("type")
        return function.kind == "lambda_expression" or bool(result and result.text != "void")

    def blanks(self, node: Node) -> Iterator[str]:
        is_final = node.kind == "field_declaration" and re.search(r"\bfinal\b", node.text)
        if is_final or node.kind in self.declarations:
            declared = (part for part in node.parts if part.kind in self.constants)
            yield from (part.parts[0].text for part in declared if not part.field("value"))
        elif node.kind == "formal_parameters" and node.parent and node.parent.kind == "record_declaration":
            yield from (self.name(part) for part in node.parts)

    def may_be_default(self, function: Node) -> bool:
        owner = function.inside(self.classes)
        return not owner or bool(re.search(r"\b(abstract|interface)\b|@Override", owner.header + function.header))

    def claims(self, node: Node) -> Iterator[Claim]:
        return assertions.claims(self, node)

    def guards(self, outer: Node, assertion: Node) -> bool:
        return outer.kind in self.functions and bool(
            (call := outer.inside(self.calls)) and self.leaf(call) in ("assumingThat", "ifPresent", "Thread")
        )


def _only_throws(text: str, name: str) -> bool:
    """Whether each method of this name in the file is a lone `throw`. No value is near a call of one."""
    head = rf"[\w>\]] +{re.escape(name)}\([^{{}}()]*\)[\w\s,.]*\{{\s*(throw )?"
    found = re.findall(head, text) if name else []
    return bool(found) and all(found)


GRAMMAR = Java()
SUFFIXES = (".java",)
SUPPRESSION = table.SUPPRESSION
read_code = partial(code.read_code, GRAMMAR)
read_harness = partial(harness.read_harness, GRAMMAR)
plant_failure = partial(
    harness.plant_failure, GRAMMAR, 'if (System.nanoTime() != 0) {\n\tthrow new AssertionError("planted");\n}'
)
follow = harness.follow
mutate = partial(table.mutate, GRAMMAR)
