"""Speed and memory of the default method beside other programs and itself, as a Markdown table.

    python benches/peers.py ../shared
    python benches/peers.py ../shared --only kmc threads

kmc       beside KMC counting 31-mers, and beside decompression alone
assembly  beside MEGAHIT + minimap2 + MetaBAT2, with both accuracies (the slow one)
write     with the bins written, beside labels alone
threads   on one thread, beside --threads
cluster   on two one-thread Dask workers, beside -t 2
memory    under a cap, beside none
scale     on ten times the data, by more genomes and by more depth
crowded   on `crowd` at four times its depth, beside its own
deep      on genomes at up to 960x, beside ordinary depths
start     --help and --version

Runs use `--labels-only` unless a row says otherwise. The other programs are Debian's kmc, megahit,
minimap2, samtools, metabat and pigz.
"""

import gzip
import hashlib
import statistics
import sys
from collections.abc import Callable
from pathlib import Path

import harness
from assembly_route import assemble_and_bin
from harness import METABIN, Bench, Binned, CommandError, Cost, Dataset, measure, print_row

LABELS = "--labels-only"
CAP = "2G"
STARTS = 11
"""A start is so short that one timing is noise."""
# ISA-L, the fastest inflater to hand, on every file at once.
DECOMPRESS = """
import sys
from concurrent.futures import ThreadPoolExecutor
from isal import igzip
def drain(path):
    with igzip.open(path) as file:
        while file.read(1 << 18):
            pass
list(ThreadPoolExecutor().map(drain, sys.argv[1:]))
"""


def row(data: str, program: str, cost: Cost, bases: int, note: str = "") -> None:
    speed, memory = bases / 1e6 / cost.seconds, cost.memory / 1e9
    print_row(data, program, f"{cost.seconds:.1f}", f"{speed:.1f}", f"{memory:.2f}", note)


def our_row(data: str, binned: Binned, variant: str = "", note: str = "") -> None:
    row(data, f"metabin-rs {variant}".strip(), binned.cost, binned.bases, note)


def times(cost: Cost, beside: Binned) -> str:
    return f"{cost.seconds / beside.cost.seconds:.2f}x the time"


def kmc(bench: Bench) -> None:
    harness.require("kmc")
    for name in ("gut", "crowd", "thin", "2a", "3b", "natural"):
        with bench.dataset(name, gzipped=True) as data:
            label, ours = f"`{name}`, gzip", bench.bin(data, LABELS)
            our_row(label, ours, note=f"{ours.cost.memory / ours.bases:.2f} bytes a base")
            listing = data.scratch / "files"
            listing.write_text("".join(f"{file}\n" for file in data.samples[0]))
            command = ["kmc", "-k31", f"-t{bench.threads}", "-m2"]
            cost = measure([*command, f"@{listing}", data.scratch / "counts", data.scratch])
            row(label, f"`{' '.join(command)}`", cost, ours.bases, times(cost, ours))
            cost = measure([sys.executable, "-c", DECOMPRESS, *data.samples[0]])
            row(label, "decompression alone", cost, ours.bases, times(cost, ours))


def assembly(bench: Bench) -> None:
    def accuracy(data: Dataset, assignments: Path) -> str:
        form = (
            "precision {precision}, sensitivity {sensitivity}, {recovered} of {species} recovered"
        )
        return form.format(**bench.score(data, assignments))

    for name in ("quick-paper", "quick-modern"):
        with bench.dataset(name) as data:
            ours = bench.bin(data, LABELS)
            our_row(f"`{name}`", ours, note=accuracy(data, ours.assignments))
            cost, assignments = assemble_and_bin(data, bench.threads, bench.seed)
            note = f"{times(cost, ours)}; {accuracy(data, assignments)}"
            row(f"`{name}`", "MEGAHIT + minimap2 + MetaBAT2", cost, ours.bases, note)


def write(bench: Bench) -> None:
    with bench.dataset("2a", gzipped=True) as data:
        labels, bins = bench.bin(data, LABELS), bench.bin(data)
        our_row("`2a`, gzip", labels)
        our_row("`2a`, gzip", bins, "writing bins", times(bins.cost, labels))


