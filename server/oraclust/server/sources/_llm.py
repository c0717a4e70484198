"""The `llm` source: a model behind an OpenAI-compatible endpoint."""

import json
from collections.abc import Mapping
from decimal import Decimal
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import BaseModel, Field, JsonValue, NonNegativeInt, PositiveInt, model_validator

from oraclust.errors import InvalidInput, SourceFailed
from oraclust.wire import Question, from_micros, to_micros

from ._endpoint import EndpointSettings
from ._prompt import Prompt, size
from ._reports import Answer, Failed, Lost, Rejected, Report
from ._secrets import blanked
from ._settings import Price
from ._showing import ConfiguredSource, Labels, Shown
from ._source import Source
from ._web import Refused

_FRAMING_TOKENS = 200  # more than a chat template adds
_ABOUT_THIS_ITEM = (400, 413, 422)
_RESERVED = {"model", "messages", "max_tokens", "max_completion_tokens", "n", "stream", "tools"}


class LlmSettings(EndpointSettings):
    """`kind = "llm"`."""

    model: str
    prompt: str
    labels: Labels
    max_output_tokens: PositiveInt
    input_price: Price
    output_price: Price
    cap_field: Literal["max_tokens", "max_completion_tokens"] = "max_tokens"
    json_schema: bool = True
    options: dict[str, JsonValue] = Field(default_factory=dict)

    @model_validator(mode="after")
    def _leaves_the_cost_bounded(self) -> Self:
        if "price" in self.model_fields_set:
            raise InvalidInput("a model has input_price and output_price, in the place of price")
        if self.batch_size not in (None, 1):
            raise InvalidInput("a model gets one question in each call: raise max_concurrent")
        if reserved := self.options.keys() & _RESERVED:
            raise InvalidInput(f"options may not set {min(reserved)}")
        return self

    def open(self, folder: Path) -> Source:
        return LlmSource(self, folder)


class _Usage(BaseModel):
    prompt_tokens: NonNegativeInt
    completion_tokens: NonNegativeInt
    total_tokens: NonNegativeInt = 0


class _Message(BaseModel):
    content: str | None = None
    refusal: str | None = None


class _Choice(BaseModel):
    message: _Message
    finish_reason: str | None = None


class _Completion(BaseModel):
    id: str = ""
    model: str = ""
    choices: list[_Choice] = Field(min_length=1)
    usage: _Usage | None = None


class _Model(BaseModel):
    id: str


class _Models(BaseModel):
    data: list[_Model]


class LlmSource(ConfiguredSource):
    """A token is at least a byte, so the price is that of the longest request, byte for byte."""

    metered = True
    batch_size, max_concurrent = 1, 8

    def __init__(self, settings: LlmSettings, folder: Path) -> None:
        meaning = settings.model, settings.prompt, sorted(settings.options.items())
        super().__init__(settings, folder, *meaning)
        self._settings, self._web = settings, settings.web()
        self._prompt = Prompt(settings.prompt, settings.show, settings.labels)
        self.secrets = self._web.secrets
        longest = {name: max(cells, key=size) for name, cells in self._cells.items()}
        most = len(json.dumps(self._request([longest]), ensure_ascii=False).encode())
        self.price = self._cost(most + _FRAMING_TOKENS, settings.max_output_tokens)

    async def ask(self, questions: Mapping[str, Question]) -> dict[str, Report]:
        ((key, question),) = questions.items()
        items = self.shown(question)
        response = await self._web.send("POST", "/chat/completions", json=self._request(items))
        if response.is_client_error and "insufficient_quota" in response.text:
            raise Rejected(f"the account at {self._web.host} has no credit left")
        try:
            return {key: self._report(self._web.read(response, _Completion), len(items))}
        except Refused as refusal:
            if refusal.status in _ABOUT_THIS_ITEM:
                return {key: Failed(str(refusal))}
            raise

    async def check(self) -> str:
        models = [model.id for model in (await self._web.call("GET", "/models", _Models)).data]
        if self._settings.model not in models:
            raise SourceFailed(
                f"{self._web.host} does not list {self._settings.model!r}, only {models!r:.200}"
            )
        return f"{await super().check()}; {self._web.host} has the model"

    async def close(self) -> None:
        await self._web.close()

    def _request(self, items: list[Shown]) -> dict[str, Any]:
        settings, request = self._settings, dict[str, Any]()
        if settings.json_schema:
            request["response_format"] = self._prompt.response_format(len(items))
        return {
            **request,
            **settings.options,
            "model": settings.model,
            "messages": self._prompt.messages(items),
            settings.cap_field: settings.max_output_tokens * len(items),
        }

    def _report(self, completion: _Completion, count: int) -> Report:
        choice, cost = completion.choices[0], None
        if usage := completion.usage:  # some count the tokens of reasoning only in the total
            output = max(usage.completion_tokens, usage.total_tokens - usage.prompt_tokens)
            cost = self._cost(usage.prompt_tokens, output)
        signature = completion.id, completion.model or self._settings.model, cost
        if choice.message.refusal or choice.finish_reason == "content_filter":
            return Answer(None, *signature)
        if choice.finish_reason == "length":
            return Lost("the model's reply was cut off: raise max_output_tokens", cost)
        if labels := self._prompt.read(reply := choice.message.content or "", count):
            return Answer(labels[0] if count == 1 else labels[0] == labels[1], *signature)
        said = blanked(reply, self.secrets)
        return Lost(f"the model's reply {said!r:.100} is not one of the labels", cost)

    def _cost(self, input_tokens: int, output_tokens: int) -> Decimal:
        settings = self._settings
        millionfold = input_tokens * to_micros("input_price", settings.input_price)
        millionfold += output_tokens * to_micros("output_price", settings.output_price)
        return from_micros(-(-millionfold // 1_000_000))
