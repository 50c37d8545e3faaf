"""Local state, in the git directory and never committed.

What cannot be made again is in one SQLite file, with a daily copy. Results can, so each is a file that may be lost.
"""

import contextlib
import fcntl
import os
import sqlite3
import threading
import time
import zlib
from collections.abc import Iterable, Iterator
from pathlib import Path

import msgspec

from redfirst.errors import RedfirstError
from redfirst.model import Report, Verdict

# Step N takes the file from version N to N + 1. Add steps; never edit a released one.
MIGRATIONS = [
    "CREATE TABLE cache (key TEXT PRIMARY KEY, value BLOB NOT NULL, stored REAL NOT NULL)",
    "CREATE TABLE approvals (subject TEXT PRIMARY KEY)",  # those given at a terminal in this clone
    # One row a judged stop. `attempt` is 1 for the first of a turn, and `findings` is JSON: [[id, level, path], ...].
    "CREATE TABLE stops (time REAL, host TEXT, session TEXT, base TEXT, tree TEXT, verdict TEXT, attempt INTEGER,"
    " sent_back INTEGER, seconds REAL, findings TEXT)",
    # One row a thing that happened to a task: new, agent, review, approved, done or dropped. `detail` is JSON.
    "CREATE TABLE task_events (time REAL, task TEXT, event TEXT, agent TEXT, seconds REAL, tokens_in INTEGER,"
    " tokens_out INTEGER, detail TEXT)",
    # For `stats`. `kind` is ci, bug, comment, rule (it fired) or tests (those results are counted). `detail` is JSON.
    "CREATE TABLE events (kind TEXT, name TEXT, time REAL, detail TEXT, PRIMARY KEY (kind, name, time))",
    "CREATE TABLE test_history (test TEXT PRIMARY KEY, runs INTEGER, failures INTEGER)",
    "DROP TABLE cache",
]
CACHE_BYTES = 200_000_000
CACHE_DAYS = 30


