"""Reduce `expect`, Chai and `node:assert` checks to one shape, and find mocks and checks that nobody waits for."""

import re
from collections.abc import Iterator

from redfirst.languages.base import Strength
from redfirst.languages.grammar.harness import NEGATED, comparison, reports, truth
from redfirst.languages.grammar.source import Node
from redfirst.languages.grammar.table import Claim
from redfirst.languages.grammar.tokens import spelled
from redfirst.languages.javascript.syntax import Syntax

_RELATIONS = {
    **dict.fromkeys(("toBe", "toEqual", "toStrictEqual", "toBeCloseTo", "closeTo", "equal", "equals", "eq"), "=="),
    **dict.fromkeys(("eql", "strictEqual", "deepEqual", "deepStrictEqual"), "=="),
    **dict.fromkeys(("notEqual", "notStrictEqual", "notDeepEqual", "notDeepStrictEqual"), "!="),
    **{"toBeLessThan": "<", "toBeLessThanOrEqual": "<=", "toBeGreaterThan": ">", "toBeGreaterThanOrEqual": ">="},
    **{"below": "<", "lessThan": "<", "most": "<=", "above": ">", "greaterThan": ">", "least": ">="},
}
_VALUES = {"toBeNull": "null", "toBeUndefined": "undefined", "toBeNaN": "NaN"}
_VALUES |= {name: name for name in ("true", "false", "null", "undefined")}
_LOOSE = re.compile(
    r"toBe(Truthy|Falsy|Defined|InstanceOf|TypeOf|OneOf)|to(HaveBeen|Be)Called|toHaveReturned|ok|exist|an?|instanceOf"
)
_EXACT = re.compile(r"\w*(Snapshot|Screenshot|With|Times|Once)|toHave(Length|Count|Text|Value|URL|Title)|length(Of)?")
_PARTIAL_VALUE = re.compile(r"\bexpect\.(any|not|\w+(Containing|Matching))")
_IN_BROWSER = re.compile(r"page$|.*\b(locator|getBy\w+)\([^()]*\)(\.(first|last|nth)\(\d*\))?$")
_LATER = ("setTimeout", "setImmediate", "setInterval", "queueMicrotask", "nextTick")
_PROMISED = ("then", "catch", "finally")
_MAKES_MOCK = re.compile(r"(vi|jest|mock|sinon)\.(fn|stub)\b")


