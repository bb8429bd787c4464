"""Rebuilds the default method's model.

    pip install '.[training]'
    python -m training.graph GENOMES WORK

GENOMES holds the files of `genomes.tsv`. WORK takes 20 GB of simulated communities, which a later
run uses again: empty it after a change to the reading, linking or tiling, and delete its
grouped.npz after a change to the joining or extending.
"""

import argparse
import datetime
import hashlib
import logging
import multiprocessing
from collections import defaultdict
from collections.abc import Callable, Sequence
from concurrent.futures import Executor, ProcessPoolExecutor
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np
from scipy.optimize import isotonic_regression

import metabin_rs
from metabin_rs.methods.graph.arrays import Floats, floats
from metabin_rs.methods.graph.model import MODEL_FILE, Model
from metabin_rs.methods.graph.model.network import Network

from . import cases, communities, genomes
from .axes import fit_axes
from .fitting import Recipe, fit, mean_of
from .passes import Examples, Passes, run

log = logging.getLogger("training")

# In WORK, the part of the model that made its groups.
GROUPED = "grouped.npz"
RECIPES = {
    "join": Recipe((48, 16), 40_000, blur=0.04, decay=0.08),
    "extend": Recipe((48, 16), 20_000, blur=0.05, decay=0.1),
    "merge": Recipe((80, 32), 24_000, blur=0.13, members=2),
    "unite": Recipe((48, 24), 6_000, blur=0.12, decay=0.4, members=6),
    "place": Recipe((80, 32), 14_000, blur=0.11),
    "judge": Recipe((64, 32), 8_000, batch=128, blur=0.1, decay=0.3, members=8),
    "refine": Recipe((32, 16), 5_000),
}
# Each network is fitted on the choices that its own last version led to. A pass takes one case in
# so many. The first, which the truth leads, is not kept; nor is any but the last two.
SHORT, LONG = (11, 2), (11, 3, 1, 1, 1)
# Runs differ in the few weighty choices on unseen genomes, and their mean errs less than any.
RUNS = 4


@dataclass
class Course:
    """A model, as it is fitted pass after pass over the cases in some folders."""

    model: Model
    folders: Sequence[Path]
    pool: Executor
    passes: int = 0

    def over[T](self, work: Callable[[Passes, Path], T], step: int = 1) -> list[T]:
        self.passes += 1
        return list(
            self.pool.map(partial(run, work, self.model, self.passes), self.folders[::step])
        )

    def teach(self, work: Callable[[Passes, Path], Examples], steps: Sequence[int]) -> None:
        earlier: Examples = {}
        for index, step in enumerate(steps):
            examples: Examples = defaultdict(list)
            for found in self.over(work, step):
                for name, parts in found.items():
                    examples[name] += parts
            for name, parts in examples.items():
                recipe = RECIPES[name]
                if index + 1 < len(steps):
                    recipe = replace(
                        recipe, steps=recipe.steps // 2, members=min(recipe.members, 2)
                    )
                self.model.networks[name] = fit(parts + earlier.get(name, []), recipe)
                log.info("pass %d: fitted %s", self.passes, name)
            earlier = examples if index else {}

    def clustering(self) -> dict[str, Network]:
        """Fits the networks between groups and bins from nothing, and takes them out again."""
        before = set(self.model.networks)
        self.teach(Passes.cluster, LONG)
        # The judge comes last, since it learns how far the others are to be believed.
        self.teach(Passes.judge, [1])
        return {name: self.model.networks.pop(name) for name in self.model.networks.keys() - before}

    def calibration(self) -> Floats:
        """From one more pass, on which no network is fitted. It never raises a probability."""
        reads, right = sum(self.over(Passes.tally, 3), np.full((2, 101), 1e-9))
        given, found = np.linspace(0, 1, 101), isotonic_regression(right / reads, weights=reads).x
        return floats([given, np.minimum(found, given)])


def group(source: Path, folders: Sequence[Path], pool: Executor, processes: int) -> Model:
    """Leaves each community's groups in its folder, and returns the networks that made them."""
    list(
        pool.map(
            partial(cases.make_missing, source), (folders[n::processes] for n in range(processes))
        )
    )
    log.info("simulated %d communities", len(folders))
    with metabin_rs.Context() as context:
        course = Course(Model(fit_axes(genomes.load(source), context)), folders, pool)
    course.teach(Passes.join, SHORT)
    course.over(Passes.measure)
    course.teach(Passes.extend, SHORT)
    course.over(Passes.group)
    return course.model


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("genomes", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("-o", "--out", type=Path, default=MODEL_FILE)
    parser.add_argument("-p", "--processes", type=int, default=2, help="each takes up to 3 GB")
    args = parser.parse_args()
    logging.basicConfig(format="%(asctime)s %(message)s")
    log.setLevel(logging.INFO)
    folders = [args.work / str(index) for index in range(len(communities.KINDS))]
    # JAX has threads, which a forked process would lack.
    with ProcessPoolExecutor(args.processes, multiprocessing.get_context("spawn")) as pool:
        if not (args.work / GROUPED).exists():
            group(args.genomes, folders, pool, args.processes).save(args.work / GROUPED)
        course = Course(Model.load(args.work / GROUPED), folders, pool)
        model, runs = course.model, [course.clustering() for _ in range(RUNS)]
        model.networks |= {name: mean_of([found[name] for found in runs]) for name in runs[0]}
        course.teach(Passes.refine, SHORT)
        model.calibration = course.calibration()
    model.provenance = {
        "command": "python -m training.graph",
        "version": metabin_rs.__version__,
        "date": datetime.date.today().isoformat(),
        "communities": len(folders),
        "genomes": "training/graph/genomes.tsv",
        "genomes_sha256": hashlib.sha256(genomes.LISTING.read_bytes()).hexdigest(),
    }
    model.check().save(args.out)


if __name__ == "__main__":
    main()
