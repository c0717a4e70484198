"""`oraclust cancel` and `oraclust correct`."""

from typing import Annotated

from typer import Argument, Option

from oraclust.errors import InvalidInput

from ._connecting import buyer
from ._options import ConfigOption, JsonOption, OwnLedgerOption, ServerOption
from ._terminal import counted, report


def cancel(
    run: Annotated[str, Argument(help="The run's name.")],
    abandon: Annotated[
        bool, Option("--abandon", help="Do not ask the source: charge all that it has as lost.")
    ] = False,
    principal: Annotated[str, Option(metavar="NAME", help="Whose run, if not yours.")] = "",
    server: ServerOption = None,
    config: ConfigOption = None,
    ledger: OwnLedgerOption = None,
    as_json: JsonOption = False,
) -> None:
    """End a run's job, withdraw its pending questions, and release the budget that they hold."""
    with buyer(server, config, ledger) as client:
        done = client.cancel(run, abandon=abandon, principal=principal)
        usage = client.usage(run, principal=principal)
        known = usage.source in {source.name for source in client.sources()}
    trouble = usage.trouble if known else f"no source is named {usage.source!r} any more"
    lines = [f"Withdrew {counted(done.withdrawn, 'question')} at no charge."]
    if done.charged:
        why = "abandoned" if abandon else "too late to withdraw"
        lines.append(f"Charged for {done.charged:,}: {why}.")
    if done.pending:
        lines += [
            f"The source still has {done.pending:,}{trouble and ': '}{trouble.rstrip('.')}.",
            "A running server keeps trying, and collects any answer. --abandon gives them up.",
        ]
    report({"run": run, **done._asdict()}, as_json, *lines)


def correct(
    ids: Annotated[list[str], Argument(metavar="ID [ID]", help="An item, or a pair of them.")],
    source: Annotated[str, Option(metavar="NAME", help="The source whose answer it is.")],
    label: Annotated[str | None, Option(metavar="TEXT", help="The item's right label.")] = None,
    same: Annotated[
        bool | None, Option("--same/--different", help="The right answer about the pair.")
    ] = None,
    cannot_say: Annotated[bool, Option("--cannot-say", help="There is no right answer.")] = False,
    withdraw: Annotated[
        bool, Option("--withdraw", help="Take the answer back, so that it is bought again.")
    ] = False,
    reason: Annotated[str, Option(metavar="TEXT", help="For the audit log.")] = "",
    server: ServerOption = None,
    config: ConfigOption = None,
    ledger: OwnLedgerOption = None,
    as_json: JsonOption = False,
) -> None:
    """Replace or withdraw an answer, for all runs, by a new entry in the audit log."""
    if (label is not None) + (same is not None) + cannot_say + withdraw != 1:
        raise InvalidInput("give one of --label, --same, --different, --cannot-say and --withdraw")
    if len(ids) not in ([1] if label is not None else [2] if same is not None else [1, 2]):
        raise InvalidInput("--label takes one id, --same and --different two, and the rest either")
    if label is not None and not (label := label.strip()):
        raise InvalidInput("--label is empty. For no label, give --cannot-say.")
    about = ids[0] if len(ids) == 1 else (ids[0], ids[1])
    with buyer(server, config, ledger) as client:
        if withdraw:
            client.withdraw(source, about, reason=reason)
        else:
            client.correct(source, about, same if label is None else label, reason=reason)
    report(
        {"source": source, "ids": ids, "withdrawn": withdraw},
        as_json,
        f"{'Withdrew' if withdraw else 'Replaced'} the answer about {' and '.join(ids)}.",
        "Labels that were delivered stay as they are: recover again, for a fresh check.",
    )
