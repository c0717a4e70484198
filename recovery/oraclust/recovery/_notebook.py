"""A result as a data frame, and as a notebook shows it."""

from collections import Counter
from collections.abc import Mapping, Sequence
from html import escape
from typing import Any

_LABELS_SHOWN = 12


def frame(columns: Mapping[str, Any], index: Any = None) -> Any:
    """Return a pandas data frame, whose `origin` is categorical text."""
    import pandas as pd  # not a dependency: whoever wants a frame has it

    origins = pd.Categorical(list(map(str, columns["origin"])))
    return pd.DataFrame({**columns, "origin": origins}, index=index)


def summary(labels: Sequence[object], guarantee: object, queries: int, rounds: int) -> str:
    """Return HTML with the guarantee, the cost and the largest classes."""
    sizes = Counter(labels).most_common()
    shown = [
        ("<i>none</i>" if label is None else escape(str(label)), size)
        for label, size in sizes[:_LABELS_SHOWN]
    ]
    if rest := sizes[_LABELS_SHOWN:]:
        shown.append((f"<i>{len(rest):,} more</i>", sum(size for _, size in rest)))
    rows = (f"<tr><td>{name}</td><td>{size:,}</td></tr>" for name, size in shown)
    return (
        f'<div class="tex2jax_ignore mathjax_ignore"><p><b>{escape(str(guarantee))}</b><br>'
        f"Rows: {len(labels):,}. Queries: {queries:,}. Rounds: {rounds:,}.</p>"
        f"<table><tr><th>label</th><th>rows</th></tr>{''.join(rows)}</table></div>"
    )
