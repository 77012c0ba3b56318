"""Where the store and the user's settings live."""

import hashlib
import os
from pathlib import Path

import platformdirs


def home() -> Path:
    named = os.environ.get("PILOTAGE_HOME")
    return Path(named).expanduser().absolute() if named else platformdirs.user_data_path("pilotage")


def user_file() -> Path:
    folder = home() if os.environ.get("PILOTAGE_HOME") else platformdirs.user_config_path("pilotage")
    return folder / "pilotage.toml"


def private_folder(home: Path, root: Path) -> Path:
    """The folder kept for one working tree."""
    folder = home / "trees" / hashlib.sha256(bytes(root)).hexdigest()[:16]
    for each in (home, folder.parent, folder):
        each.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder
