"""Draws communities, from a few molecules to hundreds of species with a long thin tail."""

from collections import Counter
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from metabin_rs.simulation import Genome, Protocol

from .genomes import Source
from .protocols import draw_protocol, log_uniform

# The bases of each kind of community. Genomes are cut down until they fit; those of `soil` and
# `whole` seldom need to be. `genera` and `close` have a few in long pieces, since only long
# clusters tell such relatives apart.
BASES = {
    "soil": 1300e6,
    "cut soil": 280e6,
    "gut": 380e6,
    "genera": 600e6,
    "close": 520e6,
    "sisters": 280e6,
    "strains": 160e6,
    "whole": 280e6,
    "few": 40e6,
    "molecules": 0,
    "deep": 200e6,
    "ragged": 70e6,
    "mixture": 14e6,
    "few strains": 45e6,
}
KINDS = (
    *("soil", "gut", "genera", "molecules", "few", "cut soil", "strains", "sisters"),
    *("whole", "gut", "molecules", "few", "cut soil", "strains", "molecules", "few"),
    "close",
) * 7
# Small communities are cheap, and each has few weighty choices, so there are many.
KINDS += (*["mixture"] * 4, "few strains") * 28
KINDS += ("molecules", "molecules", "ragged", "molecules", "whole") * 12
KINDS += ("deep",) * 40
# The least and most divergence between strains, and between made-up sister species.
STRAINS, SISTERS = (0.002, 0.025), (0.06, 0.25)
# The genera to hand whose species share much of their sequence.
CLOSE_GENERA = (
    *("Bacillus", "Burkholderia", "Citrobacter", "Cronobacter", "Enterobacter", "Haemophilus"),
    *("Klebsiella", "Lacticaseibacillus", "Providencia", "Vibrio", "Xanthomonas"),
)


@dataclass(frozen=True)
class Community:
    genomes: list[Genome]
    protocol: Protocol
    element: NDArray[np.bool_]
    """Which of the genomes are plasmids, or molecules with no host."""
    size: dict[str, int]
    """The length of each species' genome."""


def _members(rng: Generator, sources: list[Source], kind: str) -> list[Source]:
    sources = list({source.species: source for source in rng.permutation(sources)}.values())
    sizes = Counter(source.genus for source in sources)
    large = sorted(genus for genus, size in sizes.items() if size > 2)
    if kind == "deep":
        return sources[: rng.integers(3, 12)]
    genera, strangers = {
        "soil": (0, rng.integers(180, len(sources))),
        "cut soil": (0, rng.integers(60, len(sources))),
        "gut": (rng.integers(0, 3), rng.integers(25, 130)),
        "genera": (4, 0),
        "close": (0, rng.integers(0, 4)),
        "sisters": (rng.integers(2, 6), rng.integers(0, 4)),
        "strains": (rng.integers(0, 2), rng.integers(4, 20)),
        "whole": (rng.integers(0, 2), rng.integers(1, 10)),
        "few": (rng.integers(0, 2), rng.integers(1, 8)),
        "ragged": (rng.integers(0, 2), rng.integers(3, 10)),
        "mixture": (0, rng.integers(2, 11)),
        "few strains": (rng.integers(0, 2), rng.integers(1, 5)),
        "molecules": (rng.integers(0, 2), int(log_uniform(rng, 2, 70))),
    }[kind]
    chosen = [sources[i] for i in rng.choice(len(sources), strangers, replace=False)]
    shares = np.array([sizes[genus] for genus in large], float) ** 1.5
    for genus in rng.choice(large, genera, replace=False, p=shares / shares.sum()):
        relatives = [source for source in sources if source.genus == genus]
        chosen += relatives[: rng.integers(3, 10) if kind in ("sisters", "genera") else 3]
    if kind == "close":
        genera = rng.choice(CLOSE_GENERA, 3, replace=False)
        chosen += [s for genus in genera for s in [s for s in sources if s.genus == genus][:5]]
    return list({source.species: source for source in chosen}.values())


