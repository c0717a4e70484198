"""Runs the job that the first line of stdin describes, and ends when stdin does.

Each line of stdout is a word and JSON: "running", "succeeded" or "failed" with a `JobReport`, or
"labels" with the next rows of the result.
"""

import json
import math
import os
import sys
import time
from base64 import urlsafe_b64encode
from threading import Thread

from google.protobuf import json_format
from pydantic_core import to_json

from oraclust import wire
from oraclust.client import Client, connect
from oraclust.errors import BudgetExhausted, OraclustError, Unavailable
from oraclust.recovery import ArmOptions, ArmResult, Progress, Result
from oraclust.v1 import job_pb2 as pb

_NICENESS = 10
_ROWS = 4000  # which fit a message, at the longest ids and labels


def main() -> None:
    """Run the job, and report how it ended."""
    order = json.loads(sys.stdin.readline())
    Thread(target=_end_with_the_server, daemon=True).start()
    os.nice(_NICENESS)
    spec, report = json_format.Parse(order["spec"], pb.JobSpec()), pb.JobReport()
    with connect(order["address"], token=order["token"], tls=False, retry_for=math.inf) as client:
        while True:
            try:
                _work(client, order["run"], spec, report)
            except Unavailable:  # the ledger was away from the start
                time.sleep(1)
                continue
            except Exception as error:
                fault = OraclustError(f"the job failed with {type(error).__name__}")
                report.failure.CopyFrom(
                    wire.encode_failure(error if isinstance(error, OraclustError) else fault)
                )
            return _tell("failed" if report.HasField("failure") else "succeeded", report)


def _work(client: Client, name: str, spec: pb.JobSpec, report: pb.JobReport) -> None:
    def on_progress(progress: Progress) -> None:
        report.progress.CopyFrom(pb.Progress(**vars(progress)))
        _tell("running", report)

    options, seed = wire.decode_spec(spec)
    run = client.open_run(name, source=(source := client.usage(name).source))
    given = {**vars(options), "seed": seed, "on_progress": on_progress}
    ids = (points := client.points(source)).ids
    try:
        if isinstance(options, ArmOptions):
            _deliver(ids, run.cluster_arms(ids=ids, **given), report)
        else:
            _deliver(ids, run.recover(points.X, ids=ids, **given), report)
    except BudgetExhausted as error:
        _deliver(ids, error.partial, report)
        raise


def _deliver(ids: list[str], result: Result | ArmResult, report: pb.JobReport) -> None:
    for at in range(0, len(ids), _ROWS):
        part = slice(at, at + _ROWS)
        rows = zip(ids[part], result.labels[part].tolist(), result.origin[part], strict=True)
        _write("labels", to_json(list(rows)))
    report.guarantee.CopyFrom(wire.encode_guarantee(result))
    report.summary, report.seed = str(result.guarantee), result.seed
    if isinstance(result, ArmResult) and result.centers.size <= wire.MAX_NUMBERS:
        report.centers.CopyFrom(wire.encode_array(result.centers))


def _tell(state: str, report: pb.JobReport) -> None:
    document = json_format.MessageToDict(report)
    if report.centers.data:  # protobuf reads only this alphabet cleanly on Python 3.15
        document["centers"]["data"] = urlsafe_b64encode(report.centers.data).decode()
    _write(state, to_json(document))


def _write(word: str, document: bytes) -> None:
    sys.stdout.buffer.write(b"%s %s\n" % (word.encode(), document))
    sys.stdout.buffer.flush()


def _end_with_the_server() -> None:
    os.read(sys.stdin.fileno(), 1)
    os._exit(1)


if __name__ == "__main__":
    main()
