"""Draws communities and protocols widely, so that the model learns no one kind of library."""

from collections import Counter

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from metabin_rs.simulation import Genome, Protocol

from .genomes import Source

# The kind of each community. To save time most have their genomes cut down to fit in `BASES`.
# Those of whole genomes show how far apart the halves of one chromosome can lie.
KINDS = ("sisters", "small", "diverse", "sisters", "few", "small", "sisters", "diverse") * 6
KINDS += ("whole", "whole", "whole", "small") * 6
# A crowd is a few genera in long pieces: only long clusters tell such relatives apart.
KINDS += ("crowd",) * 24
BASES = {"sisters": 450e6, "diverse": 400e6, "few": 200e6, "whole": 330e6, "crowd": 550e6}
LENGTHS = (50, 70, 76, 80, 100, 100, 125, 150, 150, 151, 200, 250, 300)


def _log_uniform(rng: Generator, low: float, high: float) -> float:
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def _protocol(rng: Generator, kind: str) -> Protocol:
    def sometimes(chance: float, low: float, high: float) -> float:
        return _log_uniform(rng, low, high) * (rng.random() < chance)

    # Relatives are hardest to part with short reads, so crowds have more of those.
    length = int(rng.choice(LENGTHS[1:8] if kind == "crowd" else LENGTHS))
    insert = rng.uniform(max(190, 1.4 * length), max(420, 2.4 * length))
    biased = kind == "small" or rng.random() < (0.4 if kind == "crowd" else 0.62)
    noisiest = 0.9 if kind == "small" else 0.3
    return Protocol(
        read_length=length,
        paired=bool(rng.random() < 0.92),
        insert_mean=insert,
        insert_sd=insert * rng.uniform(0.1, 0.3),
        error_rate=_log_uniform(rng, 0.001 if biased else 0.003, 0.016),
        error_rise=_log_uniform(rng, 1, 30),
        gc_bias=(0, rng.uniform(5, 35)) if biased else 0,
        gc_optimum=(0.38, 0.6),
        replication=(1, rng.uniform(1.2, 2.5)) if biased else 1,
        depth_noise=_log_uniform(rng, 0.04, noisiest) * biased,
        variant_share=(0.02, 0.5) if rng.random() < (0.55 if biased else 0.15) else 0,
        variant_divergence=(0.0002, 0.015),
        variants=int(rng.choice([1, 1, 2])),
        chimeras=sometimes(0.6, 0.001, 0.015),
        duplicates=sometimes(0.6, 0.01, 0.3),
        adapters=sometimes(0.5, 0.003, 0.1),
        poly_g=sometimes(0.5, 0.001, 0.05),
        trimmed=sometimes(0.3, 0.1, 0.8),
    )


def _members(rng: Generator, sources: list[Source], kind: str) -> list[Source]:
    sizes = Counter(genus for genus, _ in {(s.genus, s.species) for s in sources})
    large = sorted(genus for genus, size in sizes.items() if size > 1)
    genera, strangers = {
        "sisters": (rng.integers(2, 6), rng.integers(0, 4)),
        "diverse": (rng.integers(0, 3), rng.integers(10, 32)),
        "few": (rng.integers(0, 2), rng.integers(1, 5)),
        "small": (rng.integers(0, 2), rng.integers(2, 12)),
        "crowd": (3, 0),
    }["few" if kind == "whole" else kind]
    strangers += kind == "whole"
    chosen = [sources[i] for i in rng.choice(len(sources), strangers, replace=False)]
    for genus in rng.choice(large, genera, replace=False):
        relatives = [source for source in sources if source.genus == genus]
        most = rng.integers(3, 9) if kind in ("sisters", "crowd") else 3
        chosen += [relatives[i] for i in rng.permutation(len(relatives))[:most]]
    return list({id(source): source for source in chosen}.values())


