"""The keys of a source that is an HTTP endpoint."""

from typing import Annotated

from pydantic import Field

from ._settings import Timeout, Token
from ._showing import ShowingSettings
from ._web import Url, Web

_HeaderName = Annotated[str, Field(pattern=r"^[A-Za-z0-9_-]+$")]


class EndpointSettings(ShowingSettings):
    """`token` is sent as a bearer token. It and the values of `headers` are secrets."""

    url: Url
    token: Token | None = None
    headers: dict[_HeaderName, Token] = Field(default_factory=dict)
    timeout: Timeout = 60

    def web(self) -> Web:
        """Return a connection to the endpoint."""
        headers = {name: value.get_secret_value() for name, value in self.headers.items()}
        secrets = [
            word for value in headers.values() for word in value.split()[-1:]
        ]  # less "Bearer"
        if self.token and (token := self.token.get_secret_value()):
            headers["Authorization"] = f"Bearer {token}"
            secrets.append(token)
        return Web(self.url, self.timeout, headers, secrets)
