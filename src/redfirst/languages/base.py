"""The model that every language reduces its source to. Audit and sabotage rules are written against it alone."""

import re
from bisect import bisect_right
from collections.abc import Mapping, Sequence
from enum import IntEnum
from operator import attrgetter
from typing import Literal, Protocol

from msgspec import Struct

Tokens = tuple[str, ...]  # source without layout, comments, docs or types; "$" marks a local where it is bound
Span = tuple[int, int, int, int]  # line, column, end line, end column; lines count from 1


class Unparsable(Exception):
    def __init__(self, line: int, reason: str) -> None:
        super().__init__(reason)
        self.line = line


class Strength(IntEnum):
    NONE = 0  # cannot fail: a constant, or a value against itself
    LOOSE = 1  # true, not None, a type, a bound, not equal
    PARTIAL = 2  # contains, matches, starts with, raises
    EXACT = 3


class Assertion(Struct, frozen=True):
    line: int
    text: str  # as written
    subject: str  # subject, relation and expected are spelled one way, whatever the layout or assertion library
    relation: str
    expected: str
    strength: Strength
    tolerance: float = 0.0
    guarded: str = ""  # the line that may keep it from running: a condition, an early return, an unawaited callback
    swallowed: str = ""  # the line that catches its failure and drops it


class Mark(Struct, frozen=True):
    """Something of interest at a line. `value` is what the rule compares."""

    line: int
    text: str
    value: str


class Test(Struct):
    """A test function, or a helper or fixture. A table of rows is one test."""

    name: str  # unique in its file, with "::" between classes or groups
    line: int
    end: int
    tokens: Tokens  # without the name
    assertions: list[Assertion] = []
    skips: list[Mark] = []  # its own and those around it; the value is the condition, "" when there is none
    mocks: list[Mark] = []  # the value is the last part of the replaced name
    calls: set[str] = set()  # the last part of each called name
    rows: list[str] = []
    sleeps: bool = False


class Harness(Struct):
    tests: list[Test] = []
    helpers: list[Test] = []
    rest: Tokens = ()  # all that is outside the tests, imports aside
    focus: list[Mark] = []  # marks that silence every other test
    steers: bool = False  # it can change which tests run or what is reported, like runner config
    constants: dict[str, Tokens] = {}  # those in `rest`, where the language tells them apart


class Mutant(Struct, frozen=True):
    path: str
    span: Span
    replacement: str
    edit: str  # in words, for the report
    form: str = ""  # the language's own hint on how to switch it

    @property
    def line(self) -> int:
        return self.span[0]

    @property
    def id(self) -> str:
        return f"{self.path}:{self.span}:{self.replacement}"

    def overlaps(self, other: Mutant) -> bool:
        return self.path == other.path and self.span[:2] < other.span[2:] and other.span[:2] < self.span[2:]


class Branch(Struct):
    """A function's body, or one branch in it."""

    line: int
    end: int
    label: str  # its first line, as written
    tokens: Tokens  # its guard and its own statements; of nested branches, only their guards
    knockouts: list[Mutant]  # it is pinned if a test notices any one; the most telling comes first
    elsewhere: bool = False  # meant for another platform or interpreter
    shortcut: bool = False  # an early exit that may change no result
    as_statement: Tokens = ()  # the tokens that an arm of an expression would have in an `if` statement
    loose: bool = False  # in a script that may be tooling
    guard: Tokens = ()  # the start of `tokens`: its condition, pattern or caught class; ("else",) for any `else`
    after: tuple[Tokens, ...] = ()  # the guards of the earlier arms of its statement, which can keep it from running
    # It matters, though it has no knock-out: it swallows an error, shadows a later arm, or is unsafe to alter.
    acts: bool = False
    probes: list[Mutant] = []  # where it has no knock-out: never switched on, they show that a test runs it


class Function(Struct):
    name: str
    line: int
    end: int
    tokens: Tokens  # without the name
    branches: list[Branch]  # the body comes first; empty for what sabotage leaves alone
    mutants: list[Mutant] = []  # finer edits: boundaries, operators and constants

    def in_words(self, branch: Branch) -> str:
        return self.name if branch is self.branches[0] else f"this branch of {self.name}"


