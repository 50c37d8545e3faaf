"""Go's syntax, and how its mutants are spelled. The runner supplies the `redfirst…` functions that they call."""

import re
from collections.abc import Iterator, Sequence
from itertools import takewhile

from redfirst.languages.base import Tokens
from redfirst.languages.go.errors import LOGGING, is_error_check, passes_error_on
from redfirst.languages.grammar.source import Node
from redfirst.languages.grammar.switches import KEY, on_one_line
from redfirst.languages.grammar.table import HOLE, OPPOSITE, REACHED, Edit, Grammar, Value
from redfirst.languages.grammar.tokens import WIDTH, tokens

_ON = f"redfirstOn({KEY})"
_SCALAR = re.compile(r"bool|string|byte|rune|u?int\d*|float\d+|time\.Duration")
_LOGICAL = ("==", "!=", "<", "<=", ">", ">=", "&&", "||", "!")
_TYPE_NAMES = ("type_identifier", "package_identifier")
_BINDERS = ("short_var_declaration", "range_clause", "parameter_declaration", "var_spec")
_DIRECTIVE = re.compile(r"//go:(embed|linkname) .*")


class Go(Grammar):
    dialect = "go"
    functions = ("function_declaration", "method_declaration", "func_literal")
    constants = ("const_spec", "var_spec", "type_spec")
    importers = ("import_spec",)
    blocks = ("block", "statement_list")
    ifs = ("if_statement",)
    loops = ("for_statement",)
    cases = ("expression_case", "type_case", "default_case", "communication_case")
    returns = ("return_statement",)
    calls = ("call_expression",)
    argument_lists = ("argument_list",)
    assignments = ("assignment_statement", "inc_statement", "dec_statement", "send_statement")
    declarations = ("short_var_declaration", "var_declaration")
    binaries = ("binary_expression",)
    strings = ("interpreted_string_literal", "raw_string_literal")
    numbers = ("int_literal", "float_literal")
    collections = ("literal_value", "literal_element", "keyed_element")
    silent = ("import_declaration", "package_clause")
    transparent = ("parenthesized_expression", "expression_statement", "expression_list", "literal_element")
    bindings = (("parameter_declaration", "name"), ("var_spec", "name"))

    nothing = ("nil",)
    equality = ("Equal", "Equals", "Is")
    for_display = re.compile(r"^GoString$")
    logging = LOGGING
    asking = re.compile(rf"{Grammar.asking.pattern}|log(ger)?\.(V|GetLevel|Level)$")
    failing = re.compile(r"\b(\w*[eE]rr\w*(\(\))? != nil|errors\.(Is|As)\w*)\b")
    destructive = re.compile(r"^(os\.Remove(All)?|os\.Truncate|(syscall|unix)\.(Kill|Unlink|Rmdir))$|\.RemoveAll$")
    impossible = re.compile(r"(?i)panic\(.{0,40}(unreachable|impossible|never|not reached|implemented)")
    platform = re.compile(r"\bruntime\.(GOOS|GOARCH|Version)\b")
    test_detection = re.compile(r"-?test\.(v|run|timeout|paniconexit0)|\.test(\.exe)?")
    sorts = re.compile(r"(Sort(ed)?(Stable)?|Min|Max)Func")
    comparing = re.compile(r"^(strings|bytes|slices)\.(Has(Pre|Suf)fix|Equal(Fold)?|Contains)$")

    def respelled(self, node: Node) -> list[Node | str] | None:
        if node.kind == "interface_type" and not node.parts:
            return ["any"]
        is_dropped = node.kind == "assignment_statement" and re.match(r"(_\s*,\s*)*_\s*=", node.text)
        return [*node.parts[-1].parts] if is_dropped else None

    def hints(self, node: Node) -> Tokens:
        """A method with a value for its receiver changes only a copy."""
        if node.kind not in self.functions:
            return ()
        receiver = node.field("receiver")
        widths = (f"<gives_{kind}>" for kind in _results(node) if WIDTH.fullmatch(kind))
        return (*["<pointer>"] * bool(receiver and "*" in receiver.text), *widths)

    def literal(self, node: Node) -> Value | None:
        bare = self.bare(node)
        is_octal = bare.kind == "int_literal" and re.fullmatch(r"0(_?[0-7])+", bare.text)
        return int(bare.text, 8) if is_octal else super().literal(node)

    def imported(self, node: Node) -> Iterator[tuple[str, Tokens]]:
        path, alias = node.parts[-1].text[1:-1], node.field("name")
        # The name is the package's own choice. By custom it is the path's last word, but for a version or a "go".
        usual = re.split(r"[/.-]", re.sub(r"([.-]go)?([/.]v\d+)?$", "", path, count=1))[-1]
        yield (alias.text.strip(".") if alias.text != "_" else "") if alias else usual, tuple(path.split("/"))

    def directives(self, member: Node) -> Iterator[tuple[Node, Tokens]]:
        specs = list(member.walk(lambda node: node.kind not in (*self.constants, *self.functions)))
        if member.kind == "const_declaration" and any(
            not spec.field("value") or "iota" in spec.text for spec in member.parts
        ):
            yield member, tokens(self, [member])  # each value depends on its place
        for spec in (node for node in specs if node.kind == "var_spec"):
            above = map(spec.source.line, range(spec.line - 1, 0, -1))
            comments = takewhile(lambda line: line.startswith("//") or not line, above)
            yield from ((spec, (self.name(spec), *line.split())) for line in comments if _DIRECTIVE.match(line))

    def passes_error_on(self, statement: Node) -> bool:
        return passes_error_on(self, statement)

    def probe(self, block: Node | None, statements: Sequence[Node]) -> tuple[Node, Edit] | None:
        if block or statements[0].kind == ":":
            return (block.children if block else statements)[0], Edit(f"{HOLE} {_ON};", REACHED, "statements")
        return statements[0], Edit(f"{_ON}; {HOLE}", REACHED, "statements")

    def name(self, node: Node) -> str:
        receiver = node.field("receiver")
        owner = next((one.text for one in receiver.walk() if one.kind == "type_identifier"), "") if receiver else ""
        return f"{owner}." * bool(owner) + super().name(node)

    def is_bound(self, name: Node) -> bool:
        listed = name.parent
        if listed and listed.kind == "expression_list" and listed.parent:
            return listed.parent.part(":=") is not None and listed.parent.parts[0] is listed
        return super().is_bound(name)

    def returned(self, node: Node) -> list[Node]:
        if not self.is_return(node) or self.passes_error_on(node):
            return []
        values = node.parts[0].parts if node.parts else []
        # With no value to change, the statement stands in, so that its own branch is emptied.
        return [value for value in reversed(values) if value.kind != "nil"] or [node]

    def is_throw(self, node: Node) -> bool:
        return self.callee(node) in ("panic", "errors.New", "fmt.Errorf")

    def must_stay(self, statement: Node) -> bool:
        """With a jump to where the code would go anyway."""
        if statement.text in ("continue", "return"):
            outer = statement.inside((*self.loops, *self.functions))
            goes_on = outer is not None and (outer.kind in self.loops) == (statement.text == "continue")
            return outer is not None and goes_on and not outer.field("result") and _is_last(statement, outer)
        return statement.kind == "fallthrough_statement" or super().must_stay(statement)

    def may_be_default(self, function: Node) -> bool:
        return function.kind == "method_declaration"

    def detects_tests(self, node: Node) -> bool:
        if node.kind in self.strings:
            return super().detects_tests(node) and bool(re.search(r"\bflag\.Lookup|\bos\.(Args|Exec)", node.header))
        return self.callee(node) == "testing.Testing"

    def nearby(self, value: Node, function: Node) -> Iterator[Edit]:
        listed, types = value.parent, _results(function)
        if not (listed and listed.parent and self.is_return(listed.parent) and types):
            return
        if len(listed.parts) == len(types):
            types = [types[listed.parts.index(value)]]
        if types == ["error"]:
            yield Edit(f"func() error {{ if {_ON} {{ return nil }}; return {HOLE} }}()", "nil in place of {}")
            return
        ways = [("near", "a value near {}"), ("resized", "{} with an item fewer, or its fields cleared")]
        for form, words in ways[: 1 if all(_SCALAR.fullmatch(one) or one == "error" for one in types) else 2]:
            call = f"redfirst{form.title()}({KEY}, "
            if _is_shadowed(function):
                if len(types) == 1:
                    yield Edit(f"redfirstPass({KEY}, redfirst{form.title()}, {HOLE})", words, form)
                continue
            given = ", ".join(f"r{at} {kind}" for at, kind in enumerate(types))
            plain, copies = (", ".join(f"{letter}{at}" for at in range(len(types))) for letter in "rc")
            # Only the copies escape to the heap, so that a test which counts allocations sees none of ours.
            change = f"{copies} := {plain}; {call}{copies.replace('c', '&c')}); return {copies}"
            body = f"if {_ON} {{ {change} }}; return {plain}"
            yield Edit(f"func({given}) ({', '.join(types)}) {{ {body} }}({HOLE})", words, form)

    def is_comparison(self, function: Node) -> bool:
        return bool(re.match(r"func \(\w+ \*?(\S+)\) (Compare|Cmp)\(\w+ \*?\1\) int\b", function.text))

    def opposite(self, value: Node, function: Node) -> Iterator[Edit]:
        if _results(function) == ["int"] and not self.is_return(value):
            yield Edit(f"redfirstOpposite({KEY}, {HOLE})", OPPOSITE)

    def emptied(self, statements: Sequence[Node], function: Node) -> str | None:
        if self.passes_error_on(statements[0]):
            return None
        types = _results(function)
        if not (types and _may_end(statements[-1], function)):
            return f"if !{_ON} {{ {HOLE} }}"
        values = [f"*new({kind})" for kind in types]
        if all(self.is_return(one) or self.is_logging(one) for one in statements):  # it is as empty as can be
            if types[-1] != "error":
                return None
            values[-1] = "redfirstError"
        return f"if {_ON} {{ return {', '.join(values)} }}; {HOLE}"

    def swapped(self, node: Node, text: str) -> tuple[Node, str] | None:
        """Go has no conditional expression, so the switch goes round the nearest condition or statement."""
        if not node.inside(self.functions) or node.inside(("const_declaration", "array_type")):
            return node, text
        if self.passes_error_on(node) or (node.parent and is_error_check(self, node.parent)):
            return None
        for host in (node, *node.ancestors()):
            source = host.source.text
            other = on_one_line(source[host.start : node.start] + text + source[node.end : host.end])
            if other is None or host.kind in self.blocks:
                break
            if any(child.kind in _LOGICAL for child in host.children):
                return host, f"({_ON} && ({other}) || !{_ON} && ({HOLE}))"
            if not (host.parent and host.parent.kind == "statement_list"):
                continue
            if host.kind in (*self.returns, *self.assignments, "expression_statement"):
                return host, f"if {_ON} {{ {other} }} else {{ {HOLE} }}"
            if host.kind == "short_var_declaration" and not re.search(r"\w\(|<-", re.sub(r"\blen\(", "", other)):
                return host, f"{HOLE}; if {_ON} {{ {other.replace(':=', '=', 1)} }}"
        return node, text


