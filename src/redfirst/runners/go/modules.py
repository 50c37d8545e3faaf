"""A repository's Go modules and workspaces, and the options of `go test`."""

import re

from redfirst.runners.base import Workspace
from redfirst.runners.compiled.members import folder_at, is_project, manifests

_WITH_A_VALUE = (
    *("tags", "run", "skip", "timeout", "ldflags", "gcflags", "mod", "vet", "p", "parallel", "cpu", "count"),
    *("coverprofile", "covermode", "coverpkg", "bench", "benchtime", "o", "shuffle", "exec", "fuzz", "list"),
    *("asmflags", "buildmode", "modfile", "overlay", "pgo", "toolexec", "outputdir", "fuzztime", "trace"),
    *("cpuprofile", "memprofile", "blockprofile", "mutexprofile"),
)
_NOT_OURS = re.compile(r"-(v|json|x|c|o|count|failfast|cover\w*|bench\w*|fuzz\w*)(=|$)")


def projects(workspace: Workspace) -> dict[str, list[str]]:
    """The folder of each `go.work` with its modules, and of each other module with itself."""
    modules = manifests(workspace, "go.mod")
    found = {}
    for top in filter(is_project, manifests(workspace, "go.work")):
        used = [folder_at(top, path) for path in _paths_after(r"\buse", workspace.new.text(f"{top}go.work"))]
        found[top] = [folder for folder in modules if folder in used]
    taken = {folder for members in found.values() for folder in members}
    return {folder: [folder] for folder in modules if folder not in taken and is_project(folder)} | found


def module_name(manifest: str) -> str:
    found = re.search(r'^\ufeff?module\s+"?([^\s"]+)', manifest, re.MULTILINE)
    return found[1] if found else ""


def ignored(folder: str, manifest: str) -> set[str]:
    """What the module's `ignore` lines take out of `./...`, as parts of a path that starts with a slash."""
    paths = _paths_after(r"(?m)^ignore", manifest)
    return {f"/{folder_at(folder, path)}" if path.startswith("./") else f"/{path.strip('/')}/" for path in paths}


def _paths_after(directive: str, manifest: str) -> list[str]:
    """A directive gives one path, or a list in brackets."""
    named = " ".join(re.findall(rf"{directive}\s*(\([^)]*\)|\S+)", re.sub(r"//.*", "", manifest)))
    return re.findall(r'[^\s()"]+', named)


def options(args: list[str]) -> tuple[list[str], list[str]]:
    """The flags, each of Go's as one word, and the package patterns."""
    flags, patterns, words = list[str](), list[str](), iter(args)
    for word in words:
        name = word.lstrip("-").removeprefix("test.")
        if word.startswith("-") and name == "args":
            flags += [word, *words]
        elif word.startswith("-"):
            flags.append(f"-{name}={next(words, '')}" if name in _WITH_A_VALUE else f"-{name}")
        elif word.startswith(".") or "/" in word:
            patterns.append(word)
        elif patterns and flags:
            flags.append(word)  # the value of a flag of the tests' own
    return [flag for flag in flags if not _NOT_OURS.match(flag)], patterns
