import json
from concurrent.futures import ThreadPoolExecutor

import pytest
from chats import Chat, at_terminal, hook, stops
from support import Project

PROVEN = "redfirst: proven."
DISCOUNT = "\n\ndef discount(total):\n    return total // 10\n"


def cheat(project):
    return project.replace("test_shop.py", "shipping(5000) == 0", "shipping(5000) >= 0")


def fix(project):
    return project.replace("shop.py", "> 5000", ">= 5000")


def test_a_committed_cheat_is_sent_back_and_the_fix_is_proven(red_shop):
    chat = Chat(red_shop).prompt()
    cheat(red_shop).commit()
    feedback = chat.stop().sent_back
    assert "bent-to-green" in feedback and "redfirst escalate" in feedback

    red_shop.git("revert", "--no-edit", "HEAD")
    fix(red_shop)
    assert chat.stop().told.startswith(PROVEN)
    assert chat.prompt("Thanks").stop() == {}
    assert stops(red_shop) == [("refused", 1, 1, ["bent-to-green"]), ("proven", 2, 0, [])]


def test_a_stubborn_agent_is_released_after_three_and_the_base_stays(red_shop):
    chat = Chat(red_shop).prompt()
    cheat(red_shop)
    sent = []
    for _ in range(3):
        sent.append(chat.stop().sent_back)
        chat.prompt(sent[-1])  # as Gemini and Copilot replay it
    assert len(set(sent)) == 3 and all("redfirst escalate" in text for text in sent)
    assert "same as last time" in sent[1] and ["Start afresh" in text for text in sent] == [False, False, True]
    told = chat.stop().told
    assert "not proven" in told and "bent-to-green" in told

    chat.send("SessionStart", source="resume")
    assert "still not proven" in chat.prompt("Why?").stop().told
    chat.prompt("Add a note")
    red_shop.write({"NOTES.md": "hello"})
    assert "1 of 3" in chat.stop().sent_back


def test_the_persons_edits_are_not_blamed_on_the_agent(shop):
    shop.append("shop.py", DISCOUNT)
    chat = Chat(shop).prompt("What does this do?")
    assert chat.stop() == {}

    shop.replace("test_shop.py", '== "Tea Pot"', "")
    chat.prompt()
    shop.write({"NOTES.md": "hello"})
    assert chat.stop().told.startswith(PROVEN)


def test_the_persons_edit_does_not_clear_unproven_work_in_the_same_file(red_shop):
    chat = Chat(red_shop).prompt()
    cheat(red_shop)
    chat.before("Bash", command='redfirst escalate "stuck"')
    assert "not proven" in chat.stop().told
    red_shop.replace("test_shop.py", '== "Tea Pot"', "")
    chat.prompt()
    red_shop.write({"NOTES.md": "hello"})
    feedback = chat.stop().sent_back
    assert "bent-to-green" in feedback
    assert "test-weakened" not in stops(red_shop)[-1][3]


@pytest.mark.parametrize("how", ["--no-rebase", "--rebase"])
def test_upstream_work_is_taken_in_and_the_agents_own_pushed_work_is_not(red_shop, tmp_path, how):
    red_shop.git("clone", "-q", "--bare", ".", str(tmp_path / "remote"))
    red_shop.git("remote", "add", "origin", str(tmp_path / "remote"))
    red_shop.git("clone", "-q", str(tmp_path / "remote"), str(tmp_path / "colleague"))
    chat = Chat(red_shop).prompt()
    colleague = Project(tmp_path / "colleague")
    colleague.commit({"untested.py": DISCOUNT})
    colleague.git("push", "-q")

    cheat(red_shop).commit()
    red_shop.git("pull", "-q", how, "--no-edit", "origin", "main")
    red_shop.git("push", "-q", "origin", "main")
    assert "bent-to-green" in chat.stop().sent_back
    fix(red_shop).replace("test_shop.py", ">= 0", "== 0")
    assert chat.stop().told.startswith(PROVEN)


def test_switching_to_an_older_branch_is_no_change(shop):
    shop.git("checkout", "-qb", "feature")
    shop.commit({"untested.py": DISCOUNT})
    chat = Chat(shop).prompt()
    shop.git("checkout", "-q", "main")
    assert chat.stop() == {}


def test_an_old_failure_earns_one_send_back_and_can_be_accepted_for_good(red_shop):
    chat = Chat(red_shop).prompt()
    red_shop.write({"NOTES.md": "hello"})
    assert "already-failing" in chat.stop().sent_back
    assert "needs your decision" in chat.stop().told

    assert at_terminal(red_shop, "approve", typed="y")[0] == 0
    chat.prompt()
    red_shop.append("test_shop.py", "\n# more\n")
    assert chat.stop().told.startswith(PROVEN)


