"""Fits networks to examples, with JAX and Optax."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import optax
from numpy.typing import NDArray
from scipy.linalg import block_diag

from metabin_rs.methods.graph.arrays import floats
from metabin_rs.methods.graph.model import ANSWER, OUTPUTS
from metabin_rs.methods.graph.model.network import Network

from .examples import Choices, Judgements

Layers = list[jax.Array]
Batch = tuple[NDArray[Any], ...]
"""The features by example, option and column, and then what the loss needs."""

# Steps are taken so many at a time.
STRIDE = 50
# Noise added to the library's features, in standard deviations. They name a community outright.
LIBRARY_BLUR = {"library_read_length": 0.7, "library_error_rate": 1.0, "library_paired_share": 1.0}
OTHER_LIBRARY_BLUR = 0.4
# For each amount that the judge gives: how much it counts, the error within which its cost is a
# square, and the quantile sought.
JUDGED = {
    "purity": (1.5, 0.3, 0.45),
    "least_purity": (2.0, 0.1, 0.125),
    "share": (0.7, 0.5, 0.5),
    "depth": (10.0, 0.05, 0.5),
    "size": (8.0, 0.05, 0.5),
}


@dataclass(frozen=True)
class Recipe:
    hidden: tuple[int, ...]
    steps: int
    batch: int = 384
    blur: float = 0.07
    """Noise added to the features, in standard deviations. Without it a network learns the few
    large clusters of each community by heart."""
    decay: float = 0.15
    members: int = 1
    """The network is the mean of so many fits."""


def _forward(layers: Layers, values: jax.Array) -> jax.Array:
    for depth, layer in enumerate(layers):
        values = (jax.nn.relu(values) if depth else values) @ layer[:-1] + layer[-1]
    return values


def _choice_loss(outputs: jax.Array, species: jax.Array, due: jax.Array) -> jax.Array:
    """The cross-entropy over the options' species and none."""
    odds = jnp.exp(jnp.clip(outputs[..., 0], -30, 30)) * (species >= 0)
    alike = species[:, :, None] == species[:, None, :]
    right = due / alike.sum(axis=2) * jnp.log((alike * odds[:, None, :]).sum(axis=2) + 1e-20)
    return jnp.mean(jnp.log1p(odds.sum(axis=1)) - jnp.where(species >= 0, right, 0).sum(axis=1))


def _judge_loss(outputs: jax.Array, truth: jax.Array) -> jax.Array:
    """Near the pinball loss for amounts, so that each is a quantile; else the cross-entropy."""
    total = jnp.zeros(())
    for column, name in enumerate(OUTPUTS["judge"]):
        said, wanted = outputs[:, 0, column], jnp.nan_to_num(truth[:, column])
        if name in JUDGED:
            weight, within, quantile = JUDGED[name]
            tilt = 2 * jnp.where(said < wanted, quantile, 1 - quantile)
            cost = weight * tilt * optax.huber_loss(said, wanted, delta=within) / within
        else:
            cost = optax.sigmoid_binary_cross_entropy(said, wanted > 0)
        total += jnp.mean(cost * ~jnp.isnan(truth[:, column]))
    return total


def fit(examples: Sequence[Choices | Judgements], recipe: Recipe) -> Network:
    names, features = examples[0].names, np.concatenate([part.features for part in examples])
    weight = np.concatenate([part.weight for part in examples]).astype(np.float64)
    if choices := [part for part in examples if isinstance(part, Choices)]:
        sizes, species, due = (
            np.concatenate([getattr(part, name) for part in choices])
            for name in ("sizes", "species", "due")
        )
        starts, options = np.cumsum(sizes) - sizes, np.arange(sizes.max())

        def batch(chosen: NDArray[np.intp]) -> Batch:
            present = options < sizes[chosen][..., None]
            rows = starts[chosen][..., None] + options * present
            return features[rows], np.where(present, species[rows], -1), due[rows]

        return _fit(names, ANSWER, batch, weight, _choice_loss, recipe)
    known = [part.truth for part in examples if isinstance(part, Judgements)]
    truth = np.concatenate([np.stack([part[n] for n in OUTPUTS["judge"]], 1) for part in known])
    return _fit(
        names,
        OUTPUTS["judge"],
        lambda at: (features[at[..., None]], truth[at]),
        weight,
        _judge_loss,
        recipe,
    )


