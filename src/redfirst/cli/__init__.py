"""The command line. Each command is a module here with a click `command`, imported only when it is used."""

import signal
import sys
from importlib import import_module

import click

from redfirst.errors import RedfirstError, Refused

# With the first sentence of each one's help, so that `--help` need not import them all.
COMMANDS = {
    "check": "Prove or refuse the change from the base to the work tree.",
    "audit": "Read the change for signs of cheating, and run nothing.",
    "init": "Put the gate and the agents' context into this project's hosts.",
    "doctor": "Show that the gate can go red, that its hooks fire, and that the agents' context is sound.",
    "task": "Take a change from ticket to merge: spec, red tests, lock, green, review.",
    "status": "List the tasks of all worktrees, what waits on you, and the next command.",
    "run": "Drive agents through the active task, from wherever it stands.",
    "review": "Have a fresh, read-only agent look for gaps in the task's change, or in any diff.",
    "handoff": "Write Done, Next and Gotchas to PROGRESS.md.",
    "approve": "Answer the questions that only the owner can.",
    "escalate": "For an agent: stop, and leave it to the person.",
    "sync": "Write each host's copy of AGENTS.md, the rules, skills, subagents and MCP servers.",
    "rules": "List the rules, or those that hold for FILE.",
    "skill": "Create, list and validate skills.",
    "memory": "The memory bank: what later chats should know.",
    "mcp": "Serve check, status, escalate and memory over MCP, on stdio.",
    "stats": "Show how the work is going, month against month, and which repeated mistakes should become checks.",
    "uninstall": "Take out all that `init` and `sync` put in.",
    "explain": "Say what a finding means, or list them all.",
    "demo": "Watch three classic cheats be refused and the real fix be proven.",
    "hook": "Answer an agent host's event.",
}


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl(list(COMMANDS.items()))

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        found: click.Command | None = import_module(f"{__name__}.{cmd_name}").command if cmd_name in COMMANDS else None
        return found


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="redfirst")
def redfirst() -> None:
    """Nothing is done until a check that can fail has passed."""


def run() -> None:
    """Exit 1 means "refused", so no other trouble may end with it."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        sys.exit(redfirst(prog_name="redfirst", standalone_mode=False))
    except click.ClickException as error:
        error.show()
    except click.Abort:
        sys.exit(130)
    except (RedfirstError, OSError) as error:  # such as a full disk
        from redfirst.reports.terminal import plain

        click.echo(f"redfirst: {plain(str(error))}", err=True)
        if isinstance(error, Refused):
            sys.exit(1)
    except Exception:
        sys.excepthook(*sys.exc_info())
        click.echo("redfirst: this is a bug in redfirst. Nothing was proven.", err=True)
    sys.exit(2)
