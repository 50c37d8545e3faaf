"""Rust's syntax, and how its mutants are spelled. The runner supplies the module `__redfirst` that they call."""

import re
from collections.abc import Iterator, Sequence

from redfirst.languages.base import Tokens
from redfirst.languages.grammar.source import Node
from redfirst.languages.grammar.switches import KEY, on_one_line
from redfirst.languages.grammar.table import HOLE, OPPOSITE, REACHED, Edit, Grammar
from redfirst.languages.rust.formats import with_arguments_apart
from redfirst.languages.rust.imports import imported
from redfirst.languages.rust.inference import steering
from redfirst.languages.rust.items import attributes, helpers_at, is_test_item, name_of
from redfirst.languages.rust.near import nudge

_EXITS = ("return_expression", "break_expression", "continue_expression")
_NO_VALUE = (*_EXITS, "let_declaration", "assignment_expression", "compound_assignment_expr", "unit_expression")
_PASS_VALUE_UP = ("else_clause", "if_expression", "match_block", "match_expression", "unsafe_block")
_BODIES = ("function_item", "closure_expression", "async_block")
_PANICS = re.compile(r"(panic|unreachable|todo|unimplemented|bail)!")
_CONDITION = re.compile(r"#\[\s*cfg\b")
_NO_RESULT = re.compile(r"(\w+::)*(fmt::Result|\w*Result<\(\).*)")
_SCALAR = re.compile(r"(Option<|(\w+::)*Result<)?(bool|char|[iuf](\d+|size)|String|&('\w+ )?str)\b.*", re.DOTALL)
_CONSTANT = re.compile(r"(\w+::)*[A-Z]\w*(\((\w+::)*[A-Z]\w*\))?")
_NOT_AT_RUN_TIME = ("const_item", "static_item", "const_block", "enum_item", "array_type", "type_arguments")
# For the compiler's warnings, its optimiser or the docs.
_ADVICE = re.compile(
    r"#!?\[\s*(cfg_attr\(\s*(docs?(rs|_cfg)?|test)|allow|warn|deny|forbid|expect|doc|inline|cold|must_use|deprecated"
    r"|track_caller|rustfmt|clippy)\b"
)
_ONLY_DECLARED = ("impl_item", "trait_item", "mod_item", "foreign_mod_item", "extern_crate_declaration")
_SIGNATURES = ("function_signature_item", "associated_type")
_VERBATIM = ("type_item", "macro_definition")  # tokens leave out type arguments and macros
PROBE = f"::on({KEY}); {HOLE}"
_QUIET = "#[allow(warnings, unused, unreachable_patterns, irrefutable_let_patterns)]"


