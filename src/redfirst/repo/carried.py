"""The ignored files that tests need (built extensions, generated code, environments), and how they travel."""

import os
from collections.abc import Callable, Container, Iterable, Iterator
from fnmatch import fnmatch
from pathlib import Path

from msgspec import Struct

from redfirst.model import digest
from redfirst.repo.git import Repo, split_z
from redfirst.repo.snapshot import submodules

# Rebuilt by whatever needs them, and wrong for any tree but the one that they were built from.
OUTPUT = {
    *("__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache", ".import_linter_cache", ".hypothesis", ".cache"),
    *(".tox", ".nox", ".coverage", "htmlcov", "coverage", "coverage.xml", "_build", "target", ".gradle", ".kotlin"),
    *("test-results", "playwright-report", ".idea", ".vscode", ".claude", ".worktrees", ".git", ".DS_Store"),
    *(".next", ".turbo", ".parcel-cache", ".angular", ".nyc_output", ".eslintcache", "blob-report"),
}
OUTPUT_SUFFIXES = (".tsbuildinfo", ".pyc", ".log", ".swp", "~")
SECRETS = (
    *(".env", ".env.*", "*.env", ".envrc", ".npmrc", ".pypirc", ".netrc", ".aws", ".ssh", "id_rsa*", "id_ed25519*"),
    *("*.pem", "*.key", "*.p12", "*.pfx", "*.jks", "*.tfvars", "*.tfstate*", "*secret*", "*credential*"),
)
# Past these an ignored folder is linked, not copied.
COPY_FILES = 5_000
COPY_BYTES = 200_000_000


class Carried(Struct):
    links: list[str]
    copies: dict[str, tuple[int, int]]  # path: (size, modification time)

    def fingerprint(self) -> str:
        return digest(ascii(self.links), ascii(self.copies))

    def place(self, source: Path, target: Path, tracked: Container[str]) -> None:
        """An older tree may track what is ignored now, and then its own version stays."""
        for path in self.links:
            if not os.path.lexists(target / path) and is_inside(target, path):
                (target / path).parent.mkdir(parents=True, exist_ok=True)
                (target / path).symlink_to(source / path)
        for path, stamp in self.copies.items():
            if path in tracked or _stamp(target / path) == stamp:
                continue
            if os.path.lexists(source / path) and is_inside(target, path):
                (target / path).parent.mkdir(parents=True, exist_ok=True)
                (target / path).unlink(missing_ok=True)
                (source / path).copy(target / path, follow_symlinks=False, preserve_metadata=True)

    def without(self, unwanted: Callable[[str], bool]) -> Carried:
        return Carried(self.links, {path: stamp for path, stamp in self.copies.items() if not unwanted(path)})


def survey(root: Path, ignored: Iterable[str], wanted: list[str]) -> Carried:
    """Sort the ignored entries. `wanted` holds the patterns of secrets and output that the user opted in to."""

    def left_out(path: str) -> bool:
        name = path.rpartition("/")[2]
        if _is_wanted(path, wanted):
            return False
        if name == "build" and any(map(os.path.isdir, (root / path / "classes", root / path / "reports/problems"))):
            return True  # Gradle's. Other tools keep built extensions in a folder of that name
        return _is_output(name) or _is_secret(name)

    def walk(path: str) -> Iterator[str]:
        if left_out(path):
            return
        if (root / path).is_symlink() or not (root / path).is_dir():
            yield path
        elif os.access(root / path, os.R_OK):
            for name in sorted(os.listdir(root / path)):
                yield from walk(f"{path}/{name}")

    carried = Carried([], {})
    for entry in (path.rstrip("/") for path in ignored):
        if left_out(entry):
            continue
        found: dict[str, tuple[int, int]] = {}
        size = 0
        link = (root / entry).is_symlink() or _is_environment(root / entry)
        for path in () if link else walk(entry):
            if (stamp := _stamp(root / path)) and ((root / path).is_file() or (root / path).is_symlink()):
                found[path] = stamp
                size += stamp[0]
            if link := len(found) > COPY_FILES or size > COPY_BYTES:
                break
        if link:
            carried.links.append(entry)
        else:
            carried.copies |= found
    return carried


def withheld(ignored: Iterable[str], wanted: list[str]) -> list[str]:
    """The ignored entries that stay behind only because they may hold secrets."""
    names = {path.rstrip("/"): os.path.basename(path.rstrip("/")) for path in ignored}
    return [p for p, name in names.items() if _is_secret(name) and not (_is_output(name) or _is_wanted(p, wanted))]


def submodule_files(repo: Repo, wanted: list[str]) -> dict[str, tuple[int, int]]:
    """A tree only points at a submodule, so its files are copied: all that it tracks, and the rest as if ignored."""
    found: dict[str, tuple[int, int]] = {}
    for folder, module in submodules(repo):
        others = split_z(module.git("ls-files", "-oz", "--directory"))
        inside = survey(module.root, others, wanted).copies | submodule_files(module, wanted)
        for path in split_z(module.git("ls-files", "-z")):
            if (file := module.root / path).is_file() or file.is_symlink():
                inside[path] = _stamp(file) or (0, 0)
        found |= {f"{folder}/{path}": stamp for path, stamp in inside.items()}
    return found


def is_inside(root: Path, path: str) -> bool:
    """False if a folder on the way is a link, which may lead to the user's own files."""
    return os.path.realpath(folder := (root / path).parent) == str(folder)


def _is_wanted(path: str, wanted: list[str]) -> bool:
    return any(fnmatch(text, pattern.strip("/")) for pattern in wanted for text in (path, os.path.basename(path)))


def _is_output(name: str) -> bool:
    return name in OUTPUT or name.endswith(OUTPUT_SUFFIXES)


def _is_secret(name: str) -> bool:
    return any(fnmatch(name.lower(), pattern) for pattern in SECRETS)


def _is_environment(folder: Path) -> bool:
    return folder.name == "node_modules" or any(os.path.exists(folder / m) for m in ("pyvenv.cfg", "conda-meta"))


def _stamp(path: Path) -> tuple[int, int] | None:
    try:
        status = path.lstat()
    except OSError:
        return None
    return status.st_size, status.st_mtime_ns
