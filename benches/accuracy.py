"""Accuracy, time and memory on each community, as a Markdown table.

    python benches/accuracy.py ../shared --seed 7
    python benches/accuracy.py ../shared --only 1a 2a --method graph metacluster4

Each community is simulated in TMPDIR, binned with `--labels-only` and no bin count, scored and
deleted. mix7 is real reads, and quick-modern-art is quick-modern's genomes read by art_illumina.
"""

import sys

import harness
from harness import Bench, CommandError, Dataset, print_row


def report(bench: Bench, name: str, data: Dataset, method: str) -> None:
    binned = bench.bin(data, "--labels-only", "--method", method)
    scores = bench.score(data, binned.assignments)
    print_row(
        f"`{name}`",
        method,
        f"{binned.bases / 1e9:.2f}",
        f"{scores['precision']:.4f}",
        f"{scores['sensitivity']:.4f}",
        f"{scores['recovered']} of {scores['species']}",
        scores["bins"],
        f"{binned.cost.seconds:.1f}",
        f"{binned.cost.memory / 1e9:.2f}",
        f"{binned.cost.memory / binned.bases:.2f}",
    )


def main() -> int:
    parser = harness.parser(__doc__)
    parser.add_argument("--only", nargs="+", metavar="COMMUNITY", help="default: all")
    parser.add_argument("--method", nargs="+", choices=("graph", "metacluster4"), default=["graph"])
    args = parser.parse_args()
    bench = Bench(args.folder.resolve(), args.seed, args.fraction, args.threads)
    known = sorted(path.stem for path in bench.folder.glob("communities/*.tsv"))
    if not known:
        parser.error(f"{args.folder} has no communities/")
    known += [harness.REAL_READS, harness.ART_READS]
    if unknown := set(args.only or ()) - set(known):
        parser.error(f"no community {min(unknown)}; there are {', '.join(known)}")

    harness.print_header(
        *("Community", "Method", "Gbp", "Precision", "Sensitivity", "Recovered", "Bins"),
        *("Seconds", "Peak GB", "Bytes per base"),
    )
    status = 0
    for name in args.only or known:
        try:
            with bench.dataset(name) as data:
                for method in args.method:
                    report(bench, name, data, method)
        except CommandError as error:
            print(f"{name} failed: {error}", file=sys.stderr)
            status = 1
    return status


if __name__ == "__main__":
    sys.exit(main())
