"""What the benchmarks share: their inputs, timed commands, scores and Markdown rows.

The benchmarks take a folder that holds `communities/`, `genomes/`, `reads/`, and in `tools/`
a simulator and a scorer that are independent of the product.
"""

import argparse
import gzip
import json
import random
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

Command = Sequence[object]

METABIN = (sys.executable, "-m", "metabin_rs")
REAL_READS = "mix7", "real6"
ART_READS = "quick-modern-art"
ART_COMMAND = "art_illumina -ss HS25 -p -l 150 -m 350 -s 90 -na -q"

# A child's peak memory starts from its parent's, so a small new process stands between.
_STOPWATCH = """
import resource, subprocess, sys, time
start = time.perf_counter()
status = subprocess.call(sys.argv[1:], stdout=sys.stderr)
usage = resource.getrusage(resource.RUSAGE_CHILDREN)
peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
print(time.perf_counter() - start, peak, usage.ru_utime + usage.ru_stime)
sys.exit(status)
"""


class CommandError(Exception):
    """A program is missing, or has failed."""


@dataclass(frozen=True)
class Cost:
    seconds: float
    memory: int
    """The peak resident bytes of the largest process."""
    processor_seconds: float = 0.0

    @classmethod
    def of(cls, steps: Sequence[Cost]) -> Cost:
        seconds, used = (sum(s.seconds for s in steps), sum(s.processor_seconds for s in steps))
        return cls(seconds, max(step.memory for step in steps), used)


@dataclass(frozen=True)
class Dataset:
    samples: list[tuple[Path, Path]]
    truth: Path
    scratch: Path
    """Removed with the reads."""
    singles: tuple[Path, ...] = ()

    def arguments(self) -> list[object]:
        """The reads, as the command takes them."""
        r1, r2 = self.samples[0]
        one = ["-1", r1, "-2", r2, *(word for path in self.singles for word in ("--single", path))]
        return ["--samples", self.sheet()] if len(self.samples) > 1 else one

    def sheet(self) -> Path:
        path = self.scratch / "samples.tsv"
        rows = [f"s{n + 1}\t{r1}\t{r2}\n" for n, (r1, r2) in enumerate(self.samples)]
        path.write_text("sample\tr1\tr2\n" + "".join(rows))
        return path


@dataclass(frozen=True)
class Binned:
    cost: Cost
    bases: int
    assignments: Path


def run(command: Command) -> str:
    """Runs a command to its end, and returns what it printed."""
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True)
    if done.returncode:
        last = done.stderr.strip().rpartition("\n")[2]
        raise CommandError(last or f"exit status {done.returncode}")
    return done.stdout


def measure(command: Command) -> Cost:
    seconds, memory, used = run([sys.executable, "-S", "-c", _STOPWATCH, *command]).split()
    return Cost(float(seconds), int(memory), float(used))


def require(*programs: str) -> None:
    if missing := [program for program in programs if not shutil.which(program)]:
        raise CommandError(f"not installed: {', '.join(missing)}")


def print_row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def print_header(*names: str) -> None:
    print_row(*names)
    print("|" + "---|" * len(names), flush=True)