def _results(function: Node) -> list[str]:
    result = function.field("result")
    if not result:
        return []
    found = []
    for one in result.parts if result.kind == "parameter_list" else [result]:
        kind = one.field("type") if one.kind == "parameter_declaration" else one
        names = len(one.parts) - 1 if one.kind == "parameter_declaration" else 0
        found += [re.sub(r"\s*\n\s*", "; ", (kind or one).text).replace("{;", "{")] * max(names, 1)
    return found


def _is_shadowed(function: Node) -> bool:
    """Whether a variable may have taken a name that the result types are spelled with, as `url` does in `*url.URL`."""
    result = function.field("result")
    words = {node.text for node in result.walk() if node.kind in _TYPE_NAMES} if result else set()
    holders = (node for node in function.walk() if node.kind in _BINDERS)
    names = (name for node in holders for name in (node.field("left") or node).parts)
    return any(name.kind == "identifier" and name.text in words for name in names)


def _is_last(statement: Node, outer: Node) -> bool:
    """Whether nothing more of a function or a loop's body runs after it."""
    between = [node for node in statement.ancestors() if outer.holds(node) and node is not outer]
    lists = (node for node in between if node.kind == "statement_list")
    return all(node.parts[-1].holds(statement) for node in lists) and not any(n.kind in Go.loops for n in between)


def _may_end(statement: Node, function: Node) -> bool:
    """Whether it can be what ends the function, so that the compiler would miss a `return` without it."""
    return _is_last(statement, function) and statement.kind not in (*Go.assignments, "defer_statement", "go_statement")
