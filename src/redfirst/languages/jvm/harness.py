"""Find a file's tests and helpers, with their skips, rows and mocks."""

import re
from collections.abc import Iterator
from pathlib import PurePosixPath

from redfirst.languages.base import Assertion, Harness, Mark, Moves, Test, rename_words
from redfirst.languages.grammar.edits import splice
from redfirst.languages.grammar.harness import read_test
from redfirst.languages.grammar.source import Node
from redfirst.languages.grammar.tokens import spelled, tokens
from redfirst.languages.jvm.assertions import raises
from redfirst.languages.jvm.table import Jvm

_TEST = re.compile(r"\w*Test|TestFactory|TestTemplate|Theory")
_SKIP = re.compile(r"Disabled\w*|Enabled\w+|Ignore")
_ASSUMPTION = re.compile(r"assum(e|ing)[A-Z]\w*|abort|SkipException")
_SET_UP = re.compile(r"Before(Each|All|Class|Test|Method|Suite)?")
_BEAN = re.compile(r"@(Mock|Mockito|Mockk|Spy|MockitoSpy|Spyk)Bean\b|@InjectMock\b")
_MOCK_FIELD = re.compile(r"@(Mock|Spy|MockK|RelaxedMockK|SpyK)\b")
_MOCK = re.compile(r"\b(?:mock|spy|mockk|spyk)(?:Static|Construction|Object|Constructor)?[(<](?:new )?([A-Z]\w*)")
_STUB = re.compile(r"\b(?:when`?|whenever|given|every|coEvery)\s*[({]\s*(\w+)\)?\s*\.(\w+)\(")
_STEERS = re.compile(
    r"\b(TestExecutionExceptionHandler|InvocationInterceptor|ExecutionCondition|PostDiscoveryFilter|TestRule"
    r"|MethodRule|BlockJUnit4ClassRunner|IAnnotationTransformer|IHookable|IMethodInterceptor|IInvokedMethodListener)\b"
)


def read_harness(jvm: Jvm, path: str, content: bytes) -> Harness:
    source = jvm.parse(path, content)
    source.check()
    harness = Harness(steers=bool(_STEERS.search(source.text)))
    found = source.root.walk(lambda node: not (node.kind in jvm.functions and jvm.name(node)))
    functions = [node for node in found if node.kind in jvm.functions and jvm.name(node)]
    tests = {node for node in functions if _is_test(jvm, node)}
    names: set[str] = set()
    for node in functions:
        classes = [outer for outer in node.ancestors() if outer.kind in jvm.classes and jvm.name(outer)]
        name = "::".join(jvm.name(part) for part in (*reversed(classes), node))
        if name in names:  # an overload
            name = name.replace("::", f"::{len(jvm.parameters(node))}::", 1)
        names.add(name)
        if node in tests:
            harness.tests.append(_test(jvm, name, node, classes))
        else:
            harness.helpers.append(read_test(jvm, name, node, node))
    harness.rest = tokens(jvm, [source.root], tests)
    return harness


def _is_test(jvm: Jvm, node: Node) -> bool:
    if any(map(_TEST.fullmatch, jvm.annotations(node).keys() - {"BeforeTest", "AfterTest"})):
        return True
    owner = node.inside(jvm.classes)
    if owner and "Test" in jvm.annotations(owner):  # TestNG then runs each public method
        is_public = re.match(r"public void|(public )?fun", node.text)
        return bool(is_public) and not jvm.annotations(node)
    inherits = owner is not None and bool(re.search(r"extends \w*TestCase\b", owner.text.partition("{")[0]))
    return inherits and node.text.startswith("public void test") and not jvm.parameters(node)


def _test(jvm: Jvm, name: str, node: Node, classes: list[Node]) -> Test:
    annotations = jvm.annotations(node)
    members = [member for outer in classes for body in outer.parts[-1:] for member in body.parts]
    set_up = [member for member in members if any(map(_SET_UP.fullmatch, jvm.annotations(member)))]
    fields = list(_mock_fields(jvm, node, members, [jvm.name(outer) for outer in classes]))
    tables = [part for label, part in annotations.items() if label.endswith("Source")]
    test = read_test(jvm, name, node, node, [*tables, *(field for field, _ in fields)])
    test.rows = [row for table in tables for row in _rows(jvm, table)]
    test.skips = list(_skips(jvm, node, classes, set_up))
    test.mocks = [field.mark(kind) for field, kind in fields] + list(_mocks(node, test))
    if "Test" in annotations and (
        expected := re.search(r"expected\w*\s*=\s*[{\[]?\s*([\w.:]+)", annotations["Test"].text)
    ):
        test.assertions.append(Assertion(node.line, annotations["Test"].text, *raises(expected[1])))
        test.tokens += (expected[1],)
    return test


