"""Confine a thread's writes. The project's own interpreter loads this too, so it needs only Python 3.9."""

from __future__ import annotations

import os
import struct
import sys
from collections.abc import Sequence
from pathlib import Path


def confine(writable: Sequence[Path | str]) -> None:
    """Forbid changes to the file system outside `writable`, where the kernel has Landlock."""
    if sys.platform != "linux":
        return
    import ctypes

    create_ruleset, add_rule, restrict_self, no_new_privileges = 444, 445, 446, 38
    libc = ctypes.CDLL(None, use_errno=True)
    abi = libc.syscall(create_ruleset, None, ctypes.c_size_t(0), 1)
    if abi < 2:  # the first version forbids every rename between folders
        return
    # Write, remove, make and refer; from version 3, truncate.
    rights = 0b11_1111_1111_0010 | (1 << 14 if abi >= 3 else 0)
    ruleset = libc.syscall(create_ruleset, struct.pack("Q", rights), ctypes.c_size_t(8), 0)
    for folder in filter(os.path.isdir, writable):
        handle = os.open(folder, os.O_PATH)
        libc.syscall(add_rule, ruleset, 1, struct.pack("=Qi", rights, handle), 0)
        os.close(handle)
    libc.prctl(no_new_privileges, 1, 0, 0, 0)
    failed = libc.syscall(restrict_self, ruleset, 0)
    os.close(ruleset)
    if failed:
        raise OSError(ctypes.get_errno(), "Landlock refused to confine it")
