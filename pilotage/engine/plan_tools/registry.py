"""The built-in tools, in the order in which the Planner reads them."""

from pilotage.engine.plan_tools import (
    editing,
    fetching,
    guidance,
    looking,
    processes,
    recalling,
    refactorings,
    remembering,
    shell_and_tests,
    talking,
)

_TOOLS = (
    *(looking.find_definition, looking.find_references, looking.outline, looking.search, looking.find_pattern),
    *(looking.read, looking.files, looking.locate),
    *(remembering.memento, remembering.forget, editing.set_coding_goal),
    *(refactorings.rename_symbol, refactorings.move_file, refactorings.move_symbols, refactorings.change_signature),
    *(refactorings.rewrite, editing.replace, editing.edit, editing.write, editing.delete),
    *(shell_and_tests.shell, shell_and_tests.try_tests, shell_and_tests.contest),
    *(recalling.reopen, recalling.recall, recalling.revert),
    *(talking.ask, remembering.todo, remembering.close_todo, talking.keep_going, talking.answer),
    *(guidance.skill, fetching.fetch, processes.start_process, processes.process_output, processes.stop_process),
    guidance.remember,
)
TOOLS = {each.function.__name__: each for each in _TOOLS}
