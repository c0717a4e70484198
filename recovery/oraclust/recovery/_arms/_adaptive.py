"""The default method, which needs no gap.

1. Find k arms that are proven pairwise different (`_panel`). They name the k true groups.
2. Pull every other arm until it has ruled out all groups but one (`_evidence`).

The result is wrong only if a duel was, or if some arm ruled out its true group. With the risks of a
false refusal, in `_noise`, `_inspection` and here, their shares of δ add up to 1.
"""

import numpy as np

from .._types import Clusters
from ._centres import Centres
from ._evidence import Bets, Evidence
from ._inspection import Inspection, confirm
from ._pacing import reference_pulls, strides
from ._panel import Panel
from ._refusals import too_few_groups
from ._scouting import Scout, noticing
from ._suspects import follow_up
from ._trial import Plan, Trial

_SORTING_RISK = 0.93
_GIVING_UP_RISK = 0.01

_PATIENCE = 8  # the search may cost so many rounds of inspection before one asks if it is in vain
_ROUNDS_FOR_ONE_GROUP = 3


def adaptive(trial: Trial) -> Plan[Clusters]:
    """Return each arm's group."""
    panel = Panel(trial)
    yield from _find_representatives(trial, panel)
    labels = yield from _sort(trial, panel)
    yield from trial.vet_sigma()
    if trial.options.gap is not None:
        yield from confirm(trial, labels)
    return labels


def _find_representatives(trial: Trial, panel: Panel) -> Plan[None]:
    options, scout, doubts = trial.options, Scout(trial, panel), 0
    while len(proven := panel.proven) < options.k:
        trial.representatives = proven
        if options.gap is not None:
            inspection = Inspection(trial, _GIVING_UP_RISK / ((doubts + 1) * (doubts + 2)))
            if trial.samples.pulls.sum() > _PATIENCE * 2**doubts * inspection.first_cost:
                doubts += 1
                if (yield from inspection.find_stray(trial.nearest_labels())) is None:
                    raise too_few_groups(options, proven)
        yield from panel.pull(scout.counts())
    trial.representatives = proven


def _sort(trial: Trial, panel: Panel) -> Plan[Clusters]:
    samples, representatives, k = trial.samples, trial.representatives, trial.options.k
    if k == 1:
        return (yield from _one_group(trial, panel))
    order = trial.led_by(representatives, trial.order)
    bar = np.log(max(len(order) - k, 1) / (_SORTING_RISK * trial.options.delta))
    centres, evidence = Centres(samples, representatives), Evidence(order, k)
    guess = centres.refit()
    trial.noise.aim(guess.centres @ guess.basis.T)
    while True:
        labels: Clusters = guess.scores.argmax(axis=1)
        trial.labels = labels
        owed = np.maximum(bar - evidence.under(labels), 0)
        owed[np.arange(len(labels)), labels] = owed[representatives] = 0
        trial.settled = int(np.sum(~owed.any(axis=1)))

        bets = Bets(guess.centres)
        rates = bets.rates()[labels]
        counts = strides(owed / rates, bar / rates, samples.pulls)
        counts[representatives] = reference_pulls(counts, owed / rates, labels, order)
        counts = np.maximum(counts, follow_up(trial, panel))
        if not counts.any() and len(panel.members) == k:
            return labels
        evidence.add((yield from panel.pull(counts)), guess, bets)
        guess = centres.refit()


def _one_group(trial: Trial, panel: Panel) -> Plan[Clusters]:
    """Nothing needs sorting and no gap is known, so pull enough to show a gap of one sigma."""
    n_arms = len(trial.order)
    counts = np.full(n_arms, np.ceil(noticing(trial.samples.dimension)))
    counts[trial.representatives] *= np.ceil(np.sqrt(n_arms))
    for _ in range(_ROUNDS_FOR_ONE_GROUP):
        yield from panel.pull(counts)
    while (counts := follow_up(trial, panel)).any() or len(panel.members) > 1:
        yield from panel.pull(counts)
    return np.zeros(n_arms, dtype=np.intp)
