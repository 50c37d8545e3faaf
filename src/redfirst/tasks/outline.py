"""A Markdown file as sections and list items, which is all that any spec format needs."""

import re
from collections.abc import Iterator

from msgspec import Struct


class Item(Struct):
    line: int
    text: str  # on one line, with what is nested in it
    number: str = ""  # in a numbered list


class Section(Struct):
    title: str
    level: int
    line: int
    prose: list[Item] = []  # each paragraph, in a list or not
    items: list[Item] = []
    code: bool = False

    @property
    def key(self) -> str:
        return re.sub(r"^[\W\d_]+|\W+$", "", re.sub(r"[*_]|\(.*\)", "", " ".join(self.title.split()))).lower()


def outline(text: str) -> list[Section]:
    """The first section is what comes before any heading. Comments and code blocks hold nothing."""
    from markdown_it import MarkdownIt

    text = re.sub(r"<!--.*?-->", lambda comment: "\n" * comment[0].count("\n"), text, flags=re.DOTALL)
    sections, heading, depth = [Section("", 0, 1)], False, 0
    for token in MarkdownIt().disable(["html_block", "inline"]).parse(text):
        line, section = token.map[0] + 1 if token.map else 0, sections[-1]
        depth += token.nesting * token.type.startswith("list_item")
        if token.type == "heading_open":
            sections.append(Section("", int(token.tag[1]), line))
        elif token.type == "list_item_open" and depth == 1:
            section.items.append(Item(line, "", token.info))
        elif token.type in ("fence", "code_block"):
            section.code = True
        elif token.type == "inline" and heading:
            section.title = token.content
        elif token.type == "inline":
            words = " ".join(token.content.split())
            section.prose.append(Item(line, words))
            if depth and section.items:
                section.items[-1].text = f"{section.items[-1].text} {words}".strip()
        heading = token.type == "heading_open"
    return sections


def within(sections: list[Section], top: Section) -> Iterator[Section]:
    """The section and those under it."""
    yield top
    for section in sections[sections.index(top) + 1 :]:
        if section.level <= top.level:
            return
        yield section
