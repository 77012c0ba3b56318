"""How many planted secrets are masked, how many lines of real releases are, and how fast.

Usage: .venv/bin/python benchmarks/masking.py planted [SEED] | releases [--print]
"""

import os
import re
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

import masking_held_out
import masking_more_projects
import masking_projects
from releases import CACHE, commit, unpack

from pilotage.engine.engine import Engine
from pilotage.llm.transport import Ending
from pilotage.records.commands import Start
from pilotage.tools.secrets import Secrets
from pilotage.tools.tree.workspace import open_workspace

SETS = {
    "first": masking_projects.FIRST,
    "second": masking_projects.SECOND,
    "third": masking_more_projects.PROJECTS,
    "held-out": masking_held_out.PROJECTS,
}
RELEASES = {
    "first": ["django==5.2", "sqlalchemy==2.0.36", "requests==2.32.3", "rxjs@7.8.1", "mongoose@8.8.4"],
    "second": ["flask==3.1.0", "celery==5.4.0", "scrapy==2.12.0", "fastify@5.1.0", "webpack@5.97.1"],
    "third": ["tornado==6.4.2", "sphinx==8.1.3", "werkzeug==3.1.3", "sequelize@6.37.5", "axios@1.7.9"],
}
VIEWS = {
    "numbered lines": "memento([read(path) for path in files()])",
    "a command's output": 'memento(shell("git grep -n .").output)',
}
PIECE = 8
PRIVATE_KEY = re.compile(r"-----BEGIN [A-Z ]*PRIVATE KEY-----(.*?)-----END", re.DOTALL)


def sent_and_logged(files, plan):
    """All prompts and the log of a run in which a scripted model looks at every file. Each run has a new store."""
    replies, prompts = [plan, 'answer("Seen.", done=False)'], []

    def model(request, incoming):
        prompts.append(request.prompt.user)
        incoming.add(f"```python\n{replies.pop(0)}\n```")
        return Ending(cut_off=False, usage=None)

    with tempfile.TemporaryDirectory() as scratch:
        root, home = Path(scratch, "project"), Path(scratch, "home")
        os.environ["PILOTAGE_HOME"] = str(home)
        for path, text in files.items():
            (root / path).parent.mkdir(parents=True, exist_ok=True)
            (root / path).write_text(text)
        commit(root)
        options = {"model": "none/none", "mode": "auto", "allow": ["git grep *"]}
        with closing(Engine(transport=model)) as engine:
            engine.submit(Start(root, "Look around.", options=options))
        assert all(path in prompts[1] for path in files) and "cut" not in prompts[1].split(), "the model saw too little"
        log = [file.read_text("latin1") for file in (*home.glob("pilotage.db*"), *home.glob("texts/*"))]
    return "\n".join(prompts + log)


def leaks(value, text):
    return any(value[at : at + PIECE] in text for at in range(max(len(value) - PIECE, 0) + 1))


def planted(seed):
    for name, projects in SETS.items():
        total = masked = 0
        for project, templates in projects.items():
            files, values = masking_projects.planted(templates, f"{seed} {project}")
            seen = {view: sent_and_logged(files, plan) for view, plan in VIEWS.items()}
            for path, kind, value in values:
                total += 1
                if views := [view for view, text in seen.items() if leaks(value, text)]:
                    print(f"  leaks: {project}, {path}, {kind}, in {' and '.join(views)}")
                else:
                    masked += 1
        print(f"{name} set: {masked} of {total} values masked ({masked / total:.1%}), {len(projects)} projects")


def releases(name, show):
    """Every masked line counts as wrong, but for those of private keys.

    All files are read first, so a value that is found in one is masked in all.
    """
    all_lines = all_masked = 0
    for requirement in RELEASES[name]:
        folder = CACHE / requirement.replace("==", "-").replace("@", "-")
        if not folder.exists():
            unpack(requirement, folder)
            commit(folder)
        with tempfile.TemporaryDirectory() as home:
            workspace = open_workspace(Path(home), folder)
            texts = {path: data.decode("utf-8", "replace") for path, data in workspace.scan(workspace.files())}
            secrets = Secrets(workspace)
            secrets.scan()
            for path, text in texts.items():
                workspace.keep(path, text.encode())
                secrets.mask(text)
            began = time.process_time()
            results = {path: secrets.mask(text) for path, text in texts.items()}
            speed = sum(map(len, texts.values())) / 1e6 / (time.process_time() - began)
        lines = masked = 0
        for path, text in texts.items():
            lines += text.count("\n")
            keys = {line for key in PRIVATE_KEY.findall(text) for line in key.split("\n")}
            for line, result in zip(text.split("\n"), results[path].split("\n"), strict=True):
                if line != result and line not in keys:
                    masked += 1
                    if show:
                        print(f"  {path}: {line.strip()[:160]}")
        print(f"{requirement}: {masked} of {lines:,} lines, {masked / lines * 1e4:.2f} in 10,000; {speed:.0f} MB/s")
        all_lines, all_masked = all_lines + lines, all_masked + masked
    print(f"{name} set: {all_masked} of {all_lines:,} lines, {all_masked / all_lines * 1e4:.2f} in 10,000")


if __name__ == "__main__":
    if sys.argv[1:2] == ["planted"]:
        planted(sys.argv[2] if sys.argv[2:] else "1")
    elif sys.argv[1:2] == ["releases"]:
        for name in RELEASES:
            releases(name, "--print" in sys.argv)
    else:
        sys.exit(__doc__)
