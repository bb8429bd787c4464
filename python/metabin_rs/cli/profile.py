"""Measure later samples against an earlier run's genomes, without binning again."""

import argparse

import metabin_rs

from . import arguments


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("result", metavar="RESULT", help="the folder that bin wrote")
    arguments.add_output(parser)
    arguments.add_reads(parser, "the later samples")
    arguments.add_machine(parser, cluster=False)


def run(args: argparse.Namespace) -> None:
    found = metabin_rs.profile(
        args.result,
        **arguments.reads(args),
        output=args.output,
        force=args.force,
        **arguments.machine(args),
    )
    print(found.headline)
