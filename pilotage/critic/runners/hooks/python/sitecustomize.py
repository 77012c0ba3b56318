"""Python loads this at its start. It waits for a runner to be imported, and then attaches the hook for it.

The files of this folder run in the project's own Python, so they use the standard library of 3.8 alone.
"""

import contextlib
import importlib
import os
import sys

HERE = os.path.dirname(__file__)


class Watcher:
    """It only watches imports: the usual finders go on to do them."""

    def find_spec(self, name, path=None, target=None):
        if HERE not in os.environ.get("PYTHONPATH", ""):  # a runner has begun, and this import is its tests' own
            return
        if name == "_pytest":
            plugins = [each for each in os.environ.get("PYTEST_PLUGINS", "").split(",") if each]
            os.environ["PYTEST_PLUGINS"] = ",".join(dict.fromkeys([*plugins, "pilotage_pytest"]))
        elif name == "unittest.main":
            importlib.import_module("pilotage_unittest").attach()
        elif name == "mypy.__main__":
            importlib.import_module("pilotage_mypy").run()


def load_shadowed():
    """The system may have a module of this name too."""
    ours = sys.modules.pop("sitecustomize")
    sys.path[:] = [each for each in sys.path if each != HERE]
    with contextlib.suppress(ImportError):
        importlib.import_module("sitecustomize")
    sys.modules.setdefault("sitecustomize", ours)
    sys.path.append(HERE)


sys.meta_path.insert(0, Watcher())
load_shadowed()
