"""Shell commands: reading them, and running them in the sandbox."""
