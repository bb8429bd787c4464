"""Simulate reads of four bacteria, and recover their genomes."""

import argparse

import metabin_rs

from . import arguments, terminal
from .evaluate import describe
from .table import bin_table


def add_arguments(parser: argparse.ArgumentParser) -> None:
    arguments.add_output(parser, default="metabin-demo")
    arguments.add_threads(parser)


def run(args: argparse.Namespace) -> None:
    from ..demo import run_demo

    output = metabin_rs.Output(args.output, force=args.force, command=args.command)
    result, scores = run_demo(output, **arguments.machine(args))
    print(bin_table(result), describe(scores, "pairs"), sep="\n\n")
    print("\nThe reads were of two whole genomes, and of 300 kb each of two more.")
    print(f"The genomes, their tables and report.html are in {terminal.printable(args.output)}")