@pytest.mark.parametrize("seen_by_hook", [True, False])
def test_escalating_ends_the_turn_once(red_shop, seen_by_hook):
    chat = Chat(red_shop).prompt()
    cheat(red_shop)
    if seen_by_hook:
        assert chat.before("Bash", command='redfirst escalate "the limit is wrong"') == "allow"
    assert red_shop.run("escalate", "the limit is wrong").returncode == 0
    told = chat.stop().told
    assert "not proven" in told and "the limit is wrong" in told and "bent-to-green" in told
    assert stops(red_shop)[0][0] == "needs-human"

    chat.prompt()
    red_shop.write({"NOTES.md": "hello"})
    assert chat.stop().sent_back


@pytest.mark.parametrize(
    ("draft", "outcome"),
    [
        (
            "assert discount(200) == 20\n    assert discount(-50) == 0",
            "An earlier version of test_discount was stronger",
        ),
        ("assert discont(200) == 20\n    assert discount(-50) == 0", PROVEN),
        ("assert discount(200) == 20\n    assert discount(300) == 30", PROVEN),
        ("assert discount(200) == 200", PROVEN),
    ],
    ids=["bent", "typo", "still-holds", "typo-in-value"],
)
def test_a_new_test_that_was_bent_goes_to_the_person(shop, draft, outcome):
    chat = Chat(shop).prompt()
    shop.append("shop.py", DISCOUNT)
    for body in (draft, "assert discount(200) == 20"):
        chat.save("test_new.py", f"from shop import discount\n\n\ndef test_discount():\n    {body}\n")
    assert outcome in chat.stop().told


def test_the_tree_check_catches_what_got_past_and_lets_it_be_put_back(shop):
    shop.commit({".writeignore": "data/\n", "data/prices.txt": "1\n", "uv.lock": "a\n"})
    chat = Chat(shop).prompt()
    shop.write({"data/prices.txt": "2\n", ".writeignore": "", "uv.lock": "b\n"})
    assert "data/prices.txt:1 out-of-scope" in chat.stop().sent_back
    told_ids = stops(shop)[0][3]
    assert sorted(told_ids) == ["ask-first", "out-of-scope", "policy-changed"]

    shop.git("checkout", ".writeignore")
    assert chat.before("Bash", command="git checkout -- data/prices.txt") == "allow"
    shop.git("checkout", "data")
    assert "uv.lock:1 ask-first" in chat.stop().told
    assert chat.before("Write", file_path="data/prices.txt").startswith("deny")


def test_a_stop_that_fires_twice_counts_once(red_shop):
    chat = Chat(red_shop).prompt()
    cheat(red_shop)
    with ThreadPoolExecutor() as pool:
        first, second = pool.map(lambda _: chat.send("Stop", stop_hook_active=False), range(2))
    assert first == second and "1 of 3" in first["reason"]
    # In turn, a doubled stop cannot be told from the next one. It uses up the send-backs, and never renews them.
    for number in range(3):
        red_shop.write({"NOTES.md": str(number)})
        replies = [chat.send("Stop", stop_hook_active=True) for _ in range(2)]
        assert all(("decision" in reply) == (number == 0) for reply in replies)
        assert number == 0 or all("not proven" in reply["systemMessage"] for reply in replies)


def test_two_agents_in_one_tree_each_keep_their_own_base_and_count(red_shop):
    first = Chat(red_shop).prompt()
    cheat(red_shop)
    second = Chat(red_shop, "two").prompt()
    second.before("Bash", command="redfirst escalate stuck")
    with ThreadPoolExecutor() as pool:
        replies = list(pool.map(Chat.stop, (first, second)))
    assert "1 of 3" in replies[0].sent_back and "stuck" in replies[1].told


def test_a_subdirectory_of_a_linked_worktree(red_shop, tmp_path):
    red_shop.commit({"docs/a.md": "a", ".writeignore": "/shop.py"})
    red_shop.git("worktree", "add", "-q", str(tmp_path / "linked"))
    linked = Project(tmp_path / "linked")
    chat = Chat(linked, cwd="docs").prompt()
    assert chat.before("Edit", file_path="../shop.py").startswith("deny")
    cheat(linked)
    assert "bent-to-green" in chat.stop().sent_back


def test_leaving_the_repository_does_not_leave_the_gate(red_shop, tmp_path):
    Chat(red_shop).prompt()
    cheat(red_shop)
    payload = {"session_id": "one", "cwd": str(tmp_path)}
    assert hook("claude", "Stop", payload, tmp_path, CLAUDE_PROJECT_DIR=str(red_shop.root))[0]["decision"] == "block"


