"""The digest that ties a delivered set of labels to its `finished` entry."""

import json
from collections.abc import Iterable, Sequence
from hashlib import sha256


def labels_digest(ids: Sequence[str], labels: Iterable[object]) -> str:
    """Return the SHA-256 of `[ids, labels]` as compact JSON. Labels count as text, as in a file."""
    texts = [None if label is None else str(label) for label in labels]
    document = json.dumps([ids, texts], ensure_ascii=False, separators=(",", ":"))
    return sha256(document.encode()).hexdigest()
