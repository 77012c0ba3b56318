"""What an action may touch: the log, the models and their budget, the tree and its journal."""

from pilotage.engine.session.log import Log
from pilotage.engine.session.models import Models
from pilotage.engine.session.tree import Tree

__all__ = ["Log", "Models", "Tree"]
