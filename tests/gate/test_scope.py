import json
import subprocess
import sys

import pytest
from chats import Chat, at_terminal

from redfirst import hosts
from redfirst.hooks.guard import before_tool
from redfirst.hooks.place import find_place

PATCH = "*** Begin Patch\n*** Update File: shop.py\n*** Move to: golden/b.txt\n*** End Patch"
DENIED = [
    "echo 0 > golden/a.txt",
    "echo 0>>'golden/new one.txt'",
    "make 2>&1 | tee -a golden/a.txt",
    "make &> golden/log",
    "sed -i.bak -e 's/a/b/' golden/a.txt",
    "perl -pi -e 's/a/b/' golden/*.txt",
    "mv golden/a.txt elsewhere",
    "mv shop.py golden",
    "cp -t golden shop.py",
    "rm -rf golden",
    "rm -r src",
    "rm {shop.py,src/frozen.py}",
    "git checkout HEAD~1 -- golden/a.txt",
    "git -C src restore frozen.py",
    "git checkout .",
    "git reset --hard",
    "git stash",
    "git clean -fd",
    "git rm golden/a.txt",
    "cd src && echo 0 > ../golden/a.txt",
    "(cd src; touch frozen.py)",
    "echo 0 > link.txt",
    "echo 0 > linked/a.txt",
    "echo 0 > deep/../frozen.py",
    'F=golden/a.txt; echo 0 > "$F"',
    "sudo env A=1 bash -lc 'rm golden/a.txt'",
    "echo $(rm golden/a.txt)",
    "if true; then rm golden/a.txt; fi",
    "cat > golden/a.txt <<'EOF'\nit's\nEOF",
    "cat <<EOF\n'\nEOF\nrm golden/a.txt",
    f"apply_patch <<'EOF'\n{PATCH}\nEOF",
    "git apply <<EOF\n--- a/golden/a.txt\n+++ b/golden/a.txt\nEOF",
    "dd if=/dev/zero of=golden/a.txt",
    "cat secret.env",
    "grep KEY < secret.env",
    "cp secret.env copy",
    "echo > .writeignore",
    "rm -rf .claude",
    "rm -rf .git/redfirst",
    "echo {} > ~/.claude/settings.json",
    "touch .redfirst/approvals/a.json",
    "redfirst approve",
    "script -qc 'python -m redfirst approve' /dev/null",
    "uv run redfirst uninstall --yes",
]
ALLOWED = [
    "cat golden/a.txt > copy.txt",
    "cp golden/a.txt copy.txt",
    "sed -n 1p golden/a.txt",
    "grep -i secret.env shop.py",
    "echo 'rm golden/a.txt > golden/a.txt'",
    "echo hi # > golden/a.txt",
    "cat > notes.md <<'EOF'\nrm golden/a.txt\n> golden/a.txt\nEOF",
    "git commit -m \"$(cat <<'EOF'\nDon't run redfirst approve (or rm golden/a.txt)\nEOF\n)\"",
    "(cd golden; ls); touch a.txt",
    "cd golden && pytest 2>&1 >/dev/null",
    "git checkout -b golden",
    "git checkout -- shop.py",
    "git restore --staged golden/a.txt",
    "git stash list",
    "git clean -nd",
    "rm -rf build $UNSET/golden",
    "echo 0 > golden.txt",
    "redfirst check",
    "redfirst escalate 'run redfirst approve'",
    "echo 'unclosed",
    "echo $(( 1 > 2 )) `",
]


@pytest.fixture
def fenced(shop):
    # As an editor on Windows saves them.
    lists = {".writeignore": b"\xef\xbb\xbfgolden/\r\nfrozen.py\r\n", ".explyt/tools/.readignore": b"*.env\r\n"}
    shop.commit(lists | dict.fromkeys(("golden/a.txt", "src/frozen.py", "src/inner/a.py", "secret.env"), "1"))
    for name, target in {"link.txt": "golden/a.txt", "linked": "golden", "deep": "src/inner"}.items():
        (shop.root / name).symlink_to(target)
    return shop.write({".claude/settings.json": "{}", "golden/a.txt": "the person's edit"})


def test_plain_shell_reads_and_writes(fenced):
    def is_denied(command):
        payload = {"cwd": str(fenced.root), "tool_name": "Bash", "tool_input": {"command": command}}
        return bool(before_tool(hosts.load("claude").parse("PreToolUse", payload), find_place(fenced.root)).block)

    assert [command for command in DENIED if not is_denied(command)] == []
    assert [command for command in ALLOWED if is_denied(command)] == []


@pytest.mark.parametrize(("saved", "said"), [(b"a\rshop.py\r", "deny"), ("shop.py".encode("utf-16"), "is not UTF-8")])
def test_a_list_saved_another_way_does_not_silently_protect_nothing(shop, saved, said):
    payload = json.dumps({"session_id": "one", "tool_name": "Write", "tool_input": {"file_path": "shop.py"}})

    assert said in shop.write({".writeignore": saved}).run("hook", "claude", "PreToolUse", input=payload).stdout


