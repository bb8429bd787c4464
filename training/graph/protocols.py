"""Draws libraries widely, so that the model learns no one kind."""

import numpy as np
from numpy.random import Generator

from metabin_rs.simulation import Protocol

LENGTHS = (50, 70, 76, 80, 100, 100, 125, 150, 150, 150, 151, 151, 200, 250, 300)


def log_uniform(rng: Generator, low: float, high: float) -> float:
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def draw_protocol(rng: Generator, kind: str) -> Protocol:
    def sometimes(chance: float, low: float, high: float) -> float:
        return log_uniform(rng, low, high) * (rng.random() < chance)

    # Relatives are hardest to part with short reads, and crowded samples are read with long ones.
    crowded = kind in ("soil", "cut soil", "gut", "deep")
    relatives = kind in ("genera", "close")
    length = int(rng.choice(LENGTHS[1:9] if relatives else LENGTHS[4 * crowded :]))
    insert = rng.uniform(max(190, 1.4 * length), max(440, 2.4 * length))
    biased = rng.random() < {"genera": 0.4, "close": 0.4, "molecules": 1, "mixture": 0.9}.get(
        kind, 0.9 if crowded else 0.7
    )
    # Real tagmented libraries have short inserts of all sizes, many under a read's length. Their
    # depth changes fourfold with G+C, and twofold from one kilobase to the next.
    tagmented = biased and kind != "soil" and rng.random() < 0.25
    noise = (0.25, 0.7) if tagmented else (0.04, 0.9 if kind in ("molecules", "mixture") else 0.3)
    return Protocol(
        read_length=length,
        paired=bool(kind == "soil" or rng.random() < 0.92),
        insert_mean=insert * (0.8 if tagmented else 1),
        insert_sd=insert * (0.4 if tagmented else rng.uniform(0.1, 0.3)),
        error_rate=log_uniform(rng, 0.001 if biased else 0.003, 0.009 if crowded else 0.016),
        error_rise=log_uniform(rng, 1, 30),
        indel_rate=sometimes(*((1, 5e-4, 8e-3) if kind == "ragged" else (0.2, 2e-5, 5e-4))),
        homopolymer_indels=rng.random(),
        gc_bias=(15, 45) if tagmented else (0, rng.uniform(5, 35) * biased),
        gc_optimum=(0.38, 0.6),
        replication=(1, rng.uniform(1.2, 2.5)) if biased else 1,
        depth_noise=log_uniform(rng, *noise) * biased,
        variant_share=(0.02, 0.5) if rng.random() < (0.65 if biased else 0.15) else 0,
        variant_divergence=(0.001 if kind == "deep" else 0.0002, 0.015),
        variant_indels=sometimes(0.5, 0.02, 0.12),
        variants=1 if crowded else int(rng.choice([1, 1, 2])),
        chimeras=sometimes(0.7, 0.001, 0.012 if crowded else 0.03),
        duplicates=sometimes(0.6, 0.01, 0.3),
        adapters=rng.uniform(0.1, 0.4) if tagmented else sometimes(0.5, 0.003, 0.1),
        poly_g=sometimes(0.5, 0.001, 0.05),
        trimmed=sometimes(0.3, 0.1, 0.8),
    )
