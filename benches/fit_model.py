"""Rebuilds the default method's model from a folder of the genomes in fitting/genomes.tsv."""

import argparse
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from fitting import communities, course, genomes
from fitting.axes import fit_axes
from fitting.lessons import Case

from metabin_rs.context import Context
from metabin_rs.methods.graph.model import MODEL_FILE, STAGES, Model

COMMUNITIES = 48


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("genomes", type=Path, help="the folder of FASTA files")
    parser.add_argument("-o", "--out", type=Path, default=MODEL_FILE)
    args = parser.parse_args()
    sources = genomes.load(args.genomes)
    model = Model(*fit_axes(sources), {})
    with Context() as context, ThreadPoolExecutor(context.threads) as pool:
        drawn = (communities.draw(sources, index) for index in range(COMMUNITIES))
        cases = [Case.simulated(*one, seed, context, pool) for seed, one in enumerate(drawn)]
        pupils = course.enrol(cases, model)
        for stage in STAGES:
            model.networks[stage] = course.teach(stage, pupils, print)
    model.save(args.out)


if __name__ == "__main__":
    main()
