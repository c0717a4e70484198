"""Models that guess labels from the answers so far. They affect the cost, never the guarantee."""

from ._committee import Committee
from ._custom import CustomModel, check_model
from ._encoding import Encoding
from ._final import after, fit_classifier
from ._learner import Guesses, Learner
from ._picking import pick_unlike
from ._scouting import Scout
from ._views import Views, squared_distances

__all__ = [
    "Committee",
    "CustomModel",
    "Encoding",
    "Guesses",
    "Learner",
    "Scout",
    "Views",
    "after",
    "check_model",
    "fit_classifier",
    "pick_unlike",
    "squared_distances",
]
