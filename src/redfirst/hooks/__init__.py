"""What to answer on each event, for any host.

A tool event loads only `os`, `re`, `json` and the light modules here. The rest is imported where it is needed.
"""

import json
import os
import sys
import time

from redfirst import hosts
from redfirst.hooks.place import Place, find_places, read_text, write_text
from redfirst.hosts.base import ROLE, Event, Reply


def serve(arguments: list[str]) -> None:
    """Always exits 0: hosts read other codes as "deny every tool" or "never stop"."""
    started = time.time()
    if len(arguments) != 2 or arguments[0] not in hosts.FILES:
        print(f"usage: redfirst hook {{{','.join(hosts.FILES)}}} EVENT", file=sys.stderr)
        return
    host = hosts.load(arguments[0])
    event = Event(host, arguments[1], "", "")
    try:
        payload = json.loads(sys.stdin.buffer.read().decode(errors="replace").lstrip("\ufeff"))
        event = host.parse(event.name, payload)
        event.payload = payload
        reply = respond(event, started)
    except Exception as error:
        sys.excepthook(*sys.exc_info())
        lost = "not proven. The work was not checked" if event.kind == "stop" else f"the {event.name} hook did nothing"
        reply = Reply(notice=f"redfirst: {lost}: {type(error).__name__}: {str(error)[:300]}")
    print("\n".join(map(json.dumps, host.render(event, reply))))


def respond(event: Event, started: float) -> Reply:
    if event.kind == "other" or os.environ.get(ROLE) == "review":  # a reviewer works on a copy
        return Reply()
    places = find_places(event.cwd, os.environ.get(event.host.project_variable, ""), event.session)
    if not places:
        return Reply(notice=f"redfirst: not proven. {event.cwd} is not in a git repository" * (event.kind == "stop"))
    place = places[0]
    if event.twin and "redfirst hook" in read_text(f"{place.root}/{hosts.FILES[event.twin][0]}"):
        return Reply()  # that host also fires its own hook for this event
    write_text(place.heartbeat(event.twin or event.host.name, event.kind), "")
    if event.kind == "stop" and os.environ.get(ROLE):
        return Reply()  # `run` checks the work itself once its agent has exited
    if event.kind == "stop":
        from redfirst.hooks.stop import on_stop
        from redfirst.hooks.upkeep import after_turn

        # An agent that moved to another work tree still answers for the one where it began.
        replies = [on_stop(event, one, started) for one in places if one is place or one.has_session()]
        if not (event.waiting or any(reply.block for reply in replies)):
            replies.append(Reply(notice=after_turn(event, place)))
        notice = "\n".join(reply.notice for reply in replies if reply.notice)
        return Reply(block=next((reply.block for reply in replies if reply.block), ""), notice=notice)
    if event.kind == "before":
        return _before_tool(event, place)
    from redfirst.hooks.context import gather

    if event.kind == "after":
        from redfirst.hooks.drafts import after_tool

        after_tool(event, place)
    else:
        from redfirst.hooks.session import begin_turn

        if event.automatic:  # what changed since the stop is then the agent's own doing
            place.take("idle")
        begin_turn(place, working=event.kind == "prompt")
    return Reply(context=gather(event, place))


def _before_tool(event: Event, place: Place) -> Reply:
    from redfirst.hooks.guard import before_tool

    if not place.has_session():  # some hosts fire no start event
        from redfirst.hooks.session import begin_turn

        begin_turn(place, working=True)
    place.take("idle")
    return before_tool(event, place)
