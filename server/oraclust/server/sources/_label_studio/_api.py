"""The few calls that are made to Label Studio."""

import json
import re
import time
from collections.abc import Sequence
from itertools import count
from typing import Any

import httpx
from pydantic import AliasChoices, AliasPath, BaseModel, Field

from oraclust.errors import SourceFailed

from .._web import Model, Web

KEY = "oraclust_key"
"""The field of a task's data that holds its purchase's key."""

_ACCESS_SECONDS = 120  # an access token lasts for 300
_PAGE = 100


class Project(BaseModel):
    id: int
    title: str = ""
    maximum_annotations: int = 1
    parsed_label_config: dict[str, Any] | None = None


class Annotation(BaseModel):
    user: int | None = Field(
        validation_alias=AliasChoices(AliasPath("completed_by", "id"), "completed_by")
    )
    was_cancelled: bool
    result: list[dict[str, Any]] | None


class Task(BaseModel):
    id: int
    data: dict[str, Any]
    annotations: list[Annotation]


class _Projects(BaseModel):
    count: int
    results: list[Project]


class _Tasks(BaseModel):
    total: int
    tasks: list[Task]


class _Access(BaseModel):
    access: str


class Api:
    """`token` is a legacy token, or a personal access token, which is a JWT to be refreshed."""

    def __init__(self, url: str, token: str, timeout: float) -> None:
        self._web, self._token = Web(url, timeout, {}, [token]), token
        self.host, self.secrets = self._web.host, self._web.secrets
        self._authorization, self._renew_at = f"Token {token}", 0.0

    async def project(self, name: str | int) -> Project | None:
        """Return the project of this id, or that of this title if there is one."""
        if isinstance(name, int):
            return await self._call("GET", f"/api/projects/{name}/", Project)
        listed: list[Project] = []
        for page in count(1):
            params = {"title": name, "page": page, "page_size": _PAGE}
            found = await self._call("GET", "/api/projects/", _Projects, params=params)
            listed += found.results
            if len(listed) >= found.count or not found.results:
                break
        if len(ids := sorted({p.id for p in listed if p.title == name})) > 1:
            raise SourceFailed(f"the projects {ids} are all titled {name!r}: name one by its id")
        return await self.project(ids[0]) if ids else None

    async def create(self, **settings: object) -> Project:
        """Create a project."""
        return await self._call("POST", "/api/projects/", Project, json=settings)

    async def add(self, project: Project, data: Sequence[dict[str, str]]) -> None:
        """Import tasks. Repeating this makes duplicates, and some editions finish it later."""
        tasks = [{"data": fields} for fields in data]
        self._web.check(await self._send("POST", f"/api/projects/{project.id}/import", json=tasks))

    async def tasks(self, project: Project, keys: Sequence[str]) -> list[Task]:
        """Return the tasks that have one of `keys`, oldest first."""
        pattern = f'^"?({"|".join(map(re.escape, keys))})"?$'
        match = {"filter": f"filter:tasks:data.{KEY}", "operator": "regex", "type": "String"}
        filters = {"conjunction": "and", "items": [match | {"value": pattern}]}
        params = {
            "project": project.id,
            "query": json.dumps({"filters": filters, "ordering": ["tasks:id"]}),
            "fields": "all",  # and no `include`, which would strip the annotations' fields too
            "resolve_uri": "false",
            "page_size": _PAGE,
        }
        tasks: list[Task] = []
        for page in count(1):  # a page past the end is an error
            found = await self._call("GET", "/api/tasks/", _Tasks, params=params | {"page": page})
            tasks += found.tasks
            if len(tasks) >= found.total or not found.tasks:
                break
        return [task for task in tasks if task.data.get(KEY) in keys]

    async def delete(self, task: Task) -> None:
        """Delete a task that was just read: its id may be another's later."""
        self._web.check(await self._send("DELETE", f"/api/tasks/{task.id}/"))

    async def close(self) -> None:
        """End the connections."""
        await self._web.close()

    async def _call(self, method: str, path: str, shape: type[Model], **options: Any) -> Model:
        return self._web.read(await self._send(method, path, **options), shape)

    async def _send(self, method: str, path: str, **options: Any) -> httpx.Response:
        if self._token.count(".") == 2 and time.time() > self._renew_at:
            refresh = {"refresh": self._token}
            fresh = await self._web.call("POST", "/api/token/refresh/", _Access, json=refresh)
            self._authorization = f"Bearer {fresh.access}"
            self._renew_at = time.time() + _ACCESS_SECONDS
            self.secrets[:] = [self._token, fresh.access]
        headers = {"Authorization": self._authorization}
        return await self._web.send(method, path, headers=headers, **options)
