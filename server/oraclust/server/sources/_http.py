"""The `http` source: any service that keeps the contract in docs/sources.md."""

import secrets
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from oraclust.errors import SourceFailed
from oraclust.wire import Question

from ._endpoint import EndpointSettings
from ._reports import Answer, Failed, Lost, Pending, Report
from ._settings import Price
from ._showing import ConfiguredSource
from ._source import Source
from ._web import Refused

_NOT_OFFERED = (404, 405, 501)


class HttpSettings(EndpointSettings):
    """`kind = "http"`."""

    price: Price
    pairs_only: bool = False

    def open(self, folder: Path) -> Source:
        return HttpSource(self, folder)


class _Replies(BaseModel):
    replies: list[Any]  # each is read alone, so that a bad one costs no other


class HttpSource(ConfiguredSource):
    """The URL is no part of the version, so a vendor can move without the answers being lost."""

    batch_size, max_concurrent = 100, 4

    def __init__(self, settings: HttpSettings, folder: Path) -> None:
        super().__init__(settings, folder)
        self._web, self.pairs_only = settings.web(), settings.pairs_only
        self.secrets = self._web.secrets

    async def ask(self, questions: Mapping[str, Question]) -> dict[str, Report]:
        asked = [
            {"key": key, "kind": "label" if isinstance(q, str) else "pair", "items": self.shown(q)}
            for key, q in questions.items()
        ]
        return await self._post("/questions", {"questions": asked, "labels": self.label_set})

    async def look_up(self, keys: Sequence[str]) -> dict[str, Report]:
        return await self._post("/lookup", {"keys": keys})

    async def cancel(self, keys: Sequence[str]) -> dict[str, Report] | None:
        try:
            reports = await self._post("/cancel", {"keys": keys})
        except Refused as refusal:
            if refusal.status in _NOT_OFFERED:
                return None
            raise
        if set(keys) - reports.keys():
            raise SourceFailed(f"{self._web.host} did not say whether it cancelled a question")
        return reports

    async def check(self) -> str:
        if (key := secrets.token_hex(16)) in await self.look_up([key]):
            raise SourceFailed("its /lookup must leave out the keys that it has never had")
        return f"{await super().check()}; {self._web.host} answers look-ups"

    async def close(self) -> None:
        await self._web.close()

    async def _post(self, path: str, body: object) -> dict[str, Report]:
        by_key = defaultdict(list)
        for reply in (await self._web.call("POST", path, _Replies, json=body)).replies:
            if isinstance(reply, dict) and isinstance(key := reply.get("key"), str):
                by_key[key].append(_report(reply))
        return {key: _agreed(reports) for key, reports in by_key.items()}


def _report(reply: dict[str, Any]) -> Report:
    match reply:
        case {"status": "answered", "answer": answer}:
            return Answer(answer, reply.get("reference", ""), reply.get("annotator", ""))
        case {"status": "pending"}:
            return Pending()
        case {"status": "failed"}:
            return Failed(f"the vendor gave no answer: {reply.get('reason', 'no reason given')}")
        case _:
            return Lost("the vendor's reply has no status that the contract knows, or no answer")


def _agreed(reports: list[Report]) -> Report:
    """Return the one thing that repeated replies say."""
    final = [report for report in reports if not isinstance(report, Pending)] or reports
    if len({repr(r.value) if isinstance(r, Answer) else type(r) for r in final}) > 1:
        return Lost("the vendor gave two different replies under one key")
    return final[0]
