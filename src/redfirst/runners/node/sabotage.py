"""The fast path: all mutants are built in once, behind switches.

Vitest and Jest repeat each test inside its own process, once for each switch. The other runners start once a mutant.
"""

from collections import Counter

from redfirst.languages.grammar.switches import MAY_BE_IDLE
from redfirst.languages.javascript.edits import key_of
from redfirst.runners.base import Fate, Trial
from redfirst.runners.node.session import Session

Place = tuple[int, str]  # a group's number and a mutant's key

LIKELIEST = 2  # tests of each mutant whose files are tried first


def attack(session: Session, groups: list[list[Trial]], workers: int) -> list[dict[str, Fate]]:
    job, fates = session.job, [dict[str, Fate]() for _ in groups]
    tools = job.recipe.get("tools", {})

    def can_repeat(group: list[Trial]) -> bool:
        return all(tools.get(_path(test)) in ("vitest", "jest") for trial in group for test in trial.tests)

    with session.switches(job.probes):
        session.build()
        repeated = [number for number, group in enumerate(groups) if can_repeat(group)]
        for number, found in zip(
            repeated, _Repeats(session, [groups[n] for n in repeated], workers).fates(), strict=True
        ):
            fates[number] = found
        for group, known in zip(groups, fates, strict=True):
            if not can_repeat(group):
                _restart(session, group, known)
    return fates


class _Repeats:
    """What the runs that repeat tests have shown so far."""

    def __init__(self, session: Session, groups: list[list[Trial]], workers: int) -> None:
        self._session, self._groups = session, groups
        self._alone = workers == 1 or any(trial.alone for group in groups for trial in group)
        self._killers: dict[Place, str] = {}
        self._survived: dict[Place, set[str]] = {}  # the tests that ran it and passed
        self._changed: set[Place] = set()
        self._crashed: set[Place] = set()  # left to the spawn path

    def fates(self) -> list[dict[str, Fate]]:
        trials = [trial for group in self._groups for trial in group]
        files = {_path(test) for trial in trials for test in trial.tests}
        first = {_path(test) for trial in trials for test in trial.tests[:LIKELIEST]}
        self._session.trial_seconds = 4 + 20 * max((s for trial in trials for s in trial.seconds), default=0.0)
        for chosen in (first, files - first) if len(files - first) > 3 else (files,):
            while self._run(chosen):
                pass
        return [
            {trial.mutant.id: fate for trial in group if (fate := self._fate(number, trial))}
            for number, group in enumerate(self._groups)
        ]

    def _fate(self, number: int, trial: Trial) -> Fate | None:
        place = number, key_of(trial.mutant)
        if place in self._killers:
            return Fate("killed", self._killers[place])
        if not self._survived.get(place, set()).issuperset(trial.tests):
            return None
        return Fate("discarded" if trial.mutant.form in MAY_BE_IDLE and place not in self._changed else "survived")

    def _run(self, files: set[str]) -> bool:
        """Whether a mutant hung or ended its process, so that the rest must be run again."""
        session, dead = self._session, {number for number, _ in self._killers}
        due = [
            [trial for trial in group if number not in dead and (number, key_of(trial.mutant)) not in self._crashed]
            for number, group in enumerate(self._groups)
        ]
        tests = sorted({test for group in due for trial in group for test in trial.tests if _path(test) in files})
        if not tests:
            return False
        plan = [[{"key": key_of(trial.mutant), "tests": session.by_file(trial.tests)} for trial in one] for one in due]
        for marker in session.job.checkout.out.glob("*.killed-*"):
            marker.unlink()
        run, reader = session.direct(tests, build=False, groups=plan, serial=self._alone)
        open_rows: Counter[str] = Counter()
        stuck: dict[Place, str] = {}
        passed: list[tuple[Place, str]] = []
        for event in (event for event in session.events() if "name" in event):
            test = f"{session.names.path(session.root, event['file'])}::{event['name']}"
            place = event.get("group", 0), event.get("key", "")
            match event["is"]:
                case "begun" | "unusable":
                    open_rows[test] += 1
                case "exhausted":
                    open_rows[test] -= 1
                case "trying":
                    stuck[place] = test
                case "tried":
                    stuck.pop(place, None)
                    passed += [(place, test)] if event["ran"] else []
                    self._changed |= {place} if event["changed"] else set()
                case "killed":
                    self._killers[place] = test
        if reader.timed_out:
            self._killers |= stuck  # each test had just ended twice without the mutant
        else:
            self._crashed |= stuck.keys()
        for place, test in passed if run.finished and not stuck else ():
            if not open_rows[test]:
                self._survived.setdefault(place, set()).add(test)
        return bool(stuck)


def _path(test: str) -> str:
    return test.partition("::")[0]


def _restart(session: Session, group: list[Trial], known: dict[str, Fate]) -> None:
    for trial in group:
        mutant, key = trial.mutant, key_of(trial.mutant)
        for tests in filter(None, (trial.tests[:1], trial.tests[1:])):
            run, reader = session.direct(tests, build=False, active=[key], serial=True)
            earlier = known.pop(mutant.id, None)
            reached = reader.reach(run, {mutant.id: key}).get(mutant.id, [])
            failed = [
                r for at, r in enumerate(run.results) if r.outcome == "failed" and at in reached and r.test in tests
            ]
            if not reached or (not failed and (not run.finished or any(r.outcome == "failed" for r in run.results))):
                return
            if mutant.form in MAY_BE_IDLE and not reader.has_changed(key):
                known[mutant.id] = earlier or Fate("discarded")
            elif not failed:
                known[mutant.id] = Fate("survived")
            else:
                if failed[0].cause != "undefined" and session.passes(failed[0].test):
                    known[mutant.id] = Fate("killed", failed[0].test)
                return
