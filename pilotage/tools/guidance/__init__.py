"""What people write for assistants: instruction files, skills and custom commands."""
