"""Split a function into branches, and find the ways to knock each one out."""

import ast
import re
from collections.abc import Iterator, Sequence
from operator import itemgetter
from zlib import crc32

from redfirst.languages.base import Branch, Mutant, Tokens, shorten
from redfirst.languages.python.mutants import dropped, is_destructive, is_effect, nearby, own_nodes
from redfirst.languages.python.platforms import asks_the_platform, is_for_elsewhere
from redfirst.languages.python.source import (
    Def,
    Source,
    blocks_of,
    decorators,
    dotted,
    first_line,
    is_logging,
    is_prose,
    leaf,
    manner,
    span_of,
    tokens,
    walk_scope,
)
from redfirst.languages.python.structure import EXITS, has_call, without_temporary

_MAX_KNOCKOUTS = 8
_DECLARATIONS = Def | ast.ClassDef | ast.Import | ast.ImportFrom
_UNSWITCHABLE = Def | ast.ClassDef | ast.Global | ast.Nonlocal
_QUERY = re.compile(r"(is|has|get|len$|type$|any$|all$|callable$|\w+swith$)")
_Arm = tuple[list[ast.stmt], int, Tokens]  # its body, the line of its guard, and the guard


def branches_of(path: str, source: Source, function: Def, elsewhere: bool) -> list[Branch]:
    scope = list(walk_scope(function.body))
    careful = any(map(is_destructive, scope))
    results = [node for node in scope if isinstance(node, ast.Return | ast.Yield | ast.YieldFrom) and _has_value(node)]
    forks = {node.body[0]: node for node in scope if isinstance(node, ast.If) and node.orelse}
    caught = {node.body[0]: node.type for node in scope if isinstance(node, ast.ExceptHandler)}
    loops = (node.body for node in scope if isinstance(node, ast.For | ast.AsyncFor | ast.While))
    shortcuts = {*_shortcuts(function.body, ast.Return), *(s for b in loops for s in _shortcuts(b, ast.Continue))}
    found: list[Branch] = []

    def knockouts(body: list[ast.stmt], *, last: bool) -> Iterator[Mutant]:
        """`last` says that nothing follows the branch, so that emptying it would only return None."""
        own = [node for statement in _flat(body) for node in own_nodes(statement)]
        inside = list(walk_scope(body))
        if careful:
            # Taking the destructive call away is safe, as is a wrong answer after it. Any other edit could widen it.
            for statement in _flat(body):
                if isinstance(statement, ast.Expr) and any(map(is_destructive, ast.walk(statement))):
                    yield dropped(path, source, statement)
                elif isinstance(statement, ast.Return) and statement.value and _has_value(statement):
                    yield from nearby(path, source, statement.value, "returns")
            return
        returned = [node for node in results if node in own] or [node for node in results if node in inside]
        for node in reversed(returned):
            assert node.value
            yield from nearby(path, source, node.value, "yields" if not isinstance(node, ast.Return) else "returns")
        is_root = body is function.body
        yields = any(isinstance(node, ast.Yield | ast.YieldFrom) for node in inside)
        if not (returned and last) and not yields:
            what = f"the body of {function.name}" if is_root else "this branch"
            first = next(statement for statement in body if not is_prose(statement))  # a docstring stays
            span = (first_line(first), *span_of(first, body[-1])[1:])
            yield Mutant(path, span, "pass", f"{what} is emptied", "statements")
        # A branch that only decides sooner what would happen anyway survives being emptied, however well it is tested.
        if isinstance(end := body[-1], ast.Raise) and end.exc:
            other = "LookupError" if "RuntimeError" in tokens(end.exc) else "RuntimeError"
            yield Mutant(path, span_of(end.exc), f"{other}()", f"raises {other} instead")
        elif isinstance(end, ast.Return) and end.value and not _has_value(end):
            yield Mutant(path, span_of(end.value), "True", f"returns True for `{source.text(end.value)}`")
        elif isinstance(body[0], ast.Continue) and (fork := forks.get(body[0])):
            yield Mutant(path, span_of(fork.test), "False", "this branch is never taken")
        if (errors := caught.get(body[0])) and (
            isinstance(body[0], ast.Continue | ast.Break) or _returns_none(body[0])
        ):
            yield Mutant(path, span_of(errors), "()", "the error is not caught")
        if returned or yields:
            yield from (dropped(path, source, statement) for statement in _flat(body) if is_effect(statement))
        for statement in () if is_root else _flat(body):
            if isinstance(statement, ast.Assign | ast.AnnAssign) and statement.value:
                yield from nearby(path, source, statement.value, "assigns")
                if _is_none(statement.value) and len(body) == 1:
                    yield Mutant(path, span_of(statement.value), "True", "assigns True for `None`")

    def add(arm: _Arm, after: Sequence[Tokens], *, diverts: bool, last: bool, elsewhere: bool) -> None:
        """An arm that `diverts` matters even if it does nothing: an error ends here, or a later arm is missed."""
        body, line, guard = arm
        statements = list(_flat(body))
        elsewhere = elsewhere or asks_the_platform(source, source.line(line))
        doing = (s for s in without_temporary(statements) if not isinstance(s, _DECLARATIONS))
        own = tokens(*(_narrowing(s) or s for s in doing), blocks=False)
        # A default that does nothing, spelled out.
        is_default = body is function.body and all(is_prose(s) or _returns_none(s) for s in body)
        busy = _does_something(body) and not is_default
        ways = list(knockouts(body, last=last))[:_MAX_KNOCKOUTS] if busy else []
        # What follows `if windows: return` is its other arm, and holds the branch's result.
        leaves = any(_leaves_for_elsewhere(source, statement) for statement in statements[:-1])
        end, meaning = body[-1].end_lineno or 0, (*guard, *own, *_extents(statements))
        label = shorten(source.line(line))
        branch = Branch(line, end, label, meaning, ways, elsewhere or leaves, body[0] in shortcuts)
        branch.guard, branch.after = guard, tuple(after)
        if not ways and (busy or diverts or any(map(_calls_to_decide, statements))):
            first = next((s for s in body if not (is_prose(s) or isinstance(s, _UNSWITCHABLE))), body[-1])
            branch.acts, branch.probes = True, [dropped(path, source, first)]
        found.append(branch)
        exits: list[Tokens] = []  # an `if` straight after one that leaves is as good as its `elif`
        for statement in statements:
            exits = exits if isinstance(statement, ast.If) else []
            if isinstance(statement, Def | ast.ClassDef):
                continue
            foreign = elsewhere or is_for_elsewhere(source, statement)
            arms = list(_arms(source, statement))
            guards = [header for _, _, header in arms]
            ends = last and statement is statements[-1] and not isinstance(statement, ast.For | ast.While)
            for at, one in enumerate(arms):
                diverts = one[0][0] in caught or any(_does_something(later) for later, _, _ in arms[at + 1 :])
                add(one, [*exits, *guards[:at]], diverts=diverts, last=ends, elsewhere=foreign)
            if isinstance(statement, ast.If):
                exits += (header for block, _, header in arms[:1] if isinstance(block[-1], EXITS))
            for node in () if careful else own_nodes(statement):
                if isinstance(node, ast.IfExp) and not is_logging(statement):
                    found.extend(_expression_arms(path, source, statement, node, elsewhere))
            elsewhere = elsewhere or _leaves_for_elsewhere(source, statement)

    add((function.body, function.lineno, _signature(function)), (), diverts=False, last=True, elsewhere=elsewhere)
    return found