def _depths(rng: Generator, count: int, kind: str) -> NDArray[np.float64]:
    def between(low: float, high: float) -> NDArray[np.float64]:
        return np.exp(rng.uniform(np.log(low), np.log(high), count))

    def around(median: float, spread: float, most: float) -> NDArray[np.float64]:
        return np.minimum(median * rng.lognormal(0, spread, count), between(most / 3, most))

    match kind:
        case "molecules":
            return between(5, 900 if count < 15 else 200)
        case "mixture":
            return between(2.5, rng.choice([30, 200, 900]))
        case "deep":
            return between(rng.choice([8, 40]), 260)
        case "few strains":
            return between(8, 120)
        case "whole" | "ragged":
            return between(2, 25)
        case "few":
            return between(3, rng.choice([30, 100, 600]))
        case "soil":
            return around(rng.uniform(0.6, 1.1), rng.uniform(0.7, 1.1), 15)
        case "cut soil":
            return around(log_uniform(rng, 0.4, 2.5), rng.uniform(0.4, 1.2), 40)
        case "gut":
            return around(log_uniform(rng, 0.7, 7), rng.uniform(1, 2.2), 200)
    if kind == "strains" or rng.random() < 0.25:
        return around(log_uniform(rng, 6, 20), rng.uniform(0.5, 1), 150)
    # Relatives at equal depths are the hardest case, which a continuous draw would never give.
    steps = rng.choice([1, 1, 1, 3, 4])
    return rng.uniform(9, 20) * np.round(steps ** (rng.random(count) ** 2))


