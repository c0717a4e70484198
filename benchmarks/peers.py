"""Two outside peers of the certified mode. Each gets an advantage that only hindsight gives."""

import warnings

import numpy as np
from BARGAIN import BARGAIN_A
from BARGAIN.models.AbstractModels import Oracle, Proxy
from scipy.spatial.distance import pdist
from scipy.special import softmax
from skactiveml.classifier import SklearnClassifier
from skactiveml.pool import UncertaintySampling
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.kernel_ridge import KernelRidge

from .figure import timed
from .sets import Data

warnings.filterwarnings("ignore", "The number of unique classes")  # in the first few rounds


class RidgeVotes(ClassifierMixin, BaseEstimator):
    """Kernel ridge regression on one-hot labels, as in oraclust's own first model."""

    def __init__(self, gamma: float) -> None:
        self.gamma = gamma

    def fit(self, X, y):
        self.classes_, codes = np.unique(y, return_inverse=True)
        ridge = KernelRidge(0.02, kernel="rbf", gamma=self.gamma)
        self.ridge_ = ridge.fit(X, np.eye(len(self.classes_))[codes])
        return self

    def predict_proba(self, X):
        return softmax(6 * self.ridge_.predict(X).reshape(len(X), -1), axis=1)

    def predict(self, X):
        return self.classes_[self.predict_proba(X).argmax(axis=1)]


def bargain(data: Data, max_error: float, seed: int) -> tuple[int, float]:
    """Return BARGAIN's queries and seconds, at the best size of its model's random training set."""
    best, size = (len(data[1]), 0.0), 50
    while size < min(best[0], 0.8 * len(data[1])):
        best, size = min(best, timed(_cascade, data, max_error, size, seed)), int(1.6 * size)
    return best


def uncertainty_sampling(data: Data, max_error: float, seed: int) -> int:
    """Return the queries after which scikit-activeml's labels are first truly within the error."""
    X, truth = data
    model = SklearnClassifier(_model(X), classes=np.unique(truth), missing_label=-1, random_state=0)
    sampler = UncertaintySampling("margin_sampling", missing_label=-1, random_state=seed)
    labels, rows = np.full(len(X), -1), np.random.default_rng(seed).permutation(len(X))[:20]
    while True:
        labels[rows] = truth[rows]
        asked = labels >= 0
        model.fit(X[asked], labels[asked])
        if np.sum(model.predict(X) != truth, where=~asked) <= max_error * len(X):
            return int(asked.sum())
        count = min(max(6, asked.sum() // 10), (~asked).sum())
        rows = sampler.query(X, labels, model, fit_clf=False, batch_size=int(count))


def _model(X) -> RidgeVotes:
    sample = np.random.default_rng(0).permutation(X)[:1000]
    return RidgeVotes(3 / np.median(pdist(sample, "sqeuclidean")))


def _cascade(data: Data, max_error: float, size: int, seed: int) -> int:
    X, truth = data
    taught, rest = np.split(np.random.default_rng(seed).permutation(len(X)), [size])
    model = _model(X).fit(X[taught], truth[taught])
    chances = model.predict_proba(X)
    guesses = model.classes_[chances.argmax(axis=1)]
    margins = np.ptp(np.sort(chances)[:, -2:], axis=1)

    proxy, oracle = Proxy(verbose=False, max_workers=1), Oracle(verbose=False, max_workers=1)
    proxy.proxy_func = lambda row: (guesses[row], margins[row])
    oracle.oracle_func = lambda row, guess: (truth[row] == guess, truth[row])
    target = 1 - max_error * len(X) / len(rest)
    cascade = BARGAIN_A(proxy, oracle, target, delta=0.05, verbose=False, seed=seed)
    return size + sum(cascade.process(rest, return_oracle_usage=True)[1])
