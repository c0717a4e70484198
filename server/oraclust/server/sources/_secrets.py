"""Keeps secrets out of messages."""

import json
from collections.abc import Iterable
from urllib.parse import quote, quote_plus

_SHORTEST = 4  # blanking less would garble a message, and so give the secret away


def blanked(text: str, secrets: Iterable[str]) -> str:
    """Return `text` with stars in the place of each secret, also as spelt in a URL or JSON."""
    forms = {form for secret in secrets if len(secret) >= _SHORTEST for form in _forms(secret)}
    for form in sorted(forms, key=len, reverse=True):
        text = text.replace(form, "***")
    return text


def _forms(secret: str) -> list[str]:
    escaped = json.dumps(secret)[1:-1]
    return [secret, quote(secret), quote_plus(secret), escaped, escaped.replace("/", r"\/")]
