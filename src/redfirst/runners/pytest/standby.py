"""Our end of a standby: a copy of pytest that a run with switches leaves waiting, with its tests collected."""

import contextlib
import select
import socket
import time
from collections.abc import Callable, Iterator

from redfirst import process
from redfirst.errors import OutOfTime
from redfirst.runners.base import Job


class Standby:
    """It ends, with all that it started, when our end of the line closes, however that comes about."""

    def __init__(self, job: Job) -> None:
        self.probes = job.probes
        self._place = job.checkout.root, job.tree
        self._line: socket.socket | None = None

    @contextlib.contextmanager
    def invited(self, job: Job) -> Iterator[str]:
        """Gives the address that pytest may call while the job runs, or "" if there can be none."""
        address = str(job.checkout.temp / ".standby")
        with socket.socket(socket.AF_UNIX) as listener:
            try:
                listener.bind(address)
            except OSError:  # the path is too long for a socket
                yield ""
                return
            listener.listen()
            yield address
            listener.setblocking(False)
            with contextlib.suppress(BlockingIOError):
                self._line = listener.accept()[0]

    def fits(self, job: Job) -> bool:
        is_there = self._line is not None and self._place == (job.checkout.root, job.tree)
        return is_there and set(job.probes) <= set(self.probes)

    def serve(self, job: Job, progress: Callable[[], object]) -> None:
        """Have it carry out the job's orders, and wait for that."""
        line = self._line
        assert line
        with contextlib.closing(self), contextlib.suppress(ConnectionError):
            line.send(b"!")
            disks = [job.checkout.root, job.checkout.temp]
            process.wait(lambda: bool(select.select([line], [], [], 0.02)[0]), job.timer(progress), disks)
        if time.monotonic() > job.deadline:
            raise OutOfTime

    def close(self) -> None:
        if self._line:
            self._line.close()
        self._line = None
