"""Keeps secrets out of messages."""

from collections.abc import Iterable

_SHORTEST = 4  # blanking less would garble a message, and so give the secret away


def blanked(text: str, secrets: Iterable[str]) -> str:
    """Return `text` with stars in the place of each secret."""
    for secret in sorted(secrets, key=len, reverse=True):
        if len(secret) >= _SHORTEST:
            text = text.replace(secret, "***")
    return text