def _signature(function: Def) -> Tokens:
    """What matters to a caller, beyond the names that the body uses."""
    args = function.args
    places = [f"{at}={arg.arg}" for at, arg in enumerate([*args.posonlyargs, *args.args])]
    stars = (f"0={kind}" for kind in ("vararg", "kwarg") if getattr(args, kind))
    named = sorted(zip((f"0={arg.arg}" for arg in args.kwonlyargs), args.kw_defaults, strict=True), key=itemgetter(0))
    defaults = tokens(decorators(function), args.defaults, [part for pair in named for part in pair])
    return (*places, *stars, *defaults, *manner(function))


def _calls_to_decide(statement: ast.stmt) -> bool:
    """Such a call may have an effect, even where all that follows from it is a line in the log."""
    return isinstance(statement, ast.If) and any(
        isinstance(node, ast.Call) and not _QUERY.match(leaf(node)) for node in ast.walk(statement.test)
    )


def _leaves_for_elsewhere(source: Source, node: ast.stmt) -> bool:
    return isinstance(node, ast.If) and isinstance(node.body[-1], EXITS) and is_for_elsewhere(source, node)


def _shortcuts(block: list[ast.stmt], leave: type[ast.Return | ast.Continue]) -> Iterator[ast.stmt]:
    """Each bare exit that skips only what may do nothing anyway: `if`s with no `else`, or a loop over its subject."""
    subjects: set[str] = set()
    for statement in reversed(block):
        if isinstance(statement, ast.For) and not statement.orelse:
            subjects.add(ast.unparse(statement.iter).removesuffix(".items()").removesuffix(".values()"))
        elif isinstance(statement, ast.If) and _has_no_else(statement):
            first = statement.body[0]
            is_bare = isinstance(first, leave) and (leave is ast.Continue or _returns_none(first))
            if is_bare and statement is not block[-1] and all(s in ast.unparse(statement.test) for s in subjects):
                yield first
        else:
            return


def _has_no_else(statement: ast.If) -> bool:
    match statement.orelse:
        case [ast.If() as other]:
            return _has_no_else(other)
    return not statement.orelse


