"""What Java and Kotlin have in common, and the questions that each answers for the readers here."""

import re
from collections.abc import Iterator, Sequence
from pathlib import PurePosixPath

from redfirst.languages.base import Mutant, Tokens
from redfirst.languages.grammar.edits import weave
from redfirst.languages.grammar.shape import scope
from redfirst.languages.grammar.source import Node
from redfirst.languages.grammar.switches import key_of
from redfirst.languages.grammar.table import HOLE, REACHED, Edit, Grammar
from redfirst.languages.grammar.tokens import spelled

SUPPRESSION = re.compile(r"@Suppress(Warnings|FBWarnings|Lint)?\([^()]*\)|//\s*(NOSONAR|NOPMD|CHECKSTYLE:OFF).*")
# Annotations for the compiler, a linter or the reader.
_ADVICE = re.compile(r"Override|Deprecated|Suppress\w*|SafeVarargs|FunctionalInterface|Nullable|OptIn|JvmOverloads")


def switch_of(mutant: Mutant) -> int:
    """The number by which the injected probe knows a mutant. It always has ten digits."""
    return key_of(mutant) | 1 << 30


def mutate(jvm: Jvm, source: bytes, mutants: Sequence[Mutant]) -> bytes:
    """Each mutant goes behind a switch, and the runner says which are on. They may overlap."""
    bridge = "Redfirst_" + re.sub(r"\W", "_", PurePosixPath(mutants[0].path).stem)

    def spell(mutant: Mutant, original: str) -> str:
        on = f"{bridge}.on({switch_of(mutant)})"
        if mutant.form == "entry":
            return f"{on}; {original}"
        if mutant.form == "throws":
            return f"{bridge}.near({bridge}.stop({switch_of(mutant)}), {original})"
        if mutant.form in ("near", "resized"):
            return f"{bridge}.near({'-' * (mutant.form == 'resized')}{switch_of(mutant)}, {original})"
        switch = jvm.statement_switch if mutant.form == "statements" else jvm.expression_switch
        return switch % (on, mutant.replacement, original)

    return weave(source, mutants, spell) + (jvm.bridge % bridge).encode()


