"""The commands that show runs, model calls and background processes."""

from pilotage.engine.commands import processes
from pilotage.interactive.commands import Slash
from pilotage.interactive.helm import Helm
from pilotage.records.errors import UsageError
from pilotage.ui import reports, text


def _log(helm: Helm, which: str) -> None:
    run = helm.runs[-1] if helm.runs else helm.task().run
    made = len(reports.calls(helm.engine, run))
    if which.isdecimal() and not 0 < int(which) <= made:
        raise UsageError(f"There is no call {which}: the run made {made}. /log all prints every one.")
    reports.log(helm.engine, run, None if which == "all" else int(which or made))
    if made > 1 and not which:
        helm.tell(f"That was the last of {made} calls. See others with /log N or /log all.")


def _runs(helm: Helm) -> None:
    reports.runs([helm.engine.state(run) for run in helm.engine.runs(helm.place)[:10]])


def _processes(helm: Helm, stop: str, number: str) -> None:
    if stop:
        helm.tell(f"Process {number}: {processes.stop(int(number)).status}.", "")
    elif number:
        helm.tell(processes.output(int(number)).rstrip() or "It has printed nothing.", "")
    else:
        rows = [f"{each.id}. {text.one_line(each.command)}: {each.status}" for each in processes.listed()]
        helm.tell("\n".join(rows) or "No background process has been started. Ask for one in a message.", "")


COMMANDS = {
    "processes": Slash(
        _processes,
        "list background processes, show one's output, or stop it",
        "[N | stop N]",
        r"(?:(?:(stop)\s+)?(\d{1,9}))?",
        ("stop",),
    ),
    "log": Slash(_log, "show a raw prompt and its reply", "[CALL | all]", r"(\d{1,9}|all|)", ("all",)),
    "runs": Slash(_runs, "list the latest runs here"),
}