def _fit(
    names: tuple[str, ...],
    outputs: tuple[str, ...],
    batch: Callable[[NDArray[np.intp]], Batch],
    weight: NDArray[np.float64],
    loss: Callable[..., jax.Array],
    recipe: Recipe,
) -> Network:
    rng, running = np.random.default_rng(0), np.cumsum(weight)
    # Examples are drawn in proportion to their weights.
    drawn = np.searchsorted(running, np.sort(rng.random(2_000_000)) * running[-1])

    def draw(*shape: int) -> Batch:
        return batch(drawn[rng.integers(len(drawn), size=shape)])

    sample = draw(60_000)[0].reshape(-1, len(names))
    limits = floats(np.quantile(sample, [0.0001, 0.9999], axis=0))
    mean, scale = sample.mean(axis=0), sample.std(axis=0) + np.float32(1e-4)
    blur = [
        LIBRARY_BLUR.get(n, OTHER_LIBRARY_BLUR) if "library" in n else recipe.blur for n in names
    ]
    noise = jnp.asarray(
        floats(blur) * rng.standard_normal((16 * recipe.batch, 1, len(names)), np.float32)
    )
    rates = optax.warmup_cosine_decay_schedule(0, 5e-3, 100, recipe.steps)
    optimiser = optax.adamw(rates, b2=0.99, weight_decay=recipe.decay)

    def step(state: tuple[Layers, Any], given: tuple[jax.Array, ...]) -> tuple[Any, None]:
        (layers, moments), (at, values, *truth) = state, given
        values = (jnp.clip(values, *limits) - mean) / scale
        values += jax.lax.dynamic_slice_in_dim(noise, at, recipe.batch)
        slopes = jax.grad(lambda layers: loss(_forward(layers, values), *truth))(layers)
        changes, moments = optimiser.update(slopes, moments, layers)
        return (optax.apply_updates(layers, changes), moments), None

    stride = jax.jit(lambda state, given: jax.lax.scan(step, state, given)[0])
    members = []
    for _ in range(recipe.members):
        widths = pairwise((len(names), *recipe.hidden, len(outputs)))
        layers = [jnp.asarray(floats(rng.normal(0, a**-0.5, (a + 1, b)))) for a, b in widths]
        state = layers, optimiser.init(layers)
        for _ in range(recipe.steps // STRIDE):
            offsets = rng.integers(15 * recipe.batch, size=STRIDE)
            state = jax.block_until_ready(stride(state, (offsets, *draw(STRIDE, recipe.batch))))
        first, *rest = map(np.array, state[0])
        first[:-1] /= scale[:, None]
        first[-1] -= mean @ first[:-1]
        members.append(
            Network(names, outputs, limits.T.copy(), [x.T.copy() for x in (first, *rest)])
        )
    return mean_of(members)


def mean_of(networks: Sequence[Network]) -> Network:
    """One wider network, whose outputs are the means of theirs."""
    first, *middle, last = zip(*(network.layers for network in networks), strict=True)
    layers = [np.vstack(first)]
    for parts in middle:
        weights, biases = [part[:, :-1] for part in parts], [part[:, -1:] for part in parts]
        layers.append(np.hstack([block_diag(*weights), np.vstack(biases)]))
    layers.append(np.hstack([*(part[:, :-1] for part in last), sum(p[:, -1:] for p in last)]))
    layers[-1] /= len(networks)
    limits = floats(np.mean([network.limits for network in networks], axis=0))
    return replace(networks[0], limits=limits, layers=layers)
