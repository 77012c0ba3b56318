"""The commands that show a setting, or set it until the person leaves."""

from pilotage import config
from pilotage.critic import checks
from pilotage.critic.detect import detect
from pilotage.interactive.commands import Slash
from pilotage.interactive.helm import Helm
from pilotage.records.options import MODES
from pilotage.ui import text


def _model(helm: Helm, name: str) -> None:
    if name:
        helm.set(model=name)
    if not (name and helm.unfinished):
        helm.tell(helm.no_model or f"The model is {helm.model}.", "")


def _mode(helm: Helm, mode: str) -> None:
    if mode:
        helm.set(mode=mode)
    if not (mode and helm.unfinished):
        helm.tell(f"The mode is {helm.settings.mode}: {MODES[helm.settings.mode]}.", "")
    if not mode:
        helm.tell("\n".join(f"  /mode {each}: {words}" for each, words in MODES.items() if each != helm.settings.mode))


def _budget(helm: Helm, daily: str, usd: str) -> None:
    if usd:
        helm.set(**{"daily_budget" if daily else "budget": float(usd)})
    budget, a_day = helm.settings.budget, helm.settings.daily_budget
    helm.tell(
        "There is no budget. Set one with /budget USD." if budget is None else f"A run may cost {text.limit(budget)}.",
        "",
    )
    if a_day is not None:
        helm.tell(f"All runs of a day may cost {text.limit(a_day)}.", "")


def _checks(helm: Helm, commands: str) -> None:
    if commands:
        named = {"detect": None, "none": []}.get(commands, commands.splitlines())
        helm.set(checks=named)
    if not (commands and helm.unfinished):
        due = checks.configured(
            config.load(helm.root, helm.state.options if helm.state and helm.unfinished else helm.options)
        )
        listed = "\n".join(check.label for check in (detect(helm.root, ["file"]) if due is None else due))
        helm.tell(f"{'Detected at the root' if due is None else 'The checks'}:\n{listed or 'none'}", "")


COMMANDS = {
    "mode": Slash(_mode, "show or set who approves", f"[{' | '.join(MODES)}]", f"({'|'.join(MODES)}|)", tuple(MODES)),
    "model": Slash(_model, "show or set the model", "[NAME]", r"(\S*)"),
    "budget": Slash(
        _budget,
        "show or set the most that a run may cost",
        "[daily] [USD]",
        r"(?:(?:(daily)\s+)?\$?(\d{1,9}(?:\.\d*)?|\.\d+))?",
        ("daily",),
    ),
    "checks": Slash(
        _checks, "show or change the checks, one a line", "[COMMAND | detect | none]", "(.*)", ("detect", "none")
    ),
}