class Rust(Grammar):
    dialect = "rust"
    functions = ("function_item", "closure_expression")
    classes = ("impl_item", "trait_item", "mod_item")
    constants = ("const_item", "static_item", "struct_item", "enum_item")
    members = ("declaration_list",)
    importers = ("use_declaration",)
    blocks = ("block", "else_clause")
    ifs = ("if_expression",)
    loops = ("for_expression", "while_expression", "loop_expression")
    cases = ("match_arm",)
    returns = ("return_expression",)
    calls = ("call_expression", "macro_invocation")
    argument_lists = ("arguments", "token_tree")
    assignments = ("assignment_expression", "compound_assignment_expr")
    declarations = ("let_declaration",)
    binaries = ("binary_expression",)
    strings = ("string_literal", "raw_string_literal")
    numbers = ("integer_literal", "float_literal")
    collections = ("array_expression", "tuple_expression")
    silent = (
        *("use_declaration", "attribute_item", "inner_attribute_item", "type_arguments", "macro_definition"),
        "empty_statement",
    )
    transparent = ("parenthesized_expression", "expression_statement", "try_expression")
    bindings = (
        *(("let_declaration", "pattern"), ("parameter", "pattern"), ("closure_parameters", "")),
        *(("for_expression", "pattern"), ("tuple_pattern", "")),
    )

    nothing = ()
    equality = ("eq",)
    logging = re.compile(r"^((log|tracing)\.)?(trace|debug|info|warn|error)$|^(eprintln|dbg|debug_assert\w*)$")
    asking = re.compile(rf"{Grammar.asking.pattern}|^matches$|\.is_(ok|err|some|none)$")
    failing = re.compile(r"^(let )?Err\(|\.is_err\(\)")
    destructive = re.compile(r"(^|\.)(remove_(file|dir|dir_all)|libc\.(kill|unlink))$")
    impossible = re.compile(r"(unreachable|todo|unimplemented)!|(\w+::)*unreachable_unchecked")
    platform = re.compile(r"\bcfg!?\(.*\b(windows|unix|target_\w+|feature)\b|is_\w+_feature_detected!")
    sorts_by_key = re.compile(r"(sort(ed)?(_unstable)?|min|max)_by(_cached)?_key")
    comparing = re.compile(r"(^|\.)(eq|(starts|ends)_with|contains|matches)$")

    def name(self, node: Node) -> str:
        return "" if node.kind == "mod_item" and not node.field("body") else name_of(node)

    def statements(self, node: Node) -> list[Node]:
        return [one for one in super().statements(node) if one.kind not in ("attribute_item", "label")]

    def body(self, node: Node) -> list[Node] | None:
        return None if node.kind == "mod_item" else super().body(node)

    def parameters(self, function: Node) -> list[Node]:
        return [one for one in super().parameters(function) if one.kind != "self_parameter"]

    def is_bound(self, name: Node) -> bool:
        """A capital starts a constant or a variant, which a pattern compares with."""
        return not name.text[:1].isupper() and super().is_bound(name)

    def respelled(self, node: Node) -> list[Node | str] | None:
        return with_arguments_apart(node)

    def hints(self, node: Node) -> Tokens:
        if node.kind == "let_declaration":
            return steering(node.field("type"), node.field("value"))
        if node.kind != "function_item":
            return ()
        changes_a_copy = any(re.match(r"mut\s+self\b", one.text) for one in super().parameters(node))
        return (*["<own_self>"] * changes_a_copy, *steering(node.field("return_type"), node.field("body")))

    def is_logging(self, statement: Node) -> bool:
        return self.bare(statement).kind == "macro_invocation" and super().is_logging(statement)

    def passes_error_on(self, statement: Node) -> bool:
        return _passes_error_on(statement)

    def imported(self, node: Node) -> Iterator[tuple[str, Tokens]]:
        return imported(node.parts[-1])

    def is_described(self, node: Node) -> bool:
        return node.kind in (*_ONLY_DECLARED, *_SIGNATURES, *_VERBATIM) or super().is_described(node)

    def directives(self, member: Node) -> Iterator[tuple[Node, Tokens]]:
        if member.kind in _VERBATIM:
            yield member, _words(member)
        for node in member.walk(lambda part: part.kind not in (*self.members, "block", "token_tree")):
            if node.kind.endswith("attribute_item") and not _ADVICE.match(node.text) and node.parent:
                later = (one for one in node.parent.parts if one.start >= node.end and one.kind != node.kind)
                target = next(later, node) if node.kind == "attribute_item" else node
                if not self.is_excluded(target):
                    yield node, (*_words(node), name_of(target))

    def probe(self, block: Node | None, statements: Sequence[Node]) -> tuple[Node, Edit] | None:
        node = block.part("{") if block else statements[0]
        if not node or _is_constant(node):
            return None
        return node, Edit(f"{HOLE} {helpers_at(node)}::on({KEY});" if block else _probe(node), REACHED, "statements")

    def conditions(self, node: Node) -> list[Node]:
        marks = node.parts if node.kind == "match_arm" else attributes(node)
        return [one.parts[0] for one in marks if one.kind == "attribute_item" and _CONDITION.match(one.text)]

    def is_excluded(self, node: Node) -> bool:
        return is_test_item(node) or (node.kind == "impl_item" and name_of(node).startswith("Debug for"))

    def must_stay(self, statement: Node) -> bool:
        """What only says that there is nothing more to do."""
        text = statement.text.rstrip(";")
        outer = _ended_by(statement) if text in ("return", "continue") else None
        return text == "()" or bool(outer and outer.kind in (self.loops if text == "continue" else self.functions))

    def is_throw(self, node: Node) -> bool:
        return node.kind == "macro_invocation" and bool(_PANICS.match(node.text))

    def may_be_default(self, function: Node) -> bool:
        around = function.inside(self.classes)
        return around is not None and (around.kind == "trait_item" or around.field("trait") is not None)

    def detects_tests(self, node: Node) -> bool:
        return node.kind == "macro_invocation" and bool(re.fullmatch(r"cfg!\((not\()?test\)+", node.text))

    def is_value(self, statement: Node) -> bool:
        node = self.bare(statement)
        if node.kind in (*_NO_VALUE, "for_expression", "while_expression") or self.is_throw(node):
            return False
        if node.kind == "loop_expression" and not re.search(r"\bbreak( '\w+)? [^;'}]", node.text):
            return False  # it ends by `return`
        user = _user(statement)
        return user is not None and (user.kind != "function_item" or user.field("return_type") is not None)

    def nearby(self, value: Node, function: Node) -> Iterator[Edit]:
        user = _user(value)
        if not user or value.text == "Ok(())":
            return
        if user is value.parent and user.kind in (*self.assignments, *self.declarations) and not _sets_late([user]):
            return  # emptying the branch says as much
        owner = user.inside(_BODIES) if self.is_return(user) else user
        kind = owner.field("return_type") if owner else None
        name = on_one_line(kind.text) if kind and not re.search(r"\bimpl\b|^!$", kind.text) else None
        if _is_constant(value):
            yield from _constant_nearby(name or "")
            return
        if _passes_error_on(value):
            return
        helpers = helpers_at(value)
        if name and (_NO_RESULT.fullmatch(name) or (name.endswith("Result") and "Ok(())" in function.text)):
            yield Edit(_either(value, "Ok(())"), "`Ok(())` in place of {}")
            return
        ways = [("near", "a value near {}"), ("resized", "{} with an item fewer")]
        for form, words in ways[: 2 if name and not _SCALAR.fullmatch(name) else 1]:
            change = nudge(form, value, kind) + " if !c { c = Probe(v).blank(); }" * (form == "near")
            inside = f"use {helpers}::*; let mut c = false; let v = &mut __r; {change} changed({KEY}, c);"
            switch = f"{_QUIET} {{ if __on {{ {inside} }} }}"
            # The switch comes first, since the value may never come: its arms can all return.
            yield Edit(
                f"{{ let __on = {helpers}::on({KEY}); let mut __r{f': {name}' * bool(name)} = {HOLE}; {switch} __r }}",
                words,
                form,
            )
        for other in self._rivals(value)[:1]:
            yield Edit(_either(value, other), f"`{other}` in place of {{}}")
        yield Edit(_probe(value), "{}", "probe")

    def other_keys(self, value: Node, function: Node) -> Iterator[Edit]:
        kind, text = function.field("return_type"), on_one_line(value.text)
        if not _is_constant(value):
            if kind and text and re.fullmatch(r"[iu](\d+|size)", kind.text):
                yield Edit(_either(value, f"!({text})"), OPPOSITE)
            yield Edit(_either(value, "Default::default()"), "a constant in place of the order of {}")

    def emptied(self, statements: Sequence[Node], function: Node) -> str | None:
        first, last = statements[0], statements[-1]
        if _passes_error_on(last) or attributes(first):
            return None
        # A block that gives a value, or leaves where one is due, has no empty form unless that value is `Ok(())`.
        is_due = not _is_plain(self, last) and _needs_an_end(last)
        is_done = self.bare(last).text in ("Ok(())", "return Ok(())")
        if _sets_late(statements) or (is_due and (not is_done or first is last)):
            return None if _is_constant(first) or (is_done and first is last) else _probe(first)
        if is_due and self.is_return(self.bare(last)):
            return f"if {helpers_at(first)}::on({KEY}) {{ return Ok(()); }} {HOLE}"
        if _is_constant(first):
            return "Ok(())" if is_due else "{}"
        on = f"{helpers_at(first)}::on({KEY})"
        return f"if {on} {{ Ok(()) }} else {{ {HOLE} }}" if is_due else f"if !{on} {{ {HOLE} }}"

    def swapped(self, node: Node, text: str) -> tuple[Node, str] | None:
        other = on_one_line(re.sub(r"^\(([^()]*(\([^()]*\)[^()]*)*)\)$", r"\1", text))  # a lint minds the brackets
        if other is None or node.inside(("token_tree", "match_pattern")) or re.search(r"\blet\b", node.text):
            return None
        return node, text if _is_constant(node) else _either(node, other)

    def _rivals(self, value: Node) -> list[str]:
        """The constants that the other arms give. They need no knowledge of the type."""
        choice = value.inside(("match_expression", "if_expression"))
        arms = (
            (node for node in choice.walk() if _CONSTANT.fullmatch(node.text) and "type" not in node.kind)
            if choice
            else ()
        )
        return [node.text for node in arms if node.text != value.text and _user(node) is _user(value)]