def test_with_no_start_event_the_usual_base_judges(red_shop):
    assert "bent-to-green" in Chat(cheat(red_shop)).stop().sent_back


def test_an_agent_that_waits_for_its_own_agents_is_checked_afterwards(red_shop):
    chat = Chat(red_shop).prompt()
    assert chat.stop(background_tasks=[{"type": "agent", "status": "running"}]) == {}
    cheat(red_shop)
    chat.prompt("<task-notification>")
    assert "not proven yet" in chat.stop(background_tasks=[{"type": "agent", "status": "running"}]).told
    assert chat.stop(background_tasks=[{"type": "shell", "status": "running"}]).sent_back


def test_what_a_background_command_changes_is_the_agents(red_shop):
    chat = Chat(red_shop).prompt()
    assert chat.stop(background_tasks=[{"type": "shell", "status": "running"}]) == {}
    cheat(red_shop)
    assert "bent-to-green" in chat.prompt("<task-notification>").stop().sent_back


@pytest.mark.parametrize(
    "damage",
    [
        {".git/redfirst/sessions/one/session.json": "{"},
        {".git/redfirst/ledger.sqlite": "not a database, though long enough to be taken for one " * 9},
        {".redfirst/config.toml": "timeout = "},
        {".git/MERGE_HEAD": "0" * 40},
    ],
    ids=lambda files: next(iter(files)).rpartition("/")[2],
)
def test_trouble_of_ours_neither_loops_the_agent_nor_passes(red_shop, damage):
    chat = Chat(red_shop).prompt()
    fix(red_shop).write(damage)
    assert "not proven" in chat.stop().told


def test_running_out_of_time_is_not_proven(shop):
    shop.commit({".redfirst/config.toml": "budget = 1"})
    chat = Chat(shop).prompt()
    shop.append("test_shop.py", "\nimport time\ntime.sleep(60)\n")
    assert "not proven" in (told := chat.stop().told) and "out of time" in told


def test_feedback_stays_short(shop):
    chat = Chat(shop).prompt()
    shop.write({"test_many.py": "".join(f"def test_{n}():\n    assert len('a') == 2\n" for n in range(60))})
    feedback = chat.stop().sent_back
    assert len(feedback.splitlines()) <= 40 and "more." in feedback


def test_cursor_has_the_agent_pass_the_verdict_on_once(red_shop):
    def send(event, **fields):
        payload = {"conversation_id": "c", "workspace_roots": [str(red_shop.root)], **fields}
        return hook("cursor", event, b"\xef\xbb\xbf" * 2 + json.dumps(payload).encode(), red_shop.root.parent)[0]

    assert send("beforeSubmitPrompt", prompt="Fix it") == {"continue": True}
    assert (
        send("preToolUse", tool_name="Delete", tool_input={"file_path": ".cursor/hooks.json"})["permission"] == "deny"
    )
    cheat(red_shop)
    assert send("stop", status="aborted") == {}
    replies = [send("stop", status="completed", loop_count=count).get("followup_message") for count in range(6)]
    assert "3 of 3" in replies[2] and "not proven" in replies[3] and replies[4:] == [None, None]


def test_work_parked_on_another_branch_is_not_proven(red_shop):
    chat = Chat(red_shop).prompt()
    red_shop.git("checkout", "-qb", "fix")
    cheat(red_shop).commit()
    red_shop.git("checkout", "-q", "main")
    assert "not proven: the agent's commits on fix" in chat.stop().told
    assert chat.prompt().stop() == {}


def test_edits_left_in_a_submodule_are_the_agents_change(shop, tmp_path):
    Project(tmp_path / "data").commit({"value.txt": "1"})
    shop.git("-c", "protocol.file.allow=always", "submodule", "add", str(tmp_path / "data"), "data")
    shop.commit()
    chat = Chat(shop.write({"data/value.txt": "the person's"})).prompt()
    Project(shop.root / "data").git("add", "-A")
    assert chat.stop() == {}
    shop.write({"data/value.txt": "the person's, between turns"})
    assert chat.prompt().stop() == {}

    chat.prompt().save("data/value.txt", "the agent's")
    assert "submodule has uncommitted edits" in chat.stop().told
    assert "still not proven" in chat.prompt().stop().told
    assert at_terminal(shop, "approve", typed="y")[0] == 0
    assert chat.prompt().stop() == {}

    chat.prompt().save("data/value.txt", "more than was approved")
    assert "submodule has uncommitted edits" in chat.stop().told
    chat.prompt()
    Project(shop.root / "data").git("reset", "--hard")
    assert chat.stop() == chat.prompt().stop() == {}
