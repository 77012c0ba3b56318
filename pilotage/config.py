"""Settings, in rising order: the user's file, the repository's pilotage.toml, PILOTAGE_* and flags.

Until it is trusted, a repository's file can only make things stricter, and its checks need approval.
"""

import difflib
import hashlib
import os
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    JsonValue,
    NonNegativeFloat,
    PositiveFloat,
    PositiveInt,
    ValidationError,
    model_validator,
)

from pilotage.places import home, user_file
from pilotage.records.errors import UsageError
from pilotage.records.options import ADDED_UP
from pilotage.records.policies import Verdict
from pilotage.records.prompts import ROLES, Effort

MAX_FILE_BYTES = 1_000_000
NEED_TRUST = (
    *("allow", "mode", "models", "servers", "mcp", "worktree_setup", "commit", "finish"),
    *("sandbox", "network", "sandbox_read", "sandbox_write", "sandbox_ports", "sandbox_sockets"),
    *("bell", "notify_command", "notify_url", "notify_on"),
)
_OWN_FIELDS = {"messages", "input", "system", "stream", "n", "max_tokens", "max_completion_tokens", "max_output_tokens"}
BUDGETS = ("budget", "daily_budget")
LISTS = (
    *("allow", "checks", "slow_checks", "exclude", "notify_on"),
    *("sandbox_read", "sandbox_write", "sandbox_ports", "sandbox_sockets"),
)


class ModelSettings(BaseModel):
    """What the price list lacks or gets wrong about a model. Prices are dollars per million tokens."""

    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True, allow_inf_nan=False)

    base_model: str | None = None
    input: NonNegativeFloat | None = None
    cached_input: NonNegativeFloat | None = None
    cache_write: NonNegativeFloat | None = None
    output: NonNegativeFloat | None = None
    context: PositiveInt | None = None
    max_output: PositiveInt | None = None
    api_base: str | None = None
    vision: bool | None = None
    breakpoints: Literal["anthropic", "openai", "none"] | None = None
    headers: dict[str, str] = {}
    body: dict[str, JsonValue] = {}

    @model_validator(mode="after")
    def _keeps_to_limits(self) -> "ModelSettings":
        if taken := sorted(self.body.keys() & _OWN_FIELDS):
            raise ValueError(f"`body` cannot hold `{taken[0]}`, which Pilotage sets; a reply's limit is `max_output`")
        return self


class ServerSettings(BaseModel):
    """A language server that speaks on standard input and output. An empty command turns a built-in one off."""

    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)

    command: tuple[str, ...]
    suffixes: tuple[str, ...] = ()
    options: dict[str, Any] = {}


class McpSettings(BaseModel):
    """An MCP server: a `command` that speaks on standard input and output, or a `url`. `tools` names those to offer."""

    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)

    command: tuple[str, ...] = ()
    env: dict[str, str] = {}
    url: str = ""
    headers: dict[str, str] = {}
    tools: tuple[str, ...] | None = None

    @model_validator(mode="after")
    def _is_whole(self) -> "McpSettings":
        if bool(self.command) == bool(self.url):
            raise ValueError("an MCP server needs either a `command` or a `url`")
        if self.headers and not self.url:
            raise ValueError("`headers` are for an MCP server with a `url`; one with a `command` takes `env`")
        return self


class Rule(BaseModel):
    """A policy: a `decision` for the calls that match, or the `python` function (`FILE:NAME`) that makes one."""

    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)

    tool: str = "*"
    command: str = ""
    path: str = ""
    input: dict[str, str] = {}
    decision: Verdict | None = None
    reason: str = ""
    python: str = ""

    @model_validator(mode="after")
    def _is_whole(self) -> "Rule":
        if self.python and (self.model_fields_set != {"python"} or not self.python.rpartition(":")[0].endswith(".py")):
            raise ValueError('`python` stands alone in a policy, and reads "FILE.py:FUNCTION"')
        if not self.python and not self.decision:
            raise ValueError("a policy needs a `decision`: approve, reject, request or defer")
        return self


