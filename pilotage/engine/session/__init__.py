"""What an action may touch: the log, the models and their budget, the tree and its journal."""
