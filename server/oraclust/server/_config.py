"""The server's configuration, from TOML or from a mapping of the same shape."""

import os
import re
import tomllib
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from importlib.metadata import entry_points
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias, TypeVar

import grpc
import sqlalchemy as sa
from pydantic import BaseModel, ConfigDict, Field, NonNegativeInt, SecretStr, ValidationError
from sqlalchemy.exc import ArgumentError

from oraclust.errors import InvalidInput
from oraclust.wire import check_name, is_loopback

from ._tls import credentials
from .sources import Source, SourceSettings, Token

ConfigLike: TypeAlias = str | os.PathLike[str] | Mapping[str, Any]
Model = TypeVar("Model", bound=BaseModel)


class _Document(BaseModel):
    model_config = ConfigDict(extra="forbid")

    listen: str
    ledger: str = "sqlite:///oraclust.db"
    currency: str | None = Field(default=None, pattern=r"^\w{1,16}$")
    admin_token: Token | None = Field(default=None, min_length=32)
    tls_cert: Path | None = None
    tls_key: Path | None = None
    tls_client_ca: Path | None = None
    tls_proxy: bool = False
    health_listen: str | None = None
    metrics_listen: str | None = None
    max_jobs: NonNegativeInt = 4
    sources: dict[str, Any] = {}


class Address(NamedTuple):
    """Where to listen."""

    host: str
    port: int


@dataclass(frozen=True)
class Config:
    """A checked configuration, with its sources open."""

    listen: Address
    exposed: bool
    """Whether other machines can reach the server."""
    tls: grpc.ServerCredentials | None
    admin_token: SecretStr | None
    health_listen: Address | None
    metrics_listen: Address | None
    max_jobs: int
    ledger: sa.URL
    currency: str | None
    sources: Mapping[str, Source]


def from_environment() -> dict[str, str]:
    """Return the top-level settings that variables such as ORACLUST_LISTEN give."""
    keys = _Document.model_fields.keys() - {"sources"}
    return {key: value for key in keys if (value := os.getenv(f"ORACLUST_{key.upper()}"))}


def load_config(
    config: ConfigLike, defaults: Mapping[str, object], overrides: Mapping[str, object]
) -> Config:
    """Check a configuration and open its sources. In a mapping, a source may be a `Source`.

    Paths are relative to the file, or for a mapping to the working folder.
    """
    where, folder, raw = _located(config)
    own = _expanded({key: value for key, value in raw.items() if key not in overrides})
    document = _validated(_Document, {**defaults, **own, **overrides}, where)
    listen = _address("listen", document.listen)
    exposed = document.tls_proxy or not is_loopback(listen.host)
    if (tls := _tls(document, folder)) is None and exposed and not document.tls_proxy:
        raise InvalidInput(
            f"without TLS the server listens only on loopback, not on {listen.host}. Give tls_cert "
            "and tls_key, or set tls_proxy = true if a proxy in front of it provides TLS."
        )
    health, metrics = document.health_listen, document.metrics_listen
    return Config(
        listen,
        exposed,
        tls,
        document.admin_token,
        _address("health_listen", health) if health else None,
        _address("metrics_listen", metrics) if metrics else None,
        document.max_jobs,
        ledger_url(document.ledger, folder),
        document.currency,
        {name: _source(name, value, where, folder) for name, value in document.sources.items()},
    )


def configured_ledger(config: ConfigLike) -> sa.URL:
    """Return a configuration's ledger, with no look at the rest."""
    _, folder, raw = _located(config)
    default = from_environment().get("ledger", _Document.model_fields["ledger"].default)
    return ledger_url(str(_expanded(raw.get("ledger", default))), folder)


def source_openers(config: ConfigLike) -> dict[str, Callable[[], Source]]:
    """Return what opens each source, so that a fault in one does not hide the others."""
    where, folder, raw = _located(config)

    def opened(name: str, value: object) -> Source:
        return _source(name, _expanded(value), where, folder)

    sources = _validated(_Document, {"listen": "", **raw}, where).sources
    return {name: partial(opened, name, value) for name, value in sources.items()}


