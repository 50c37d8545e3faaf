"""What a language tells the shared readers: its node kinds, and answers where the defaults do not fit."""

import contextlib
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from redfirst.languages.base import Strength, Tokens
from redfirst.languages.grammar.source import Node, Source

Kinds = tuple[str, ...]
Value = str | int | float | bool
HOLE = "«»"  # in a replacement: the text that it replaces
REACHED = "this branch is reached"  # the words of a probe
OPPOSITE = "the opposite order of {}"
NEVER = re.compile(r"(?!)")


class Edit(NamedTuple):
    replacement: str
    words: str  # "{}" stands for the original, as in "a value near {}"
    form: str = ""


class Claim(NamedTuple):
    """What an assertion says. See `base.Assertion`."""

    subject: str
    relation: str
    expected: str
    strength: Strength
    tolerance: float = 0.0


class Grammar:
    dialect = ""  # ast-grep's name for the language

    functions: Kinds = ()  # with lambdas. One without a name is a branch of the function around it
    classes: Kinds = ()  # whatever lends its name to the functions inside
    constants: Kinds = ()  # a name and its value, outside functions
    members: Kinds = ()  # the bodies of classes and modules
    importers: Kinds = ()  # what may bind a name from another file
    blocks: Kinds = ()  # mere wrappers of statements, such as braces and `else` clauses
    ifs: Kinds = ()  # with the fields condition, consequence and alternative
    ternaries: Kinds = ()  # with the same fields
    loops: Kinds = ()
    cases: Kinds = ()  # the arms of a switch
    tries: Kinds = ()
    catches: Kinds = ()
    returns: Kinds = ()
    throws: Kinds = ()
    calls: Kinds = ()
    argument_lists: Kinds = ()
    assignments: Kinds = ()  # with `+=` and `++`
    declarations: Kinds = ()  # of local names
    binaries: Kinds = ()  # left, operator, right
    strings: Kinds = ()
    interpolations: Kinds = ()
    numbers: Kinds = ()
    collections: Kinds = ()  # list, map and record literals, and their entries
    silent: Kinds = ()  # no bearing on behaviour: types, imports
    transparent: Kinds = ("parenthesized_expression", "expression_statement")  # mean what their content means
    bindings: tuple[tuple[str, str], ...] = ()  # (parent kind, field or "") of a name where it is bound
    noise: Kinds = ()  # keywords that tokens leave out

    nothing: Kinds = ("null",)  # results that have no nearby value
    equality: Kinds = ("equals",)  # the methods that define it
    for_display = NEVER  # names of functions that sabotage leaves alone
    logging = re.compile(r"(?i)(^|[._])(get)?log(ger|ging)?\.(debug|info|warn(ing)?|error|trace|log|fine)\w?$")
    # Calls that only help to decide whether to log.
    asking = re.compile(
        r"(^|\.)(?i:is\w+enabled|isLoggable|(log_)?enabled|(is_?)?(debug|verbose)\w*|len|size|is_?(not)?empty|cfg)$"
    )
    failing = NEVER  # in the head of an arm that is taken on an error, where errors are values
    destructive = NEVER  # dotted names of calls
    impossible = NEVER  # the start of a statement that marks what cannot happen, or is not written yet
    platform = NEVER  # in a guard that chooses between platforms
    test_detection = NEVER  # the whole text of a name or string that only a test runner gives meaning to
    comparing = re.compile(r"(?i)(^|\.)(equals(IgnoreCase)?|eq|(starts|ends)_?with|has(Pre|Suf)fix|includes|contains)$")
    sorts = NEVER  # the whole last name of a call whose last argument compares two items
    sorts_by_key = NEVER  # the same, where it gives an item's key
    reference = re.compile("")  # in an argument that names a function
    sleeping = re.compile(r"(?i)sleep|delay")  # the whole last name of a call
    catch_all = re.compile("")  # in the head of a catch clause that would catch a failed assertion

    def parse(self, path: str, content: bytes) -> Source:
        return Source(path, content, self.dialect)

    # The shape of the syntax.

    def name(self, node: Node) -> str:
        """Of a function, class or constant. "" for a lambda."""
        found = node.field("name")
        return found.text if found else ""

    def body(self, node: Node) -> list[Node] | None:
        """The statements of a function, loop, case, `try` or catch clause. None for a mere signature."""
        if node.kind in self.cases:
            at = next((i for i, child in enumerate(node.children) if child.kind in (":", "->", "=>")), 0)
            return [s for child in node.children[at + 1 :] if child.named for s in self.statements(child)]
        found = node.field("body") or node.part(*self.blocks)
        return self.statements(found) if found else None

    def statements(self, node: Node) -> list[Node]:
        return [s for part in node.parts for s in self.statements(part)] if node.kind in self.blocks else [node]

    def parameters(self, function: Node) -> list[Node]:
        found = function.field("parameters")
        return (found.parts if found.children else [found]) if found else []

    def defaults(self, function: Node) -> list[Node]:
        """The values of the parameters that a call leaves out."""
        return []

    def is_bound(self, name: Node) -> bool:
        """Whether a local gets its name here."""
        parent = name.parent
        return parent is not None and any(
            kind == parent.kind and (not field or parent.field(field) is name) for kind, field in self.bindings
        )

    def bare(self, node: Node) -> Node:
        """Without parentheses, casts and the like."""
        while node.kind in self.transparent and len(parts := [p for p in node.parts if not self.is_silent(p)]) == 1:
            node = parts[0]
        return node

    def is_silent(self, node: Node) -> bool:
        return node.kind in self.silent

    def respelled(self, node: Node) -> list[Node | str] | None:
        """The nodes and tokens that stand for it, if it is one of two spellings that linters switch between."""
        return None

    def hints(self, node: Node) -> Tokens:
        """Tokens for what a node means beyond its parts. For a function: what its head does to any body.

        An edit of a lower-case `<mark>` alone is put to a human, and is not refused.
        """
        return ()

    def conditions(self, node: Node) -> list[Node]:
        """What decides at build time whether it is there at all."""
        return []

    def is_return(self, node: Node) -> bool:
        return node.kind in self.returns

    def is_throw(self, node: Node) -> bool:
        return node.kind in self.throws

    def is_value(self, statement: Node) -> bool:
        """Whether the last statement of a body is its result, with no `return`."""
        return False

    def returned(self, node: Node) -> list[Node]:
        """The values of a `return` or `yield`."""
        return node.parts[-1:] if self.is_return(node) else []

    def callee(self, node: Node) -> str:
        """`a.b.c` for `a.b(1).c(2)`, and "" for what is not a call."""
        if node.kind not in self.calls:
            return ""
        skipped = (*self.argument_lists, *self.functions, *self.strings, *self.collections)
        found = node.walk(lambda part: part.kind not in skipped and not self.is_silent(part))
        return ".".join(part.text for part in found if not part.children and part.kind not in skipped)

    def leaf(self, node: Node) -> str:
        return self.callee(node).rpartition(".")[2]

    def arguments(self, call: Node) -> list[Node]:
        found = call.part(*self.argument_lists)
        return found.parts if found else []

    def literal(self, node: Node) -> Value | None:
        node = self.bare(node)
        if node.kind in self.strings and not node.part(*self.interpolations):
            return re.sub(r"^\w*#*(\"\"\"|[\"'`])(.*)\1#*$", r"\2", node.text, flags=re.DOTALL)
        if node.kind in self.numbers:
            digits = node.text.replace("_", "")
            with contextlib.suppress(ValueError):
                return int(re.sub(r"([iu](\d+|size)|[lLn])$", "", digits), 0)
            with contextlib.suppress(ValueError):
                return float(re.sub(r"(f\d+|[fFdD])$", "", digits))
        return {"true": True, "false": False}.get(node.text) if node.end - node.start < 6 else None

    def is_logging(self, statement: Node) -> bool:
        node = self.bare(statement)
        is_statement = statement.parent is not None and statement.parent.kind in (*self.blocks, *self.cases)
        return (is_statement or statement.kind == "expression_statement") and bool(
            self.logging.search(self.callee(node))
        )

    def passes_error_on(self, statement: Node) -> bool:
        """Whether its arm only does what an exception would do unseen. Such an arm needs no test."""
        return False

    def is_excluded(self, node: Node) -> bool:
        """A part of the file that is not product code, such as an inline test module."""
        return False

    # What lies outside functions.

    def imported(self, node: Node) -> Iterator[tuple[str, Tokens]]:
        """Each name that one of `importers` binds, with its source. "" for a wildcard, or an import for its effect."""
        yield from ()

    def is_described(self, node: Node) -> bool:
        """Whether `Code.rest` can leave it out: it is among the names or imports, or changes nothing that runs."""
        return node.kind in self.constants and bool(self.name(node))

    def directives(self, member: Node) -> Iterator[tuple[Node, Tokens]]:
        """What matters in a member of a file or class, though its tokens leave it out."""
        yield from ()

    # How to spell a mutant. Statement mutants have the form "statements".

    def nearby(self, value: Node, function: Node) -> Iterator[Edit]:
        """Wrong values of the same type and sign for an expression, the most telling first."""
        raise NotImplementedError

    def is_comparison(self, function: Node) -> bool:
        """Whether its name or type says that the sign of its result orders two items."""
        return False

    def opposite(self, value: Node, function: Node) -> Iterator[Edit]:
        """A comparison's result with the other sign. A stable sort takes 1 as it does 0, so a tie becomes -1."""
        yield Edit("-1" if value.text == "0" else f"-({value.text})", OPPOSITE)

    def other_keys(self, value: Node, function: Node) -> Iterator[Edit]:
        """Sort keys that give another order."""
        yield from ()

    def emptied(self, statements: Sequence[Node], function: Node) -> str | None:
        """What stands in for these statements. None if they cannot go."""
        return ""

    def probe(self, block: Node | None, statements: Sequence[Node]) -> tuple[Node, Edit] | None:
        """A switch that shows whether an arm runs. `block` holds its braces, if it has any. An empty arm without
        braces comes with the last token of its head for a statement."""
        raise NotImplementedError

    def must_stay(self, statement: Node) -> bool:
        """A first or last statement that emptying leaves in place, such as `super()`."""
        in_case = statement.inside((*self.cases, *self.loops))
        return statement.text.rstrip(";") == "break" and in_case is not None and in_case.kind in self.cases

    def allows(self, node: Node, replacement: str) -> bool:
        """Whether a swap of operators, constants or ternary arms can be built."""
        return True

    def swapped(self, node: Node, text: str) -> tuple[Node, str] | None:
        """What is replaced, and by what, to make such a swap. It may be more than the node."""
        return (node, text) if self.allows(node, text) else None

    # For the audit.

    def detects_tests(self, node: Node) -> bool:
        text = self.literal(node) if node.kind in self.strings else "" if node.children else node.text
        return bool(text and self.test_detection.fullmatch(str(text)))

    def may_be_default(self, function: Node) -> bool:
        """Whether a constant result may be there for subclasses to replace."""
        return function.inside(self.classes) is not None

    def claims(self, node: Node) -> Iterator[Claim]:
        """What the node asserts, if it is an assertion."""
        yield from ()

    def mocked(self, node: Node) -> str:
        """The last part of the name that the node replaces with a mock."""
        return ""

    def guards(self, outer: Node, assertion: Node) -> bool:
        """Whether `outer` may keep an assertion in it from counting. Conditions and early returns are known."""
        return False

    def swallows(self, outer: Node, assertion: Node) -> bool:
        """Whether `outer` drops the failure of an assertion in it. `try` is known."""
        return False
