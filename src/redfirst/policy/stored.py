"""Write a file whole or not at all, so that a kill, a power cut or a full disk loses nothing."""

import contextlib
import os
from pathlib import Path

from redfirst.errors import RedfirstError
from redfirst.model import as_json


def write_whole(file: Path, content: bytes, mode: int = 0o666) -> None:
    """A file that exists keeps its mode. A new one gets `mode`, less the umask."""
    draft = file.with_name(f".{file.name}.{os.getpid()}.tmp")
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
        draft.touch(mode)
        with draft.open("wb") as opened:
            if file.exists():
                draft.chmod(file.stat().st_mode)
            opened.write(content)
            opened.flush()
            os.fsync(opened.fileno())
        draft.replace(file)
    except OSError as error:
        raise RedfirstError(f"cannot write {file}: {error.strerror}") from error
    finally:
        with contextlib.suppress(OSError):
            draft.unlink()


def write_json(file: Path, value: object) -> None:
    write_whole(file, f"{as_json(value)}\n".encode())
