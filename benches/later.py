"""Bins a community's first samples, then profiles the rest and bins all again with the same names.

    python benches/later.py ../shared [--community cohort] [--binned 4]

Prints the depths' accuracy, the names kept, and the time beside `minimap2 -x sr` on the same reads.
"""

import csv
from collections import Counter, defaultdict
from dataclasses import replace
from pathlib import Path

import harness
import numpy as np
import pyarrow.csv
from harness import METABIN, Bench, Dataset, measure

import metabin_rs
from metabin_rs.result.abundance import PRESENT_DEPTH

TOLERANCE = 0.2


def species_of_bins(folder: Path, truth: Path) -> dict[str, str]:
    """The commonest species of each bin that is a genome. The binned reads lead the truth."""
    result = metabin_rs.load(folder)
    table = pyarrow.csv.read_csv(truth, parse_options=pyarrow.csv.ParseOptions(delimiter="\t"))
    species = table["species"].slice(0, result.fragments).combine_chunks().dictionary_encode()
    numbers, names = species.indices.to_numpy(), species.dictionary.to_pylist()
    return {
        name: names[np.bincount(numbers[result.labels == row]).argmax()]
        for row, name in enumerate(result.bins.names)
        if not result.bins.element[row]
    }


def rows(path: Path) -> list[dict[str, str]]:
    with path.open() as file:
        return list(csv.DictReader(file, delimiter="\t"))


def score_depths(later: Path, species: dict[str, str], true: dict[str, np.ndarray]) -> None:
    """`true` has each species' depths in the later samples, in their order."""
    pairs = [
        pair
        for row in rows(later / "abundance.tsv")
        if row["bin"] in species
        for pair in zip(
            [float(text.replace("NA", "nan")) for key, text in row.items() if key[:6] == "depth_"],
            true[species[row["bin"]]],
            strict=True,
        )
    ]
    found, real = np.array(pairs).T
    ratios = found[real > 0] / real[real > 0]
    print(
        f"{np.mean(abs(ratios - 1) <= TOLERANCE):.1%} of {len(ratios)} depths within 20%;", end=""
    )
    print(f" median ratio {np.nanmedian(ratios):.3f}")
    print(f"{np.sum(found[real == 0] >= PRESENT_DEPTH)} of {np.sum(real == 0)} absent are present")


def score_names(again: Path, before: dict[str, str], after: dict[str, str]) -> None:
    kept = [name for name in before if name in after]
    same = sum(before[name] == after[name] for name in kept)
    print(f"{len(kept)} of {len(before)} genomes' names kept, {same} for the same species")
    print(dict(Counter(row["change"] for row in rows(again / "bin_changes.tsv"))))


def compare(bench: Bench, data: Dataset, name: str, binned: int) -> None:
    out, later, again = (data.scratch / folder for folder in ("out", "later", "again"))
    threads = "-t", bench.threads
    sheet = replace(data, samples=data.samples[:binned]).sheet()
    measure([*METABIN, "bin", "--samples", sheet, "-o", out, "--no-reads", *threads])
    sheet = replace(data, samples=data.samples[binned:]).sheet()
    ours = measure([*METABIN, "profile", out, "--samples", sheet, "-o", later, *threads])
    true: dict[str, np.ndarray] = defaultdict(lambda: np.zeros(1))
    for _, species, *depths in bench.members(name):
        true[species] = true[species] + np.array(depths[binned:], float)
    before = species_of_bins(out, data.truth)
    score_depths(later, before, true)

    genomes, index = data.scratch / "genomes.fa", data.scratch / "genomes.mmi"
    genomes.write_bytes(b"".join(path.read_bytes() for path in sorted(out.glob("bins/*.fa"))))
    minimap2 = "minimap2", "-x", "sr", *threads
    steps = [measure([*minimap2, "-d", index, genomes])]
    steps += [
        measure([*minimap2, "-o", "/dev/null", index, *pair]) for pair in data.samples[binned:]
    ]
    theirs = harness.Cost.of(steps)
    for program, cost in (("profile", ours), ("minimap2", theirs)):
        times = f"{cost.seconds:.1f} s, {cost.processor_seconds:.1f} processor seconds"
        print(f"{program}: {times}, {cost.memory / 1e9:.2f} GB")

    options = "--labels-only", "--names-from", out, *threads
    measure([*METABIN, "bin", "--samples", data.sheet(), "-o", again, *options])
    score_names(again, before, species_of_bins(again, data.truth))


def main() -> None:
    parser = harness.parser(__doc__)
    parser.add_argument("--community", default="cohort")
    parser.add_argument("--binned", type=int, default=4, help="how many samples are binned first")
    args = parser.parse_args()
    harness.require("minimap2")
    bench = Bench.of(args)
    with bench.dataset(args.community, gzipped=True) as data:
        compare(bench, data, args.community, args.binned)


if __name__ == "__main__":
    main()
