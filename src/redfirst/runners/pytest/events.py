"""Read what the injected plugin wrote during a run."""

import json
from pathlib import Path

from redfirst.errors import RunnerError
from redfirst.runners.base import AT_LOAD, Job, Result, Run, read_events


def read_run(file: Path, job: Job, *, timed_out: bool) -> Run:
    run = Run([], shared=[], calls={} if job.trace else None)
    hits: dict[int | str, list[int]] = {}
    running: dict[tuple[str, str], Result] = {}
    unloadable = set()
    sessions = expected = 0
    for event in read_events(file):
        at = AT_LOAD
        match event["is"]:
            case "session":
                sessions += 1
                run.recipe = run.recipe or event["recipe"]
            case "collected":
                expected = max(expected, event["count"])
            case "start":
                running[event["test"], event["row"]] = Result(event["test"], event["row"], "failed")
            case "result":
                result = Result(*event["result"])
                running.pop((result.test, result.row), None)
                if result.test in unloadable:  # each xdist worker reports it
                    continue
                if "::" not in result.test:
                    unloadable.add(result.test)
                at = len(run.results)
                run.results.append(result)
                if run.calls is not None:
                    run.calls.setdefault(result.test, []).extend(map(tuple, event.get("calls", ())))
                if event.get("shared") and run.shared is not None:
                    run.shared.append(result.test)
            case "steady":
                run.steady = event["mutants"]
            case "finish":
                sessions -= 1
                run.switched += event["switched"]
                if event["strays"]:
                    raise RunnerError(f"the tests loaded {event['strays'][0]} in place of the scratch checkout's copy")
        if event.get("shared") and at == AT_LOAD:
            run.shared = None
        for hit in event.get("hits", ()):
            hits.setdefault(hit, []).append(at)
    ran = len(run.results) - len(unloadable)
    run.finished = sessions == 0 and not running and not timed_out and (job.fail_fast or ran >= expected)
    for result in running.values():
        result.cause = "timeout" if timed_out else "exception"
        result.message = f"no end after {job.timeout:g} s" if timed_out else "the process ended during this test"
        run.results.append(result)
    if job.probes or job.planted:
        run.reach = {mutant.id: hits[key] for key, mutant in enumerate(job.probes) if key in hits}
        for key, mutant in enumerate(job.probes):
            if mutant.form == "resized" and key in hits:  # only where it would change the value
                run.reach[mutant.id] = hits.get(f"+{key}", [])
                run.idle += [] if run.reach[mutant.id] else [mutant.id]
        # A mutant on disk writes its first hit at once, since the test may never end.
        early = set(map(json.loads, _lines(file.with_name("first-hits"))))
        run.reach |= {mutant.id: hits.get(mutant.id, [AT_LOAD]) for mutant in job.planted if mutant.id in early}
        lazy = [mutant.id for mutant in job.planted if mutant.form in ("near", "resized")]
        run.idle += [key for key in lazy if key in early and f"+{key}" not in early]
    return run


def _lines(file: Path) -> list[bytes]:
    return file.read_bytes().split(b"\n")[:-1] if file.exists() else []
