"""The commands that start a run or move it on."""

from argparse import Namespace
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from pilotage.cli.flags import options
from pilotage.cli.following import follow
from pilotage.cli.inputs import read_text
from pilotage.cli.paths import from_root
from pilotage.demo import sample
from pilotage.engine.commands import custom
from pilotage.engine.engine import Engine
from pilotage.engine.workflows import flow_files
from pilotage.llm import images
from pilotage.records.checks import Comparison
from pilotage.records.commands import Resume, Start
from pilotage.records.errors import UsageError
from pilotage.ui import jsonl
from pilotage.ui.terminal import console
from pilotage.ui.text import plain


def run(arguments: Namespace) -> int:
    if arguments.task is None and not arguments.accept:
        raise UsageError('The TASK is missing. Say what you want done, as in `pilotage run "mend the total"`.')
    if arguments.accept and arguments.plan_first:
        raise UsageError("--accept carries a plan out, and --plan-first changes nothing. Give one of them.")
    task = read_text("-") if arguments.task == "-" else arguments.task or ""
    task = custom.expand(arguments.folder, task) or task
    start = Start(arguments.folder, task, options=options(arguments), pins=tuple(arguments.pin))
    start = replace(start, explores=arguments.plan_first or None, accepts="" if arguments.accept else None)
    start = replace(start, images=tuple(images.attachment(path) for path in arguments.image))
    if arguments.continues or arguments.accept:
        with closing(Engine()) as engine:
            start = replace(start, after=engine.latest_conversation(arguments.folder))
    return follow(arguments, start)


def execute(arguments: Namespace) -> int:
    name = arguments.plan
    if name != "-" and not Path(name).exists() and (arguments.folder / name).exists():
        name = str(arguments.folder / name)
    return follow(arguments, Start(arguments.folder, f"exec {arguments.plan}", read_text(name), options(arguments)))


def rename(arguments: Namespace) -> int:
    symbol = from_root(arguments.folder, arguments.symbol) if ":" in arguments.symbol else arguments.symbol
    return _call(arguments, f"rename {symbol} {arguments.new}", f"rename_symbol({symbol!r}, {arguments.new!r})")


def move(arguments: Namespace) -> int:
    source, target = (
        from_root(arguments.folder, each, arguments.source) for each in (arguments.source, arguments.target)
    )
    extras = {name: value for name in ("helpers", "reexport", "into_class") if (value := getattr(arguments, name))}
    if ":" in source or extras or arguments.merge:
        call = f"move_symbols({source!r}, {target!r}{''.join(f', {name}={value!r}' for name, value in extras.items())})"
    else:
        call = f"move_file({source!r}, {target!r})"
    return _call(arguments, f"move {source} {target}", call)


def rewrite(arguments: Namespace) -> int:
    given = arguments.pattern, arguments.replacement, arguments.glob and from_root(arguments.folder, arguments.glob)
    task = f"rewrite {arguments.pattern} as {arguments.replacement or 'nothing'}"
    return _call(arguments, task, f"rewrite{given!r}")


def _call(arguments: Namespace, task: str, plan: str) -> int:
    return follow(arguments, Start(arguments.folder, task, f"{plan}\n", options(arguments)))


def flow(arguments: Namespace) -> int:
    name, shipped = arguments.file, flow_files.shipped()
    file = next((each for each in (Path(name), arguments.folder / name) if each.is_file()), None)
    if not file and name not in shipped:
        raise UsageError(f"There is no file {name}. Name a TOML file, or one of: {', '.join(shipped)}.")
    text = read_text(str(file)) if file else shipped[name]
    parsed = flow_files.parse(name, text)
    if arguments.show:
        jsonl.write("flow", text=text) if arguments.json else console().print(plain(text.rstrip()))
        return 0
    task = read_text("-") if arguments.task == "-" else arguments.task
    return follow(arguments, Start(arguments.folder, task, options=options(arguments), flow=parsed))


def check(arguments: Namespace) -> int:
    wanted = Comparison(arguments.base, arguments.prove)
    task = f"check the change since {arguments.base or 'HEAD'}"
    return follow(arguments, Start(arguments.folder, task, options=options(arguments), check=wanted))


def resume(arguments: Namespace) -> int:
    with closing(Engine()) as engine:
        run = engine.find_run(
            arguments.folder, arguments.run, lambda state: not (state.start.only_looks and state.ended)
        )
    return follow(arguments, Resume(run, options(arguments)))


def demo(arguments: Namespace) -> int:
    start, introduction = sample.prepare(arguments.manual, arguments.recorded)
    if arguments.json:
        jsonl.write("demo", folder=str(start.folder), recorded="models" in start.options, text=introduction)
    else:
        console().print(plain(f"{introduction}\n"))
    code = follow(arguments, start)
    if not arguments.json:
        console().print(plain(f"\nSee its prompts and replies with: pilotage -C {start.folder} log"))
    return code
