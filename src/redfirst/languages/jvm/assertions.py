"""Reduce JUnit, kotlin.test, AssertJ, Hamcrest, MockMvc, Mockito and MockK checks to one shape."""

import re
from collections.abc import Iterator
from http import HTTPStatus

from redfirst.languages.base import Strength
from redfirst.languages.grammar.harness import comparison, truth
from redfirst.languages.grammar.source import Node
from redfirst.languages.grammar.table import Claim
from redfirst.languages.grammar.tokens import spelled
from redfirst.languages.jvm.table import Jvm

_EQUALS = re.compile(r"assert(Not)?((Array|Iterable|Content)?Equals|Same)")
_THROWS = re.compile(r"assertThrows(Exactly)?|assertFails(With)?|expectThrows|shouldThrow\w*")
_ROOTS = re.compile(r"assertThat\w*|assertWithMessage|then(Thrown\w*)?|expect(Status|Header|Body\w*)")
# Links of a fluent chain that check nothing themselves.
_NARROWS = re.compile(r"extracting|flatExtracting|map|filteredOn\w*|first|last|element|get|cause|rootCause|jsonPath")
_PASSES = re.compile(
    r"as\w*|describedAs|with(?!Message|Cause)\w+|overriding\w+|using\w+|ignoring\w+|in\w+|that|return\w+"
)
_EXACT = re.compile(
    r"is|value(Equals)?|string|json|equalTo|(should|is)(Be|Equal|Same|CloseTo)(To|As)?(ComparingTo|ByComparingTo)?"
    r"|closeTo|sameInstance|isEqualByComparingTo|containsExactly(InAnyOrder)?(ElementsOf)?|(has|with)Message|hasValue"
    r"|hasToString|contentType|name"
)
_LOOSE = re.compile(
    r"(?i)(is|shouldBe|should)?(not\w*|exists|\w*(greater|less)\w*|between|positive|negative|instanceOf\w*|in|oneOf"
    r"|any\w*|present|array|map|string|number|[1-5]xx\w+|after\w*|before\w*|true|false)"
)
_CONSTANTS = {"isNull": "null", "nullValue": "null", "isZero": "0", "isOne": "1", "isEmpty": "''", "empty": "''"}
_STATUS = {f"is{status.name.replace('_', '')}".lower(): str(status.value) for status in HTTPStatus}


def claims(jvm: Jvm, node: Node) -> Iterator[Claim]:
    if node.kind == "assert_statement":
        yield from truth(jvm, node.parts[0])
    elif node.kind == "infix_expression" and node.parts[1].text.startswith("should"):
        yield _matcher(jvm, node.parts[0], node.parts[1].text, node.parts[2:])
    elif node.kind in jvm.calls:
        yield from _call(jvm, node)


def raises(kind: str) -> Claim:
    kind = re.sub(r"(\.|::)class.*", "", kind)
    vague = kind in ("", "Exception", "Throwable", "RuntimeException")
    return Claim("raises", "is", kind, Strength.LOOSE if vague else Strength.PARTIAL)


def _call(jvm: Jvm, node: Node) -> Iterator[Claim]:
    name, args = jvm.leaf(node), jvm.arguments(node)
    before = jvm.chain(node)[:-1]
    root = next((link for link in reversed(before) if _ROOTS.fullmatch(jvm.leaf(link))), None)
    if name in ("andExpect", "andExpectAll"):
        yield from (claim for arg in args for claim in _expectation(jvm, arg))
    elif before and jvm.leaf(before[-1]) in ("verify", "should"):
        mock, *count = [spelled(jvm, arg) for arg in jvm.arguments(before[-1]) or jvm.arguments(before[0])] or [""]
        yield _verified(f"{mock}.{name}", ", ".join([*(spelled(jvm, arg) for arg in args), *count]))
    elif root and (jvm.leaf(root) != "then" or root is before[0]):
        yield from _link(jvm, root, before[before.index(root) + 1 :], node)
    elif re.fullmatch(r"(coV|v)erify(All|Order|Sequence)?", name) and args and args[-1].kind in jvm.functions:
        for call in jvm.body(args[-1]) or ():
            target, _, given = spelled(jvm, call).partition("(")
            yield _verified(target, " ".join([given, *(spelled(jvm, arg) for arg in args[:-1])]))
    elif re.fullmatch(r"verify(No|Zero)\w+|confirmVerified", name):
        yield Claim(", ".join(spelled(jvm, arg) for arg in args), name, "", Strength.EXACT)
    elif name.startswith("should") and name[6:7].isupper() and (subject := jvm.receiver(node)):
        if node.source.path.endswith(".kt"):
            yield _matcher(jvm, subject, name, args)
    else:
        yield from _plain(jvm, node, name, args)


