"""Where instruction files, skills and commands are looked for: in Pilotage's own folders, and other assistants'."""

import os
from pathlib import Path

from pilotage.places import user_file

# In each list, the first that has a name wins.
INSTRUCTION_NAMES = ("AGENTS.md", "CLAUDE.md", ".claude/CLAUDE.md", "GEMINI.md")
PRIVATE_INSTRUCTION_NAMES = ("AGENTS.local.md", "CLAUDE.local.md")
REPOSITORY_COMMANDS = (".pilotage/commands", ".claude/commands", ".cursor/commands")
REPOSITORY_SKILLS = tuple(f".{each}/skills" for each in "pilotage agents claude codex gemini cursor github".split())  # noqa: SIM905


def own_instructions() -> Path:
    return user_file().with_name("AGENTS.md")


def borrowed_instructions() -> list[Path]:
    return _in_home(".claude/CLAUDE.md", ".codex/AGENTS.md", ".gemini/GEMINI.md")


def user_commands() -> list[Path]:
    return [user_file().with_name("commands"), *_in_home(".claude/commands", ".codex/prompts", ".cursor/commands")]


def user_skills() -> list[Path]:
    borrowed = _in_home(".agents/skills", ".claude/skills", ".codex/skills", ".gemini/skills", ".cursor/skills")
    return [user_file().with_name("skills"), *borrowed]


def _in_home(*names: str) -> list[Path]:
    """With PILOTAGE_HOME, all that is the user's is in that one folder."""
    home = user_file().parent if os.environ.get("PILOTAGE_HOME") else Path.home()
    return [home / name for name in names]
