"""What a whole run teaches about running the tests without the build tool."""

from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

from redfirst.runners.base import Job
from redfirst.runners.jvm.tool import Fork


class Recipe(Struct):
    settings: str = ""  # it holds only while the build files have this digest
    forks: list[Fork] = []
    tests: list[str] = []  # those that the build tool ran
    unlike: list[str] = []  # those of them that pass only there
    sources: str = ""  # a digest of those that were run
    beyond_unlike: list[int] = []  # the switches that the `unlike` tests were seen not to reach

    def stored(self, job: Job) -> dict[str, Any]:
        """For use in any checkout: a NUL stands for this one."""
        text = msgspec.json.encode(self).replace(_quoted(job.checkout.root), rb"\u0000")
        return dict(msgspec.json.decode(text))

    @classmethod
    def of(cls, job: Job) -> Recipe:
        text = msgspec.json.encode(job.recipe).replace(rb"\u0000", _quoted(job.checkout.root))
        return msgspec.json.decode(text, type=cls)


def _quoted(root: Path) -> bytes:
    return msgspec.json.encode(str(root))[1:-1]