def _extents(statements: list[ast.stmt]) -> Iterator[str]:
    """How many statements each `with`, `try` and `finally` holds, which `_flat` loses."""
    for statement in statements:
        if isinstance(statement, ast.With | ast.AsyncWith | ast.Try | ast.TryStar):
            for block in (getattr(statement, part, ()) for part in ("body", "orelse", "finalbody")):
                yield f"<{sum(not (is_prose(one) or is_logging(one)) for one in block)}>"


def _flat(body: Sequence[ast.stmt]) -> Iterator[ast.stmt]:
    """The statements that run whenever the branch does: `with`, `try` and `finally` do not branch."""
    for statement in body:
        yield statement
        if isinstance(statement, ast.With | ast.AsyncWith):
            yield from _flat(statement.body)
        elif isinstance(statement, ast.Try | ast.TryStar):
            yield from _flat([*statement.body, *statement.orelse, *statement.finalbody])


def _arms(source: Source, statement: ast.stmt) -> Iterator[_Arm]:
    if isinstance(statement, ast.Try | ast.TryStar):
        yield from ((handler.body, handler.lineno, tokens(handler, blocks=False)) for handler in statement.handlers)
    elif isinstance(statement, ast.Match):
        yield from ((case.body, case.pattern.lineno, tokens(case, blocks=False)) for case in statement.cases)
    elif isinstance(statement, ast.If | ast.For | ast.AsyncFor | ast.While):
        if not (isinstance(statement, ast.If) and leaf(statement.test) == "TYPE_CHECKING"):
            yield statement.body, statement.lineno, tokens(statement, blocks=False)
        if other := statement.orelse:
            if source.line(other[0].lineno).startswith("elif"):
                yield from _arms(source, other[0])
            else:
                lines = range(other[0].lineno, statement.lineno, -1)
                yield other, next(n for n in lines if source.line(n).startswith("else")), ("else",)


def _expression_arms(path: str, source: Source, holder: ast.stmt, node: ast.IfExp, elsewhere: bool) -> Iterator[Branch]:
    elsewhere = elsewhere or asks_the_platform(source, source.text(node.test))
    test = tokens(ast.If(node.test), blocks=False)
    for arm, other, guard in ((node.body, node.orelse, test), (node.orelse, node.body, ("else",))):
        if _is_none(arm) or (isinstance(arm, ast.Name) and arm.id in tokens(other)):
            continue  # it leaves things as they are, like an `if` with no `else`
        swap = f"`{shorten(source.text(arm), 30)}` becomes `{shorten(source.text(other), 30)}`"
        ways = [*nearby(path, source, arm, "gives"), Mutant(path, span_of(arm), ast.unparse(other), swap)]
        label = shorten(source.text(node))
        alone = guard + tokens(_alone(holder, node, arm))
        end, meaning = arm.end_lineno or 0, guard + tokens(arm)
        yield Branch(arm.lineno, end, label, meaning, ways, elsewhere, as_statement=alone, guard=guard)


def _alone(holder: ast.stmt, choice: ast.IfExp, arm: ast.expr) -> ast.AST:
    """An arm as it would be written in an `if` statement."""
    match holder:
        case ast.Return(value) if value is choice:
            return ast.Return(arm)
        case ast.Assign(targets, value) if value is choice:
            return ast.Assign(targets, arm)
    return arm


def _narrowing(statement: ast.stmt) -> str:
    """One token for an assertion of the kind that type checkers ask for, so that it counts as arrangement only."""
    match statement:
        case ast.Assert(
            ast.Compare(it, [ast.IsNot()], [ast.Constant(None)])
            | ast.Call(ast.Name("isinstance"), [it, _])
            | ast.UnaryOp(ast.Not(), ast.Call(ast.Name("isinstance"), [it, _]))
        ):
            if not has_call(it):
                return f"<narrows_{crc32(ast.dump(statement.test).encode())}>"
    return ""


def _has_value(node: ast.Return | ast.Yield | ast.YieldFrom) -> bool:
    value = node.value
    return value is not None and not _is_none(value) and dotted(value) != "NotImplemented"


def _returns_none(statement: ast.stmt) -> bool:
    return isinstance(statement, ast.Return) and (statement.value is None or _is_none(statement.value))


def _is_none(node: ast.expr) -> bool:
    return isinstance(node, ast.Constant) and node.value is None


def _does_something(body: list[ast.stmt]) -> bool:
    """False for logging, abstract bodies, and the marks of what cannot happen."""
    for statement in body:
        if isinstance(statement, ast.Raise) and statement.exc:
            if leaf(statement.exc) not in ("NotImplementedError", "NotImplemented", "AssertionError"):
                return True
        elif isinstance(statement, ast.If | ast.For):
            if any(map(_does_something, blocks_of(statement))):
                return True
        elif not (
            is_prose(statement)
            or is_logging(statement)
            or isinstance(statement, ast.Assert | ast.Import | ast.ImportFrom | ast.Global | ast.Nonlocal)
            or (isinstance(statement, ast.Expr) and leaf(statement.value) == "assert_never")
        ):
            return True
    return False