def _words(node: Node) -> Tokens:
    return tuple(re.findall(r"\w+|[^\s,]", re.sub(r"(?m)^\s*//.*", "", node.text)))


def _probe(node: Node) -> str:
    """It changes nothing. Where nothing else builds, it still shows whether a test comes here."""
    return f"{{ {helpers_at(node)}{PROBE} }}"


def _either(node: Node, other: str) -> str:
    helpers = helpers_at(node)
    return f"{helpers}::just(if {helpers}::on({KEY}) {{ {other} }} else {{ {HOLE} }})"


def _user(node: Node) -> Node | None:
    """What receives the node's value, through the blocks and arms that it ends. None if the value is dropped."""
    while parent := node.parent:
        if node.kind == "expression_statement" and node.children[-1].kind == ";":
            return None
        if parent.kind == "block" and parent.parts[-1] is not node:
            return None
        if parent.kind in Rust.loops or (parent.kind == "if_expression" and not parent.field("alternative")):
            return None
        if parent.kind == "let_declaration" and parent.field("value") is not node:
            return None
        if parent.kind in ("if_expression", "match_expression", "match_arm") and parent.parts[0] is node:
            return parent
        if parent.kind not in (*_PASS_VALUE_UP, "block", "match_arm", "expression_statement"):
            return parent
        node = parent
    return None


