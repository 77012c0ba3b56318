"""What front ends and the engine both know about a run's options."""

MODES = {
    "manual": "you approve each plan and change (the default)",
    "critic": "a model approves them, or hands them to you",
    "auto": "only policies, questions and limits pause the run",
}
# Options that add to those of an earlier command or a settings file. All others replace them.
ADDED_UP = ("allow", "exclude", "policies", "sandbox_read", "sandbox_write", "sandbox_ports", "sandbox_sockets")
