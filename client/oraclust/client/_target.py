"""Which server, and the credentials for it."""

from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

import grpc

from oraclust.errors import InvalidInput
from oraclust.wire import KEEPALIVE_MS, is_loopback


@dataclass(frozen=True)
class Tls:
    """PEM files: who signed the server's certificate, and for mutual TLS the client's own."""

    ca: str | PathLike[str] | None = None
    """By default, the public authorities."""
    cert: str | PathLike[str] | None = None
    key: str | PathLike[str] | None = None

    def credentials(self) -> grpc.ChannelCredentials:
        """Return them, or raise `InvalidInput`."""
        if bool(self.cert) != bool(self.key):
            raise InvalidInput("a client's certificate and its key go together")
        return grpc.ssl_channel_credentials(*map(_pem, (self.ca, self.key, self.cert)))


class Target:
    """The arguments of `connect`, checked."""

    def __init__(self, address: str, token: str | None, tls: bool | Tls | None) -> None:
        self.address, self._local = address, is_loopback(address.rpartition(":")[0])
        token = (token or "").strip()
        if not (token.isascii() and token.isprintable() and len(token) < 1000):
            raise InvalidInput("the token is too long, or has a character that no token has")
        self.metadata = (("authorization", f"Bearer {token}"),) if token else ()
        if not isinstance(tls, bool | Tls | None):
            raise InvalidInput(f"tls must be True, False or like Tls(ca=FILE), not {tls!r:.80}")
        if tls is True or (tls is None and not self._local):
            tls = Tls()
        self._credentials = tls.credentials() if tls else None

    def channel(self, library: Any) -> Any:
        """Return a channel of `grpc`, or of `grpc.aio`."""
        options = [
            ("grpc.enable_http_proxy", not self._local),
            ("grpc.keepalive_time_ms", KEEPALIVE_MS),
            ("grpc.http2.max_pings_without_data", 0),
            ("grpc.initial_reconnect_backoff_ms", 100),
            ("grpc.max_reconnect_backoff_ms", 1000),
            ("grpc.use_local_subchannel_pool", 1),  # or a new client inherits an old one's backoff
        ]
        if self._credentials:
            return library.secure_channel(self.address, self._credentials, options)
        return library.insecure_channel(self.address, options)


def _pem(path: str | PathLike[str] | None) -> bytes | None:
    try:
        if path and b"-----BEGIN" not in (content := Path(path).read_bytes()):
            raise InvalidInput(f"{path} is not a PEM file")
    except OSError as error:
        raise InvalidInput(f"cannot read {path}: {error.strerror}") from None
    return content if path else None
