"""Tests a configuration's sources, with no ledger and no purchase."""

import asyncio
from collections.abc import Callable
from typing import NamedTuple

from oraclust.errors import InvalidInput

from ._config import ConfigLike, source_openers
from .buying import described
from .sources import Source


class Finding(NamedTuple):
    """Whether a source is ready, and what was found or what is wrong."""

    source: str
    ready: bool
    detail: str


def check_sources(config: ConfigLike) -> list[Finding]:
    """Open each source and test its connection. Nothing is bought or created."""

    async def check_all() -> list[Finding]:
        return await asyncio.gather(*(_check(*entry) for entry in source_openers(config).items()))

    return asyncio.run(check_all())


async def _check(name: str, opener: Callable[[], Source]) -> Finding:
    try:
        source = await asyncio.to_thread(opener)
    except InvalidInput as error:
        return Finding(name, False, str(error))
    try:
        return Finding(name, True, await source.check())
    except Exception as error:
        return Finding(name, False, described(source, error).removeprefix("the source failed: "))
    finally:
        await source.close()
