"""A slow, paid source that keeps its own books, in a file that outlives the server."""

import asyncio
import json
from pathlib import Path

from oraclust.server.sources import Answer, Source, SourceSettings


class Vendor(Source):
    """Bills every question that reaches it, even under a key that it has seen before."""

    version = "1"

    def __init__(self, books, labels, *, price="0.10", delay=0.0, traceable=True):
        self.books, self.labels = Path(books), labels
        self.price, self.delay, self.traceable = price, delay, traceable
        self.books.touch()

    def billed(self):
        return [json.loads(line) for line in self.books.read_text().splitlines()]

    async def ask(self, questions):
        for key, item in questions.items():
            await asyncio.sleep(self.delay / len(questions))
            with self.books.open("a") as books:
                books.write(json.dumps([key, item]) + "\n")
        await asyncio.sleep(self.delay)
        return {key: self.answer(key, item) for key, item in questions.items()}

    async def look_up(self, keys):
        if not self.traceable:
            return None
        return {key: self.answer(key, item) for key, item in self.billed() if key in keys}

    def answer(self, key, item):
        return Answer(self.labels[int(item)], reference=f"job-{key}")


class VendorSettings(SourceSettings):
    labels: list[int]
    delay: float
    traceable: bool = True

    def open(self, folder):
        options = self.model_dump(include={"price", "delay", "traceable"})
        return Vendor(folder / "books.jsonl", self.labels, **options)
