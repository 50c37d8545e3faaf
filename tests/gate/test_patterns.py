import os
import random
import subprocess

import pytest

from redfirst.policy.patterns import Patterns

FILES = ["a", "ab", "b.py", "A.PY", "é", "a b", "a ", "#a", "!a", "[a]", "a*", "-", "]", "\\"]
FILES += [f"{folder}/{name}" for folder in ("d", "d/d", "d/e/d", "tests", "da") for name in ("a", "b.py", "ab")]
PIECES = ["a", "b", "d", "d/", "/", "*", "**", "**/", "/**", "?", ".py", "tests", "[a-c]", "[!a]", "[", "]", "\\", " "]
PIECES += ["\\ ", "#", "\\!", "[[:upper:]]", "[]-]", "[[:odd:]]", "[c-a]", "[\\]]", "é", "A", "e/", "[^/]", "\r"]
KNOWN = [["tests/", "!tests/a"], ["tests/**", "!tests/a"], ["*", "!*/", "!*.py"], ["d**/a"], ["??"], ["d/**/"]]
# A list, the paths that it covers, and those that it does not. A folder ends in "/", and "_" stands for a space.
TABLE = [
    ("a", "a d/a a/b a/", "ab ba A"),
    ("/a", "a a/b", "d/a"),
    ("/a*", "ab", "d/ab"),
    ("A?", "Ab", "ab"),
    ("x ", "x", "x_"),
    ("*x?", "axb", "ab"),
    ("d/*\n!d/e", "d/a", "d/e/f"),
    ("d/**\n!d/e", "d/e/f d/e/a\nb", "d/e"),
    ("d/a", "d/a", "e/d/a a"),
    ("d/", "d/ d/a e/d/a", "d e/d"),
    ("#a\n\n/", "", "#a a"),
    ("\\#a\n\\!b\nc\\*", "#a !b c*", "a b cd"),
    ("a\r", "a", "a\r"),
    ("a  \nb\\  \nc\\\\ \nd\\", "a b_ c\\", "b d d\\"),
    ("*.py\n!b.py", "a.py .py d/a.py", "b.py a.pyc"),
    ("!b.py\n*.py", "b.py", ""),
    ("d/\n!d/a", "d/a", ""),
    ("d/**\n!d/a", "d/b d/e/f", "d/a d"),
    ("*\n!*/\n!*.py", "d/a", "d/b.py"),
    ("a*b*c", "abc a.b.c a\nbc", "ac abcd"),
    ("d/*/a", "d/e/a", "d/a d/e/f/a"),
    ("**/a", "a d/e/a", "da"),
    ("d/**/a", "d/a d/e/f/a", "d/ea"),
    ("d**/a", "d/a dx/e/a da", "e/a"),
    ("?**/a", "dx/a", "d/e/a"),
    ("?/**/a", "d/a d/e/f/a", "d/ea"),
    ("d/**a", "d/xa", "d/e/a"),
    ("d/**\\/a", "d/e/f/a", "d/a"),
    ("??", "ab é", "a abc"),
    ("d/a?b", "d/a.b", "d/a/b"),
    ("?.b", "a.b", "axb"),
    ("[a-c]x", "ax bx cx", "dx -x xx"),
    ("[!a]\n[^b]x", "b ! ax", "a bx"),
    ("d/a[!x]b", "d/ayb", "d/a/b"),
    ("[]-]", "] -", "a"),
    ("[-a]", "- a", "b"),
    ("[--0]a", ".a", "1a"),
    ("[abd]", "a b d", "c"),
    ("[a-]x", "ax -x", "bx"),
    ("[a-x]", "m", "y -"),
    ("[a-c-e]", "b - e", "d"),
    ("[c-a]\n[x-x]", "c x", "a b"),
    ("[\\]a]\n[x-\\z]", "] a y", "\\"),
    ("[[:upper:][:digit:]-a]", "A 1 - a", "b :"),
    ("[[:odd:]]\n[a", "", "o] : a [a"),
]
CASELESS = [("A.py\n*.TXT\n[a-c]?\né", "a.PY b.txt Bx é", "Dx É"), ("[é]*", "é", "あ")]
ROWS = [*((*row, False) for row in TABLE), *((*row, True) for row in CASELESS)]


def paths(text):
    return [path.replace("_", " ") for path in text.split(" ") if path]


@pytest.mark.parametrize(("listed", "covered", "free", "ignore_case"), ROWS)
def test_each_rule_of_the_syntax(listed, covered, free, ignore_case):
    match = Patterns(listed.split("\n"), ignore_case=ignore_case).match
    found = [path for path in paths(f"{covered} {free}") if match(path.rstrip("/"), folder=path.endswith("/"))]
    assert found == paths(covered)


def test_a_match_names_its_line_and_takes_a_path_for_a_file_of_that_case():
    match = Patterns(["*.py  ", "b.*", "d/"]).match
    assert [match(path) for path in ("a.py", "b.py", "A.PY", "d")] == ["*.py", "b.*", "", ""]


def test_git_agrees_with_the_table(project):
    project.git("init", "-q")
    for listed, covered, free, ignore_case in ROWS:
        (project.root / ".git/info/exclude").write_bytes(f"{listed}\n".encode())
        found = []
        for path in paths(f"{covered} {free}"):
            if path.endswith("/"):
                (project.root / path).mkdir()
            asked = ["git", "-c", f"core.ignoreCase={ignore_case}", "check-ignore", "-q", "--", f"./{path.rstrip('/')}"]
            found += [path] * (subprocess.run(asked, cwd=project.root).returncode == 0)
            if path.endswith("/"):
                (project.root / path).rmdir()
        assert found == paths(covered), listed


@pytest.mark.parametrize("ignore_case", [False, True])
def test_patterns_mean_what_they_mean_to_git(project, ignore_case):
    project.git("init", "-q")
    project.write(dict.fromkeys(FILES, ""))
    chance = random.Random(1)

    def line():
        return "!" * (chance.random() < 0.25) + "".join(chance.choices(PIECES, k=chance.randint(1, 4)))

    matched = 0
    for lines in [*KNOWN, *([line() for _ in range(chance.randint(1, 8))] for _ in range(500))]:
        (project.root / ".git/info/exclude").write_bytes("\n".join([*lines, ""]).encode())
        asked = ["git", "-c", f"core.ignoreCase={ignore_case}", "ls-files", "-oiz", "--exclude-standard"]
        expected = set(os.fsdecode(subprocess.check_output(asked, cwd=project.root)).split("\0")[:-1])
        patterns = Patterns(lines, ignore_case=ignore_case)
        assert {path for path in FILES if patterns.match(path)} == expected, lines
        matched += bool(expected)
    assert matched > 100
