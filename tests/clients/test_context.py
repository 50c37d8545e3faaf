"""What the real clients put into their requests. Only the model is scripted."""

import json

import pytest
from agents import HEADLESS, HOSTS, Agent


def rule(text, strictness="system", pattern="**/*"):
    return f"---\nfilePattern: {pattern}\nstrictness: {strictness}\n---\n{text}\n"


CONTEXT = {
    ".gitignore": "__pycache__/\n",
    "AGENTS.md": "OUR-OWN-LINE\n",
    "docs/index.md": "",
    "db/schema.sql": "select 1;\n",
    ".redfirst/rules/once.md": rule("RULE-ONCE"),
    ".redfirst/rules/request.md": rule("RULE-REQUEST", "user-message"),
    ".redfirst/rules/call.md": rule("RULE-CALL", "tool-call"),
    ".redfirst/rules/sql.md": rule("RULE-SQL", pattern="*.{sql,ddl}"),
    ".redfirst/rules/css.md": rule("RULE-CSS", pattern="*.css"),
    ".redfirst/skills/ship/SKILL.md": "---\nname: ship\ndescription: SKILL-OFFER when: releasing\n---\nSKILL-BODY\n",
}
MCP_TOOL = {
    "claude": "mcp__redfirst__{}",
    "gemini": "mcp_redfirst_{}",
    "copilot": "redfirst-{}",
    "opencode": "redfirst_{}",
}
MCP_OPTIONS = {
    "claude": ["--allowedTools", "mcp__redfirst"],
    # Codex begins without a server that is still starting, and a scripted model is quicker than any server.
    "codex": ["-c", "mcp_optional_startup_grace_ms=120000", "-c", "mcp_servers.redfirst.startup_timeout_sec=120"],
}
RESUME = {
    "claude": [*HEADLESS["claude"].split(), "--continue"],
    "codex": [*HEADLESS["codex"].split(), "resume", "--last"],
    "opencode": [*HEADLESS["opencode"].split(), "--continue"],
    "copilot": ["env", "COPILOT_ALLOW_ALL=true", "copilot", "--continue", "-p"],  # it refuses --trust-folder here
}
NOTE = {"name": "Release day", "fact": "MEMORY-FACT holds", "why": "MEMORY-WHY", "how": "Plan for it"}


def counts(seen, text):
    return [request.count(text) for request in seen.requests]


@pytest.mark.parametrize("host", HOSTS)
def test_rules_skills_memory_and_our_server_reach_the_model(shop, tmp_path, host):
    assert shop.write(CONTEXT).run("init", "--yes", "--mcp", "--host", host).returncode == 0
    shop.commit()
    agent = Agent(host, shop, tmp_path / "run")
    call = {"tool": MCP_TOOL.get(host, "{}").format("remember"), "input": NOTE}
    call |= {"namespace": "mcp__redfirst"} if host == "codex" else {}
    seen = agent.run(
        [agent.shell("cat shop.py"), agent.shell("cat db/schema.sql"), call, agent.say()],
        options=MCP_OPTIONS.get(host, []),
    )

    assert counts(seen, "OUR-OWN-LINE") == counts(seen, "## Done means") == [1, 1, 1, 1], seen
    assert counts(seen, "RULE-ONCE") == counts(seen, "RULE-REQUEST") == [1, 1, 1, 1]
    assert counts(seen, "RULE-CALL") == [0, 1, 2, 3]
    assert counts(seen, "RULE-SQL") == [0, 0, 1, 1]
    assert seen.first("RULE-CSS") is None
    # Codex lists skills by name alone.
    offer = "ship/SKILL.md" if host == "codex" else "SKILL-OFFER when: releasing"
    assert (seen.first(offer), seen.first("SKILL-BODY")) == (0, None)
    if host in ("claude", "copilot", "opencode"):  # the other two keep subagents out of the first request
        assert seen.first("Finds where and how something is done") == 0
    assert (seen.first("MEMORY-FACT"), seen.first("Remembered 'Release day'")) == (3, 3), seen
    assert "not proven" not in seen.output and not (shop.root / ".git/redfirst/ledger.sqlite").exists()

    steps = [agent.shell("redfirst memory show 'Release day'"), agent.write("docs/new.css", "a {}\n"), agent.say()]
    seen = agent.run(steps)
    assert (seen.first("MEMORY-FACT"), seen.first("MEMORY-WHY")) == (0, 1), seen
    assert (counts(seen, "RULE-CSS")[:3], seen.first("RULE-SQL")) == ([0, 0, 1], None)
    assert (shop.root / ".git/redfirst/memory/used/release-day.md").exists()

    if host in RESUME:
        seen = agent.run([agent.say()], command=[*RESUME[host], "Go on"])
        assert seen.first("redfirst checks your change when you stop") == seen.first("MEMORY-FACT") == 0, seen
        # OpenCode gets a prompt's rules in its system text, so the earlier copy is gone.
        assert (counts(seen, "RULE-ONCE")[0], counts(seen, "RULE-REQUEST")[0]) == (1, 1 + (host != "opencode")), seen


def test_a_large_server_stays_behind_a_subagent_that_can_call_it(shop, tmp_path):
    listed = {"big": {"command": "redfirst", "args": ["mcp"], "subagent": True}}
    shop.write({".redfirst/mcp.json": json.dumps({"mcpServers": listed})}).run("init", "--yes", "--host", "claude")
    agent = Agent("claude", shop, tmp_path / "run")
    (agent.home / ".claude.json").write_text(
        json.dumps({"projects": {str(shop.root): {"hasTrustDialogAccepted": True}}})
    )
    job = {"subagent_type": "use-big", "description": "Note it", "prompt": "Note it", "run_in_background": False}
    steps = [{"tool": "Agent", "input": job}, {"tool": "mcp__big__remember", "input": NOTE}]
    seen = agent.run(steps, options=["--allowedTools", "mcp__big"])
    assert (seen.first("use-big"), seen.first("mcp__big__remember"), seen.first("Remembered")) == (0, 1, 2), seen