def threads(bench: Bench) -> None:
    with bench.dataset("2a") as data:
        several, one = bench.bin(data, LABELS), bench.bin(data, LABELS, threads=1)
        our_row("`2a`", several, f"`-t {bench.threads}`")
        our_row("`2a`", one, "`-t 1`", f"{times(one.cost, several)}; {compared(one, several)}")


def cluster(bench: Bench) -> None:
    from distributed import LocalCluster

    # Worker processes and an explicit host keep Dask from looking for a public address.
    local = {"processes": True, "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with bench.dataset("2a") as data:
        alone = bench.bin(data, LABELS, threads=2)
        our_row("`2a`", alone, "`-t 2`")
        with LocalCluster(
            n_workers=2, threads_per_worker=1, scheduler_kwargs={"dashboard": False}, **local
        ) as workers:
            spread = bench.bin(data, LABELS, "--scheduler", workers.scheduler_address, threads=2)
        note = f"{times(spread.cost, alone)}; {compared(spread, alone)}; the driver's memory"
        our_row("`2a`", spread, "on two one-thread workers", note)


def memory(bench: Bench) -> None:
    with bench.dataset("3c") as data:
        free = bench.bin(data, LABELS)
        our_row("`3c`", free, note=f"{free.cost.memory / free.bases:.2f} bytes per base")
        capped = bench.bin(data, LABELS, "--memory", CAP)
        note = f"{times(capped.cost, free)}; {compared(capped, free)}"
        our_row("`3c`", capped, f"`--memory {CAP}`", note)


def compared(*runs: Binned) -> str:
    digests = set()
    for binned in runs:
        with gzip.open(binned.assignments) as file:
            digests.add(hashlib.file_digest(file, "sha256").digest())
    return "identical labels" if len(digests) == 1 else "DIFFERENT labels"


def scale(bench: Bench) -> None:
    fifty, eight = bench.members("3c"), bench.members("quick-paper")
    _growth(bench, "3c", {"every tenth genome": fifty[::10], "whole": fifty})
    _growth(bench, "quick-paper", {"as it is": eight, "ten times as deep": _deeper(eight, 10)})


def crowded(bench: Bench) -> None:
    members = bench.members("crowd")
    _growth(bench, "crowd", {"as it is": members, "four times as deep": _deeper(members, 4)})


def _deeper(members: list[list[str]], factor: int) -> list[list[str]]:
    return [[file, species, str(factor * float(depth))] for file, species, depth in members]


def _growth(bench: Bench, name: str, sizes: dict[str, list[list[str]]]) -> None:
    small = None
    for size, members in sizes.items():
        with bench.dataset(name, members=members) as data:
            binned = bench.bin(data, LABELS)
        note = ""
        if small:
            note = f"{binned.bases / small.bases:.1f}x the data, {times(binned.cost, small)}"
            used = binned.cost.processor_seconds / small.cost.processor_seconds
            note += f", {used:.1f}x the processor time"
            note += f", {binned.cost.memory / small.cost.memory:.1f}x the memory"
        our_row(f"`{name}`, {size}", binned, note=note)
        small = binned


def deep(bench: Bench) -> None:
    for name in ("2a", "3b"):
        with bench.dataset(name) as data:
            our_row(f"`{name}`", bench.bin(data, LABELS))


def start(_: Bench) -> None:
    for option in ("--help", "--version"):
        seconds = statistics.median(measure([*METABIN, option]).seconds for _ in range(STARTS))
        print_row("", f"metabin-rs `{option}`", f"{seconds:.3f}", "", "", f"median of {STARTS}")


COMPARISONS: dict[str, Callable[[Bench], None]] = {
    f.__name__: f
    for f in (kmc, assembly, write, threads, cluster, memory, scale, crowded, deep, start)
}


def main() -> int:
    parser = harness.parser(__doc__)
    parser.add_argument("--only", nargs="+", choices=COMPARISONS, default=list(COMPARISONS))
    args = parser.parse_args()
    bench = Bench.of(args)
    harness.print_header("Input", "Program", "Seconds", "Mbp/s", "Peak GB", "Note")
    status = 0
    for name in args.only:
        try:
            COMPARISONS[name](bench)
        except CommandError as error:
            print(f"{name} failed: {error}", file=sys.stderr)
            status = 1
    return status


if __name__ == "__main__":
    sys.exit(main())
