"""Recovery with no assumption: a model guesses, and a martingale certifies its guesses.

Only `_evidence` has to be right for the guarantee to hold. All else affects only the cost.
"""

from ._course import Certified
from ._threads import one_thread

__all__ = ["Certified", "one_thread"]
