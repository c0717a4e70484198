"""The server's certificate."""

import ssl
from pathlib import Path

import grpc

from oraclust.errors import InvalidInput


def credentials(certificate: Path, key: Path, client_ca: Path | None) -> grpc.ServerCredentials:
    """Return what serves TLS, and with `client_ca` demands a certificate that it has signed."""
    try:
        pair = key.read_bytes(), certificate.read_bytes()
        authority = client_ca.read_bytes() if client_ca else None
        # gRPC would report a bad file only as a port that it cannot bind.
        trial = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH, cafile=client_ca)
        trial.load_cert_chain(certificate, key, password="")
    except ssl.SSLError as error:
        raise InvalidInput(
            f"tls_cert, tls_key and tls_client_ca must be PEM, and the key the certificate's, "
            f"with no password ({error.reason or 'unreadable'})"
        ) from None
    except OSError as error:
        raise InvalidInput(f"cannot read {error.filename}: {error.strerror}") from None
    return grpc.ssl_server_credentials([pair], authority, require_client_auth=bool(client_ca))
