"""Reviews of a change, and what a person does with their findings."""
