"""The three ways to configure arms."""

from pathlib import Path
from typing import Self

import numpy as np
from pydantic import Field, NonNegativeInt, PositiveInt, model_validator

from oraclust.errors import InvalidInput
from oraclust.recovery import datasets
from oraclust.tables import (
    Table,
    choose_features,
    read_array,
    read_features,
    read_finite,
    read_table,
)

from .._settings import SourceSettings
from .._source import Source
from ._arms import Floats
from ._logged import LoggedArms
from ._simulated import Noise, SimulatedArms

_MOST_GENERATED = 10**8  # numbers in all the means
_SHORTEST_COUNT = 5  # fewer rows may rise by chance

_NOISE = {"noise", "sigma", "covariance"}
_KEYS = {  # by the key that selects a way: those that it needs, and those that it may have
    "arms": ({"groups", "dimension", "gap"}, {"sizes", *_NOISE}),
    "means": (set(), {"id_column", "features", *_NOISE}),
    "observations": ({"id_column"}, {"features", "shuffle"}),
}


class BanditSettings(SourceSettings):
    """`kind = "bandit"`."""

    arms: PositiveInt = 1
    groups: PositiveInt = 1
    dimension: PositiveInt = 1
    gap: float = 1.0
    sizes: list[PositiveInt] | None = None

    means: Path | None = None
    observations: Path | None = None
    id_column: str | None = None
    features: list[str] | None = None
    shuffle: bool = True

    noise: Noise = "gaussian"
    sigma: float = Field(default=1.0, ge=0, allow_inf_nan=False)
    covariance: Path | None = None
    seed: NonNegativeInt = 0

    @model_validator(mode="after")
    def _is_one_way(self) -> Self:
        given = self.model_fields_set - {"seed", *SourceSettings.model_fields}
        if len(ways := given & _KEYS.keys()) != 1:
            raise InvalidInput("give exactly one of arms, means and observations")
        needed, allowed = _KEYS[way := ways.pop()]
        if missing := needed - given:
            raise InvalidInput(f"{way} needs {' and '.join(sorted(missing))} too")
        if extra := given - {way, *needed, *allowed}:
            raise InvalidInput(f"{min(extra)} does not go with {way}")
        if self.covariance and (self.noise != "gaussian" or "sigma" in given):
            raise InvalidInput("covariance is for Gaussian noise, in the place of sigma")
        if self.noise == "bernoulli" and "sigma" in given:
            raise InvalidInput("Bernoulli noise has no sigma: the means fix it")
        if self.arms * self.dimension > _MOST_GENERATED:
            raise InvalidInput(f"arms times dimension may be {_MOST_GENERATED:,}")
        return self

    def open(self, folder: Path) -> Source:
        source = self._logged(folder) if self.observations else self._simulated(folder)
        source.price, source.id_column = self.price, self.id_column
        return source

    def _logged(self, folder: Path) -> Source:
        assert self.observations
        assert self.id_column is not None
        table = read_table(folder / self.observations)
        seed = self.seed if self.shuffle else None
        return LoggedArms(table.keys(self.id_column), self._vectors(table), seed)

    def _simulated(self, folder: Path) -> Source:
        if self.means:
            table = read_table(folder / self.means)
            ids, means = table.ids(self.id_column or table.find("id")), self._vectors(table)
        else:
            shape = self.arms, self.dimension, self.groups
            means, _ = datasets.arms(*shape, gap=self.gap, sizes=self.sizes, seed=self.seed)
            ids = list(map(str, range(self.arms)))
            if self.noise == "bernoulli":
                means += 0.5
        covariance = read_array(folder / self.covariance) if self.covariance else None
        return SimulatedArms(ids, means, self.noise, self.sigma, covariance, self.seed)

    def _vectors(self, table: Table) -> Floats:
        features = choose_features(table, self.features, [self.id_column]).columns
        vectors = read_finite(table, features).astype(np.float64)
        if not self.features and len(vectors) >= _SHORTEST_COUNT:
            counts = (np.diff(vectors, axis=0) > 0).all(axis=0) & (vectors % 1 == 0).all(axis=0)
            if counts.any():
                name = read_features(table, features).names[counts.argmax()]
                raise InvalidInput(
                    f"the column {name!r} of {table.name} counts upwards, as "
                    "an id or a time would. Name it as id_column, or list the measured columns "
                    "as features."
                )
        return vectors