class Settings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True, allow_inf_nan=False)

    mode: Literal["guided", "manual", "critic", "auto"] = "guided"
    model: str | None = None
    planner_model: str | None = None
    coder_model: str | None = None
    summarizer_model: str | None = None
    critic_model: str | None = None
    locate_model: str | None = None
    reviewer_model: str | None = None
    analyst_model: str | None = None
    effort: Effort | None = None
    planner_effort: Effort | None = None
    coder_effort: Effort | None = None
    summarizer_effort: Effort | None = None
    critic_effort: Effort | None = None
    locate_effort: Effort | None = None
    reviewer_effort: Effort | None = None
    analyst_effort: Effort | None = None
    escalate_model: str | None = None
    escalate_effort: Effort | None = None
    criteria: dict[str, str] = {}
    models: dict[str, ModelSettings] = {}
    servers: dict[str, ServerSettings] = {}
    mcp: dict[str, McpSettings] = {}
    worktree_setup: str = ""
    commit: bool = False
    finish: bool = False
    allow: tuple[str, ...] = ()
    policies: tuple[Rule, ...] = ()
    exclude: tuple[str, ...] = ()
    budget: NonNegativeFloat | None = None
    daily_budget: NonNegativeFloat | None = None
    sandbox: bool = True
    network: bool = False
    sandbox_read: tuple[str, ...] = ()
    sandbox_write: tuple[str, ...] = ()
    sandbox_ports: tuple[Annotated[int, Field(ge=1, le=65535)], ...] = ()
    sandbox_sockets: tuple[str, ...] = ()
    checks: tuple[str, ...] | None = None
    slow_checks: tuple[str, ...] | None = None
    junit: dict[str, str] = {}
    tests: Literal["all", "affected"] = "all"
    bell: bool = True
    notify_command: str = ""
    notify_url: Annotated[str, Field(pattern=r"^(https?://\S+)?$")] = ""
    notify_on: tuple[Literal["waiting", "stopped", "ended"], ...] = ("waiting", "stopped")
    max_steps: PositiveInt = 20
    max_failures: PositiveInt = 3
    memento_tokens: PositiveInt = 12_000
    plan_timeout: PositiveFloat = 5
    shell_timeout: PositiveFloat = 120
    check_timeout: PositiveFloat = 900
    prove_timeout: PositiveFloat = 300
    model_timeout: PositiveFloat = 600
    server_timeout: PositiveFloat = 60


_TABLES: dict[str | int, type[BaseModel]] = {
    "models": ModelSettings,
    "servers": ServerSettings,
    "mcp": McpSettings,
    "policies": Rule,
}


@dataclass(frozen=True)
class Config:
    settings: Settings
    checks_are_users: bool
    trusted: bool
    warnings: tuple[str, ...]


@dataclass(frozen=True)
class Sources:
    """The files and variables, as they were when read. `code` holds the Python files that policies name."""

    user: dict[str, Any]
    repository: dict[str, Any]
    environment: dict[str, Any]
    trusted: bool
    warnings: tuple[str, ...]
    code: dict[str, bytes]

    def config(self, options: Mapping[str, Any]) -> Config:
        merged: dict[str, Any] = {}
        checks_are_users = True
        for layer in (self.user, self.repository, self.environment, _validated(dict(options), "the options")):
            for key in layer.keys() & {"model", "effort"}:
                merged |= {f"{role}_{key}": None for role in ROLES}
            if "checks" in layer or "slow_checks" in layer:
                merged |= {"checks": None, "slow_checks": None}
                checks_are_users = layer is not self.repository
            tables = {key: merged.get(key, {}) | layer.get(key, {}) for key in ("criteria", "junit")}
            merged |= layer | tables | {key: [*merged.get(key, ()), *layer.get(key, ())] for key in ADDED_UP}
        return Config(Settings.model_validate(merged), checks_are_users, self.trusted, self.warnings)


def load(root: Path, options: Mapping[str, Any]) -> Config:
    return read(root).config(options)


def read(root: Path) -> Sources:
    user, (repository, code, seal) = _read(user_file()), _repository(root)
    trusted = _trust_file(root).is_file() and _trust_file(root).read_text() == seal
    ignored = [] if trusted else _disarm(repository, user)
    lapsed = "has changed since you trusted it" if _trust_file(root).is_file() else "is not trusted"
    warning = f"pilotage.toml {lapsed}, so these are ignored: {', '.join(ignored)}. See `pilotage trust`."
    code = (code if trusted else {}) | _policy_code(user, user_file().parent)
    return Sources(user, repository, _environment(), trusted, (warning,) if ignored else (), code)


