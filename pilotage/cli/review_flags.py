"""The commands that review, and their options."""

from argparse import ArgumentTypeError

from pilotage.cli import flags
from pilotage.cli.flags import Command
from pilotage.records.reviews import LOOKUP_TOKENS

_FORMATS = ("terminal", "markdown", "sarif", "github")


def add(command: Command) -> None:
    review = command("review", "reviewing:review", "review what is new in the working tree, unit by unit")
    review.add_argument("--base", default="", metavar="REV", help="all since the branch left REV (default: since HEAD)")
    review.add_argument("--staged", action="store_true", help="the index, not the working tree")
    review.add_argument(
        "--patch", metavar="FILE", help="a diff or a mailed series, which is not applied; - reads standard input"
    )
    review.add_argument("--no-model", action="store_true", help="only the units and their callers; needs no key")
    review.add_argument("--accept-all", action="store_true", help="accept every unit, so that it is not shown again")
    review.add_argument("--criteria", type=flags.words, default=(), metavar="A,B", help="only these (default: all)")
    review.add_argument("--task", default="", metavar="T", help="what the change is meant to do")
    review.add_argument("--accepted", action="store_true", help="show the units that you accepted earlier too")
    review.add_argument("--verify", action="store_true", help="probe each finding in the sandbox, and run the checks")
    review.add_argument("--no-checks", action="store_true", help="with --verify: only the probes")
    review.add_argument(
        "--lookups",
        type=_tokens,
        default=LOOKUP_TOKENS,
        metavar="TOKENS",
        help=f"how much the reviewer may look up for one prompt (default: {LOOKUP_TOKENS}; 0 for nothing)",
    )
    severities = ("high", "medium", "low", "never")
    review.add_argument("--fail-on", choices=severities, default="high", help="exit 1 from this severity up")
    flags.paying(review)
    findings = command("findings", "reviewing:findings", "list or act on the findings of a review", of_run=True)
    for action, summary in (
        ("keep", "keep these findings, or all"),
        ("defer", "put these findings off, or all; they stay listed"),
        ("discard", "dismiss these findings, or all; later reviews suppress them"),
        ("resolve", "mark these findings as fixed, or all"),
        ("restore", "open these closed findings again, or all that were discarded or refuted"),
        ("probe", "print the probes of these findings, or of all"),
        ("keep-probe", "write these findings' probes into the tree as tests, or all that reproduced one"),
        ("recreate", "ask the model again about these findings, or about all from the criteria"),
        ("fix", "start a run that mends these findings, or all that were kept"),
        ("accept", "accept these units, or all"),
        ("unaccept", "take back the acceptance of these units, or of all"),
    ):
        findings.add_argument(f"--{action}", nargs="?", type=flags.words, const=(), metavar="IDS", help=summary)
    findings.add_argument("--all", action="store_true", help="list the discarded and refuted ones too")
    findings.add_argument("--anyway", action="store_true", help="with --fix: even if another branch is checked out")
    findings.add_argument(
        "--restart", action="store_const", const=(), help="set the open ones aside, and ask again by the task"
    )
    findings.add_argument("--hint", default="", metavar="H", help="tell the model this when it is asked again")
    findings.add_argument("--edit", metavar="ID", help="change this finding with the next four options, and keep it")
    for field in ("severity", "claim", "evidence", "suggest"):
        findings.add_argument(f"--{field}", metavar="T", help=f"its new {field.replace('suggest', 'suggested fix')}")
    flags.running(findings)
    for each in (review, findings):
        each.add_argument("--format", choices=_FORMATS, default="terminal", help="the output")


def _tokens(text: str) -> int:
    if not text.isdecimal():
        raise ArgumentTypeError(f"{text!r} is no number of tokens. Give a whole number, or 0.")
    return int(text)
