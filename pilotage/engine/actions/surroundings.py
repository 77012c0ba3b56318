"""What the Planner is told of the machine around it: the sandbox, skills, and background processes."""

from pilotage.engine.approvals.check_approval import has_sandbox
from pilotage.engine.session import Log, Tree
from pilotage.tools.guidance import skills
from pilotage.tools.shell import background

MOST_SKILLS_CHARS = 8000
_MOST_DESCRIPTION_CHARS = 1024
_LAST_WORDS_CHARS = 300


def standing(log: Log, tree: Tree) -> str:
    """The lines that stay the same from step to step."""
    return "\n".join(filter(None, [_sandbox(log), _skills(tree)]))


def processes(tree: Tree) -> str:
    """As they are just now, whatever was said of them before. One that ended by itself has its last words."""
    lines = []
    for each in background.started(tree.root):
        process = each.describe()
        lines.append(f"{process.id}. `{process.command}`: {process.status}")
        if not (process.running or process.stopped):
            lines.append(each.output().strip()[-_LAST_WORDS_CHARS:])
    return "\n".join(filter(None, lines))


def _sandbox(log: Log) -> str:
    settings = log.settings
    if not has_sandbox(log):
        return "A command's children end with it."
    ports = f" but local ports {', '.join(map(str, settings.sandbox_ports))}" if settings.sandbox_ports else ""
    writable = ", ".join(["here", "/tmp", *settings.sandbox_write])
    network = "" if settings.network else f"no network{ports}, "
    return f"Commands are sandboxed ({network}no home folder; they write {writable}); their children end with them."


def _skills(tree: Tree) -> str:
    """With many skills, each description is shorter."""
    offered = [each for each in skills.find(tree.workspace).values() if each.is_for_models]
    if not offered:
        return ""
    each_at_most = min(_MOST_DESCRIPTION_CHARS, MOST_SKILLS_CHARS // len(offered))
    lines = (f"- {each.name}: {each.document.description[:each_at_most]}" for each in offered)
    return "\n".join(["Skills. If one fits the task, first plan only skill(name):", *lines])
