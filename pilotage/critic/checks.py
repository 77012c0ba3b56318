"""Which checks are due for a change: those that the settings name, or else those that are detected."""

from dataclasses import replace

from pilotage.config import Config
from pilotage.critic.detect import detect
from pilotage.critic.subject import Subject, may_configure
from pilotage.records.checks import Check


def configured(config: Config) -> list[Check] | None:
    """The checks that the settings name, or None if they leave it to detection."""
    settings = config.settings
    if settings.checks is None and settings.slow_checks is None:
        return None
    return [
        Check(command, slow=is_slow, trusted=config.checks_are_users, junit=settings.junit.get(command, ""))
        for is_slow, commands in ((False, settings.checks), (True, settings.slow_checks))
        for command in commands or ()
        if command.strip()
    ]


def due(config: Config, subject: Subject) -> list[Check]:
    if (named := configured(config)) is not None:
        return named
    workspace, paths = subject.workspace, [file.path for file in subject.change]
    found = detect(workspace.root, paths)
    # A check that the old tree had still counts, so that deleting its configuration does not pass it.
    if any(may_configure(file.path) or not file.after for file in subject.change):
        old = {path: workspace.objects.get(each.blob) if each else None for path, each in subject.old_tree.items()}
        kinds = {(check.folder, check.language) for check in found if check.slow}
        found += [
            check
            for check in detect(workspace.root, paths, old)
            if check not in found and not (check.slow and (check.folder, check.language) in kinds)
            if (workspace.root / check.folder).is_dir()
        ]
    return [replace(check, junit=config.settings.junit.get(check.command, check.junit)) for check in found]
