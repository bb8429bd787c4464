"""Zero-inflated negative binomial regression, by maximum likelihood."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize
from scipy.special import digamma, expit, gammaln

from ..graph.arrays import Doubles

# Coefficients stay within this, since those of the zeros have no best value if none is in excess.
_LIMIT = 30.0
# Past e^10, a shape is as good as Poisson's.
_LOG_SHAPE_LIMIT = 10.0


@dataclass(frozen=True)
class Zinb:
    """A count is 0 with chance expit(x @ zeros), and else has the mean exp(x @ means)."""

    means: Doubles
    zeros: Doubles
    shape: float
    """The variance of such a count is mean + mean^2 / shape."""
    log_likelihood: float


def fit(design: Doubles, counts: Doubles) -> Zinb:
    """The first column of `design` is all ones, and the others are of about unit scale."""
    width, seen = design.shape[1], counts > 0
    start = np.zeros(2 * width + 1)
    start[:width] = np.linalg.lstsq(design, np.log(counts + 0.1))[0]
    start[width] = -1
    best = minimize(
        _loss,
        start,
        (design[~seen], design[seen], counts[seen]),
        "L-BFGS-B",
        jac=True,
        bounds=[(-_LIMIT, _LIMIT)] * (2 * width) + [(-_LOG_SHAPE_LIMIT, _LOG_SHAPE_LIMIT)],
        options={"ftol": 1e-11, "gtol": 1e-7, "maxiter": 300},
    )
    means, zeros, shape = best.x[:width], best.x[width:-1], float(np.exp(best.x[-1]))
    return Zinb(means, zeros, shape, -float(best.fun) * len(counts))


def _loss(values: Doubles, empty: Doubles, seen: Doubles, counts: Doubles) -> tuple[float, Doubles]:
    """The mean negative log-likelihood and its gradient, for rows with no count and with one."""
    means, zeros = np.split(values[:-1], 2)
    log_shape, shape = values[-1], np.exp(values[-1])

    # With p = shape / (shape + mean), a negative binomial is 0 with chance p^shape.
    linear, inflation = empty @ means - log_shape, empty @ zeros
    log_p = -np.logaddexp(0, linear)
    either = np.logaddexp(inflation, shape * log_p)
    total = np.sum(either - np.logaddexp(0, inflation))
    plain, q = np.exp(shape * log_p - either), expit(linear)
    by_means = empty.T @ (-plain * shape * q)
    by_zeros = empty.T @ (1 - plain - expit(inflation))
    by_shape = np.sum(plain * (log_p + q))

    linear, inflation = seen @ means - log_shape, seen @ zeros
    log_p, q = -np.logaddexp(0, linear), expit(linear)
    total += np.sum(gammaln(counts + shape) - gammaln(shape) - gammaln(counts + 1))
    total += np.sum((shape + counts) * log_p + counts * linear - np.logaddexp(0, inflation))
    residuals = counts - (shape + counts) * q
    by_means += seen.T @ residuals
    by_zeros -= seen.T @ expit(inflation)
    by_shape += np.sum(digamma(counts + shape) - digamma(shape) + log_p - residuals / shape)

    rows = len(empty) + len(seen)
    return -total / rows, -np.concatenate([by_means, by_zeros, [by_shape * shape]]) / rows
