"""The source: labels go to one project, and pairs to another."""

import asyncio
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated, Self

from pydantic import Field, PositiveInt, model_validator

from oraclust.errors import InvalidInput, SourceFailed
from oraclust.wire import Question

from .._reports import Rejected, Report
from .._settings import Price, Timeout, Token
from .._showing import ConfiguredSource, ShowingSettings
from .._source import Source
from .._web import Url
from ._api import Api
from ._board import Board
from ._form import PAIR_CHOICES, Form
from ._images import image_file, image_url

_MOST_KEYS = 50  # they go into a URL, and some proxies refuse one of more than 4 KB
_PAIRS = " (pairs)"
_LONGEST_TITLE = 50

_ProjectName = Annotated[str, Field(min_length=3, max_length=_LONGEST_TITLE)] | PositiveInt


class LabelStudioSettings(ShowingSettings):
    """`kind = "label-studio"`."""

    url: Url = Field(
        default_factory=lambda: os.getenv("LABEL_STUDIO_URL", "http://localhost:8080"),
        validate_default=True,
    )
    token: Token = Field(
        default_factory=lambda: os.getenv("LABEL_STUDIO_API_KEY", ""),
        validate_default=True,
    )
    price: Price
    project: _ProjectName | None = None
    pairs_project: _ProjectName | None = None
    images: list[str] = Field(default_factory=list)
    instructions: str = ""
    votes: PositiveInt = 1
    pairs_only: bool = False
    timeout: Timeout = 60

    @model_validator(mode="after")
    def _is_complete(self) -> Self:
        for fault, message in [
            (not self.token.get_secret_value(), "give token, or set LABEL_STUDIO_API_KEY"),
            (not (self.labels or self.pairs_only), "give labels, or set pairs_only"),
            (set(self.images) - set(self.show), "each of images must be in show too"),
            ((self.batch_size or 0) > _MOST_KEYS, f"batch_size may be {_MOST_KEYS}"),
        ]:
            if fault:
                raise InvalidInput(message)
        return self

    def open(self, folder: Path) -> Source:
        return LabelStudioSource(self, folder)


class LabelStudioSource(ConfiguredSource):
    """An import is not idempotent, so each key is looked up before it gets a task."""

    slow = True
    batch_size, max_concurrent, poll_every = _MOST_KEYS, 1, 5.0

    def __init__(self, settings: LabelStudioSettings, folder: Path) -> None:
        items = folder / settings.items
        super().__init__(settings, folder, settings.instructions, settings.votes)
        self._folder, self._images, self._timeout = items.parent, settings.images, settings.timeout
        for cell in {cell for column in self._images for cell in self._cells[column]}:
            image_file(cell, self._folder)
        self._api = Api(settings.url, settings.token.get_secret_value(), settings.timeout)
        self.secrets, self.pairs_only = self._api.secrets, settings.pairs_only

        name = settings.project or f"oraclust: {items.stem}"[:_LONGEST_TITLE]
        stem = f"oraclust: project {name}" if isinstance(name, int) else name
        pairs_name = settings.pairs_project or stem[: _LONGEST_TITLE - len(_PAIRS)] + _PAIRS
        labels = {str(label): label for label in settings.labels or []}
        self._labels, self._pairs = (
            Board(
                self._api,
                title,
                Form(settings.show, self._images, choices, settings.votes, pair),
                settings.instructions,
            )
            for title, choices, pair in [(name, labels, False), (pairs_name, PAIR_CHOICES, True)]
        )
        self._boards = [self._pairs] if self.pairs_only else [self._labels, self._pairs]

    async def ask(self, questions: Mapping[str, Question]) -> dict[str, Report]:
        reports, new = await self.look_up(list(questions)), dict[Board, dict[str, dict[str, str]]]()
        for key, question in questions.items():
            if key not in reports:
                board = self._labels if isinstance(question, str) else self._pairs
                await board.open(create=True)
                new.setdefault(board, {})[key] = await asyncio.to_thread(
                    self._data, board, question
                )
        posted = False
        try:
            for board, data in new.items():
                await board.post(data)
                posted = True
                reports |= await self._arrival(board, list(data))
        except Rejected as error:
            if posted:  # so the call as a whole did have an effect
                raise SourceFailed(str(error)) from None
            raise
        return reports

    async def look_up(self, keys: Sequence[str]) -> dict[str, Report]:
        reports: dict[str, Report] = {}
        for board in self._boards:
            reports |= await board.look_up([key for key in keys if key not in reports])
        return reports

    async def cancel(self, keys: Sequence[str]) -> dict[str, Report]:
        return {k: kept for board in self._boards for k, kept in (await board.cancel(keys)).items()}

    async def check(self) -> str:
        project, *_ = [await board.open(create=False) for board in self._boards]
        found = f"has the project {project.title!r}" if project else "will get a new project"
        return f"{await super().check()}; {self._api.host} {found}"

    async def close(self) -> None:
        for board in self._boards:
            board.close()
        await self._api.close()

    def _data(self, board: Board, question: Question) -> dict[str, str]:
        items = self.shown(question)
        for item in items:
            item |= {column: image_url(item[column], self._folder) for column in self._images}
        return board.form.data(items)

    async def _arrival(self, board: Board, keys: list[str]) -> dict[str, Report]:
        """Return the reports on new tasks. Some editions import them only after replying."""
        for _ in range(int(self._timeout) + 1):
            if len(reports := await board.look_up(keys)) == len(keys):
                break
            await asyncio.sleep(1)
        return reports
