"""A real Label Studio, and a script that annotates through its API."""

import os
import secrets
import subprocess
import time
from contextlib import contextmanager, suppress

import httpx

from tests.processes import free_address

TOKEN, USER, PASSWORD = secrets.token_hex(20), "annotator@example.com", secrets.token_hex(8)
OFFLINE = {
    "COLLECT_ANALYTICS": "false",
    "LATEST_VERSION_CHECK": "false",
    "SENTRY_DSN": "",
    "FRONTEND_SENTRY_DSN": "",
    "FEATURE_FLAGS_OFFLINE": "true",
}


@contextmanager
def started(folder):
    host, port = free_address().split(":")
    command = f"""start --no-browser --internal-host {host} --port {port} --username {USER}
        --password {PASSWORD} --user-token {TOKEN} --enable-legacy-api-token""".split()
    environment = os.environ | OFFLINE | {"LABEL_STUDIO_BASE_DATA_DIR": str(folder)}
    options = {"headers": {"Authorization": f"Token {TOKEN}"}, "timeout": 60, "trust_env": False}
    with (
        (folder / "log").open("w") as log,
        subprocess.Popen(
            [os.environ["LABEL_STUDIO"], *command], env=environment, stdout=log, stderr=log
        ) as process,
        httpx.Client(base_url=f"http://{host}:{port}", **options) as http,
    ):
        try:
            while process.poll() is None and not _healthy(http):
                time.sleep(0.5)
            yield Studio(http)
        finally:
            process.kill()


def _healthy(http):
    with suppress(httpx.TransportError):
        return http.get("/health").is_success


class Studio:
    def __init__(self, http):
        self.http, self.url = http, str(http.base_url)

    def call(self, method, path, **options):
        return self.http.request(method, path, **options).raise_for_status().json()

    def projects(self, title):
        found = self.call("GET", "/api/projects/", params={"title": title})["results"]
        return [project["id"] for project in found]

    def tasks(self, title):
        params = {"fields": "all", "page_size": 10_000}
        pages = (
            self.call("GET", "/api/tasks/", params=params | {"project": p})
            for p in self.projects(title)
        )
        return [task for page in pages for task in page["tasks"]]

    def annotate(self, task, choice, control="oraclust_answer"):
        """Choose a label, or for `None` skip the task."""
        part = {"from_name": control, "to_name": "text", "type": "choices"}
        result = [part | {"value": {"choices": [choice]}}] if choice else []
        body = {"result": result, "was_cancelled": not choice}
        self.call("POST", f"/api/tasks/{task['id']}/annotations/", json=body)

    def work(self, title, most=None):
        """Annotate open tasks, whose texts end with their label. Return how many."""
        tasks = [task for task in self.tasks(title) if not task["annotations"]][:most]
        for task in tasks:
            said = [text.split()[-1] for name, text in task["data"].items() if "text" in name]
            pair = "Same" if len(set(said)) == 1 else "Different"
            self.annotate(task, said[0] if len(said) == 1 else pair)
        return len(tasks)
