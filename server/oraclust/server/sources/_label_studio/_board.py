"""One project, as a board on which each purchase has one task."""

import asyncio
import html
from collections import defaultdict
from collections.abc import Mapping, Sequence

from .._reports import Report
from ._api import KEY, Api, Project, Task
from ._form import Form


class Board:
    """The project `name`, a title or an id. It is created when it first gets a task."""

    def __init__(self, api: Api, name: str | int, form: Form, instructions: str) -> None:
        self._api, self._name, self.form, self._instructions = api, name, form, instructions
        self._project: Project | None = None
        self._control = ""
        self._opening = asyncio.Lock()

    async def open(self, *, create: bool) -> Project | None:
        """Return the project, once it is known to fit the form."""
        async with self._opening:
            if self._project is None:
                project = await self._api.project(self._name)
                if project := project or (await self._create() if create else None):
                    self._control, self._project = self.form.control(project), project
            return self._project

    def close(self) -> None:
        """Forget the project, and the event loop."""
        self._project, self._opening = None, asyncio.Lock()

    async def post(self, data: Mapping[str, dict[str, str]]) -> None:
        """Add a task for each key."""
        assert self._project
        await self._api.add(self._project, [{**fields, KEY: key} for key, fields in data.items()])

    async def look_up(self, keys: Sequence[str]) -> dict[str, Report]:
        """Report on the keys that have a task."""
        tasks = await self._tasks(keys)
        return {key: self.form.report(copies, self._control) for key, copies in tasks.items()}

    async def cancel(self, keys: Sequence[str]) -> dict[str, Report]:
        """Delete the tasks that nobody has annotated, and report on the others."""
        kept = {}
        for key, copies in (await self._tasks(keys)).items():
            if copies[0].annotations:
                kept[key] = self.form.report(copies, self._control)
            else:
                await self._api.delete(copies[0])
        return kept

    async def _tasks(self, keys: Sequence[str]) -> dict[str, list[Task]]:
        """Return each key's tasks, after deleting unannotated copies that a late import made."""
        if not keys or (project := await self.open(create=False)) is None:
            return {}
        by_key: dict[str, list[Task]] = defaultdict(list)
        for task in sorted(await self._api.tasks(project, keys), key=lambda t: not t.annotations):
            if task.annotations or task.data[KEY] not in by_key:
                by_key[task.data[KEY]].append(task)
            else:
                await self._api.delete(task)
        return by_key

    async def _create(self) -> Project:
        return await self._api.create(
            title=self._name,
            label_config=self.form.config(),
            maximum_annotations=self.form.votes,
            skip_queue="IGNORE_SKIPPED",
            expert_instruction=html.escape(self._instructions),
            show_instruction=bool(self._instructions),
        )
