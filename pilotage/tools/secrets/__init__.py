"""Secrets: found by their shape and their place, and masked on their way to a plan, a prompt or the log.

`shapes`, `places`, `phrases`, `nearby` and `credentials` find them. `known` remembers each, so that it is masked
wherever it appears next, and in any process. `masking` puts masks in and takes them out.
"""

from pilotage.tools.secrets.mask_characters import MaskCharacters
from pilotage.tools.secrets.masking import Secrets
from pilotage.tools.secrets.names import is_secret_name

__all__ = ["MaskCharacters", "Secrets", "is_secret_name"]