class TestSyntax(Syntax):
    def claims(self, node: Node) -> Iterator[Claim]:
        if node.kind not in ("member_expression", "call_expression"):
            return
        words, arguments = self.callee(node).split("."), self.arguments(node)
        if node.kind == "member_expression":  # Chai's `.to.be.true`. Jest's matchers do nothing unless called
            if node.parent and node.parent.kind == "expression_statement" and ".to." in node.text:
                yield from self._expectation(node, [])
        elif _is_continued(node):
            return
        elif words[0] == "expect":
            yield from self._expectation(node.parts[0], arguments)
        elif words[0] == "assert" or words[1:2] == ["assert"] or (len(words) == 1 and words[0] in _RELATIONS):
            yield from self._assert(words[-1], arguments)
        elif "expect" in words[1:]:  # supertest
            links = (part for part in node.walk(lambda part: part.kind != "arguments") if self.leaf(part) == "expect")
            yield from (Claim("response", "==", self._listed(self.arguments(one)), Strength.EXACT) for one in links)
        elif re.match(r"(assert|expect)[A-Z]", words[-1]) or words[0] == "expectTypeOf":
            name = words[0] if words[0] == "expectTypeOf" else words[-1]
            yield Claim(self._listed(arguments[:1]), name, self._listed(arguments[1:]), Strength.PARTIAL)

    def _expectation(self, chain: Node, arguments: list[Node]) -> Iterator[Claim]:
        words, subject = [], None
        link: Node | None = chain
        while link and link.kind in ("member_expression", "call_expression"):
            if self.callee(link) in ("expect", "expect.soft", "expect.poll", "expect.element"):
                subject = next(iter(self.arguments(link)), None)
                break
            words += [link.parts[-1].text] if link.kind == "member_expression" else []
            link = link.parts[0]
        if not (subject and words):
            if words[:1] in (["fail"], ["unreachable"]):
                yield Claim("", "fail", "", Strength.PARTIAL)
            return
        matcher, negated = words[0], "not" in words
        said, expected = spelled(self, subject), self._listed(arguments)
        if matcher in _RELATIONS and arguments:
            relation = NEGATED[_RELATIONS[matcher]] if negated else _RELATIONS[matcher]
            yield self._compared(subject, relation, arguments[0], self._tolerance(matcher, arguments))
        elif matcher == "toMatchObject" and not negated and (fields := self._fields(said, arguments)):
            yield from fields
        elif matcher in _VALUES:
            strength = Strength.LOOSE if negated else Strength.EXACT
            yield Claim(said, "!=" if negated else "==", _VALUES[matcher], self._unless_certain(subject, strength))
        elif matcher in ("toBeTruthy", "ok") and not negated and not _IN_BROWSER.match(said):
            yield from truth(self, subject)
        elif _LOOSE.fullmatch(matcher):
            strength = Strength.EXACT if negated and "Called" in matcher else Strength.LOOSE
            yield Claim(said, "not " * negated + matcher, expected, self._unless_certain(subject, strength))
        else:
            exact = _EXACT.fullmatch(matcher) and not negated and not _PARTIAL_VALUE.search(expected)
            strength = Strength.EXACT if exact else Strength.PARTIAL
            if "hrow" in matcher and not exact:
                matcher, strength = "throws", Strength.PARTIAL if expected and not negated else Strength.LOOSE
            if matcher in ("toHaveLength", "length", "lengthOf") and exact:
                said, matcher = f"{said}.length", "=="
            yield Claim(said, "not " * negated + matcher, expected, strength)

    def _fields(self, subject: str, arguments: list[Node]) -> list[Claim]:
        """`toMatchObject({ a: 1 })` is a check of `.a`."""
        pairs = arguments[0].parts if arguments and arguments[0].kind == "object" else []
        found = []
        for key, value in ((pair.parts[0], pair.parts[-1]) if pair.parts else (pair, pair) for pair in pairs):
            expected = spelled(self, value)
            is_open = value.kind == "object" or _PARTIAL_VALUE.search(expected)
            found.append(
                Claim(f"{subject}.{key.text}", "==", expected, Strength.PARTIAL if is_open else Strength.EXACT)
            )
        return found

    def _assert(self, name: str, arguments: list[Node]) -> Iterator[Claim]:
        if name in _RELATIONS and len(arguments) > 1:
            yield self._compared(arguments[0], _RELATIONS[name], arguments[1])
        elif name in ("assert", "ok", "isTrue") and arguments:
            yield from truth(self, arguments[0])
        else:
            strength = Strength.PARTIAL if len(arguments) != 1 else Strength.LOOSE
            yield Claim(self._listed(arguments[:1]), name, self._listed(arguments[1:2]), strength)

    def _compared(self, subject: Node, relation: str, expected: Node, tolerance: float = 0.0) -> Claim:
        claim = comparison(self, subject, relation, expected, tolerance)
        if claim.strength == Strength.EXACT and _PARTIAL_VALUE.search(claim.expected):
            return claim._replace(strength=Strength.LOOSE if "expect.any" in claim.expected[:10] else Strength.PARTIAL)
        return claim

    def _tolerance(self, matcher: str, arguments: list[Node]) -> float:
        given = self.literal(arguments[1]) if len(arguments) > 1 else 2
        if isinstance(given, int | float) and matcher in ("toBeCloseTo", "closeTo"):
            return 10.0**-given / 2 if matcher == "toBeCloseTo" else given
        return 0.0

    def _unless_certain(self, subject: Node, strength: Strength) -> Strength:
        """A constant is what it is, and a page or locator exists whatever the page shows."""
        certain = self.literal(subject) is not None or (strength == Strength.LOOSE and _IN_BROWSER.match(subject.text))
        return Strength.NONE if certain else strength

    def _listed(self, nodes: list[Node]) -> str:
        return ", ".join(spelled(self, node) for node in nodes)

    def mocked(self, node: Node) -> str:
        if node.kind == "assignment_expression" and _MAKES_MOCK.match(self.callee(node.parts[-1])):
            target = node.parts[0].field("property")
            return target.text if target else ""
        name, arguments = self.leaf(node), self.arguments(node)
        if name not in ("spyOn", "stub", "method") or len(arguments) < 2:
            return ""
        # A spy alone still calls the real thing.
        replaces = _is_continued(node) if name == "spyOn" else name == "stub" or len(arguments) > 2
        return str(self.literal(arguments[1]) or "") if replaces else ""

    def guards(self, outer: Node, assertion: Node) -> bool:
        """A statement that starts something for later, and is not waited for."""
        if outer.kind != "expression_statement" or (call := self.bare(outer)).kind != "call_expression":
            return False
        if call is assertion:
            words = self.callee(call).split(".")
            subject = next((self.arguments(part) for part in call.walk() if self.callee(part) == "expect"), [])
            retries = subject and _IN_BROWSER.match(subject[0].text) and re.search(r"\b(page|locator)\b", call.text)
            return bool(retries or {"resolves", "rejects", "poll"} & set(words))
        around = [node for node in outer.ancestors() if node.kind in self.functions]
        signals = {parameter.text for function in around for parameter in self.parameters(function)}
        if signals & {"done", "resolve", "cb"} or any(
            re.search(r"Timers|\.(assertions|plan)\(", f.text) for f in around[:1]
        ):
            return False
        is_async = any(node.part("async") for node in assertion.ancestors() if call.holds(node))
        return self.leaf(call) in (*_LATER, *_PROMISED) or (self.leaf(call) == "forEach" and is_async)

    def swallows(self, outer: Node, assertion: Node) -> bool:
        if self.leaf(outer) == "allSettled":
            return outer.inside(self.declarations) is None
        handlers = self.arguments(outer) if self.leaf(outer) == "catch" and outer.parts[0].holds(assertion) else []
        return any(handler.kind in self.functions and not reports(self, handler) for handler in handlers)


def _is_continued(call: Node) -> bool:
    """Whether more of a chain follows. A handler of the promise is not more of the check."""
    parent = call.parent
    return parent is not None and parent.kind == "member_expression" and parent.parts[-1].text not in _PROMISED


TESTS = TestSyntax()
