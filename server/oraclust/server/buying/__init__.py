"""The one path by which every answer is bought: admit, send, settle."""

from ._buyer import Buyer, OnWait
from ._judging import as_label, described, in_kind
from ._subjects import items_now, price_of

__all__ = ["Buyer", "OnWait", "as_label", "described", "in_kind", "items_now", "price_of"]
