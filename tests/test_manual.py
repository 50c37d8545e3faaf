import re
import subprocess
import sys
from pathlib import Path
from types import ModuleType

import msgspec

from redfirst import runners
from redfirst.policy.config import Config
from redfirst.proof.check import Options, check

DOCS = Path(__file__).parent.parent / "docs"


def test_the_generated_pages_are_current(tmp_path):
    # In a process of its own, since click remembers how other tests have called a command.
    subprocess.run([sys.executable, Path(__file__).with_name("reference.py"), tmp_path], check=True)

    for name in ("commands.md", "findings.md"):
        assert (DOCS / name).read_text().split() == (tmp_path / name).read_text().split(), "run `make docs`"


def test_every_link_leads_somewhere_and_the_readme_lists_every_page():
    readme = DOCS.parent / "README.md"
    links = {
        page: {(page.parent / target).resolve() for target in re.findall(r"\]\((?!http|#)([^)#]+)", page.read_text())}
        for page in [readme, *DOCS.rglob("*.md")]
    }

    assert [target for targets in links.values() for target in targets if not target.exists()] == []
    assert set(DOCS.resolve().rglob("*.md")) - links[readme] == set()


def test_every_anchor_is_a_heading():
    def anchors(page):
        headings = re.findall(r"(?m)^#+ (.*)", page.read_text())
        return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}

    for page in [DOCS.parent / "README.md", *DOCS.rglob("*.md")]:
        for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#([^)]+)\)", page.read_text()):
            assert anchor in anchors(page.parent / target if target else page), page


def test_the_example_runner_refuses_a_bent_test_and_proves_the_fix(project, monkeypatch):
    module = ModuleType("redfirst.runners.scripts")
    exec(re.search(r"(?s)```python\n(.*?)```", (DOCS / "adapters.md").read_text())[1], vars(module))
    monkeypatch.setitem(sys.modules, module.__name__, module)
    monkeypatch.setitem(runners.ADAPTERS, "scripts", ("_test.sh",))
    project.commit({"price.sh": "echo 1", "price_test.sh": '[ "$(sh price.sh)" = 2 ]'})

    bent = check(project.replace("price_test.sh", "= 2", "!= 0").root, Options())
    assert [finding.id for finding in bent.findings] == ["bent-to-green"]
    project.replace("price_test.sh", "!= 0", "= 2").replace("price.sh", "1", "2")
    assert check(project.root, Options()).verdict == "proven"


def test_the_config_page_names_every_key():
    def keys(table):
        for field in table.fields:
            yield field.name
            inner = getattr(field.type, "item_type", field.type)
            yield from keys(inner) if isinstance(inner, msgspec.inspect.StructType) else ()

    page = (DOCS / "config.md").read_text()
    assert [key for key in keys(msgspec.inspect.type_info(Config)) if not re.search(rf"[`.]{key}[`.]", page)] == []
