"""Assemble an earlier run's bins into genomes, without binning again."""

import argparse

import metabin_rs

from . import arguments
from .table import bin_table


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("result", metavar="OUT", help="the folder that bin wrote")
    parser.add_argument("--force", action="store_true", help="replace the genomes in OUT")
    arguments.add_reads(parser, "needed only if they have moved, or came through a pipe")
    arguments.add_machine(parser)


def run(args: argparse.Namespace) -> None:
    result = metabin_rs.assemble(
        args.result,
        **arguments.reads(args),
        force=args.force,
        **arguments.machine(args),
    )
    print(bin_table(result))
