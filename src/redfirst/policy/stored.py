"""Write a file whole or not at all, so that a kill, a power cut or a full disk loses nothing."""

import os
from pathlib import Path

import msgspec


def write_whole(file: Path, content: bytes) -> None:
    file.parent.mkdir(parents=True, exist_ok=True)
    draft = file.with_name(f".{file.name}.{os.getpid()}.tmp")
    try:
        with draft.open("wb") as opened:
            opened.write(content)
            opened.flush()
            os.fsync(opened.fileno())
        draft.replace(file)
    finally:
        draft.unlink(missing_ok=True)


def write_json(file: Path, value: object) -> None:
    write_whole(file, msgspec.json.format(msgspec.json.encode(value)) + b"\n")