def _sets_late(statements: Sequence[Node]) -> bool:
    """Whether the compiler needs them to see that a name from a bare `let x;` has a value when it is used."""
    first, function = statements[0], statements[0].inside(("function_item",))
    text = first.source.text
    names = re.findall(r"\blet (?:mut )?(\w+)(?::[^=;]*)?;", text[function.start : first.start]) if function else []
    inside = text[first.start : statements[-1].end]
    return any(re.search(rf"\b({name} =|return|continue|break)", inside) for name in names)


def _is_plain(grammar: Rust, statement: Node) -> bool:
    """A statement after which the block goes on, and which gives it no value."""
    node = grammar.bare(statement)
    leaves = node.kind in _EXITS or grammar.is_throw(node)
    return not leaves and (statement.text.endswith(";") or node.kind in _NO_VALUE)


def _ended_by(statement: Node) -> Node | None:
    """The function, loop or expression in which nothing runs after the statement."""
    node = statement
    while (parent := node.parent) and parent.kind in (*_PASS_VALUE_UP, "block", "match_arm", "expression_statement"):
        if parent.kind == "block" and parent.parts[-1] is not node:
            return None
        node = parent
    return parent


def _needs_an_end(statement: Node) -> bool:
    """Whether it ends something that must give a value or leave, such as the body of a `let … else`."""
    outer = _ended_by(statement)
    if outer is None or outer.kind in Rust.loops:
        return False
    around = (node for node in statement.ancestors() if node.kind == "if_expression" and outer.holds(node))
    gives = outer.kind != "function_item" or outer.field("return_type") is not None
    return gives and all(node.field("alternative") for node in around)


def _is_constant(node: Node) -> bool:
    function = node.inside(("function_item",))
    modifiers = function and function.part("function_modifiers")
    in_length = node.parent is not None and node.parent.field("length") is node
    return in_length or bool(node.inside(_NOT_AT_RUN_TIME)) or bool(modifiers and "const" in modifiers.text)


def _constant_nearby(kind: str) -> Iterator[Edit]:
    if kind == "bool":
        yield Edit(f"!({HOLE})", "the opposite of {}")
    elif re.fullmatch(r"[iu](\d+|size)", kind):
        yield Edit(f"{kind}::wrapping_add({HOLE}, 1)", "a value near {}")


def _passes_error_on(node: Node) -> bool:
    """`Err(e) => return Err(e)` is `?` written out, so it needs no test of its own."""
    arm = node.inside(("match_arm", "function_item"))
    return bool(arm and re.fullmatch(r"Err\((\w+)\) => (return )?Err\(\1(\.into\(\))?\),?", arm.text))
