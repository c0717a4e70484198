"""Real HTTP servers on loopback: the example vendor, and one that talks like a chat model."""

import json
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

from examples.vendor import Vendor
from oraclust.client import connect
from oraclust.server import serve_in_background

TICKETS = {"a": "billing", "b": "outage", "c": "billing", "d": "other"}
LABELS = ["billing", "outage", "other"]


class Response(NamedTuple):
    status: int
    body: object = ""
    headers: tuple = ()


@contextmanager
def running(server):
    with server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def serving(respond):
    """`respond(path, body, headers)` gives a document, a `Response`, or `None` to hang up."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            text = self.rfile.read(size := int(self.headers["Content-Length"] or 0))
            if len(text) < size:  # its sender was killed
                return
            body = json.loads(text or "{}")
            if (reply := respond(self.path, body, self.headers)) is None:
                return
            status, body, headers = reply if isinstance(reply, Response) else Response(200, reply)
            with suppress(ConnectionError):
                self.send_response(status)
                for header in headers:
                    self.send_header(*header)
                self.end_headers()
                self.wfile.write((body if isinstance(body, str) else json.dumps(body)).encode())

        do_GET = do_POST

        def log_message(self, *_):
            pass

    class Server(ThreadingHTTPServer):
        request_queue_size = 100

    return running(Server(("127.0.0.1", 0), Handler))


class CountingVendor(Vendor):
    """The example vendor, for many threads, with a record of its calls."""

    def __init__(self, delay=0):
        super().__init__(":memory:", delay)
        self.calls, self._lock = [], threading.Lock()

    def __call__(self, path, body, headers=None):
        with self._lock:
            self.calls.append((path, body))
            return self.handle(path, body)

    def billed(self):
        with self._lock:
            return {
                key for (key,) in self.jobs.execute("SELECT key FROM jobs WHERE answer NOTNULL")
            }

    def finish(self):
        with self._lock, self.jobs:
            self.jobs.execute("UPDATE jobs SET ready = 0")


def chat(path, body, headers=None):
    """Label each quoted item by the label that it mentions."""
    if path.endswith("/models"):
        return {"data": [{"id": "tiny"}]}
    said = [
        next(label for label in LABELS if label in json.loads(line[line.index('"') :]))
        for line in body["messages"][-1]["content"].splitlines()
        if '"' in line
    ]
    fields = ["label"] if len(said) == 1 else ["first", "second"]
    return completion(json.dumps(dict(zip(fields, said, strict=True))))


def completion(content, finish_reason="stop", tokens=(100, 5)):
    usage = dict(zip(["prompt_tokens", "completion_tokens"], tokens, strict=False)) or None
    choice = {"message": {"content": content}, "finish_reason": finish_reason}
    return {"id": "chat-1", "model": "tiny-1", "choices": [choice], "usage": usage}


def tickets(folder, labels=TICKETS):
    """Write a file of items, and return the keys that every source of shown items needs."""
    rows = [
        f"{item},about {label},hidden-{item},{n}\n"
        for n, (item, label) in enumerate(labels.items())
    ]
    (path := folder / "tickets.csv").write_text("id,text,private,x\n" + "".join(rows))
    return {"items": str(path), "id_column": "id", "show": ["text"], "labels": LABELS}


def http_settings(folder, url, labels=TICKETS, **more):
    own = {"kind": "http", "url": url, "price": "0.10", "poll_every": 0.05}
    return tickets(folder, labels) | own | more


def llm_settings(folder, url, labels=TICKETS, **more):
    own = {"kind": "llm", "url": f"{url}/v1", "model": "tiny", "prompt": "Topic of {text}"}
    prices = {"input_price": "2.50", "output_price": "10", "max_output_tokens": 20}
    return tickets(folder, labels) | own | prices | more


def ledger_in(folder):
    return f"sqlite:///{folder}/oraclust.db"


@contextmanager
def opened(folder, settings, **overrides):
    """Yield a client and the run "run" on the source "s"."""
    config = {"ledger": ledger_in(folder), "sources": {"s": settings}}
    with (
        serve_in_background(config, **overrides) as server,
        connect(server.address, retry_for=0) as client,
    ):
        yield client, client.open_run("run", source="s", max_cost=1000)


@contextmanager
def buying(folder, respond, **settings):
    """Like `opened`, on an `http` source whose vendor is `respond`."""
    with serving(respond) as url, opened(folder, http_settings(folder, url, **settings)) as both:
        yield both


def configure(folder, settings, listen="127.0.0.1:0", **top):
    """Write an oraclust.toml with the source "s"."""
    first, second = (
        "".join(
            f"{key} = {json.dumps(value)}\n" for key, value in table.items() if value is not None
        )
        for table in [{"listen": listen, **top}, settings]
    )
    (folder / "oraclust.toml").write_text(f"{first}[sources.s]\n{second}")
