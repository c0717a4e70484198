"""A recovery whose oracle is the person at the terminal."""

from collections.abc import Callable, Sequence
from concurrent.futures import Future
from functools import partial
from queue import SimpleQueue
from threading import Thread

from oraclust.client import Client
from oraclust.errors import AssumptionViolated, InvalidInput
from oraclust.recovery import OnProgress, Progress, Result
from oraclust.server.sources import Answer, Rejected

from ._keyboard import LEFT, Keyboard, Request
from ._progress import state_of
from ._prompting import Command, Stopped, prompt, tell
from ._terminal import counted


class Interview:
    """Puts the questions of the `run` on the source `name`, which is `keyboard`."""

    def __init__(self, client: Client, keyboard: Keyboard, name: str, run: str) -> None:
        self._client, self._keyboard, self._name = client, keyboard, name
        self._status = ""
        self._answers: dict[str, str | None] = {}  # of all runs, by item
        self._own: list[str] = []  # the items that this run has asked about, in order
        for entry in client.entries():
            said = entry.outcome in ("bought", "corrected")
            if said and (entry.source, entry.source_version) == (name, keyboard.version):
                self._forget(item := entry.details["question"]["label"])
                if "answer" in entry.details:
                    self._answers[item] = entry.details["answer"]
                    self._own += [item] * (entry.run == run)

    def redo(self, items: Sequence[str]) -> None:
        """Ask about answered items again, and enter what is said as corrections."""
        if unasked := [item for item in items if item not in self._answers]:
            raise InvalidInput(f"you have given no answer about the item {unasked[0]!r}")
        for item in items:
            said = self._hear(f"Item {item}, which you called {self._answers[item]!r}", item)
            if isinstance(said, Command):
                return
            self._client.correct(self._name, item, said, reason="changed at the keyboard")
            self._answers[item] = said

    def conduct(self, recover: Callable[..., Result], on_progress: OnProgress) -> Result:
        """Return what `recover` does. It is called again after each undo, and so resumes.

        Raises:
            Stopped: with the result so far as its `partial`.
        """

        def note(progress: Progress) -> None:
            self._status = f" ({state_of(progress)})"
            on_progress(progress)

        if self._answers:
            tell(
                f"Going on from your {counted(len(self._answers), 'answer')}. To label these "
                "items in another way, name that task with --source."
            )
        while True:
            outcome: Future[Result] = Future()
            if (command := self._attend(partial(recover, on_progress=note), outcome)) is None:
                if isinstance(outcome.exception(), AssumptionViolated):
                    tell("If one of the answers below was a slip, add --redo with its id.")
                return outcome.result()
            if command is Command.QUIT:
                tell("Stopped. The same command goes on from here.")
                stopped = Stopped()
                stopped.partial = getattr(outcome.exception(), "partial", None)
                raise stopped
            self._client.withdraw(self._name, self._own[-1], reason="undone at the keyboard")
            self._forget(self._own[-1])

    def _attend(self, recover: Callable[[], Result], outcome: Future[Result]) -> Command | None:
        """Answer until `outcome` is set. Return the command that cut it short, if one did."""
        requests = self._keyboard.requests = SimpleQueue[Request | None]()
        outcome.add_done_callback(lambda _: requests.put(None))
        Thread(target=_complete, args=(outcome, recover), daemon=True).start()
        command = None
        try:
            for request in iter(requests.get, None):
                command = command or self._answer(request)
                if not request.reply.done():
                    request.reply.set_exception(Rejected(LEFT))
        finally:
            self._keyboard.requests = None
        return command

    def _answer(self, request: Request) -> Command | None:
        """Reply to a request, or return the command that came in the place of an answer."""
        item = str(request.question)
        heading = f"Question {len(self._own) + 1:,}, item {item}{self._status}"
        while (said := self._hear(heading, item)) is Command.UNDO and not self._own:
            tell("There is nothing to undo in this run. --redo changes any answer.")
        if isinstance(said, Command):
            return said
        self._answers[item] = said
        self._own.append(item)
        request.reply.set_result(Answer(said))
        return None

    def _hear(self, heading: str, item: str) -> str | Command | None:
        (cells,) = self._keyboard.shown(item)
        said = prompt(heading, cells, list(dict.fromkeys(filter(None, self._answers.values()))))
        return None if said is Command.SKIP else said

    def _forget(self, item: str) -> None:
        self._answers.pop(item, None)
        if item in self._own:
            self._own.remove(item)


def _complete(outcome: Future[Result], work: Callable[[], Result]) -> None:
    try:
        outcome.set_result(work())
    except Exception as error:
        outcome.set_exception(error)