def trust(root: Path) -> dict[str, Any]:
    """Trust a repository's file as it is now, and return what that turns on."""
    if not (root / "pilotage.toml").is_file():
        raise UsageError(f"There is no pilotage.toml in {root}, so there is nothing to trust.")
    repository, _, seal = _repository(root)
    home().mkdir(mode=0o700, parents=True, exist_ok=True)
    _trust_file(root).parent.mkdir(mode=0o700, exist_ok=True)
    _trust_file(root).write_text(seal)
    return {key: value for key, value in repository.items() if key in (*NEED_TRUST, *BUDGETS, "policies", *LISTS)}


def share_trust(root: Path, copy: Path) -> None:
    """The seal still decides: it holds in the copy only if the file is the same there."""
    if _trust_file(root).is_file():
        _trust_file(copy).write_text(_trust_file(root).read_text())


def distrust(root: Path) -> None:
    _trust_file(root).unlink(missing_ok=True)


def _trust_file(root: Path) -> Path:
    return home() / "trusted" / hashlib.sha256(bytes(root)).hexdigest()[:16]


def _repository(root: Path) -> tuple[dict[str, Any], dict[str, bytes], str]:
    """Its settings, the code that they name, and a seal over both."""
    layer = _read(root / "pilotage.toml")
    code = _policy_code(layer, root)
    content = ascii((layer, code)).replace(ascii(str(root))[1:-1], "")
    return layer, code, hashlib.sha256(content.encode()).hexdigest()


def _disarm(repository: dict[str, Any], user: dict[str, Any]) -> list[str]:
    """Take out what needs trust, and name it."""
    ignored = [key for key in NEED_TRUST if repository.pop(key, None) is not None]
    for key in BUDGETS:
        if key in repository and float(repository[key]) > float(user.get(key, "inf")):
            ignored.append(key)
            del repository[key]
    rules = repository.get("policies", [])
    repository["policies"] = [rule for rule in rules if rule.get("decision") in ("reject", "request", "defer")]
    return ignored + (["policies that approve or load code"] if len(rules) > len(repository["policies"]) else [])


def _policy_code(layer: dict[str, Any], folder: Path) -> dict[str, bytes]:
    """Make the paths of a layer's Python policies absolute, and read those that can be read."""
    code = {}
    for rule in (rule for rule in layer.get("policies", ()) if rule.get("python")):
        name, _, function = rule["python"].rpartition(":")
        file = folder / os.path.expanduser(name)  # noqa: PTH111
        rule["python"] = f"{file}:{function}"
        if os.path.isfile(file) and os.access(file, os.R_OK) and file.stat().st_size <= MAX_FILE_BYTES:  # noqa: PTH113
            code[str(file)] = file.read_bytes()
    return code


def _read(path: Path) -> dict[str, Any]:
    if not path.is_file():
        return {}
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise UsageError(f"{path} is over {MAX_FILE_BYTES:,} bytes, the limit for a settings file.")
        return _validated(tomllib.loads(path.read_text("utf-8-sig")), str(path))
    except UnicodeDecodeError:
        raise UsageError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise UsageError(f"{path} is not valid TOML: {error}. Mend or remove the file.") from None
    except OSError as error:
        raise UsageError(f"Cannot read {path}: {error.strerror}.") from None


def _environment() -> dict[str, Any]:
    layer: dict[str, Any] = {}
    for key in Settings.model_fields.keys() - _TABLES.keys() - {"criteria", "junit"}:
        if value := os.environ.get(name := f"PILOTAGE_{key.upper()}"):
            layer |= _validated({key: value.splitlines() if key in LISTS else value}, name)
    return layer


def _validated(layer: dict[str, Any], origin: str) -> dict[str, Any]:
    try:
        Settings.model_validate(layer)
    except ValidationError as error:
        first = error.errors()[0]
        key = ".".join(map(str, first["loc"]))
        if first["type"] == "extra_forbidden":
            known = list(_TABLES.get(first["loc"][0], Settings).model_fields)
            close = difflib.get_close_matches(str(first["loc"][-1]), known, 2, 0.7)
            remedy = f"Did you mean `{'` or `'.join(close)}`?" if close else f"The settings are: {', '.join(known)}."
            raise UsageError(f"{origin}: there is no setting `{key}`. {remedy}") from None
        if first["type"] == "value_error":
            raise UsageError(f"{origin}: in `{key}`, {first['msg'].removeprefix('Value error, ')}.") from None
        wanted = 'Input should be a list, such as ["one", "two"]' if first["type"] == "tuple_type" else first["msg"]
        raise UsageError(f"{origin}: `{key}` cannot be {first['input']!r:.80}. {wanted}.") from None
    return layer