def _plain(jvm: Jvm, node: Node, name: str, args: list[Node]) -> Iterator[Claim]:
    def is_message(arg: Node) -> bool:
        return arg.kind in jvm.functions or (arg.text[0] == '"' and arg.kind not in jvm.calls)

    # JUnit 4 puts the message first, and the others last.
    if (equal := _EQUALS.fullmatch(name)) and len(args) >= 2:
        first = len(args) > 2 and not is_message(args[-1]) and (is_message(args[0]) or len(args) == 4)
        expected, actual, *rest = args[first:]
        if re.search(r"\borg\.testng\.Assert\b", node.source.text):
            actual, expected, *rest = args
        yield comparison(jvm, actual, "!=" if equal[1] else "==", expected, _tolerance(jvm, rest))
    elif re.fullmatch(r"assert(True|False|(Not)?Null)?", name) and args:
        subject = args[-1] if len(args) > 1 and is_message(args[0]) else args[0]
        if name in ("assert", "assertTrue"):
            yield from _truth(jvm, subject)
        elif name == "assertFalse":
            strength = Strength.NONE if subject.text == "false" else Strength.LOOSE
            yield Claim(spelled(jvm, subject), "false", "", strength)
        else:
            relation, strength = ("==", Strength.EXACT) if name == "assertNull" else ("!=", Strength.LOOSE)
            yield Claim(spelled(jvm, subject), relation, "null", strength)
    elif name == "expect" and len(args) > 1 and (block := args[-1].kind == "lambda_literal" and jvm.body(args[-1])):
        yield comparison(jvm, block[-1], "==", args[0])  # kotlin.test's
    elif _THROWS.fullmatch(name):
        kind = re.search(r"^[\w.]+<([\w.]+)>|([\w.]+)(\.|::)class\b", node.text)
        yield raises(kind[1] or kind[2] if kind else "")
    elif name == "assertThat" and len(args) > 1 and args[-1].kind in jvm.calls:
        yield _matcher(jvm, args[-2], jvm.leaf(args[-1]), jvm.arguments(args[-1]))
    elif name in ("assertInstanceOf", "assertIs", "assertDoesNotThrow") and args:
        yield Claim(spelled(jvm, args[-1]), name, "", Strength.LOOSE)
    elif name in ("assertAll", "assertSoftly") or _ROOTS.fullmatch(name):
        return
    elif name == "fail" or re.match(r"assert[A-Z]|expect(Next|Error|Complete|Message)|verify(Complete|Error)", name):
        # A helper that we cannot see into, or another library's check.
        text, *others = [spelled(jvm, arg) for arg in args] if args and name != "fail" else [""]
        yield Claim(text, name, ", ".join(others), Strength.PARTIAL)


def _truth(jvm: Jvm, condition: Node) -> Iterator[Claim]:
    name, args = jvm.leaf(condition), jvm.arguments(condition)
    if name in ("equals", "contains", "startsWith", "endsWith", "isEmpty") and (subject := jvm.receiver(condition)):
        yield _matcher(jvm, subject, "isEqualTo" if name == "equals" else name, args)
    else:
        yield from truth(jvm, condition)