class Jvm(Grammar):
    bridge = ""  # the class through which a mutated file calls the probe, with a hole for its name
    statement_switch = expression_switch = ""  # with holes for the condition, the mutant and the original
    other_error = ""  # a statement that throws what no test expects
    narrowing = re.compile("")  # in a condition that later code needs in order to compile

    for_display = re.compile(r"^(toString|hashCode|main)$")
    logging = re.compile(
        r"(?i)(^|[._])(get)?log(ger)?\.(at\w+\..*|debug|info|warn(ing)?|error|trace|log|severe|fine\w*)$"
        r"|\.printStackTrace$"
    )
    destructive = re.compile(
        r"(^|\.)(Files\.delete\w*|\w*[fF]ile\.delete|FileUtils\.(delete|clean|forceDelete)\w*|deleteRecursively"
        r"|deleteIfExists|deleteDirectory|destroyForcibly|deleteBucket|dropDatabase|flushAll|flushDb)$"
    )
    impossible = re.compile(
        r"assert\b|TODO\(|throw\s+(new\s+)?(AssertionError|UnsupportedOperationException|NotImplementedError)\b"
    )
    platform = re.compile(r"os\.name|os\.arch|java\.version|Runtime\.version|(?i:is_?(os_)?(windows|mac|android))")
    test_detection = re.compile(
        r"org\.(junit|testng)(\.[\w.]*)?|junit\.framework[\w.]*|surefire(\.\w+\.class\.path)?"
        r"|org\.apache\.maven\.surefire[\w.]*|org\.gradle\.test\.worker"
    )
    sorts = re.compile(r"sort(ed)?(With)?|(min|max)(With)?")
    reference = re.compile("::")
    sleeping = re.compile(r"sleep|delay")
    catch_all = re.compile(r"\b(Throwable|Error|Assertion\w*Error|ComparisonFailure)\b")

    def receiver(self, call: Node) -> Node | None:
        """The `a.b()` of `a.b().c()`."""
        raise NotImplementedError

    def annotations(self, node: Node) -> dict[str, Node]:
        """By their last name."""
        modifiers = node.part("modifiers")
        written = modifiers.parts if modifiers else []
        listed = [one for part in written if part.text.startswith("@[") for one in part.parts]  # Kotlin's `@[A B]`
        named = (*(part for part in written if part.text.startswith("@")), *listed)
        found = ((re.match(r"@?([\w.:]+)", part.text), part) for part in named)
        return {re.split(r"[.:]", name[1])[-1]: part for name, part in found if name}

    def hints(self, node: Node) -> Tokens:
        modifiers = node.part("modifiers") if node.kind in self.functions else None
        return ("<synchronized>",) * bool(
            modifiers and (modifiers.part("synchronized") or "Synchronized" in self.annotations(node))
        )

    def imported(self, node: Node) -> Iterator[tuple[str, Tokens]]:
        written = re.sub(r"^import\s+(static\s+)?|(?s:/[/*].*)", "", node.text)
        path, *alias = re.split(r"\sas\s", written)
        if parts := tuple(re.findall(r"\w+|\*", path)):
            yield alias[0].strip("`; \t\r\n") if alias else parts[-1].strip("*"), parts

    def is_described(self, node: Node) -> bool:
        advises = node.kind.endswith("annotation") and _ADVICE.match(node.text, 1)
        return bool(advises) or super().is_described(node)

    def directives(self, member: Node) -> Iterator[tuple[Node, Tokens]]:
        """The annotations of a function and its parameters, such as a route or a validation rule."""
        if member.kind in self.functions:
            for node in member.walk(lambda part: part.kind not in self.blocks and not part.kind.endswith("annotation")):
                if node.kind.endswith("annotation") and not self.is_described(node):
                    yield node, (self.name(member), spelled(self, node))

    def probe(self, block: Node | None, statements: Sequence[Node]) -> tuple[Node, Edit] | None:
        free = (one for one in statements if "constructor" not in one.kind and self.leaf(one) != "contract")
        first = next(free, None)  # those two have to come first
        if first and first.parent and not block and first.parent.kind != "switch_block_statement_group":
            # With no braces there is room for one statement. A `throw` in its place compiles wherever it did.
            return (first, Edit(self.other_error, REACHED, "statements")) if self.may_be_statement(first) else None
        node = first or (block and block.children[-1])
        return (node, Edit(HOLE, REACHED, "entry")) if node and node.kind != ":" else None

    def may_be_statement(self, node: Node) -> bool:
        return node.named

    def chain(self, call: Node) -> list[Node]:
        """The calls that lead up to it, the first first."""
        found = [call]
        while (inner := self.receiver(found[0])) and inner.kind in self.calls:
            found.insert(0, inner)
        return found

    def nearby(self, value: Node, function: Node) -> Iterator[Edit]:
        """Only the compiler knows the type, so the injected probe works out what is near."""
        bare = self.bare(value)
        if bare.kind not in (*self.functions, "method_reference", "callable_reference", "array_initializer"):
            if bare.text != "null":
                yield Edit(f"near({HOLE})", "a value near {}", "near")
            if re.search(r"List|Set|Collection|Stream|\[]", function.text.partition("{")[0]) and bare.text != "null":
                yield Edit(f"resized({HOLE})", "{} with one item more or fewer", "resized")
        if bare.kind in self.calls and self._is_fluent(value, function):  # its callers may want only the effect
            yield Edit("this", "`this` in place of {}")

    def is_comparison(self, function: Node) -> bool:
        if not (name := self.name(function)):
            return bool(re.search(r"\bComparator<.*> \w+ = \(", function.header))
        owner = function.inside((*self.classes, "object_creation_expression", "object_literal"))
        interface = {"compareTo": "Comparable", "compare": "Comparator"}.get(name)
        return bool(owner and interface and interface in owner.text.partition("{")[0])

    def _is_fluent(self, value: Node, function: Node) -> bool:
        owner = function.inside((*self.classes, "companion_object", "object_creation_expression"))
        result, modifiers = function.field("type") or function.part("user_type"), function.part("modifiers")
        is_result = value.parent is not None and (self.is_return(value.parent) or self.is_value(value))
        is_static = modifiers is not None and modifiers.part("static") is not None
        return bool(is_result and not is_static and owner and result and result.text == self.name(owner))

    def emptied(self, statements: Sequence[Node], function: Node) -> str | None:
        """The compiler insists that a result is given and that each variable is set."""
        if self.is_value(statements[-1]):
            return None
        inside = list(scope(self, statements, lambdas=False))
        if any(self._sets_blank(node, statements) for node in inside if node.kind in self.assignments):
            return None
        if not self._leaves(statements[-1]) or self._may_fall_through(statements[-1], function):
            return ""
        # The way out has to stay. An exception can at least become another.
        return self.other_error if self.is_throw(statements[-1]) else None

    def allows(self, node: Node, replacement: str) -> bool:
        decides = next((outer for outer in node.ancestors() if outer.kind not in self.transparent), node)
        if decides.kind in self.loops and node.text == "true":
            return False
        condition = decides.field("condition") if decides.kind in self.ternaries else None
        return not self.narrowing.search((condition or node).text)

    def gives_result(self, function: Node) -> bool:
        raise NotImplementedError

    def blanks(self, node: Node) -> Iterator[str]:
        """The names that a declaration leaves for later code to set, as that code must."""
        raise NotImplementedError

    def _sets_blank(self, assignment: Node, statements: Sequence[Node]) -> bool:
        name = assignment.parts[0].text.removeprefix("this.")
        if statements[0].inside(("compact_constructor_declaration",)):
            return False
        owner = statements[0].inside(self.classes)
        scopes = (outer for outer in statements[0].ancestors() if not owner or owner.holds(outer))
        around = (part for outer in scopes for part in outer.parts if part not in statements)
        return any(name in self.blanks(part) for part in around)

    def _leaves(self, statement: Node) -> bool:
        """Whether it may be unable to end in the normal way."""
        if statement.kind in self.ifs and not statement.field("alternative"):
            return False
        if statement.kind in self.loops:
            return bool(re.match(r"while\s*\(true\)|for\s*\(;\s*;", statement.text))
        return any(
            self.is_return(node) or self.is_throw(node) or re.fullmatch(r"(break|continue)\W*", node.text)
            for node in scope(self, [statement], lambdas=False)
        )

    def _may_fall_through(self, statement: Node, function: Node) -> bool:
        holder = next(outer for outer in statement.ancestors() if outer.kind not in self.blocks)
        if holder.kind in self.ifs and not holder.field("alternative"):
            condition = holder.field("condition")
            return not (condition and self.narrowing.search(condition.text))
        return holder.kind in self.loops or (holder is function and not self.gives_result(function))