def open_source(settings: Mapping[str, Any]) -> Source:
    """Return the source that one table of a configuration describes."""
    return source_openers({"sources": {"source": settings}})["source"]()


def _located(config: ConfigLike) -> tuple[str, Path, Mapping[str, Any]]:
    if isinstance(config, Mapping):
        return "the configuration", Path(), config
    return str(config), Path(config).parent, _read(Path(config))


def _read(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise InvalidInput(f"cannot read the configuration {path}: {error.strerror}") from None
    except ValueError as error:
        raise InvalidInput(f"{path} is not TOML in UTF-8: {error}") from None


def _expanded(value: Any) -> Any:
    """Replace each ${NAME} in the strings with that environment variable."""
    if isinstance(value, Mapping):
        return {key: _expanded(item) for key, item in value.items()}
    if not isinstance(value, str):
        return value
    try:
        return re.sub(r"\$\{(\w+)\}", lambda match: os.environ[match[1]], value)
    except KeyError as error:
        raise InvalidInput(
            f"the configuration uses the environment variable {error.args[0]}, which is not set"
        ) from None


def _validated(model: type[Model], values: Mapping[str, Any], where: str) -> Model:
    try:
        return model.model_validate(values)
    except ValidationError as error:  # its own text would show the values, which may be secrets
        problems = [
            (f"{'.'.join(map(str, problem['loc']))}: " if problem["loc"] else "")
            + (
                "unknown key" if problem["type"] == "extra_forbidden" else problem["msg"]
            ).removeprefix("Value error, ")
            for problem in error.errors()
        ]
        raise InvalidInput(f"{where}: {'; '.join(problems)}") from None


def _address(key: str, address: str) -> Address:
    host, _, port = address.rpartition(":")
    if not (host and port.isdecimal() and int(port) < 2**16):
        raise InvalidInput(f'{key} must be like "127.0.0.1:50051", not {address!r}')
    # Given a name, gRPC is content with any one of its addresses, and would miss a busy port.
    return Address("127.0.0.1" if host == "localhost" else host, int(port))


def _tls(document: _Document, folder: Path) -> grpc.ServerCredentials | None:
    certificate, key, authority = document.tls_cert, document.tls_key, document.tls_client_ca
    if certificate and key:
        return credentials(folder / certificate, folder / key, authority and folder / authority)
    if certificate or key or authority:
        raise InvalidInput("TLS needs both tls_cert and tls_key")
    return None


def ledger_url(text: str, folder: Path) -> sa.URL:
    """Return a ledger's URL, checked. A relative path starts from `folder`."""
    try:
        url = sa.make_url(text)
    except (ArgumentError, ValueError):
        url = sa.URL.create("unparsed")
    if url.get_backend_name() in ("postgresql", "postgres"):
        return url.set(drivername="postgresql")
    if url.drivername == "sqlite" and url.database and url.database != ":memory:":
        return sa.URL.create("sqlite", database=str((folder / url.database).absolute()))
    raise InvalidInput(
        'ledger must be like "sqlite:///oraclust.db" or "postgresql://host/database"'
    )


def _source(name: str, value: object, file: str, folder: Path) -> Source:
    where = f"{file}, sources." + check_name("a source's name", name)
    if isinstance(value, Source):
        return value
    kinds = entry_points(group="oraclust.sources")
    settings = dict(value) if isinstance(value, Mapping) else {}
    if (kind := str(settings.pop("kind", ""))) not in kinds.names:
        raise InvalidInput(f"{where}: kind must be one of {sorted(kinds.names)}, not {kind!r}")
    try:
        model: type[SourceSettings] = kinds[kind].load()
    except Exception as error:
        raise InvalidInput(f"{where}: the plug-in {kind!r} does not load: {error!r}") from error
    checked = _validated(model, settings, where)
    try:
        source = checked.open(folder)
    except InvalidInput as error:
        raise InvalidInput(f"{where}: {error}") from None
    checked.apply_to(source)
    source.kind = kind
    return source
