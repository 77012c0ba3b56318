"""A run in the hands of this process. Actions are handed only those of its parts that they use."""

from functools import partial

from pilotage.engine.approvals import model_consent
from pilotage.engine.approvals.policies import Policies
from pilotage.engine.session import Log, Models, Tree
from pilotage.engine.session.conversation import Conversation
from pilotage.engine.session.services import Services
from pilotage.tools.secrets import Secrets


class Run:
    def __init__(self, services: Services, run: str) -> None:
        def secrets() -> Secrets:
            return self.tree.secrets

        self.log = Log(services, run, secrets)
        self.tree: Tree = Tree(services, self.log)
        self.conversation = Conversation(services, self.log, self.tree)
        self.models = Models(services, self.log, self.conversation, secrets, partial(model_consent.require, self.log))
        self.policies = Policies(self.log, self.tree, services.extensions.policies)
        self.extensions = services.extensions
