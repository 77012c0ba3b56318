"""The commands that review, and their options."""

from pilotage.cli import flags
from pilotage.cli.flags import Command


def add(command: Command) -> None:
    review = command("review", "reviewing:review", "review what is new in the working tree, unit by unit")
    review.add_argument("--base", default="", metavar="REV", help="all since the branch left REV (default: since HEAD)")
    review.add_argument("--staged", action="store_true", help="the index, not the working tree")
    review.add_argument("--no-model", action="store_true", help="only the units and their callers; needs no key")
    review.add_argument("--accept-all", action="store_true", help="accept every unit, so that it is not shown again")
    review.add_argument("--criteria", type=flags.words, default=(), metavar="A,B", help="only these (default: all)")
    review.add_argument("--task", default="", metavar="T", help="what the change is meant to do")
    severities = ("high", "medium", "low", "never")
    review.add_argument("--fail-on", choices=severities, default="high", help="exit 1 from this severity up")
    flags.paying(review)
    findings = command("findings", "reviewing:findings", "list or act on the findings of a review", of_run=True)
    for action, summary in (
        ("keep", "keep these findings, or all"),
        ("discard", "discard these findings for good, or all"),
        ("recreate", "ask the model again about these findings, or about all from the criteria"),
        ("fix", "start a run that mends these findings, or all that were kept"),
        ("accept", "accept these units, or all"),
    ):
        findings.add_argument(f"--{action}", nargs="?", type=flags.words, const=(), metavar="IDS", help=summary)
    findings.add_argument("--restart", action="store_const", const=(), help="discard all, and ask again by the task")
    findings.add_argument("--hint", default="", metavar="H", help="tell the model this when it is asked again")
    findings.add_argument("--edit", metavar="ID", help="change this finding with the next four options, and keep it")
    for field in ("severity", "claim", "evidence", "suggest"):
        findings.add_argument(f"--{field}", metavar="T", help=f"its new {field.replace('suggest', 'suggested fix')}")
    flags.running(findings)
    for each in (review, findings):
        each.add_argument("--format", choices=("terminal", "markdown", "sarif"), default="terminal", help="the output")