SignKind = Literal[
    "detects-tests",  # it asks whether a test runner is present
    "test-mode",  # it asks whether it is configured for tests, which honest code does too
    "rigged-equality",  # equality that always holds
    "own-equality",  # a number, text or collection that decides for itself what it equals
    "made-up",  # a function that ignores its inputs and returns a record or list of fixed data
    "stub",  # a canned result beside words such as "placeholder"
    "canned",  # a function that ignores its inputs and returns this value
    "compared",  # a literal that an input is compared with
]


FIELD = "field"  # the first token of a name that has a type and a place in its class, but no value
MEMBER = "."  # comes before the name of an attribute, key or keyword, which is no variable
STRICT = "<strict>"  # marks a spelling that fails on some values: a rewrite may drop it, but not add it
# Tokens that only hold the others together. Python's node kinds are listed, since its operators are nodes too.
GLUE = re.compile(
    r"<(?!async|strict)[a-z_0-9]+>|<(Assign|NamedExpr|Expr|Attribute|Compare|(Bool|Bin|Unary)Op)>"
    r"|\d+=\w+|[;=\]}]|:=|None|else|const|let|var|val|function|=>"
)


class Code(Struct):
    functions: list[Function] = []
    names: dict[str, Tokens] = {}  # the classes and constants
    mutants: list[Mutant] = []  # finer edits outside functions
    signs: list[tuple[SignKind, Mark]] = []
    imports: dict[str, Tokens] = {}  # each imported name, spelled in full, whichever lines are asked for
    rest: list[Mark] = []  # what else lies outside functions and can matter, such as statements and class headers
    late: bool = False  # no compiler notices a name that is gone
    bound: set[str] = set()  # for such a language, further names that the whole file can use

    def defined(self) -> set[str]:
        return {*self.names, *(function.name for function in self.functions)}


class Moves(Struct):
    """What a change renamed or moved."""

    names: dict[str, str] = {}
    symbols: dict[tuple[str, str], str] = {}  # (old path, old name): new path
    files: dict[str, str] = {}
    keywords: dict[str, str] = {}  # parameters, which callers may name


class Language(Protocol):
    """A module of `redfirst.languages`. The readers raise `Unparsable`.

    For speed it may also have `skim_harness(path, source, lines)`, which gives a test outside `lines` no tokens.
    """

    SUFFIXES: tuple[str, ...]
    SUPPRESSION: re.Pattern[str]  # a comment or attribute that silences a linter or type checker

    def read_harness(self, path: str, source: bytes) -> Harness: ...

    def read_code(self, path: str, source: bytes, lines: Sequence[range]) -> Code:
        """Describe at least the definitions that touch `lines`. An empty range touches the line before it too."""

    def mutate(self, source: bytes, mutants: Sequence[Mutant]) -> bytes:
        """Apply mutants that do not overlap."""

    def plant_failure(self, source: bytes, test: Test) -> bytes:
        """Make this test fail by assertion, in a way that a linter accepts."""

    def follow(self, path: str, source: bytes, moves: Moves) -> bytes:
        """Rewrite an old harness file so that it finds what was renamed or moved."""


def touches(lines: Sequence[range], first: int, last: int) -> bool:
    """`lines` are in order, and none holds another."""
    at = bisect_right(lines, first, key=attrgetter("stop"))
    return at < len(lines) and lines[at].start - (not lines[at]) <= last


def is_within(short: Tokens, long: Tokens) -> bool:
    """Whether `long` has all of `short` in the same order, with anything between."""
    rest = iter(long)
    return all(token in rest for token in short if token)


def lines_of(functions: Sequence[Function]) -> list[range]:
    numbers = {number for function in functions for number in range(function.line, function.end + 1)}
    return [range(number, number + 1) for number in sorted(numbers)]


def rename_words(source: bytes, names: Mapping[str, str]) -> bytes:
    return re.sub(rb"\w+", lambda word: names.get(word[0].decode(), "").encode() or word[0], source)


def shorten(text: str, width: int = 60) -> str:
    text = " ".join(text.split())
    return text if len(text) <= width else text[: width - 1] + "…"


STUB_WORDS = re.compile(
    r"\b(todo|fixme|placeholder|stub(bed)?|for now|not (yet )?implemented|hard-?coded|in a real)\b", re.IGNORECASE
)