class Ledger:
    def __init__(self, folder: Path) -> None:
        self._path = folder / "ledger.sqlite"
        self._backup = folder / "ledger.backup"
        self._results = folder / "results"
        self._lock = threading.Lock()
        folder.mkdir(parents=True, exist_ok=True)
        if not self._path.exists():
            self._create()
        elif not self._path.stat().st_size:  # SQLite would take it for a new one
            raise self._damaged("it is empty")
        self._open(self._path)

    def query(self, sql: str, *values: object) -> list[tuple]:  # type: ignore[type-arg]
        try:
            with self._lock:
                return self._db.execute(sql, values).fetchall()
        except sqlite3.Error as error:
            if getattr(error, "sqlite_errorcode", 0) & 0xFF in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
                raise self._damaged(str(error)) from error
            raise RedfirstError(f"cannot use {self._path}: {error}") from error

    def recall[T](self, key: str, kind: type[T]) -> T | None:
        try:
            stored = (self._results / key).read_bytes()
            return msgspec.msgpack.decode(stored[4:], type=kind) if stored[:4] == _checksum(stored[4:]) else None
        except FileNotFoundError, msgspec.DecodeError:
            return None

    def remember(self, key: str, value: object) -> None:
        """The checksum turns a result that is half written, or damaged later, into none."""
        content = msgspec.msgpack.encode(value)
        self._results.mkdir(exist_ok=True)
        (self._results / key).write_bytes(_checksum(content) + content)

    def forget_results(self) -> None:
        import shutil  # slow to import, and a repeated check does without it

        shutil.rmtree(self._results, ignore_errors=True)

    def record_stop(
        self, host: str, session: str, report: Report, verdict: Verdict, attempt: int, *, sent_back: bool
    ) -> None:
        findings = [(f.id, f.level, f.path.encode(errors="replace").decode()) for f in report.findings]
        row = (time.time(), host, session, report.base, report.tree, verdict, attempt, sent_back, report.seconds)
        self.query(f"INSERT INTO stops VALUES (?{', ?' * 9})", *row, msgspec.json.encode(findings).decode())

    def record_task(
        self,
        task: str,
        event: str,
        detail: object = None,
        agent: str = "",
        seconds: float = 0,
        tokens: tuple[int, int] | None = None,
    ) -> None:
        row = (time.time(), task, event, agent, seconds, *(tokens or (None, None)))
        self.query(f"INSERT INTO task_events VALUES (?{', ?' * 7})", *row, msgspec.json.encode(detail).decode())

    def record(self, kind: str, name: str, detail: object = None, when: float | None = None) -> bool:
        """False if that very event is known already."""
        row = (kind, name, time.time() if when is None else when, msgspec.json.encode(detail).decode())
        return bool(self.query("INSERT OR IGNORE INTO events VALUES (?, ?, ?, ?) RETURNING 1", *row))

    def record_rules(self, report: Report) -> None:
        for rule in {dict(f.evidence).get("rule", "") for f in report.findings if f.id == "team-rule"}:
            self.record("rule", rule, when=0)

    def record_tests(self, source: str, rows: Iterable[tuple[str, bool]]) -> bool:
        """Count one run of each test, as failed if any of its rows did. A source counts only once."""
        failed: dict[str, bool] = {}
        for test, fails in rows:
            failed[test] = fails or failed.get(test, False)
        if new := self.record("tests", source, when=0):
            self.query(
                "INSERT INTO test_history SELECT key, 1, value FROM json_each(?) WHERE true"
                " ON CONFLICT (test) DO UPDATE SET runs = runs + 1, failures = failures + excluded.failures",
                msgspec.json.encode(failed).decode(),
            )
        return new

    def trim(self) -> None:
        """Drop the oldest results past their caps, and make the day's copy."""
        total = 0
        with contextlib.suppress(FileNotFoundError):  # another check is trimming too
            for file in sorted(os.scandir(self._results), key=lambda file: -file.stat().st_mtime):
                total += file.stat().st_blocks * 512
                if total > CACHE_BYTES or time.time() - file.stat().st_mtime > CACHE_DAYS * 86400:
                    os.unlink(file)
        if not self._backup.exists() or time.time() - self._backup.stat().st_mtime > 86400:
            self._back_up()

    def _back_up(self) -> None:
        """SQLite reads every row for it, so a damaged ledger never replaces a sound copy."""
        with self._draft() as draft:
            self.query("VACUUM INTO CAST(? AS TEXT)", os.fsencode(draft))
            draft.replace(self._backup)
        if self.query("PRAGMA freelist_count")[0][0] > 1000:
            self.query("VACUUM")

    def _damaged(self, why: str) -> RedfirstError:
        way_out = "Move it away to go on without them"
        if self._backup.exists():
            day = time.strftime("%Y-%m-%d", time.localtime(self._backup.stat().st_mtime))
            way_out = f"Copy {self._backup.name} over it to have them as of {day}"
        return RedfirstError(f"cannot use {self._path}: {why}. It holds local approvals and history. {way_out}")

    @contextlib.contextmanager
    def _draft(self) -> Iterator[Path]:
        draft = self._path.with_name(f"ledger.{os.urandom(6).hex()}.tmp")
        try:
            yield draft
        finally:
            draft.unlink(missing_ok=True)

    def _create(self) -> None:
        """It appears whole, so that an empty file always means damage."""
        with self._draft() as draft, self._path.with_name("ledger.lock").open("ab") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not self._path.exists():
                with contextlib.suppress(FileNotFoundError):  # it may be all that is left of an earlier ledger
                    self._backup.rename(f"{self._backup}-{time.time():.0f}")
                self._open(draft)
                self._db.close()
                draft.rename(self._path)

    def _open(self, path: Path) -> None:
        try:
            self._db = sqlite3.connect(path, timeout=30, isolation_level=None, check_same_thread=False)
        except sqlite3.Error as error:
            raise RedfirstError(f"cannot use {self._path}: {error}") from error
        if self._version() != len(MIGRATIONS):
            self._migrate()

    def _version(self) -> int:
        return int(self.query("PRAGMA user_version")[0][0])

    def _migrate(self) -> None:
        self.query("BEGIN IMMEDIATE")
        version = self._version()
        if version > len(MIGRATIONS):
            self.query("ROLLBACK")
            raise RedfirstError(f"{self._path} was written by a newer redfirst. Upgrade this one")
        for step in MIGRATIONS[version:]:
            self.query(step)
        self.query(f"PRAGMA user_version = {len(MIGRATIONS)}")
        self.query("COMMIT")


def _checksum(content: bytes) -> bytes:
    return zlib.crc32(content).to_bytes(4)
