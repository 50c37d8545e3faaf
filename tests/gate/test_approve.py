import shutil

from chats import Chat, at_terminal
from support import Project

DISCOUNT = "\n\ndef discount(total):\n    return total // 10\n"


def raise_price(shop, price):
    old = (shop.root / "shop.py").read_text().split("return ")[2].split()[0]
    return shop.replace("shop.py", old, price).replace("test_shop.py", f"== {old}", f"== {price}")


def test_an_approval_needs_a_terminal_and_holds_only_for_what_was_shown(shop):
    raise_price(shop, "590")
    assert shop.check().outcome == "needs-human expectation-changed"
    done = shop.run("approve", input="y\n")
    assert (done.returncode, "terminal" in done.stderr) == (2, True)
    assert at_terminal(shop, "approve", typed="n")[0] == 3

    code, shown = at_terminal(shop, "approve", typed="y")
    assert code == 0 and "== 490" in shown and "== 590" in shown
    report = shop.check()
    assert (report.outcome, report["cached"], report.notes) == ("proven", True, ["expectation-changed"])
    assert raise_price(shop, "690").check().outcome == "needs-human expectation-changed"


def test_an_approval_counts_from_the_base_but_not_from_the_change(red_shop, tmp_path):
    base = red_shop.git("rev-parse", "HEAD")
    assert at_terminal(red_shop, "approve", typed="y")[0] == 0
    red_shop.commit()
    shutil.copytree(red_shop.root, tmp_path / "copy", ignore=shutil.ignore_patterns("redfirst"))
    other = Project(tmp_path / "copy")
    assert other.check("--base", base).outcome == "needs-human already-failing"
    assert other.check().outcome == "proven"


def test_approving_an_untested_line_does_not_skip_the_later_checks(shop):
    shop.commit({".redfirst/config.toml": "[commands]\nlint = '! grep discount shop.py'"})
    assert shop.append("shop.py", DISCOUNT).check().outcome == "refused code-untested"
    assert at_terminal(shop, "approve", typed="y")[0] == 1
    assert shop.check().outcome == "refused verify-fails"


def test_a_question_about_no_one_file_can_be_answered(shop):
    """The approval is itself a new file, which must not void it."""
    shop.commit({".redfirst/config.toml": "[commands]\nlint = 'false'"})
    assert at_terminal(shop.write({"notes.md": ""}), "approve", typed="y")[0] == 0
    assert shop.write({"notes.md": "More"}).check().outcome == "needs-human already-failing"


def test_a_failing_test_cannot_be_approved(shop):
    shop.replace("shop.py", "490", "1")
    code, shown = at_terminal(shop, "approve", typed="y")
    assert code == 1 and "Accept" not in shown


def test_approving_a_stop_moves_the_chats_base(shop):
    chat = Chat(shop).prompt()
    raise_price(shop, "590").commit()
    chat.before("Bash", command="redfirst escalate 'The price went up'")
    assert "expectation-changed" in chat.stop().told
    code, shown = at_terminal(shop, "approve", typed="y")
    assert code == 0 and "The price went up" in shown
    assert chat.prompt().stop() == {}
    chat.prompt()
    shop.append("test_shop.py", "\n# more\n")
    assert chat.stop().told.startswith("redfirst: proven")
