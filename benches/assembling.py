"""From reads to genomes: the default run, beside MEGAHIT + minimap2 + MetaBAT2.

    python benches/assembling.py ../shared --only quick-wild --seed 7
    python benches/assembling.py ../shared --only gut --fraction 0.2

Needs mappy and pigz, and the peers unless `--alone`. Both routes start from the same gzipped reads.
"""

import json
import re
import statistics
import sys
from pathlib import Path
from typing import Any

import harness
from assembly_route import bin_contigs
from harness import Bench, CommandError, Cost, print_row

SCORES = "high", "medium", "impure", "nga50", "misjoins_per_mb", "errors_per_100kb"
Row = dict[str, Any]


def score(bench: Bench, name: str, files: list[Path]) -> tuple[dict[str, Row], Row]:
    """The best bin of each species that has a medium one, and the scorer's summary."""
    scorer = [sys.executable, bench.folder / "tools" / "score_genomes.py", bench.community(name)]
    options = ["--table", "--fraction", bench.fraction, "--genomes", bench.genomes]
    *rows, summary = map(json.loads, harness.run([*scorer, *files, *options]).splitlines())
    medium = [row for row in rows if row["right"] >= 0.9 and row["completeness"] >= 0.5]
    medium.sort(key=lambda row: row["completeness"])
    return {row["species"]: row for row in medium}, summary


def cut_at_gaps(files: list[Path], folder: Path) -> list[Path]:
    """The same bins as contigs. The scorer takes a scaffold's gaps for bases that are right."""
    folder.mkdir()
    for file in files:
        records = (record.partition("\n")[2] for record in file.read_text().split(">"))
        contigs = [c for r in records for c in re.split("N+", r.replace("\n", "")) if c]
        (folder / file.name).write_text("".join(f">{n}\n{c}\n" for n, c in enumerate(contigs)))
    return [folder / file.name for file in files]


def report(name: str, route: str, summary: Row | None, cost: Cost) -> None:
    costs = f"{cost.seconds:.1f}", f"{cost.processor_seconds:.1f}", f"{cost.memory / 1e9:.2f}"
    print_row(
        f"`{name}`", route, *(f"{summary[key]:,}" if summary else "" for key in SCORES), *costs
    )


def side_by_side(name: str, ours: dict[str, Row], theirs: dict[str, Row]) -> str:
    both = [(ours[species], theirs[species]) for species in ours.keys() & theirs.keys()]
    ratio = statistics.median(one["nga50"] / max(other["nga50"], 1) for one, other in both)
    fewer = sum(a["errors"] / a["length"] <= b["errors"] / b["length"] for a, b in both)
    return (
        f"`{name}`: on the {len(both)} genomes that both recover, the median ratio of NGA50 is "
        f"{ratio:.2f}, and metabin-rs makes no more errors in {fewer}."
    )


def main() -> None:
    parser = harness.parser(__doc__)
    parser.add_argument("--only", nargs="+", default=["quick-wild"], metavar="COMMUNITY")
    parser.add_argument("--alone", action="store_true", help="leave out the peers")
    args = parser.parse_args()
    bench = Bench.of(args)
    comparisons = []
    titles = "High", "Medium", "Impure", "NGA50", "Misjoins a Mb", "Errors in 100 kb"
    harness.print_header("Community", "Route", *titles, "Seconds", "CPU seconds", "Peak GB")
    for name in args.only:
        with bench.dataset(name, gzipped=True) as data:
            labels = bench.bin(data, "--labels-only").cost
            report(name, "metabin-rs `--labels-only`", None, labels)
            run = bench.bin(data)
            files = sorted(run.assignments.parent.glob("bins/*.fa"))
            report(name, "metabin-rs", score(bench, name, files)[1], run.cost)
            ours, summary = score(bench, name, cut_at_gaps(files, data.scratch / "contigs"))
            report(name, "metabin-rs, cut at its gaps", summary, run.cost)
            if not args.alone:
                cost, folder = bin_contigs(data, bench.threads, bench.seed, bench.fraction)
                theirs, summary = score(bench, name, sorted(folder.glob("bin.*.fa")))
                report(name, "MEGAHIT + minimap2 + MetaBAT2", summary, cost)
                comparisons.append(side_by_side(name, ours, theirs))
    print("", *comparisons, sep="\n")


if __name__ == "__main__":
    try:
        main()
    except CommandError as error:
        sys.exit(str(error))
