"""Read a Go test file: its tests, tables, skips and assertions."""

import re
from collections.abc import Iterator

from msgspec.structs import replace

from redfirst.languages.base import Assertion, Harness, Mark, Strength, Test
from redfirst.languages.go.syntax import Go
from redfirst.languages.grammar.harness import NEGATED, comparison, read_test, truth
from redfirst.languages.grammar.source import Node, Source
from redfirst.languages.grammar.table import Claim
from redfirst.languages.grammar.tokens import spelled, tokens

_TEST_NAME = re.compile(r"(?!TestMain$)(Test|Fuzz|Example)(?![a-z])\w*")
_TESTER = r"(t+|tb|f|b|c|\w+\.(t|T|tb))"
_FAILS = re.compile(rf"{_TESTER}\.(Errorf?|Fatalf?|Fail|FailNow)")
_SKIPS = re.compile(rf"{_TESTER}\.Skip(f|Now)?")
_LIBRARY = re.compile(r"(?:assert|require|is|must|qt|s|suite|\w+\.(?:Require|Assert))\.(\w+?)f?")
_OUTPUT = re.compile(r"//\s*(?:Unordered o|O)utput:((?s:.*))\}")
_RELATIONS = {
    **dict.fromkeys(("Equal", "EqualValues", "Exactly", "Same", "DeepEqual", "JSONEq", "YAMLEq", "Eq"), "=="),
    **dict.fromkeys(("ElementsMatch", "EqualError", "ErrorIs", "Is", "Equals", "InDelta", "InEpsilon"), "=="),
    **{"NotEqual": "!=", "Greater": ">", "GreaterOrEqual": ">=", "Less": "<", "LessOrEqual": "<=", "IsType": "!="},
}
_LOOSE = ("NotNil", "NotEmpty", "NotZero", "Error", "Positive", "Negative", "NotPanics", "Implements")
_VALUES = {"Nil": "nil", "NoError": "nil", "NoErr": "nil", "NilError": "nil", "Empty": "empty", "Zero": "empty"}
_PARTIAL = re.compile(r"(Not)?(Error)?(Contains|Regexp|Subset|Len|As)|Panics\w*|Eventually|Has\w+fix|Match\w*")


class GoTests(Go):
    def claims(self, node: Node) -> Iterator[Claim]:
        condition, body = node.field("condition"), node.field("consequence")
        if condition and body and any(map(self._fails, self.statements(body))):
            yield from self._denial(condition, node)
        elif node.kind == "expression_statement" and self._fails(node):
            block = node.inside(("block",))
            if not (block and block.parent and block.parent.field("consequence") is block):
                yield Claim("this line", "is not reached", "", Strength.PARTIAL)
        elif node.kind in self.calls:
            yield from self._call(node)

    def guards(self, outer: Node, assertion: Node) -> bool:
        """A subtest that returns, or a loop that moves on, with no failure reported."""
        exits = {"func_literal": "return_statement", "for_statement": "continue_statement"}
        inside = outer.walk(lambda node: node is outer or node.kind != "func_literal") if outer.kind in exits else ()
        return any(
            node.kind == exits[outer.kind] and node.end <= assertion.start and not self._follows_failure(node)
            for node in inside
        )

    def is_return(self, node: Node) -> bool:
        return super().is_return(node) and not self._follows_failure(node)

    def _fails(self, statement: Node) -> bool:
        return bool(_FAILS.fullmatch(self.callee(self.bare(statement))))

    def _follows_failure(self, statement: Node) -> bool:
        return bool(statement.parent and any(map(self._fails, statement.parent.parts)))

    def _denial(self, condition: Node, check: Node) -> Iterator[Claim]:
        """What it says to fail when the condition holds."""
        node = self.bare(condition)
        operator = node.children[-2].text if node.kind in ("binary_expression", "unary_expression") else ""
        if operator == "||":
            yield from (claim for side in node.parts for claim in self._denial(side, check))
        elif operator in NEGATED:
            left, right = (_value_of(side, check) for side in node.parts)
            limit = self.literal(right)
            if "Abs" in self.leaf(left) and operator[0] == ">" and isinstance(limit, float | int):
                yield Claim(spelled(self, left), "==", "0", Strength.EXACT, limit)
            elif right.kind == "nil" and operator == "!=":  # no error says little of the result
                yield Claim(spelled(self, left), "==", "nil", Strength.PARTIAL)
            else:
                yield comparison(self, left, NEGATED[operator], right)
        elif operator == "!":
            call = self.bare(node.parts[0])
            name, given = self.leaf(call), self.arguments(call)
            if len(given) >= 2 and (name in _RELATIONS or _PARTIAL.fullmatch(name) or "equal" in name.lower()):
                yield comparison(self, given[0], name if _PARTIAL.fullmatch(name) else "==", given[1])
            else:
                yield from truth(self, call)
        else:
            never = any(side.kind == "false" for side in (node, *(node.parts if operator == "&&" else ())))
            yield Claim(spelled(self, node), "false", "", Strength.NONE if never else Strength.LOOSE)

    def _call(self, call: Node) -> Iterator[Claim]:
        """An assertion library, or a helper that is handed the test."""
        callee, given = self.callee(call), self.arguments(call)
        takes_test = bool(given and re.fullmatch(rf"{_TESTER}(\(\))?", given[0].text))
        given = given[takes_test:]
        name = found[1] if (found := _LIBRARY.fullmatch(callee)) else ""
        if re.match(r"(\w+\.)?(Expect|Eventually)\.(To|Should|NotTo|ToNot|ShouldNot)$", callee):
            yield Claim(spelled(self, call.parts[0]), "matches", spelled(self, call.parts[1]), Strength.PARTIAL)
        elif not given:
            return
        elif len(given) > 1 and name in _RELATIONS:
            subject, expected = given[:2] if name.startswith(("Great", "Less")) or "Error" in name else given[1::-1]
            margin = self.literal(given[2]) if name.startswith("In") and given[2:] else 0
            yield comparison(self, subject, _RELATIONS[name], expected, margin if isinstance(margin, float) else 0)
        elif name in ("True", "Assert", "Check"):
            yield from truth(self, given[0])
        elif name == "False":
            yield from self._denial(given[0], call)
        elif name in _LOOSE:
            yield Claim(spelled(self, given[0]), "!=", "nil", Strength.LOOSE)
        elif name in _VALUES:
            strength = Strength.PARTIAL if "Err" in name else Strength.EXACT
            yield Claim(spelled(self, given[0]), "==", _VALUES[name], strength)
        elif _PARTIAL.fullmatch(name) or (takes_test and call.parent and call.parent.kind == "expression_statement"):
            rest = ", ".join(spelled(self, one) for one in given[1:2])
            yield Claim(spelled(self, given[0]), self.leaf(call), rest, Strength.PARTIAL)


