"""`.redfirst/config.toml`. Every key is optional."""

import re
import tomllib
from difflib import get_close_matches
from typing import Annotated, Literal

import msgspec
from msgspec import Meta, Struct

from redfirst.errors import ConfigError
from redfirst.policy.scope import CONFIG_PATH as CONFIG_PATH

Seconds = Annotated[float, Meta(gt=0)]


class Commands(Struct, forbid_unknown_fields=True):
    test: str = ""
    junit: str = ""  # a glob of the reports, for a test command that cannot take `{junit}`
    lint: str = ""
    type: str = ""


class Roles(Struct, forbid_unknown_fields=True):
    code: list[str] = []
    harness: list[str] = []
    aside: list[str] = []


class EditScope(Struct, forbid_unknown_fields=True):
    allow: list[str] = []  # if given, an agent may change nothing else
    ask: list[str] = []  # added to the defaults; a `!` pattern takes one out


class RunSettings(Struct, forbid_unknown_fields=True):
    agent: str = ""  # a host's name, or a shell command
    autonomy: Literal["each", "checkpoints", "output"] = "checkpoints"
    minutes: Seconds = 60
    attempts: Annotated[int, Meta(gt=0)] = 6  # for one step


class Reviewer(Struct, forbid_unknown_fields=True):
    name: str
    rules: str = ""  # the path of a Markdown file
    agent: str = ""


class ReviewSettings(Struct, forbid_unknown_fields=True):
    agent: str = ""
    extra: list[Reviewer] = []


class Config(Struct, forbid_unknown_fields=True):
    version: Literal[1] = 1
    python: str = ""
    timeout: Seconds = 120  # for one test
    budget: Seconds = 1800  # for one check
    parallel: bool = True
    copy: list[str] = []
    commands: Commands = msgspec.field(default_factory=Commands)
    roles: Roles = msgspec.field(default_factory=Roles)
    scope: EditScope = msgspec.field(default_factory=EditScope)
    run: RunSettings = msgspec.field(default_factory=RunSettings)
    review: ReviewSettings = msgspec.field(default_factory=ReviewSettings)


def parse_config(content: bytes | None) -> Config:
    try:
        return msgspec.convert(tomllib.loads((content or b"").decode("utf-8-sig")), Config)
    except UnicodeDecodeError as error:
        raise ConfigError(f"{CONFIG_PATH} is not UTF-8 text. Save it as UTF-8") from error
    except tomllib.TOMLDecodeError as error:
        raise ConfigError(f"{CONFIG_PATH} is not valid TOML: {error}") from error
    except msgspec.ValidationError as error:
        raise ConfigError(f"{CONFIG_PATH}: {_explain(str(error))}") from error


def _explain(problem: str) -> str:
    what, _, place = problem.partition(" - at `$.")
    place = place.rstrip("`")
    if unknown := re.search(r"unknown field `(.*)`", what):
        tables = {field.name: field.type for field in msgspec.structs.fields(Config)} | {"review.extra": Reviewer}
        known = getattr(tables.get(place.partition("[")[0], Config), "__struct_fields__", ())
        hint = "".join(f" Did you mean `{name}`?" for name in get_close_matches(unknown[1].lower(), known, n=1))
        return f"unknown key `{place}{'.' * bool(place)}{unknown[1]}`.{hint}"
    return f"`{place}`: {what[0].lower()}{what[1:]}"
