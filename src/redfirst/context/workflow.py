"""The GitHub workflow that `init` writes."""

import re
from importlib.metadata import distribution

import msgspec

from redfirst.context.parts import Part
from redfirst.errors import RedfirstError
from redfirst.model import digest
from redfirst.repo.git import Repo
from redfirst.runners import managers

PATH = ".github/workflows/redfirst.yml"
_MARK = "# Written by `redfirst init`. Once you edit it, redfirst leaves it alone. {}\n"
_TEXT = """\
name: redfirst
on:
  pull_request:
    types: [opened, synchronize, reopened, labeled]
  merge_group:
permissions:
  contents: read
jobs:
  check:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
      # Install here whatever the tests need.
<setup>      - uses: <action>
        with:
          # Only the run that adding the label starts accepts the questions, so a later push asks again.
          accept: ${{ github.event.label.name == 'redfirst-accept' && 'needs-human' || '' }}
"""
# For each kind of project, the first file that is there, and has a command, says how to install it.
_KINDS = [managers.PYTHON | {"requirements.txt": "pip -r", "pyproject.toml": "pip"}, managers.NODE]
_INSTALLS = {
    "uv": "pipx run uv sync --all-extras",
    "poetry": "pipx install poetry && poetry install --all-extras",
    "pdm": "pipx run pdm install --group :all",
    "pipenv": "pipx install pipenv && pipenv install --dev",
    "pip -r": "python3 -m venv .venv && .venv/bin/pip install pytest -r requirements.txt",
    "pip": "python3 -m venv .venv && .venv/bin/pip install pytest --editable .",
    "pnpm": "corepack enable && pnpm install --frozen-lockfile",
    "yarn": "corepack enable && yarn install",
    "npm": "npm ci",
}


def workflow(repo: Repo, action: str | None) -> Part:
    action = action or _installed_from()
    if not re.fullmatch(r"[\w.-]+/[\w./-]+@[\w./-]+", action):
        raise RedfirstError("the workflow must name the GitHub repository of redfirst. Pass --action OWNER/REPO@COMMIT")
    used = ([tool for file, tool in kind.items() if (repo.root / file).exists()] for kind in _KINDS)
    commands = ([_INSTALLS[tool] for tool in tools if tool in _INSTALLS] for tools in used)
    setup = "".join(f"      - run: {lines[0]}\n" for lines in commands if lines)
    return part(_TEXT.replace("<setup>", setup).replace("<action>", action))


def part(body: str = "") -> Part:
    def is_untouched(text: str) -> bool:
        first, _, rest = text.replace("\r\n", "\n").partition("\n")
        return f"{first}\n" == _marked(rest).removesuffix(rest)

    def add(text: str) -> str:
        return _marked(body) if not text or is_untouched(text) else text

    return Part(PATH, "workflow", add, lambda text: "" if is_untouched(text) else text)


def _marked(body: str) -> str:
    return _MARK.format(digest(body)[:8]) + body


def _installed_from() -> str:
    """The repository and commit that this copy came from, if that is on GitHub. redfirst is in no registry."""
    origin = msgspec.json.decode(distribution("redfirst").read_text("direct_url.json") or "{}")
    url, commit = origin.get("url", ""), origin.get("vcs_info", {}).get("commit_id", "")
    found = re.search(r"github\.com[:/]([\w.-]+/[\w.-]+?)(\.git)?/?$", url)
    return f"{found[1]}@{commit}" if found and commit else ""
