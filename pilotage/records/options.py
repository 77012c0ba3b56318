"""What front ends and the engine both know about a run's options."""

DEFAULT_MODE = "guided"
MODES = {
    "guided": "you approve changes and commands; reading and answering need no approval (the default)",
    "manual": "you approve each plan and change",
    "critic": "a model approves plans and changes, or hands them to you",
    "auto": "only policies, questions and limits pause the run",
}
# Options that add to those of an earlier command or a settings file. All others replace them.
ADDED_UP = ("allow", "exclude", "policies", "sandbox_read", "sandbox_write", "sandbox_ports", "sandbox_sockets")