def _relative(rng: Generator, chromosome: bytes, donor: bytes, apart: tuple[float, float]) -> bytes:
    """Unevenly diverged, by a share between those of `apart`, and with genes of its own."""
    divergence, replaced = rng.uniform(*apart), rng.uniform(0.02, 0.3)
    parts, start = [], 0
    while start < len(chromosome):
        length = int(log_uniform(rng, 1_500, 25_000))
        own = rng.random() < replaced
        source, at = (donor, rng.integers(len(donor) - length)) if own else (chromosome, start)
        part = np.frombuffer(source[at : at + length], np.uint8).copy()
        changes = rng.integers(len(part), size=int(len(part) * divergence * rng.gamma(2, 2 / 3)))
        part[changes] = rng.choice(np.frombuffer(b"ACGT", np.uint8), len(changes))
        parts.append(np.delete(part, changes[: len(changes) // 25]).tobytes())
        start += length
    return b"".join(parts)


def _molecule(rng: Generator, source: Source) -> bytes:
    """A stretch the size of a virus or an organelle, at times with a long repeat."""
    whole = b"".join(source.sequences)
    length = int(log_uniform(rng, 3_000, 200_000))
    piece = whole[rng.integers(len(whole) - length) :][:length]
    return piece + piece[length // 2 :][: int(length * rng.uniform(0, 0.2) * (rng.random() < 0.3))]


def _draft(rng: Generator, chromosome: bytes) -> list[bytes]:
    """Cut where no read can join it, as a genome is at its long repeats."""
    count = int(len(chromosome) / log_uniform(rng, 4_000, 120_000))
    cuts = [0, *np.sort(rng.integers(len(chromosome), size=count)), len(chromosome)]
    return [chromosome[a:b] for a, b in pairwise(cuts) if b > a]


def _chromosomes(
    rng: Generator, member: Source, sources: list[Source], cut: tuple[float, float], strains: int
) -> list[bytes]:
    """So many strains: real ones where the species has them."""
    real = [source for source in sources if source.species == member.species]
    found = [source.part(*cut)[0] for source in rng.permutation(real)[:strains]]
    while len(found) < strains:
        like = [s for s in sources if s.genus == member.genus and s.species != member.species]
        donors = like if like and rng.random() < 0.5 else sources
        found.append(_relative(rng, found[0], b"".join(rng.choice(donors).sequences), STRAINS))
    return found


def draw(sources: list[Source], index: int) -> Community:
    """Community number `index`."""
    rng, kind = np.random.default_rng([2012, index]), KINDS[index]
    protocol, members = draw_protocol(rng, kind), _members(rng, sources, kind)
    isolates = Counter(source.species for source in sources)
    if kind in ("strains", "few strains", "deep") and rng.random() < 0.6:
        known = next(source for source in sources if isolates[source.species] > 3)
        members = list({member.species: member for member in (*members, known)}.values())
    depths = _depths(rng, len(members), kind)
    cut = rng.random(), min(BASES[kind] / (depths @ [m.length for m in members]), 1)
    several = rng.random() < {
        "strains": 0.7,
        "few strains": 0.6,
        "mixture": 0.3,
        "gut": 0.4,
        "soil": 0.1,
    }.get(kind, 0.2)
    samples, evenness = rng.integers(2, 11) if several else 1, log_uniform(rng, 0.3, 10)
    drafts = rng.random() * (rng.random() < 0.7)
    genomes, elements, size = [], [], {}

    def add(species: str, pieces: list[bytes], depth: NDArray[np.float64], element: bool) -> None:
        if element and rng.random() < 0.5:  # reads run across the ends of a circle
            pieces = [pieces[0] + pieces[0][: int(protocol.insert_mean)]]
        genomes.append(Genome(species, pieces, depth.tolist()))
        elements.append(element)

    for member, depth in zip(members, depths, strict=True):
        name, by_sample = member.species, depth * rng.dirichlet([evenness] * samples)
        if kind == "mixture":
            # Molecules, or stretches of genomes, at any depths. Some have a sister species.
            element = rng.random() < 0.55
            share = BASES[kind] / len(members) / depth / member.length * rng.uniform(1, 6)
            text = _molecule(rng, member) if element else member.part(cut[0], share)[0]
            text = text[: int(max(4 * BASES[kind] / len(members) / depth, 5_000))]
            texts = {name: text}
            if rng.random() < 0.15:
                texts[f"{name} sister"] = _relative(rng, text, b"".join(member.sequences), SISTERS)
            for species, text in texts.items():
                pieces = [text] if element or rng.random() < 0.5 else _draft(rng, text)
                add(species, pieces, by_sample * log_uniform(rng, 0.5, 2), element)
                size[species] = len(text)
            continue
        if kind == "molecules" or (kind in ("gut", "few") and rng.random() < 0.1):
            molecule = _molecule(rng, member)
            add(name, [molecule], by_sample * (1 if kind == "molecules" else 4), element=True)
            size[name] = len(molecule)
            continue
        chance = (
            0.8
            if isolates[name] > 3
            else {"strains": 0.35, "few strains": 0.6, "few": 0.15, "gut": 0.12, "deep": 0.25}.get(
                kind, 0.04
            )
        )
        count = rng.integers(2, 4) if depth > 4 and rng.random() < chance else 1
        strains = _chromosomes(rng, member, sources, cut, count)
        # Strains live side by side, or replace each other from sample to sample.
        turnover = 0.15 if several and rng.random() < 0.6 else 2
        is_draft = len(member.sequences) > 12 or rng.random() < drafts / 2
        for strain, part in zip(strains, rng.dirichlet([turnover] * count, samples).T, strict=True):
            pieces = _draft(rng, strain) if is_draft else [strain]
            lacking = rng.uniform(0, 0.2) * (count > 1)  # what only the other strains have
            pieces = [piece for piece in pieces if rng.random() >= lacking] or pieces
            add(name, pieces, by_sample * part, element=False)
        plasmids = member.part(*cut)[1:]
        for plasmid in plasmids:
            copies = log_uniform(rng, 0.8, 5) if protocol.depth_noise else 1
            add(name, [plasmid], copies * by_sample, element=True)
        size[name] = len(strains[0]) + sum(map(len, plasmids))
    # Even tidy samples hold traces of genomes, far too thin to bin.
    for trace in rng.choice(sources, rng.integers(0, 3), replace=False):
        if trace.species not in size:
            by_sample = log_uniform(rng, 0.02, 0.7) * rng.dirichlet([evenness] * samples)
            add(trace.species, trace.sequences, by_sample, element=False)
            size[trace.species] = trace.length
    return Community(genomes, protocol, np.array(elements), size)
