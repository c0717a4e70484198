"""JSON over HTTP, with each failure told apart by whether the call can have had an effect."""

import asyncio
import time
from collections.abc import Iterable, Mapping
from contextlib import suppress
from email.utils import parsedate_to_datetime
from typing import Annotated, Any, TypeVar

import httpx
from pydantic import AfterValidator, BaseModel, ValidationError

from oraclust.errors import InvalidInput, SourceFailed
from oraclust.wire import is_loopback

from ._reports import Busy, Rejected
from ._secrets import blanked

Model = TypeVar("Model", bound=BaseModel)

_NEVER_LEFT = (httpx.ConnectError, httpx.ConnectTimeout, httpx.PoolTimeout, httpx.ProxyError)
_MAY_HAVE_ARRIVED = (408, 409)  # and most from 500 up
_QUOTED = 300  # characters of an error's body


def _checked_url(text: str) -> str:
    with suppress(httpx.InvalidURL):
        url = httpx.URL(text)
        if url.userinfo:
            raise InvalidInput("it must not hold a password: give a token or a header")
        if url.scheme in ("http", "https") and url.host:
            return text
    raise InvalidInput('it must be like "https://host/path"')


Url = Annotated[str, AfterValidator(_checked_url)]


class Refused(Rejected):
    """The service turned the call down with this `status`."""

    def __init__(self, reason: str, status: int) -> None:
        super().__init__(reason, transient=status == httpx.codes.SERVICE_UNAVAILABLE)
        self.status = status


class Web:
    """A service at `url`. Its messages name the host alone, since a path may hold a secret."""

    def __init__(
        self, url: str, timeout: float, headers: Mapping[str, str], secrets: Iterable[str]
    ) -> None:
        self._url, self._timeout, self._headers = httpx.URL(url), timeout, headers
        self.host = self._url.netloc.decode()
        self.secrets = [*secrets, *self._url.params.values(), self._url.path.strip("/")]
        self._client: httpx.AsyncClient | None = None

    async def call(self, method: str, path: str, shape: type[Model], **options: Any) -> Model:
        """Return the reply to a call, read as `shape`, or raise as `send` and `read` do."""
        return self.read(await self.send(method, path, **options), shape)

    async def send(
        self, method: str, path: str, params: Mapping[str, Any] | None = None, **options: Any
    ) -> httpx.Response:
        """Return the response, whatever its status. Redirects are not followed.

        Raises:
            Rejected: No connection was made.
            SourceFailed: No response came, but the service may have the call.
        """
        url = self._url.copy_with(path=self._url.path.rstrip("/") + path)
        url = url.copy_merge_params(params) if params else url
        try:
            async with asyncio.timeout(self._timeout):
                return await self._connected().request(method, url, **options)
        except _NEVER_LEFT as error:
            reason = f"cannot connect to {self.host} ({error or 'it timed out'})"
            raise Rejected(reason, transient=True) from None
        except TimeoutError:
            raise SourceFailed(f"{self.host} did not reply in {self._timeout:g} s") from None
        except httpx.HTTPError as error:
            raise SourceFailed(f"{self.host} broke off ({type(error).__name__})") from None

    def check(self, response: httpx.Response) -> None:
        """Raise `Busy`, `Refused`, or if the call may have had an effect `SourceFailed`."""
        status, wait = response.status_code, _seconds(response.headers.get("Retry-After", ""))
        if response.is_success:
            return
        if status == 429 or (status == 503 and wait is not None):
            raise Busy(wait)
        reason = f"{self.host} replied {status} {response.reason_phrase}"
        if status in (401, 403):  # their bodies tend to quote a part of the token
            reason += ": check the token"
        elif body := " ".join(blanked(response.text, self.secrets).split()):
            reason += f": {body[:_QUOTED]}"
        if status in _MAY_HAVE_ARRIVED or (status >= 500 and status not in (501, 503)):
            raise SourceFailed(reason)
        raise Refused(reason, status)

    def read(self, response: httpx.Response, shape: type[Model]) -> Model:
        """Return a response's body as `shape`. Raise as `check` does, or else `SourceFailed`."""
        self.check(response)
        try:
            return shape.model_validate_json(response.content)
        except ValidationError as error:  # its own text would quote the body
            problem = error.errors()[0]
            where = ".".join(map(str, problem["loc"])) or "the body"
            raise SourceFailed(
                f"the reply of {self.host} is malformed ({where}: {problem['msg']})"
            ) from None

    async def close(self) -> None:
        """End the connections."""
        if client := self._client:
            self._client = None
            await client.aclose()

    def _connected(self) -> httpx.AsyncClient:
        self._client = self._client or httpx.AsyncClient(
            headers=self._headers,
            timeout=httpx.Timeout(None, connect=self._timeout / 2),
            limits=httpx.Limits(max_connections=None, keepalive_expiry=1),
            trust_env=not is_loopback(self._url.host),
        )
        return self._client


def _seconds(retry_after: str) -> float | None:
    """Return the wait that a Retry-After header asks for, in seconds or as a date."""
    with suppress(ValueError):
        if retry_after.replace(".", "", 1).isdecimal():
            return float(retry_after)
        return parsedate_to_datetime(retry_after).timestamp() - time.time()
    return None