def test_tools_are_denied_with_a_reason_to_act_on(fenced):
    chat = Chat(fenced)
    said = chat.before("Edit", file_path=str(fenced.root / "linked/a.txt"))
    assert said.startswith("deny") and "golden/a.txt: it matches `golden/` in .writeignore" in said
    assert "redfirst escalate" in said
    assert chat.before("apply_patch", command=PATCH).startswith("deny")
    assert chat.before("mcp__files__write_file", path="secret.env").startswith("deny")
    assert "do not read secret.env" in chat.before("Read", file_path="secret.env")
    assert chat.before("Read", file_path="golden/a.txt") == chat.before("Write", file_path="../golden/a") == "allow"


def test_the_allow_list_and_the_ask_list_follow_the_config(shop):
    chat = Chat(shop)
    assert chat.before("Edit", file_path="uv.lock").startswith("ask")
    shop.write({".redfirst/config.toml": '[scope]\nallow = ["src/", "*.lock"]\nask = ["!uv.lock", "src/db/"]'})
    answers = [chat.before("Edit", file_path=name).split()[0] for name in ("src/a", "shop.py", "uv.lock", "src/db/a")]
    assert answers == ["allow", "deny", "allow", "ask"]
    shop.write({".gitignore": ".venv/", ".venv/.lock": "", ".venv/pyvenv.cfg": ""})
    assert chat.before("Bash", command="rm -rf .venv") == "allow"
    shop.write({".redfirst/config.toml": "[scope"})
    assert chat.before("Edit", file_path="shop.py").startswith("deny")


@pytest.mark.parametrize(
    ("name", "saved", "cause"),
    [
        (".writeignore", "golden/".encode("utf-16"), "is not UTF-8"),
        (".readignore", None, "cannot be read: Too many levels"),
        (".redfirst/config.toml", '[scope]\nallow = ["src/"]'.encode("utf-16"), "is not UTF-8"),
        (".redfirst/config.toml", b'[scope]\nalow = ["src/"]', "Did you mean `allow`?"),
    ],
)
def test_a_list_that_cannot_be_read_covers_everything_but_its_mending(shop, name, saved, cause):
    chat = Chat(shop.write({name: saved} if saved else {}))
    if not saved:  # root may read a file of any mode
        (shop.root / name).symlink_to(name)

    said = chat.before("Edit", file_path="shop.py")
    assert said.startswith("deny") and name in said and cause in said
    assert chat.before("Read", file_path="shop.py").startswith("deny" if name == ".readignore" else "allow")
    assert chat.before("Bash", command=f"cat {name} > ../copy") == "allow"
    assert chat.before("Write", file_path=name).startswith("ask")


def test_a_chat_goes_on_by_the_mended_list(shop):
    shop.commit({".writeignore": "*.txt".encode("utf-16")})
    chat = Chat(shop, host="codex").prompt()
    assert "`redfirst approve --edit .writeignore`" in chat.before("Write", file_path=".writeignore")
    at_terminal(shop, "approve", "--edit", ".writeignore")
    assert chat.before("Write", file_path=".writeignore") == "allow"

    shop.write({".writeignore": "*.txt", "a.txt": ""})
    assert [chat.before("Write", file_path=name)[:4] for name in ("shop.py", ".writeignore")] == ["allo", "deny"]
    assert "`*.txt` in .writeignore" in chat.stop().sent_back


def test_leave_to_edit_is_asked_once_and_ends_with_the_change(shop):
    chat = Chat(shop).prompt()
    assert chat.before("Write", file_path="uv.lock").startswith("ask")
    chat.save("uv.lock", "1")
    assert chat.stop().told.startswith("redfirst: proven")

    chat = Chat(shop, "two", host="codex").prompt()
    assert "`redfirst approve --edit uv.lock`" in chat.before("Write", file_path="uv.lock")
    assert at_terminal(shop, "approve", "--edit", "uv.lock")[0] == 0
    assert chat.before("Write", file_path="uv.lock") == "allow"


@pytest.mark.parametrize("event", ["PreToolUse", "PostToolUse"])
def test_a_tool_hook_imports_nothing_heavy(fenced, event):
    fenced.write({".redfirst/config.toml": '[scope]\nask = ["db/"]'})
    Chat(fenced).before("Write", file_path="a")
    payload = {"session_id": "one", "tool_name": "Bash", "tool_input": {"command": "pytest > test.log"}}

    def imported(*arguments):
        command = [sys.executable, "-X", "importtime", *arguments]
        done = subprocess.run(command, input=json.dumps(payload), cwd=fenced.root, capture_output=True, text=True)
        return {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}

    ours = imported("-c", "from redfirst.__main__ import main; main()", "hook", "claude", event)
    extra = ours - imported("-c", "import gc, json, __future__")
    assert "redfirst.hooks.effects" in extra and all(name.startswith("redfirst") for name in extra), extra


def test_mending_a_list_that_git_ignores_takes_the_persons_leave_too(shop):
    shop.commit({".gitignore": ".writeignore\n"})
    chat = Chat(shop.write({".writeignore": "*.txt".encode("utf-16")}))

    assert chat.before("Write", file_path=".writeignore").startswith("ask")
