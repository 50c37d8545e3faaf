"""Read one test or helper. Finding them, with their skips and rows, is each language's own job."""

import re
from collections.abc import Iterator, Sequence

from redfirst.languages.base import Assertion, Strength, Test
from redfirst.languages.grammar.shape import arms_of, scope
from redfirst.languages.grammar.source import Node
from redfirst.languages.grammar.table import Claim, Grammar
from redfirst.languages.grammar.tokens import spelled, tokens

NEGATED = {"==": "!=", "!=": "==", "<": ">=", "<=": ">", ">": "<=", ">=": "<"}
_STRENGTHS = {"==": Strength.EXACT, **dict.fromkeys(("!=", "<", "<=", ">", ">="), Strength.LOOSE)}
_KEEPS_ERROR = re.compile(r"(?i)fail\w*|add|push|append|put|reject|done|sleep|completeExceptionally")


def read_test(grammar: Grammar, name: str, node: Node, function: Node, also: Sequence[Node] = ()) -> Test:
    """`node` gives the lines, `function` the body, and `also` what else makes it this test, such as its rows."""
    body = grammar.body(function) or []
    test = Test(name, node.line, node.end_line, tokens(grammar, [*also, *grammar.parameters(function), *body]))
    exits = [part for part in scope(grammar, body, lambdas=False) if grammar.is_return(part)]
    for part in (part for statement in body for part in statement.walk()):
        if called := grammar.leaf(part):
            test.calls.add(called)
        if target := grammar.mocked(part):
            test.mocks.append(part.mark(target))
        for claim in grammar.claims(part):
            around = [outer for outer in part.ancestors() if function.holds(outer) and outer is not function]
            guards = [outer for outer in around if _guards(grammar, outer, part)]
            guards += [next(filter(None, [e.inside(grammar.ifs), e])) for e in exits if e.end <= part.start]
            catchers = [outer for outer in around if _swallows(grammar, outer, part)]
            guarded, swallowed = (found[0].header if found else "" for found in (guards, catchers))
            test.assertions.append(Assertion(part.line, part.text, *claim, guarded, swallowed))
    test.sleeps = any(map(grammar.sleeping.fullmatch, test.calls))
    return test


def comparison(grammar: Grammar, left: Node, relation: str, right: Node, tolerance: float = 0.0) -> Claim:
    """For `==`, `!=` and the bounds. Any other relation, such as "has" or "matches", is a partial check."""
    constant = [grammar.literal(side) is not None for side in (left, right)]
    if relation == "==" and constant[0]:
        left, right = right, left
    subject, expected = spelled(grammar, left), spelled(grammar, right)
    # Two equal calls may differ, so `f() == f()` is a real check of determinism or caching.
    itself = subject == expected and not any(part.kind in grammar.calls for part in left.walk())
    vacuous = all(constant) or (itself and relation in ("==", "<=", ">="))
    strength = Strength.NONE if vacuous else _STRENGTHS.get(relation, Strength.PARTIAL)
    return Claim(subject, relation, expected, strength, tolerance)


def truth(grammar: Grammar, condition: Node) -> Iterator[Claim]:
    """What it says to assert that a condition holds."""
    node = grammar.bare(condition)
    left, operator, right = node.children if node.kind in grammar.binaries and len(node.children) == 3 else [node] * 3
    relation = "" if operator is node else operator.text[:2]
    if relation == "&&":
        yield from (claim for side in (left, right) for claim in truth(grammar, side))
    elif relation in _STRENGTHS:
        yield comparison(grammar, left, relation, right)
    else:
        always = any(map(grammar.literal, (left, right) if relation == "||" else (node,)))
        yield Claim(spelled(grammar, node), "true", "", Strength.NONE if always else Strength.LOOSE)


def _guards(grammar: Grammar, outer: Node, assertion: Node) -> bool:
    if outer.kind in (*grammar.ifs, *grammar.cases) or (outer.kind in grammar.loops and "while" in outer.kind):
        return any(statement.holds(assertion) for arm in arms_of(grammar, outer) for statement in arm.body)
    if outer.kind in grammar.ternaries or (outer.kind in grammar.binaries and outer.part("&&", "||", "??")):
        return not outer.parts[0].holds(assertion)
    return grammar.guards(outer, assertion)


def _swallows(grammar: Grammar, outer: Node, assertion: Node) -> bool:
    if outer.kind not in grammar.tries or not any(s.holds(assertion) for s in grammar.body(outer) or ()):
        return grammar.swallows(outer, assertion)
    catches = (part for part in outer.parts if part.kind in grammar.catches)
    return any(
        grammar.catch_all.search(catch.text.partition("{")[0]) and not reports(grammar, catch) for catch in catches
    )


def reports(grammar: Grammar, handler: Node) -> bool:
    """Whether a handler passes the failure on. Keeping it, as a retry loop or a thread does, is not dropping it."""
    return any(
        grammar.is_throw(node)
        or node.kind in grammar.assignments
        or node.text.startswith("continue")
        or _KEEPS_ERROR.fullmatch(grammar.leaf(node))
        or any(claim.strength for claim in grammar.claims(node))
        for node in handler.walk()
    )
