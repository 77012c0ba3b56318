"""The simple commands that a check comes to, with package scripts and make targets unfolded.

This is a guess from reading. It says which runner to expect, and whether anything was to follow one that failed.
"""

import json
import posixpath
import re
from collections.abc import Callable, Iterator

from pilotage.tools.shell import bash

# Gives the text of a file, by its path from the root; the empty text if there is none.
Read = Callable[[str], str]
Words = tuple[str, ...]
_MOST_NESTED = 8
_MANAGERS = ("npm", "pnpm", "yarn", "bun")
_MAKEFILES = ("GNUmakefile", "makefile", "Makefile")


def unfold(command: str, folder: str, read: Read, depth: int = 0) -> list[Words]:
    found: list[Words] = []
    for words in bash.simple_commands(command):
        program = words[0].rpartition("/")[2]
        if program == "cd" and len(words) == 2:
            folder = posixpath.normpath(posixpath.join(folder, words[1]))
            continue
        inner: list[str] = []
        if program in _MANAGERS:
            inner = _scripts(words, read(posixpath.join(folder, "package.json")))
        elif program in ("make", "gmake", "$(MAKE)"):
            inner = _recipes(words, "\n".join(read(posixpath.join(folder, name)) for name in _MAKEFILES))
        elif program in ("sh", "bash") and words[1:2] == ("-c",):
            inner = list(words[2:3])
        if inner and depth < _MOST_NESTED:
            found += [step for each in inner for step in unfold(each, folder, read, depth + 1)]
        else:
            found.append(words)
    return found


def _scripts(words: Words, manifest: str) -> list[str]:
    own = words[1 : words.index("--") if "--" in words else None]
    names = [word for word in own if word not in ("run", "run-script", "-s", "--silent")]
    if not names or (words[0] == "bun" and "run" not in own) or any(word.startswith(("-w", "--works")) for word in own):
        return []
    name = "test" if names[0] == "t" else names[0]
    try:
        scripts = json.loads(manifest)["scripts"]
        return [str(scripts[each]) for each in (f"pre{name}", name, f"post{name}") if each == name or each in scripts]
    except (ValueError, KeyError, TypeError, RecursionError):
        return []


def _recipes(words: Words, makefile: str) -> list[str]:
    if any(word.startswith(("-C", "-f", "--dir", "--file")) for word in words):
        return []
    makefile = makefile.replace("\r\n", "\n").replace("\\\n", " ")
    values = dict(re.findall(r"^(\w+)[ \t]*[:?]*=[ \t]*(.*)", makefile, re.MULTILINE))
    rules = re.findall(r"^([\w./-]+)[ \t]*:(?!=)(.*)\n((?:(?:\t.*|#.*|)\n)*)", f"{makefile}\n", re.MULTILINE)
    targets = [word for word in words[1:] if not word.startswith("-") and "=" not in word]
    seen: set[str] = set()

    def lines(target: str) -> Iterator[str]:
        seen.add(target)
        for _, head, recipe in (rule for rule in rules if rule[0] == target):
            needs, _, inline = head.partition("#")[0].partition(";")
            yield from (line for need in needs.split() if need not in seen for line in lines(need))
            yield from (line.lstrip("\t @+-") for line in [inline, *recipe.split("\n")] if line.strip())

    def expanded(line: str) -> str:
        return re.sub(r"\$[({](\w+)[)}]", lambda match: values.get(match[1], match[1].lower()), line)

    return [expanded(expanded(line)) for target in targets for line in lines(target)]