def _depths(rng: Generator, count: int, kind: str) -> NDArray[np.float64]:
    if kind == "small":
        return np.exp(rng.uniform(np.log(5), np.log(900), count))
    if kind == "whole":
        return np.exp(rng.uniform(np.log(3), np.log(25), count))
    if kind == "few":
        return np.exp(rng.uniform(np.log(5), np.log(rng.choice([60, 600])), count))
    if kind == "diverse" or rng.random() < 0.3:
        return _log_uniform(rng, 4, 14) * rng.lognormal(0, rng.uniform(0.5, 1.2), count)
    # Relatives at equal depths are the hardest case, which a continuous draw would never give.
    steps = rng.choice([1, 1, 3, 4, 8])
    return rng.uniform(9, 22) * np.round(steps ** (rng.random(count) ** 2))


def _strain(rng: Generator, pieces: list[bytes], donor: bytes) -> list[bytes]:
    """A relative of the same species: unevenly diverged, with some stretches replaced."""
    divergence, replaced, stretch = rng.uniform(0.002, 0.025), rng.uniform(0.02, 0.1), 6000
    strain = []
    for piece in pieces:
        bases = np.frombuffer(piece, np.uint8).copy()
        for start in range(0, len(bases), stretch):
            part = bases[start : start + stretch]
            if rng.random() < replaced:
                part[:] = np.frombuffer(
                    donor, np.uint8, len(part), rng.integers(len(donor) - stretch)
                )
            changes = rng.integers(
                len(part), size=int(len(part) * divergence * rng.gamma(2, 2 / 3))
            )
            part[changes] = rng.choice(np.frombuffer(b"ACGT", np.uint8), len(changes))
        strain.append(bases.tobytes())
    return strain


def _molecule(rng: Generator, source: Source) -> list[bytes]:
    """A stretch the size of a virus or an organelle, at times with a long repeat."""
    whole = max(source.sequences, key=len)
    length = min(int(_log_uniform(rng, 3_000, 200_000)), len(whole) - 1)
    start = rng.integers(len(whole) - length)
    piece = whole[start : start + length]
    return [
        piece + piece[length // 2 :][: int(length * rng.uniform(0, 0.2) * (rng.random() < 0.3))]
    ]


def draw(sources: list[Source], index: int) -> tuple[list[Genome], Protocol]:
    """Community number `index`."""
    rng, kind = np.random.default_rng([2012, index]), KINDS[index]
    protocol, members = _protocol(rng, kind), _members(rng, sources, kind)
    depths = _depths(rng, len(members), kind)
    if kind == "small":
        parts = [_molecule(rng, member) for member in members]
    else:
        share, start = BASES[kind] / (depths @ [len(m) for m in members]), rng.random()
        parts = [member.part(start, share) for member in members]
    samples = 1 if rng.random() < 0.78 else rng.integers(2, 7)
    evenness = _log_uniform(rng, 0.5, 8)
    genomes = []
    for member, pieces, depth in zip(members, parts, depths, strict=True):
        strains = [pieces]
        if kind != "small" and rng.random() < (0.3 if kind == "few" else 0.05):
            like = [s for s in sources if s.genus == member.genus and s is not member] or sources
            donor = max(like[rng.integers(len(like))].sequences, key=len)
            strains += [_strain(rng, pieces, donor) for _ in range(rng.integers(1, 3))]
        for strain, part in zip(strains, rng.dirichlet([2] * len(strains)), strict=True):
            by_sample = depth * part * rng.dirichlet([evenness] * samples)
            for place, piece in enumerate(strain):
                copies = _log_uniform(rng, 0.8, 5) if place and protocol.depth_noise else 1
                genomes.append(Genome(member.species, [piece], (copies * by_sample).tolist()))
    # Real samples also hold traces of genomes, far too thin to bin.
    for trace in rng.choice(len(sources), rng.integers(0, 4), replace=False):
        if all(sources[trace].species != member.species for member in members):
            by_sample = _log_uniform(rng, 0.02, 0.7) * rng.dirichlet([evenness] * samples)
            genomes.append(
                Genome(sources[trace].species, sources[trace].sequences, by_sample.tolist())
            )
    return genomes, protocol