def _rows(jvm: Jvm, table: Node) -> list[str]:
    cells = table.walk(lambda part: part.kind not in jvm.strings)
    values = [str(value) for cell in cells if cell.kind in (*jvm.strings, *jvm.numbers) and (value := cell.text)]
    return [" ".join(line.split()) for value in values for line in value.splitlines() if line.strip('" \t')] or [""]


def _skips(jvm: Jvm, node: Node, classes: list[Node], set_up: list[Node]) -> Iterator[Mark]:
    for holder in (node, *classes):
        for name, annotation in jvm.annotations(holder).items():
            if name in ("Disabled", "Ignore") or re.search(
                r"\b(enabled\s*=\s*false|invocationCount\s*=\s*0)", annotation.text
            ):
                yield annotation.mark("")
            elif _SKIP.fullmatch(name):
                yield annotation.mark(re.sub(r",?\s*disabledReason.*", "", spelled(jvm, annotation)))
    modifiers = node.part("modifiers")
    for word in modifiers.children if modifiers else ():
        if word.text in ("private", "static"):  # JUnit 5 passes over such a method
            yield word.mark("")
    for call in (part for holder in (node, *set_up) for part in holder.walk()):
        if _ASSUMPTION.fullmatch(jvm.leaf(call)):
            conditions = [spelled(jvm, arg) for arg in jvm.arguments(call) if arg.kind not in jvm.strings]
            yield call.mark(conditions[0] if conditions else "")


def _mock_fields(jvm: Jvm, test: Node, members: list[Node], classes: list[str]) -> Iterator[tuple[Node, str]]:
    """The fields whose mocks bear on a test: beans, the class that it is named after, and those that it uses."""
    for member in members:
        if member.kind not in ("field_declaration", "property_declaration"):
            continue
        made = _MOCK.search(member.text)
        if not (made or _BEAN.search(member.text) or _MOCK_FIELD.search(member.text) or "mockk(" in member.text):
            continue
        declared = [part for part in member.walk(lambda one: one.kind != "modifiers") if not part.parts]
        kind = made[1] if made else next((part.text for part in declared if part.kind == "type_identifier"), "")
        field = next((part.text for part in declared if part.kind in ("identifier", "simple_identifier")), "")
        is_subject = any(re.fullmatch(rf"{kind}(Tests?|IT|Spec)", name) for name in classes)
        if kind and (is_subject or _BEAN.search(member.text) or re.search(rf"\b{re.escape(field)}\b", test.text)):
            yield member, kind


def _mocks(node: Node, test: Test) -> Iterator[Mark]:
    """The classes that it mocks, and the methods that it both scripts and checks on the same object."""

    def mark(found: re.Match[str], value: str) -> Mark:
        line = node.source.place(node.start + found.start())[0]
        return Mark(line, node.source.line(line), value)

    yield from (mark(made, made[1]) for made in _MOCK.finditer(node.text))
    for stub in _STUB.finditer(node.text):
        if any(assertion.subject.startswith(f"{stub[1]}.{stub[2]}(") for assertion in test.assertions):
            yield mark(stub, stub[2])


def plant_failure(jvm: Jvm, statement: str, content: bytes, test: Test) -> bytes:
    source = jvm.parse("", content)
    function = next(node for node in source.root.walk() if node.kind in jvm.functions and node.line == test.line)
    brace = next(
        child
        for part in function.walk()
        if part.kind in (*jvm.blocks, "lambda_literal")
        for child in part.children
        if child.kind == "{"
    )
    indent = re.sub(r"\S.*", "", source.text.split("\n")[test.line - 1]).rstrip("\r")
    lines = statement.replace("\t", indent or "    ").split("\n")
    return splice(content, [(brace.span(), "{" + "".join(f"\n{indent * 2}{line}" for line in lines))])


def follow(path: str, content: bytes, moves: Moves) -> bytes:
    for old, new in ((_class_of(old), _class_of(new)) for old, new in moves.files.items()):
        content = re.sub(rb"\b%b\b" % re.escape(old), new, content)
        package = old.rpartition(b".")[0]
        if package != new.rpartition(b".")[0]:  # a test beside the class had no import of it
            declaration = rb"(?m)^package\s+%b\b(?!\.);?" % re.escape(package)
            content = re.sub(declaration, b"package %b; import %b;" % (package, new), content)
    return rename_words(content, moves.names)


def _class_of(path: str) -> bytes:
    inside = re.sub(r"^(.*/)?src/(\w+/(java|kotlin)/)?", "", str(PurePosixPath(path).with_suffix("")))
    return inside.replace("/", ".").encode(errors="replace")
