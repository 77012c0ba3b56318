"""Running each tool on a copy as its users would, and reading what it spent from its own records."""

import json
import re
import sys
import time
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from pathlib import Path

from cost_projects import ROOT, Copy, virtualenv
from cost_tasks import execute

MINI = "mini-swe-agent==2.4.6"
MINI_STEPS = 30
# Its own limit of 30 s would make it pay for calls that only wait for a test suite.
MINI_COMMAND_SECONDS = 600
# Each follow-up is typed where it asks whether there is a new task.
MINI_WITH_FOLLOW_UPS = """
import json, sys
from minisweagent.agents.utils.prompt_user import prompt_session
from minisweagent.run.mini import app
follow_ups = iter(json.loads(sys.argv.pop(1)))
prompt_session.prompt = lambda _: next(follow_ups, "")
app()
"""
PILOTAGE_SETTINGS = "max_steps = 12\nmodel_timeout = 3600\n"
MAX_PAUSES = 20
TIMEOUT = 3 * 3600
WAITING = 3
SPEND = ("calls", "input_tokens", "cached_tokens", "output_tokens")


@dataclass(frozen=True)
class Attempt:
    """`said_done` is the tool's own claim. `details` go into the task's line as they are."""

    status: str
    said_done: bool
    answer: str
    seconds: float
    spend: dict[str, int]
    details: dict = field(default_factory=dict)


def _objects(output: str) -> list[dict]:
    return [json.loads(line) for line in output.split("\n") if line.startswith("{") and line.endswith("}")]


def _gate_answer(kind: str, critic: bool) -> list[str]:
    if kind == "question":
        return ["--text", "Use your judgement."]
    return ["--approve" if critic or kind == "checks" else "--reject"]


def pilotage(copy: Copy, asks: list[str], model: str, records: Path, critic: bool = False) -> Attempt:
    (home := records / "home").mkdir()
    (home / "pilotage.toml").write_text(PILOTAGE_SETTINGS)
    # The caller's own settings would outrank the benchmark's.
    environment = {name: value for name, value in copy.environment.items() if not name.startswith("PILOTAGE_")}
    environment["PILOTAGE_HOME"] = str(home)

    def command(*words: str, record: str = "events.jsonl") -> tuple[int, list[dict]]:
        start = [sys.executable, "-m", "pilotage", "--json", "-C", copy.folder]
        code, output = execute([*start, *words], ROOT, environment, TIMEOUT)
        with (records / record).open("a", encoding="utf-8") as file:
            file.write(output)
        return code, _objects(output)

    started, pauses, calls, stopped_runs = time.monotonic(), [], [], 0
    for number, ask in enumerate(asks):
        flags = ["--critic" if critic else "--auto", "--model", model, *(["--continue"] if number else [])]
        code, events = command("run", ask, *flags)
        stopped_runs += code == WAITING
        while code == WAITING and len(pauses) < MAX_PAUSES:
            pauses.append(_status(events)["gate"]["kind"])
            command("answer", *_gate_answer(pauses[-1], critic))
            code, more = command("resume")
            events += more
        calls += [each for each in command("log", record="prompts.jsonl")[1] if each["type"] == "model_called"]
    seconds, status = time.monotonic() - started, _status(events)
    roles = _roles(calls)
    details = {"run": status.get("run"), "exit_code": code, "pauses": len(pauses), "gates": pauses, "roles": roles}
    details |= {"runs": len(asks), "runs_at_a_gate": stopped_runs}
    details |= {"steps": status.get("steps"), "estimated": status.get("estimated"), **_first_tries(calls)}
    spend = {name: sum(role[name] for role in roles.values()) for name in SPEND}
    return Attempt(status.get("status", "crashed"), code == 0, status.get("summary") or "", seconds, spend, details)


def _status(events: list[dict]) -> dict:
    return next((each for each in reversed(events) if each["type"] == "status"), {})


def _roles(calls: list[dict]) -> dict[str, Counter]:
    roles = defaultdict(Counter)
    for call in calls:
        usage = call["usage"]
        if usage["input"] or not call["error"]:
            roles[call["role"]].update(
                dict(zip(SPEND, (1, usage["input"], usage["cached"], usage["output"]), strict=True))
            )
    return roles


def _first_tries(calls: list[dict]) -> dict[str, int]:
    """A first reply applied unless it asked for more code, or the same Coder's next prompt quotes it as refused."""
    applied, latest = [], {}
    for call in calls:
        if call["role"] != "coder" or call["error"]:
            continue
        coder = call["sections"].get("Your share")
        if "Your last script" in call["sections"]:
            applied[latest[coder]] = False
        else:
            latest[coder] = len(applied)
            applied.append(not re.search(r"^:need\b", call["reply"], re.MULTILINE))
    return {"coder_first_replies": len(applied), "coder_first_applied": sum(applied)}


def mini(copy: Copy, asks: list[str], model: str, records: Path) -> Attempt:
    trajectory = records / "trajectory.json"
    environment = copy.environment | {
        "MSWEA_CONFIGURED": "true",
        "MSWEA_COST_TRACKING": "ignore_errors",
        "MSWEA_GLOBAL_CONFIG_DIR": str(copy.folder.with_name("settings")),
        "LITELLM_MODE": "PRODUCTION",
        "LITELLM_OFFLINE_MODE": "true",
        "LITELLM_LOCAL_MODEL_COST_MAP": "True",
    }
    command = [virtualenv("mini", MINI) / "bin/python", "-P", "-c", MINI_WITH_FOLLOW_UPS, json.dumps(asks[1:])]
    command += ["-y", "-m", model, "-t", asks[0], "-o", trajectory, "-c", "mini.yaml"]
    command += ["-c", f"agent.step_limit={MINI_STEPS * len(asks)}", "-c", f"environment.timeout={MINI_COMMAND_SECONDS}"]
    started = time.monotonic()
    output = execute(command, copy.folder, environment, TIMEOUT)[1]
    seconds = time.monotonic() - started
    (records / "output.txt").write_text(output, "utf-8")
    saved = json.loads(trajectory.read_text("utf-8")) if trajectory.exists() else {"info": {}, "messages": []}
    responses = [each["extra"]["response"] for each in saved["messages"] if "response" in each.get("extra", {})]
    usages = [response.get("usage") or {} for response in responses]
    spend = {
        "calls": len(usages),
        "input_tokens": sum(each.get("prompt_tokens", 0) for each in usages),
        "cached_tokens": sum((each.get("prompt_tokens_details") or {}).get("cached_tokens") or 0 for each in usages),
        "output_tokens": sum(each.get("completion_tokens", 0) for each in usages),
    }
    status = saved["info"].get("exit_status") or "crashed"
    return Attempt(status, status == "Submitted", _last_words(saved), seconds, spend)


def _last_words(saved: dict) -> str:
    """mini-swe-agent submits in a call of its own, so its answer may be said or echoed in the one before."""
    words = []
    for reply in [each for each in saved["messages"] if each["role"] == "assistant"][-2:]:
        commands = [action["command"] for action in reply.get("extra", {}).get("actions", [])]
        words += [reply.get("content") or "", *(each for each in commands if re.match(r"echo|printf|cat *<<", each))]
    return "\n".join([*words, saved["info"].get("submission") or ""])


TOOLS = {
    "pilotage": pilotage,
    "pilotage-critic": lambda *arguments: pilotage(*arguments, critic=True),
    "mini": mini,
}
