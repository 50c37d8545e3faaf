"""Read a pom.xml, and split it into what builds the code and what decides about the tests."""

import copy
import posixpath
import re
from collections.abc import Iterator
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

Route = tuple[tuple[str, str], ...]  # from the top: each element's tag, and its id among its siblings

_TEST_PLUGINS = ("maven-surefire-plugin", "maven-failsafe-plugin")
_TEST_SETTING = re.compile(
    r"skip(Tests|ITs|Exec)?|(it\.)?test|(excludedG|g)roups|argLine|(maven\.test|surefire|failsafe)\.(?!.*version).*"
    r"|test(SourceDirectory|Resources|Includes|Excludes|FailureIgnore)"
)


def parse(content: bytes | None) -> Element | None:
    """Without name spaces. None if it is not XML, which Maven will say in its own words."""
    try:
        root = ElementTree.fromstring(content or b"")
    except ElementTree.ParseError, ValueError:
        return None
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2]
        element.attrib = {name: value for name, value in element.attrib.items() if "}" not in name}
    return root


def modules(folder: str, content: bytes | None, *, every: bool = False) -> list[str]:
    """The folders of its modules. With `every`, those of its profiles too."""
    root = parse(content)
    found = [] if root is None else root.findall(".//modules/module" if every else "modules/module")
    names = ((module.text or "").strip().removesuffix("pom.xml") for module in found)
    return [posixpath.normpath(folder + name) + "/" for name in names]


def text(content: bytes | None, path: str) -> str:
    root = parse(content)
    return "" if root is None else root.findtext(path, "").strip()


def artifacts(content: bytes | None) -> set[str]:
    """Its parent, dependencies and plugins. A managed version is no dependency."""
    root = parse(content)
    parts = (part for part in (() if root is None else root) if part.tag not in ("artifactId", "dependencyManagement"))
    return {(one.text or "").strip() for part in parts for one in part.iter("artifactId")}


def failsafe_patterns(content: bytes | None) -> Iterator[str]:
    """For `fnmatch`, on the path of a test without its suffix."""
    root = parse(content)
    for plugin in () if root is None else root.iter("plugin"):
        if _id(plugin) == "maven-failsafe-plugin":
            named = [name.strip() for one in plugin.iter("include") for name in (one.text or "").split(",")]
            for name in named or ("*IT", "*ITCase", "IT*"):
                yield "*/" + re.sub(r"\*\*/|\.(java|class|kt|\*)$", "", name.replace("/**/", "/*"))


def blend(code: bytes | None, harness: bytes | None) -> bytes | None:
    """The test settings of `harness`, any module or test library that only it has, and all else from `code`."""
    ours, theirs = parse(code), parse(harness)
    if ours is None or theirs is None:
        return code
    present = {route for route, _, _ in _walk(ours)}
    lacking = [(route, one) for route, one, _ in _walk(theirs) if route not in present]
    needed = [(route, one) for route, one in lacking if one.tag == "module" or one.findtext("scope") == "test"]
    old, new = ([found for found in _walk(root) if _decides(found[1])] for root in (ours, theirs))
    if not needed and [(route, _meaning(one)) for route, one, _ in old] == [(r, _meaning(one)) for r, one, _ in new]:
        return code
    for _, element, parent in old:
        parent.remove(element)
    properties = [(route, one) for route, one in lacking if route[-2:-1] == (("properties", ""),) and not _decides(one)]
    for route, element in (*needed, *properties, *((route, one) for route, one, _ in new)):
        _reach(ours, route[:-1]).append(copy.deepcopy(element))
    ours.set("xmlns", "http://maven.apache.org/POM/4.0.0")
    return bytes(ElementTree.tostring(ours, encoding="utf-8"))


def _decides(element: Element) -> bool:
    if element.tag == "plugin":
        return _id(element) in _TEST_PLUGINS
    if element.tag == "execution":
        return _id(element) == "default-testCompile"
    # Surefire reads a `skip` property, and many other plugins have a setting of that name.
    return bool(_TEST_SETTING.fullmatch(element.tag)) and element.tag != "skip"


def _id(element: Element) -> str:
    named = element.text if element.tag == "module" else element.findtext("artifactId") or element.findtext("id")
    return (named or "").strip()


def _walk(parent: Element, route: Route = ()) -> Iterator[tuple[Route, Element, Element]]:
    for element in parent:
        here = (*route, (element.tag, _id(element)))
        yield here, element, parent
        if not _decides(element) and element.tag != "dependency":
            yield from _walk(element, here)


def _reach(element: Element, route: Route) -> Element:
    """The element at the end of the route, made if need be."""
    for tag, name in route:
        found = next((child for child in element if (child.tag, _id(child)) == (tag, name)), None)
        if found is None:
            found = ElementTree.SubElement(element, tag)
            if name:
                ElementTree.SubElement(found, "artifactId" if tag == "plugin" else "id").text = name
        element = found
    return element


def _meaning(element: Element) -> list[tuple[str, str]]:
    return [(part.tag, (part.text or "").strip()) for part in element.iter()]
