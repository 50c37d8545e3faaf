"""Split a function into branches, and find the ways to knock each one out."""

from collections.abc import Iterator

from redfirst.languages.base import Branch, Mutant, Tokens, shorten
from redfirst.languages.grammar.choices import rivals
from redfirst.languages.grammar.mutants import dropped, nearby, replaced
from redfirst.languages.grammar.shape import (
    Arm,
    arms_of,
    flat,
    is_definition,
    is_destructive,
    is_effect,
    is_idle,
    own_nodes,
    scope,
)
from redfirst.languages.grammar.source import Node
from redfirst.languages.grammar.table import Grammar
from redfirst.languages.grammar.tokens import intake, manner, tokens

_MAX_KNOCKOUTS = 8


def branches_of(grammar: Grammar, function: Node, name: str) -> list[Branch]:
    root = grammar.body(function) or []
    careful = any(is_destructive(grammar, node) for node in scope(grammar, root))
    found: list[Branch] = []

    def knockouts(body: list[Node], owner: Node, *, last: bool) -> Iterator[Mutant]:
        """`last` says that nothing follows the branch, so that emptying it would only leave no result."""
        if careful:
            # Only taking the destructive call away is safe. Any other edit could widen what it destroys.
            for statement in _statements_in(grammar, body):
                if is_effect(grammar, statement) and any(is_destructive(grammar, n) for n in statement.walk()):
                    yield from dropped(grammar, [statement], owner)
            return
        tail = [grammar.bare(s) if s.kind == "expression_statement" else s for s in body[-1:] if grammar.is_value(s)]
        every = [value for node in scope(grammar, body, lambdas=False) for value in grammar.returned(node)]
        own = set(own_nodes(grammar, body))
        values = [value for value in (*every, *tail) if value.text not in grammar.nothing]
        values = [value for value in values if value in own] or values
        near = [mutant for value in reversed(values) for mutant in nearby(grammar, value, owner, "returns")]
        yield from near
        emptied: list[Mutant] = []
        if not (near and (last or tail)):
            what = f"the body of {name}" if body is root else "this branch"
            emptied += dropped(grammar, _removable(grammar, body), owner, f"{what} is emptied")
        yield from emptied
        for statement in flat(grammar, body) if near else ():
            if is_effect(grammar, statement):
                yield from dropped(grammar, [statement], owner)
        for statement in () if body is root and (near or emptied) else flat(grammar, body):
            if value := _assigned(grammar, statement):
                yield from nearby(grammar, value, owner, "assigns")

    def add(arm: Arm, branch: Branch, owner: Node, *, last: bool, shadows: bool = False) -> None:
        """`branch` comes with what its surroundings decide. `shadows` says that it keeps a busy arm from running."""
        head, body = arm
        owner = head if head.kind in grammar.functions else owner
        own = list(own_nodes(grammar, body))
        inner = [(node, one) for node in own for one in arms_of(grammar, node)]
        hidden = {statement for _, one in inner for statement in one.body}
        hidden |= {node for node in scope(grammar, body) if is_definition(grammar, node)}
        branch.tokens += tokens(grammar, body, hidden)
        if busy := _is_busy(grammar, arm):
            branch.knockouts = list(dict.fromkeys(knockouts(body, owner, last=last)))[:_MAX_KNOCKOUTS]
        if not branch.knockouts and body and grammar.passes_error_on(body[0]):
            branch.probes = _probes(grammar, arm)  # it needs no test to come, but one to go
        elif not branch.knockouts:
            # No test can be asked to reach what cannot happen.
            is_impossible = not busy and any(grammar.impossible.match(grammar.bare(one).text) for one in body)
            branch.acts = busy or shadows or (_takes_an_error(grammar, arm) and not is_impossible)
            branch.probes = _probes(grammar, arm) if branch.acts and not is_impossible else []
        found.append(branch)
        guards = [_guard(grammar, node, one) for node, one in inner]
        earlier = rivals(grammar, inner)
        in_the_way = {
            at
            for (_, one), places in zip(inner, earlier, strict=True)
            if places and _is_busy(grammar, one)
            for at in places
        }
        for at, (node, one) in enumerate(inner):
            is_final = last and node.end == body[-1].end and node.kind in (*grammar.ifs, *grammar.catches)
            nested = _begun(one, guards[at], elsewhere=branch.elsewhere or _is_for_elsewhere(grammar, node, inner))
            nested.guard, nested.after = guards[at], tuple(guards[place] for place in earlier[at])
            add(
                one,
                nested,
                owner,
                last=is_final or one.head.kind in grammar.functions,
                shadows=at in in_the_way and not _falls_through(one),
            )
        for node in () if careful else own:
            if node.kind in grammar.ternaries:
                found.extend(_expression_arms(grammar, node, owner, branch.elsewhere))

    elsewhere = any(_chooses_platform(grammar, node) for node in function.ancestors())
    head = tokens(grammar, grammar.defaults(function)) + manner(grammar, function) + intake(grammar, function)
    whole = Arm(function, root)
    add(whole, _begun(whole, head, elsewhere=elsewhere), function, last=True)
    return found