def _link(jvm: Jvm, root: Node, between: list[Node], node: Node) -> Iterator[Claim]:
    """One link of a chain such as `assertThat(x).isNotNull().hasSize(2)`."""
    name, args, opener = jvm.leaf(node), jvm.arguments(node), jvm.leaf(root)
    given = next((jvm.arguments(link) for link in between if jvm.leaf(link) == "that"), jvm.arguments(root))
    if name == "isThrownBy":
        yield raises(given[0].text if given else opener.removeprefix("assertThat"))
    elif "Thrown" in opener and name.endswith("InstanceOf") and args:
        yield raises(args[0].text)
    elif _NARROWS.fullmatch(name) or _PASSES.fullmatch(name) or _ROOTS.fullmatch(name):
        return
    elif re.search(r"Thrown|Exception|Code", opener) or not given:
        yield _matcher(jvm, "message" if "Message" in name else opener, name, args)
    else:
        steps = [link for link in between if _NARROWS.fullmatch(jvm.leaf(link))]
        path = "".join(f".{jvm.leaf(s)}({', '.join(spelled(jvm, a) for a in jvm.arguments(s))})" for s in steps)
        yield _matcher(jvm, spelled(jvm, given[0]) + path if path else given[0], name, args)


def _expectation(jvm: Jvm, node: Node, subject: str = "") -> Iterator[Claim]:
    """MockMvc's `status().isOk()`, or in Kotlin `{ status { isOk() } }`."""
    if node.kind in jvm.functions:
        # In Java a lambda holds assertions of its own, which are read where they stand.
        for inner in jvm.body(node) or () if node.kind == "lambda_literal" else ():
            yield from _expectation(jvm, inner, subject)
        return
    name, args, owner = jvm.leaf(node), jvm.arguments(node), jvm.receiver(node)
    if owner and owner.kind in jvm.calls:
        subject = f"{jvm.leaf(owner)}({', '.join(spelled(jvm, arg) for arg in jvm.arguments(owner))})"
    if args and args[-1].kind == "lambda_literal":
        yield from _expectation(jvm, args[-1], f"{name}({', '.join(spelled(jvm, arg) for arg in args[:-1])})")
    elif len(args) > 1 and (name != "json"):  # the first names a header, an attribute or a path
        yield _matcher(jvm, f"{subject or name}[{spelled(jvm, args[0])}]", "is", args[1:])
    else:
        yield _matcher(jvm, subject or name, name, args)


def _matcher(jvm: Jvm, actual: Node | str, name: str, args: list[Node]) -> Claim:
    subject = actual if isinstance(actual, str) else spelled(jvm, actual)
    expected = ", ".join(spelled(jvm, arg) for arg in args)
    inner = jvm.leaf(args[0]) if len(args) == 1 and (name in ("is", "value", "string", "isEqualTo")) else ""
    if name != "isEqualTo" and re.match(r"not|equalTo|closeTo|null|empty|greater|less|any|contains|has|starts", inner):
        return _matcher(jvm, actual, inner, jvm.arguments(args[0]))  # Hamcrest inside
    if constant := _CONSTANTS.get(name) or ("tatus" in subject and _STATUS.get(name.lower())):
        return Claim(subject, "==", constant, Strength.EXACT)
    if name == "hasSize":
        return Claim(f"{subject}.size()", "==", expected, Strength.EXACT)
    if name in ("isTrue", "isFalse") and not isinstance(actual, str):
        vacuous = actual.text == name[2:].lower()
        return Claim(subject, name[2:].lower(), "", Strength.NONE if vacuous else Strength.LOOSE)
    if _EXACT.fullmatch(name) and args:
        if isinstance(actual, str) or name.startswith("contains"):
            return Claim(subject, "==", expected, Strength.EXACT)
        return comparison(jvm, actual, "==", args[0], _tolerance(jvm, args[1:]))
    return Claim(subject, name, expected, Strength.LOOSE if _LOOSE.fullmatch(name) else Strength.PARTIAL)


def _verified(target: str, given: str) -> Claim:
    vague = re.search(r"\bany\w*\(|atLeast|atMost", given) and "never" not in given
    return Claim(target, "called", given, Strength.PARTIAL if vague else Strength.EXACT)


def _tolerance(jvm: Jvm, rest: list[Node]) -> float:
    """From `0.01` or `within(0.01)`."""
    numbers = (jvm.literal(node) for arg in rest[:1] for node in (arg, *jvm.arguments(arg)))
    return max((float(number) for number in numbers if isinstance(number, int | float)), default=0.0)