GRAMMAR = GoTests()


def read_harness(path: str, content: bytes) -> Harness:
    source = GRAMMAR.parse(path, content)
    source.check()
    harness, rest = Harness(), []
    variables = (one for node in source.root.parts if node.kind == "var_declaration" for one in node.walk(_is_list))
    tables = {GRAMMAR.name(one): one for one in variables if one.kind == "var_spec"}
    tags = [Mark(line, text, text.split(" ", 1)[1]) for line, text in constraints(source)]
    for node in source.root.parts:
        name = GRAMMAR.name(node) if node.kind in GRAMMAR.functions else ""
        if path.endswith("_test.go") and _TEST_NAME.fullmatch(name):
            harness.tests.append(_read(name, node, tables, tags))
            continue
        rest.append(node)
        harness.steers |= name in ("TestMain", "init")
        if name:
            harness.helpers.append(_read(name.replace(".", "::"), node, tables, []))
    harness.rest = tokens(GRAMMAR, rest)
    return harness


def constraints(source: Source) -> list[tuple[int, str]]:
    """The file's build constraint and its line, spelled the modern way."""
    package = source.root.part("package_clause")
    lines = [(number, source.line(number)) for number in range(1, package.line if package else 1)]
    old = [(n, text[10:].replace(" ", " || ").replace(",", " && ")) for n, text in lines if text[:10] == "// +build "]
    return [(n, text) for n, text in lines if text.startswith("//go:build ")] or [
        (n, f"//go:build {text}") for n, text in old
    ]


def _read(name: str, node: Node, tables: dict[str, Node], tags: list[Mark]) -> Test:
    used = [tables[word] for word in dict.fromkeys(re.findall(r"\w+", node.text)) if word in tables]
    test = read_test(GRAMMAR, name, node, node, used)
    # A check is a whole `if`; its first line says it all.
    test.assertions = [replace(one, text=one.text.partition("\n")[0].rstrip("\r {")) for one in test.assertions]
    test.skips = list(tags)
    for part in (part for holder in (node, *used) for part in holder.walk()):
        if _SKIPS.fullmatch(GRAMMAR.callee(part)):
            guard = part.inside(GRAMMAR.ifs)
            condition = guard and guard.field("condition")
            test.skips.append(part.mark(spelled(GRAMMAR, condition) if condition else ""))
        elif part.kind == "composite_literal" and _is_table(part, node):
            test.rows += (spelled(GRAMMAR, row) for row in part.parts[-1].parts)
    if name.startswith("Example") and (output := _OUTPUT.search(node.text)):
        wanted = " ".join(output[1].replace("//", " ").split())
        test.tokens += (wanted,)
        test.assertions.append(Assertion(node.line, f"// Output: {wanted}", "output", "==", wanted, Strength.EXACT))
    return test


def _is_table(literal: Node, function: Node) -> bool:
    """A slice or map that the test ranges over."""
    holder = literal.parent and (literal.parent.parent if literal.parent.kind == "expression_list" else literal.parent)
    if not holder or literal.parts[0].kind not in ("slice_type", "map_type", "implicit_length_array_type"):
        return False
    ranged = re.search(rf"\brange {re.escape(holder.parts[0].text)} \{{", function.text)
    return holder.kind == "range_clause" or (holder.kind in ("short_var_declaration", "var_spec") and bool(ranged))


def _is_list(node: Node) -> bool:
    return node.kind != "var_spec"


def _value_of(name: Node, check: Node) -> Node:
    """`f()` for the `got` of `if got := f(); …`."""
    start = check.field("initializer")
    if start and len(start.parts) == 2 and len(start.parts[0].parts) == len(start.parts[1].parts):
        pairs = zip(start.parts[0].parts, start.parts[1].parts, strict=True)
        return next((value for bound, value in pairs if bound.text == name.text), name)
    return name
