"""The targets of a project's Makefile."""

import re

MAKEFILES = ("GNUmakefile", "makefile", "Makefile")
# A scratch run must never repoint the user's environment at the scratch checkout.
INSTALLS = re.compile(
    r"\b(pip3?|poetry|pdm|pipenv|conda|mamba|uv|flit) +(-\S+ +)*(install|sync)\b|setup\.py develop|\buv run .*--python"
)


def targets(makefile: str) -> dict[str, str]:
    """Each rule's recipe."""
    rules = re.findall(r"^([\w./ -]+):(?!=).*\n((?:(?:\t.*|#.*)?\n)*)", makefile.replace("\r", "") + "\n", re.MULTILINE)
    return {name: recipe for names, recipe in rules for name in names.split()}


def programs(plan: str) -> set[str]:
    """The first word of each command that `make --dry-run` prints."""
    return set(re.findall(r"^(?:\w+=\S* +)*(\w[\w.-]*)(?: |$)", plan.replace("\\\n", ""), re.MULTILINE))


def lint_commands(makefile: str) -> list[str]:
    names = ("lint", "typecheck", "type-check", "types", "typing", "mypy")
    return [
        f"make {name}" for name, recipe in targets(makefile).items() if name in names and not INSTALLS.search(recipe)
    ]