def parser(description: str | None) -> argparse.ArgumentParser:
    """With the arguments that `Bench` takes."""
    parser = argparse.ArgumentParser(
        description=description, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("folder", type=Path, help="with communities/, genomes/, reads/ and tools/")
    parser.add_argument("--genomes", type=Path, help="default: genomes/ in the folder")
    parser.add_argument("--reads", type=Path, help="with NAME/ of gzipped reads simulated earlier")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--fraction", type=float, default=1, help="the share of each genome to use")
    parser.add_argument("-t", "--threads", type=int, default=2)
    return parser


@dataclass(frozen=True)
class Bench:
    folder: Path
    seed: int
    fraction: float
    threads: int
    genomes: Path
    reads: Path | None

    @classmethod
    def of(cls, args: argparse.Namespace) -> Bench:
        folder = args.folder.resolve()
        genomes = args.genomes or folder / "genomes"
        return cls(folder, args.seed, args.fraction, args.threads, genomes, args.reads)

    def community(self, name: str) -> Path:
        return self.folder / "communities" / f"{name}.tsv"

    def members(self, name: str) -> list[list[str]]:
        """Each genome's file, species and depths."""
        lines = self.community(name).read_text().splitlines()
        return [line.split("\t") for line in lines if line and not line.startswith("#")]

    def reference(self, name: str, folder: Path) -> Path:
        """A FASTA of the community's genomes. Each name starts with its member's number and _."""
        path = folder / "genomes.fa"
        with path.open("wb") as fasta:
            for number, (file, *_) in enumerate(self.members(name)):
                for serial, bases in enumerate(self.genome(file)):
                    fasta.write(b">%d_%d\n%b\n" % (number, serial, bases))
        return path

    def genome(self, file: str) -> list[bytes]:
        records = gzip.decompress((self.genomes / file).read_bytes()).split(b"\n>")
        sequences = (b"".join(record.partition(b"\n")[2].split()) for record in records)
        return [bases[: int(len(bases) * self.fraction)] for bases in sequences]

    @contextmanager
    def dataset(
        self, name: str, *, gzipped: bool = False, members: list[list[str]] | None = None
    ) -> Iterator[Dataset]:
        """The reads of a community, or of other `members` under its protocol, in TMPDIR."""
        with tempfile.TemporaryDirectory(prefix="metabin-bench-") as temporary:
            scratch = Path(temporary)
            if name in REAL_READS:
                real = self.folder / "reads" / name
                mates = real / "reads_1.fa.gz", real / "reads_2.fa.gz"
                yield Dataset([mates], real / "truth.tsv.gz", scratch, tuple(real.glob("single.*")))
                return
            if self.reads and not members and (truth := self.reads / name / "truth.tsv").exists():
                files = sorted(truth.parent.glob("s*_R?.fq.gz"))
                yield Dataset(list(zip(files[::2], files[1::2], strict=True)), truth, scratch)
                return
            reads = scratch / "reads"
            if name == ART_READS:
                self._read_with_art(name.removesuffix("-art"), reads)
            else:
                self._simulate(name, members or self.members(name), reads)
            files = sorted(reads.glob("s*_R?.fq"))
            if gzipped:
                require("pigz")
                run(["pigz", *files])
                files = [file.with_suffix(".fq.gz") for file in files]
            yield Dataset(
                list(zip(files[::2], files[1::2], strict=True)), reads / "truth.tsv", scratch
            )

    def bin(self, data: Dataset, *options: object, threads: int | None = None) -> Binned:
        """Runs `metabin-rs bin` as a user would."""
        out = Path(tempfile.mkdtemp(dir=data.scratch))
        inputs = data.arguments()
        cost = measure(
            [*METABIN, "bin", *inputs, "-o", out, "-t", threads or self.threads, *options]
        )
        summary = json.loads((out / "summary.json").read_text())
        return Binned(cost, summary["counts"]["bases"], out / "assignments.tsv.gz")

    def score(self, data: Dataset, assignments: Path) -> dict[str, float]:
        scorer = self.folder / "tools" / "score.py"
        return dict(json.loads(run([sys.executable, scorer, data.truth, assignments])))

    def _simulate(self, name: str, members: list[list[str]], out: Path) -> None:
        table = out.with_name("community.tsv")
        protocol = self.community(name).read_text().partition("\n")[0]
        table.write_text("\n".join([protocol, *map("\t".join, members)]))
        settings = ["--seed", self.seed, "--fraction", self.fraction]
        settings += ["--genomes", self.genomes]
        run([sys.executable, self.folder / "tools" / "simulate.py", table, out, *settings])

    def _read_with_art(self, name: str, out: Path) -> None:
        """Shuffled and renamed, so that neither order nor names tell the species."""
        require("art_illumina")
        out.mkdir()
        pairs = []
        for number, (file, species, depth) in enumerate(self.members(name)):
            records = (b">%d\n%b\n" % record for record in enumerate(self.genome(file)))
            (out / "genome.fa").write_bytes(b"".join(records))
            settings = ["-f", depth, "-rs", 1000 * self.seed + number]
            run([*ART_COMMAND.split(), *settings, "-i", out / "genome.fa", "-o", out / "art"])
            one, two = (_unnamed_records(out / f"art{mate}.fq") for mate in (1, 2))
            pairs += [(species, *mates) for mates in zip(one, two, strict=True)]
        random.Random(self.seed).shuffle(pairs)
        for mate in (1, 2):
            with (out / f"s1_R{mate}.fq").open("w") as fastq:
                fastq.writelines(f"@r{n}/{mate}\n{pair[mate]}" for n, pair in enumerate(pairs))
        rows = (f"r{n}\t{pair[0]}\n" for n, pair in enumerate(pairs))
        (out / "truth.tsv").write_text("read\tspecies\n" + "".join(rows))


def _unnamed_records(fastq: Path) -> list[str]:
    lines = fastq.read_text().splitlines(keepends=True)
    return ["".join(lines[at + 1 : at + 4]) for at in range(0, len(lines), 4)]
