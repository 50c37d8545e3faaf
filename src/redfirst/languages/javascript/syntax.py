"""The node kinds of JavaScript and TypeScript, and how to spell their knock-outs."""

import re
from collections.abc import Iterator, Sequence

from redfirst.languages.base import MEMBER, Tokens
from redfirst.languages.grammar.source import Node, Source
from redfirst.languages.grammar.table import HOLE, REACHED, Edit, Grammar
from redfirst.languages.javascript.imports import imported

_DIALECTS = {"ts": "typescript", "mts": "typescript", "cts": "typescript", "tsx": "tsx"}
_NAMED_BY = {
    **{"variable_declarator": "name", "pair": "key", "assignment_expression": "left"},
    **{"field_definition": "property", "public_field_definition": "name"},
}
_CASTS = ("as_expression", "satisfies_expression")
# A handler's result is what it passes to these. Were the call dropped, any test would notice the missing answer.
_ANSWERS = re.compile(
    r"(res|resp|response|reply)(\.\w+)*\.(status|sendStatus|code|writeHead|json|send|write|end|redirect|render)"
    r"|cb|callback|done|resolve"
)
# `return next()` is there for what it does. Nobody reads its result.
_HANDS_OVER = re.compile(rf"{_ANSWERS.pattern}|next|reject|dispatch|(this\.)?(set|on)[A-Z]\w*")
_SHORTHANDS = {"shorthand_property_identifier": "<pair>", "shorthand_property_identifier_pattern": "<pair_pattern>"}
_DOTTED = re.compile(r"[\w$.]+")
_SCALARS = ("number", "string", "template_string", "true", "false", "unary_expression", "object")