def _begun(arm: Arm, first: Tokens, *, elsewhere: bool) -> Branch:
    head, body = arm
    end = body[-1].end_line if body else head.line
    return Branch(head.line, end, shorten((head.field("name") or head).header), first, [], elsewhere)


def _is_busy(grammar: Grammar, arm: Arm) -> bool:
    return not all(is_idle(grammar, statement) for statement in arm.body)


def _falls_through(arm: Arm) -> bool:
    """A label that shares the body of the next."""
    if arm.body:
        return arm.body[-1].kind == "fallthrough_statement"
    return arm.head.kind.startswith("switch_") and arm.head.children[-1].kind == ":"


def _takes_an_error(grammar: Grammar, arm: Arm) -> bool:
    head = arm.head
    test = head.field("condition") or head.field("pattern") if head.kind in (*grammar.ifs, *grammar.cases) else None
    return head.kind in grammar.catches or bool(test and grammar.failing.search(test.text))


def _probes(grammar: Grammar, arm: Arm) -> list[Mutant]:
    head, body = arm
    if head.kind == "else" and head.parent:
        head = head.parent.field("alternative") or head
    # Of the blocks in an `if`, only the first is its own. Kotlin puts some braces straight into the head.
    near = head.walk(lambda node: node is head or node.kind in grammar.blocks)
    braced = (node for node in near if (node is head or node.kind in grammar.blocks) and node.part("{"))
    block = next(braced, None)
    if block and not all(map(block.holds, body)):
        block = None
    if not (probe := grammar.probe(block, body or ([] if block else head.children[-1:]))):
        return []
    node, edit = probe
    return [Mutant(node.source.path, node.span(), edit.replacement, edit.words, edit.form)]


def _guard(grammar: Grammar, node: Node, arm: Arm) -> Tokens:
    if arm.head is not node:
        return ("else",)
    return tokens(grammar, [node], {*arm.body, *filter(None, [node.part("else"), node.field("alternative")])})


def _chooses_platform(grammar: Grammar, node: Node) -> bool:
    condition = node.field("condition") if node.kind in (*grammar.ifs, *grammar.ternaries) else None
    return bool(condition and grammar.platform.search(condition.text))


def _is_for_elsewhere(grammar: Grammar, node: Node, siblings: list[tuple[Node, Arm]]) -> bool:
    """What follows `if (windows) return` is its other arm."""
    if grammar.platform.search(node.header):
        return True
    return any(
        _chooses_platform(grammar, other)
        and (
            other.holds(node) or (other.end <= node.start and any(grammar.is_return(grammar.bare(s)) for s in arm.body))
        )
        for other, arm in siblings
    )


def _statements_in(grammar: Grammar, body: list[Node]) -> Iterator[Node]:
    yield from flat(grammar, body)
    for node in own_nodes(grammar, body):
        for arm in arms_of(grammar, node):
            yield from _statements_in(grammar, arm.body)


def _removable(grammar: Grammar, body: list[Node]) -> list[Node]:
    if grammar.must_stay(body[-1]):
        body = body[:-1]
    return body[max((at + 1 for at, statement in enumerate(body) if grammar.must_stay(statement)), default=0) :]


def _assigned(grammar: Grammar, statement: Node) -> Node | None:
    node = grammar.bare(statement)
    if node.kind not in (*grammar.assignments, *grammar.declarations):
        return None
    holder = next((one for one in (node, *node.parts) if one.part("=", ":=")), None)
    return holder.parts[-1] if holder and holder.parts[-1].kind not in grammar.functions else None


def _expression_arms(grammar: Grammar, node: Node, owner: Node, elsewhere: bool) -> Iterator[Branch]:
    condition, first, second = (node.field(name) for name in ("condition", "consequence", "alternative"))
    if not (condition and first and second):
        return
    elsewhere = elsewhere or _chooses_platform(grammar, node)
    asked = tokens(grammar, [condition])
    for arm, other, guard, after in ((first, second, asked, ()), (second, first, ("else",), (asked,))):
        ways = [*nearby(grammar, arm, owner, "gives"), *replaced(grammar, arm, other.text)]
        meaning = guard + tokens(grammar, [arm])
        yield Branch(arm.line, arm.end_line, shorten(node.text), meaning, ways, elsewhere, guard=guard, after=after)
