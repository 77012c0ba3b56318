"""A small project, and a rename of its methods whose report is known whatever the refactorings can prove."""

import re

from pilotage.records.reports import Leftover, Report
from pilotage.refactor import operations
from pilotage.refactor.report import Refactoring
from pilotage.tools.changes import edits
from pilotage.tools.tree.unread import unread

CART = "class Cart:\n    def total(self):\n        return 1\n"
USE = (
    "def first(x):\n    return x.total()\n\n\ndef second(y):\n    return y.total()\n\n\n"
    'def third(row):\n    return row["total"]\n'
).replace("\n", "\r\n")
RENAME = ("rename", "cart.py:Cart.total", "amount")


def plan():
    return 'rename_symbol("cart.py:Cart.total", "amount")'


def shop(repo, monkeypatch, user_settings):
    """Gives a list that gains an item whenever a method's rename is computed."""
    repo.add({"cart.py": CART, "use.py": USE})
    user_settings('checks = ["true"]')
    computed, real = [], operations.rename_symbol

    def rename(workspace, servers, symbol, new, *options):
        if ":Cart." not in symbol:
            return real(workspace, servers, symbol, new, *options)
        computed.append(word := symbol.rpartition(".")[2])
        use, found = workspace.whole("use.py"), []
        for number, line in enumerate(workspace.text(use).split("\n"), 1):
            place = ("use.py", number, number, use.version, "", "code")
            if owner := re.search(rf"(\w+)\.{word}\b", line):
                found.append(Leftover(*place, f"the type of {owner[1]} is unknown", line.replace(word, new)))
            elif f'"{word}"' in line:
                found.append(Leftover(*place, "a string that may name it"))
        report = Report(f"Renamed {symbol} to {new}.", (), tuple(found), tuple(unread(workspace, [word])))
        return Refactoring(edits.replace(workspace, [workspace.whole("cart.py")], word, new), report)

    monkeypatch.setattr(operations, "rename_symbol", rename)
    return computed