class Syntax(Grammar):
    functions = (
        *("function_declaration", "function_expression", "arrow_function", "method_definition"),
        *("generator_function_declaration", "generator_function"),
    )
    classes = ("class_declaration", "abstract_class_declaration", "class")
    constants = ("variable_declarator", "field_definition", "public_field_definition")
    members = ("class_body",)
    importers = ("import_statement", "variable_declarator")
    blocks = ("statement_block", "else_clause")
    ifs = ("if_statement",)
    ternaries = ("ternary_expression",)
    loops = ("for_statement", "for_in_statement", "while_statement", "do_statement")
    cases = ("switch_case", "switch_default")
    tries = ("try_statement",)
    catches = ("catch_clause",)
    returns = ("return_statement",)
    throws = ("throw_statement",)
    calls = ("call_expression", "new_expression")
    argument_lists = ("arguments",)
    assignments = ("assignment_expression", "augmented_assignment_expression", "update_expression")
    declarations = ("lexical_declaration", "variable_declaration")
    binaries = ("binary_expression",)
    strings = ("string", "template_string")
    interpolations = ("template_substitution",)
    numbers = ("number",)
    collections = ("array", "object", "pair")
    silent = (
        *("import_statement", "type_annotation", "type_arguments", "type_parameters", "type_predicate_annotation"),
        *("asserts_annotation", "interface_declaration", "type_alias_declaration", "ambient_declaration"),
        *("function_signature", "accessibility_modifier", "override_modifier", "empty_statement"),
        *("method_signature", "abstract_method_signature", "index_signature", "implements_clause"),
    )
    transparent = (
        *("parenthesized_expression", "expression_statement", "non_null_expression", "type_assertion", *_CASTS),
        *("formal_parameters", "required_parameter", "optional_parameter"),
    )
    bindings = (
        *(("variable_declarator", "name"), ("for_in_statement", "left"), ("catch_clause", "parameter")),
        *(("required_parameter", "pattern"), ("optional_parameter", "pattern"), ("arrow_function", "parameter")),
        *(("formal_parameters", ""), ("array_pattern", ""), ("rest_pattern", ""), ("assignment_pattern", "left")),
        ("pair_pattern", "value"),
    )
    noise = ("const", "let", "var", "as", "satisfies", "readonly")

    nothing = ("null", "undefined")
    equality = ("equals", "isEqual", "asymmetricMatch")
    for_display = re.compile(r"^\[?(k?[iI]nspect(Custom|Symbol)?|customInspect\w*|custom\W*|toStringTag)\]$")  # symbols
    logging = re.compile(rf"{Grammar.logging.pattern}|^console\.(debug|info|warn|error|trace|log)$|^(debug|log)$")
    destructive = re.compile(
        r"(^|\.)((rm|rmdir|unlink|rimraf|emptyDir)(Sync)?|removeSync|dropDatabase|flush(all|All|db|Db))$"
        r"|^(fs|fse|fsExtra)\.remove$|^process\.kill$"
    )
    impossible = re.compile(
        r"(return |throw )?(assertNever|assertUnreachable|unreachable)\(|const \w+: never\b"
        r"|throw new \w*Error\(.(?i:not (yet )?implemented|unreachable)|(console\.)?assert[.(]"
    )
    platform = re.compile(
        r"process\.(platform|versions?|arch)\b|os\.platform\(|\bis(Win|Mac|Deno|Bun)\w*|typeof (Deno|Bun)\b"
        r"|(istanbul|[cv]8) ignore"
    )
    test_detection = re.compile(r"VITEST(_\w+)?|JEST_WORKER_ID|NODE_TEST_CONTEXT|__vitest_\w+|TEST_WORKER_INDEX")
    sorts = re.compile(r"sort|toSorted")
    sleeping = re.compile(r"sleep|delay|waitForTimeout|setTimeout")

    def parse(self, path: str, content: bytes) -> Source:
        return Source(path, content, _DIALECTS.get(path.rpartition(".")[2].lower(), "javascript"))

    def name(self, node: Node) -> str:
        parent = node.parent
        if node.kind in self.constants:
            found = node.field(_NAMED_BY[node.kind])
        elif parent and parent.kind in _NAMED_BY:
            found = parent.field(_NAMED_BY[parent.kind])
        else:
            found = node.field("name")
        found = found and (found.field("property") or found)
        return found.text.strip("'\"") if found and not found.kind.endswith("_pattern") else ""

    def parameters(self, function: Node) -> list[Node]:
        lone = function.field("parameter")
        return [lone] if lone else super().parameters(function)

    def defaults(self, function: Node) -> list[Node]:
        holders = (node for one in self.parameters(function) for node in one.walk(_holds_names))
        given = (node.field("right") or node.field("value") for node in holders if node.part("="))
        return [value for value in given if value]

    def is_bound(self, name: Node) -> bool:
        """`[a] = b` sets a name that is declared somewhere else."""
        holders = (outer.kind for outer in name.ancestors() if not outer.kind.endswith("_pattern"))
        return super().is_bound(name) and next(holders, "") != "assignment_expression"

    def is_silent(self, node: Node) -> bool:
        parent = node.parent
        if node.kind in self.silent or not parent:
            return node.kind in self.silent
        if parent.kind in (*_CASTS, "non_null_expression"):
            return node is not parent.children[0]
        return (node.kind == "?" and parent.kind == "optional_parameter") or (
            node.kind == "jsx_text" and node.text.isspace() and "\n" in node.text
        )

    def respelled(self, node: Node) -> list[Node | str] | None:
        if node.kind in _SHORTHANDS:
            return [_SHORTHANDS[node.kind], MEMBER, node.text, "$" * node.kind.endswith("_pattern") + node.text, ";"]
        is_key = node.kind == "string" and node.parent is not None and node.parent.field("key") is node
        return [MEMBER, node.text[1:-1]] if is_key and node.text[1:-1].isidentifier() else None

    def hints(self, node: Node) -> Tokens:
        if node.kind == "method_definition":
            words = (word for child in node.children if not child.named for word in child.kind.split())
            return tuple(f"<{word}>" for word in words if word in ("get", "set", "static"))
        if node.kind == "arrow_function" and self.name(node):
            inside = node.walk(lambda part: part.kind == node.kind or part.kind not in self.functions)
            return ("<outer_this>",) * any(not one.children and one.text in ("this", "arguments") for one in inside)
        if node.kind == "object" and _is_argument(node):
            # The callee chose these keys. In quotes, they are not taken for functions that were merely renamed.
            values = (part.field("value") or part for part in node.parts)
            return tuple(repr(self.name(value)) for value in values if value.kind in self.functions)
        return ()

    def imported(self, node: Node) -> Iterator[tuple[str, Tokens]]:
        return imported(node)

    def is_described(self, node: Node) -> bool:
        if node.kind == "assignment_expression":
            return node.parts[-1].kind in self.functions
        if node.kind == "identifier":
            return node.parent is not None and node.parent.kind == "internal_module"
        if node.kind in ("export_statement", "export_specifier"):
            return node.part("type") is not None
        return super().is_described(node) or (node.kind == "variable_declarator" and any(imported(node)))

    def probe(self, block: Node | None, statements: Sequence[Node]) -> tuple[Node, Edit] | None:
        if block or self.is_value(statements[0]):
            return block or statements[0], Edit(HOLE, REACHED, "entry")
        # The switch puts braces round it, which would hide what it declares.
        node = next((one for one in statements if one.kind.endswith("_statement")), None)
        return (node, Edit(HOLE, REACHED, "statements")) if node else None

    def is_value(self, statement: Node) -> bool:
        return statement.parent is not None and statement.parent.kind == "arrow_function"

    def returned(self, node: Node) -> list[Node]:
        if node.kind in ("return_statement", "yield_expression"):
            return node.parts[:1]
        given = self.arguments(node) if _ANSWERS.fullmatch(self.callee(node)) else []
        return [one for one in given if one.kind not in ("spread_element", *self.functions, *self.nothing)]

    def emptied(self, statements: Sequence[Node], function: Node) -> str | None:
        return None if len(statements) == 1 and self._answers(statements[0]) else ""

    def _answers(self, node: Node) -> bool:
        chain = node.walk(lambda part: part.kind not in ("arguments", *self.blocks, *self.ifs, *self.functions))
        return any(part.kind in self.calls and self.returned(part) for part in chain)

    def callee(self, node: Node) -> str:
        if node.kind not in self.calls:
            return ""
        if _DOTTED.fullmatch(text := node.parts[0].text):
            return text
        return super().callee(node).replace(".?..", ".")  # `?.` is a named node

    def is_logging(self, statement: Node) -> bool:
        is_statement = statement.kind == "expression_statement" or self.is_value(statement)
        return is_statement and bool(self.logging.search(self.callee(self.bare(statement))))

    def is_excluded(self, node: Node) -> bool:
        condition = node.field("condition") if node.kind in self.ifs else None
        return condition is not None and condition.text == "(import.meta.vitest)"

    def nearby(self, value: Node, function: Node) -> Iterator[Edit]:
        """Types are known only at run time, so `switch.js` works out what is near."""
        node = self.bare(value)
        node = node.parts[0] if node.kind == "await_expression" else node
        declared = function.field("return_type")
        is_void = node.kind in self.calls and declared and re.fullmatch(r": *(Promise<void>|void)", declared.text)
        if (is_void or _HANDS_OVER.fullmatch(self.callee(node))) and not self._answers(node):
            nothing = "Promise.resolve()" if declared and "Promise" in declared.text else "undefined"
            yield Edit(nothing, "nothing, and {} is not called")
        yield Edit(f"near({HOLE})", "a value near {}", "near")
        if node.kind.startswith("jsx_"):
            yield Edit(f"resized({HOLE})", "nothing in place of {}", "resized")
        elif node.kind not in _SCALARS:
            yield Edit(f"resized({HOLE})", "{} with one item more or fewer", "resized")

    def opposite(self, value: Node, function: Node) -> Iterator[Edit]:
        if len(self.parameters(function)) == 2:
            yield from super().opposite(value, function)

    def must_stay(self, statement: Node) -> bool:
        node = self.bare(statement)
        return node.kind == "string" or self.callee(node) == "super" or super().must_stay(statement)

    def allows(self, node: Node, replacement: str) -> bool:
        parent, statement = node.parent, node.inside(("expression_statement",))
        if statement and statement.start == node.start:
            return False  # without semicolons, a switch's bracket would continue the line above
        if not parent or parent.kind == "jsx_attribute" or parent.field("arguments") is node:
            return False
        return not (parent.parent and self.callee(parent.parent) in ("require", "import"))

    def detects_tests(self, node: Node) -> bool:
        asks = node.kind == "unary_expression" and node.text in ("typeof jest", "typeof vi")
        return asks or super().detects_tests(node)

    def may_be_default(self, function: Node) -> bool:
        return function.kind == "method_definition"


def _is_argument(node: Node) -> bool:
    around = (
        outer.kind for outer in node.ancestors() if outer.kind not in ("object", "pair", "array", *JS.transparent)
    )
    return next(around, "") == "arguments"


def _holds_names(node: Node) -> bool:
    return node.kind.endswith(("_pattern", "_parameter"))


JS = Syntax()
