"""One simulation, from genomes to files."""

import os
from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from ..errors import FileError, UsageError
from . import records, sequencer
from .community import Community, Genome
from .coverage import tile_depths
from .hic import HiC, contacts
from .protocol import PROTOCOLS, Protocol
from .shotgun import BATCH, Molecules, shotgun

SUFFIXES = {"fastq": "fq", "fasta": "fa"}


@dataclass(frozen=True)
class Simulation:
    """The files written, and the truth of each fragment, sample after sample."""

    reads: list[tuple[Path, ...]]
    """For each sample, its two files of mates, or its one of single reads."""
    sheet: Path
    """A sample sheet of them, as `bin --samples` takes."""
    fragments: list[int]
    """How many each sample has."""
    genome: NDArray[np.int32]
    """Each fragment's place in the list of genomes. A chimera's is that of its first mate."""
    species: NDArray[np.int32]
    """Each fragment's place in `species_names`."""
    species_names: list[str]
    truth: Path | None
    """The same as a table, with the columns `read` and `species`."""
    hic: tuple[Path, ...] | None


def simulate(
    genomes: Sequence[Genome],
    out: str | os.PathLike[str],
    *,
    protocol: Protocol | str = "modern",
    seed: int = 1,
    format: Literal["fastq", "fasta"] = "fastq",
    truth: bool = True,
    hic: HiC | None = None,
) -> Simulation:
    """Writes reads of `genomes` into `out`, a new or empty folder. A seed fixes every base.

    `protocol` is a `Protocol`, or one of `paper`, `modern` and `wild`. The files are `s1_R1.fq`,
    `s1_R2.fq` and so on for each sample, `samples.tsv`, `truth.tsv` if `truth`, and `hic_R1.fq`
    and `hic_R2.fq` if `hic`.
    """
    if isinstance(protocol, str):
        if protocol not in PROTOCOLS:
            raise UsageError(f"protocol must be one of {', '.join(PROTOCOLS)}, not {protocol!r}")
        protocol = PROTOCOLS[protocol]
    if format not in SUFFIXES:
        raise UsageError(f"format must be fastq or fasta, not {format!r}")
    species_names = list(dict.fromkeys(genome.species for genome in genomes))
    for name in species_names:
        if not name.strip() or not name.isprintable() or name.startswith('"'):
            raise UsageError(f"{name!r} cannot stand in a table as the name of a species")
    rng = np.random.default_rng(seed)
    community = Community(genomes, protocol, rng)
    samples = list(tile_depths(community, protocol, rng))
    folder = Path(out)
    if folder.exists() and any(folder.iterdir()):
        raise FileError(f"{folder}: expected a new or empty folder")
    folder.mkdir(parents=True, exist_ok=True)

    def files(stem: str, mates: int) -> tuple[Path, ...]:
        return tuple(folder / f"{stem}_R{mate + 1}.{SUFFIXES[format]}" for mate in range(mates))

    qualities = sequencer.qualities(protocol) if format == "fastq" else None
    reads = [files(f"s{n + 1}", 1 + protocol.paired) for n in range(len(samples))]
    origins: list[NDArray[np.int32]] = []
    for paths, depths in zip(reads, samples, strict=True):
        library, first = shotgun(community, depths, protocol, rng), sum(map(len, origins))
        origins.append(_write_library(library, paths, first, protocol, qualities, rng))
    hic_reads = files("hic", 2)
    if hic:
        library = contacts(community, samples[0], hic, protocol, rng)
        _write_library(library, hic_reads, 0, protocol, qualities, rng)

    genome = np.concatenate(origins)
    species = np.array([species_names.index(g.species) for g in genomes], np.int32)[genome]
    return Simulation(
        reads=reads,
        sheet=_write_sheet(folder / "samples.tsv", reads),
        fragments=[len(origin) for origin in origins],
        genome=genome,
        species=species,
        species_names=species_names,
        truth=_write_truth(folder / "truth.tsv", species, species_names) if truth else None,
        hic=hic_reads if hic else None,
    )


def _write_library(
    library: Iterable[Molecules],
    paths: Sequence[Path],
    serial: int,
    protocol: Protocol,
    qualities: bytes | None,
    rng: np.random.Generator,
) -> NDArray[np.int32]:
    """Reads the molecules, naming them from `serial` up, and returns the genome of each."""
    origins = [np.empty(0, np.int32)]
    with ExitStack() as stack:
        files = [stack.enter_context(path.open("wb")) for path in paths]
        for batch in library:
            names = records.names(serial, len(batch.genome))
            for mate, (file, reads) in enumerate(zip(files, batch.ends, strict=True)):
                lengths = sequencer.sequence(reads, batch.inserts, mate, protocol, rng)
                suffix = b"/%d" % (mate + 1) if len(files) == 2 else b""
                file.write(records.read_records(names, suffix, reads, lengths, qualities))
            origins.append(batch.genome)
            serial += len(batch.genome)
    return np.concatenate(origins)


def _write_sheet(path: Path, reads: list[tuple[Path, ...]]) -> Path:
    rows = [["sample", "r1", "r2"][: 1 + len(reads[0])]]
    rows += [[f"s{n + 1}", *(file.name for file in files)] for n, files in enumerate(reads)]
    path.write_text("".join("\t".join(row) + "\n" for row in rows))
    return path


def _write_truth(path: Path, species: NDArray[np.int32], species_names: list[str]) -> Path:
    encoded = np.array([name.encode() for name in species_names])
    with path.open("wb") as file:
        file.write(b"read\tspecies\n")
        for done in range(0, len(species), BATCH):
            batch = encoded[species[done : done + BATCH]]
            file.write(records.truth_rows(records.names(done, len(batch)), batch))
    return path
