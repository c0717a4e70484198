"""A vendor that keeps oraclust's HTTP contract (docs/sources.md): python vendor.py [PORT]

Replace `work` with your own. The rest is what makes a retry safe: one row for each key, written
before the reply, and never replaced.
"""

import json
import sqlite3
import sys
import time
import weakref
from http.server import BaseHTTPRequestHandler, HTTPServer
from typing import Any


def work(question: dict[str, Any], labels: list[str]) -> str | bool | None:
    """Label each item with the first label that it mentions. `None` is "cannot say"."""
    texts = [" ".join(item.values()).lower() for item in question["items"]]
    found = [next((x for x in labels if str(x).lower() in text), None) for text in texts]
    if None in found:
        return None
    return found[0] if question["kind"] == "label" else found[0] == found[1]


class Vendor:
    """Each answer is ready `delay` seconds after its question came."""

    def __init__(self, path: str, delay: float) -> None:
        self.delay, self.jobs = delay, sqlite3.connect(path, check_same_thread=False)
        weakref.finalize(self, self.jobs.close)
        self.jobs.execute("CREATE TABLE IF NOT EXISTS jobs (key PRIMARY KEY, answer, ready)")

    def handle(self, path: str, body: dict[str, Any]) -> dict[str, Any]:
        """Return the reply to a call."""
        keys, now = body.get("keys") or [q["key"] for q in body["questions"]], time.time()
        with self.jobs:
            for question in body["questions"] if path == "/questions" else []:
                answer = json.dumps(work(question, body["labels"] or []))
                job = question["key"], answer, now + self.delay
                self.jobs.execute("INSERT OR IGNORE INTO jobs VALUES (?, ?, ?)", job)
            for key in keys if path == "/cancel" else []:  # a row with no answer bars its key
                self.jobs.execute("DELETE FROM jobs WHERE key = ? AND ready > ?", (key, now))
                self.jobs.execute("INSERT OR IGNORE INTO jobs VALUES (?, NULL, 0)", (key,))
        return {"replies": [reply for key in keys if (reply := self._reply(key, now))]}

    def _reply(self, key: str, now: float) -> dict[str, Any] | None:
        match self.jobs.execute("SELECT answer, ready FROM jobs WHERE key = ?", (key,)).fetchone():
            case (None, _):
                return {"key": key, "status": "failed", "reason": "cancelled"}
            case (answer, ready) if ready <= now:
                return {"key": key, "status": "answered", "answer": json.loads(answer)}
            case (_, _):
                return {"key": key, "status": "pending"}
        return None


def server(vendor: Vendor, port: int) -> HTTPServer:
    """Return a server on this machine's loopback address."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            reply = json.dumps(vendor.handle(self.path, body)).encode()
            self.send_response(200)
            self.send_header("Content-Type", "application/json")
            self.end_headers()
            self.wfile.write(reply)

    return HTTPServer(("127.0.0.1", port), Handler)


if __name__ == "__main__":
    server(Vendor("vendor.db", delay=1), int(sys.argv[1]) if sys.argv[1:] else 8700).serve_forever()
