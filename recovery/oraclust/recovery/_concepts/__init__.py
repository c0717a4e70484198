"""Recovery of clusters that a concept class realises (Section 5 of the paper)."""

from ._boxes import Boxes
from ._coslicing import coslicing_dimension
from ._finite import Concepts

__all__ = ["Boxes", "Concepts", "coslicing_dimension"]
