"""Make imports find the scratch checkout, however the project is installed, and compile switches into it."""

from __future__ import annotations

import os
import sys
from importlib.machinery import ModuleSpec, SourceFileLoader

import redfirst_probe
from redfirst_probe import ORDERS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import CodeType
    from typing import Any

ROOT: str = ORDERS["root"]
_HERE = os.path.dirname(__file__)
_ORIGINALS = tuple(os.path.join(path, "") for path in ORDERS["originals"])
_INSTALLED = tuple(os.path.join(os.path.realpath(path), "") for path in (sys.prefix, sys.base_prefix))
_NOT_OURS = (*_INSTALLED, *(os.path.join(os.path.realpath(path), "") for path in (ROOT, _HERE)))
switched: set[str] = set()  # the files that were loaded with switches


def remap(path: str) -> str:
    """The scratch checkout's counterpart of a path in the user's work tree."""
    real = os.path.join(os.path.realpath(path), "")
    if not real.startswith(_NOT_OURS):
        for original in _ORIGINALS:
            if real.startswith(original):
                mapped = os.path.normpath(os.path.join(ROOT, real[len(original) :]))
                # A linked folder, such as a second environment, leads back out.
                return mapped if os.path.realpath(mapped).startswith(ROOT) else path
    return path


class Redirect:
    """Asks the other finders first, since editable installs bring their own."""

    @classmethod
    def find_spec(cls, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        # Of a package in the scratch checkout, such a finder would supply any module that the checkout lacks.
        if path is not None and all(str(entry).startswith(_INSTALLED) for entry in path):
            return None
        if name.partition(".")[0] in getattr(sys, "stdlib_module_names", ()):
            return None
        finders = sys.meta_path[sys.meta_path.index(cls) + 1 :]
        specs = (finder.find_spec(name, path, target) for finder in finders if hasattr(finder, "find_spec"))
        spec = next(filter(None, specs), None)
        if spec is None or not (spec.has_location or spec.submodule_search_locations):
            return spec
        if not spec.origin or not spec.has_location:
            places = list(spec.submodule_search_locations or ())
            if (mapped := [remap(place) for place in places]) != places:
                spec.submodule_search_locations = mapped
            return spec
        mapped_origin = remap(spec.origin)
        if path is None and mapped_origin == spec.origin and "-packages" in spec.origin:
            mapped_origin = _source_of_copy(spec.origin)
        if mapped_origin == spec.origin:
            return spec
        if not os.path.exists(mapped_origin):
            raise ModuleNotFoundError(f"No module named {name!r}", name=name)
        from importlib.util import spec_from_file_location

        return spec_from_file_location(name, mapped_origin)


def _source_of_copy(origin: str) -> str:
    """A plain install of a src-layout project is a copy that no longer follows the source."""
    source = os.path.join(ORDERS["source"], origin.rpartition("-packages" + os.sep)[2])
    built = origin.endswith("__init__.py") and any(n.endswith(".so") for n in os.listdir(os.path.dirname(origin)))
    return source if os.path.isfile(source) and not built else origin


def strays() -> list[str]:
    """Modules that came from the user's work tree, or from an installed copy of a changed file."""
    loaded = {path for module in list(sys.modules.values()) if isinstance(path := _file_of(module), str)}
    found = [path for path in loaded if path.startswith(_ORIGINALS) and remap(path) != path]
    for changed in ORDERS["probes"]:
        ending = "-packages" + changed[len(ORDERS["source"]) :]
        if changed.startswith(ORDERS["source"] + os.sep) and changed not in loaded:
            found += [path for path in loaded if path.endswith(ending)]
    return sorted(found)


def _file_of(module: object) -> object:
    try:
        return object.__getattribute__(module, "__dict__").get("__file__")  # a lazy module must stay asleep
    except AttributeError:
        return None


def install() -> None:
    sys.path[:] = [remap(entry) if entry else entry for entry in sys.path]
    # Before the editable installs' finders, behind pytest's own.
    sys.meta_path.insert(0, Redirect)
    redfirst_probe.install()
    if ORDERS["probes"]:
        plain = SourceFileLoader.get_code

        def get_code(self: Any, fullname: str) -> CodeType | None:
            probes = ORDERS["probes"].get(os.path.abspath(self.path))
            if not probes:
                return plain(self, fullname)
            import redfirst_switches

            switched.add(os.path.relpath(self.path, ROOT))
            return redfirst_switches.compile_with(self.get_data(self.path), self.path, probes)

        SourceFileLoader.get_code = get_code  # type: ignore[method-assign]


def follow_into_subprocesses() -> None:
    """A test that builds a child's environment from nothing would send it back to the user's work tree."""
    import subprocess

    plain = subprocess.Popen.__init__

    def init(self: Any, args: Any, *rest: Any, **options: Any) -> None:
        env = options.get("env")
        program = args[0] if isinstance(args, (list, tuple)) and args else args
        if env is not None and (os.path.dirname(sys.executable) in str(program) or "python" in str(program)):
            env = {**env, **{name: value for name, value in os.environ.items() if name.startswith("REDFIRST_")}}
            paths = [path for path in os.fspath(env.get("PYTHONPATH", "")).split(os.pathsep) if path]
            options["env"] = {**env, "PYTHONPATH": os.pathsep.join(dict.fromkeys([_HERE, *paths]))}
        plain(self, args, *rest, **options)

    subprocess.Popen.__init__ = init  # type: ignore[method-assign]
