"""Write read files for an earlier run's bins, without binning again."""

import argparse

import metabin_rs

from .. import units
from . import arguments
from .terminal import printable


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("result", metavar="RESULT", help="the folder that bin wrote")
    arguments.add_output(parser)
    parser.add_argument(
        "--bins",
        nargs="+",
        action="extend",
        metavar="NAME",
        help="such as bin001 bin004 unbinned (default: all)",
    )
    parser.add_argument(
        "--min-confidence",
        type=float,
        default=0.0,
        metavar="P",
        help="count reads under this confidence as unbinned",
    )
    parser.add_argument("--by-sample", action="store_true", help="write each sample's reads apart")
    arguments.add_threads(parser)
    arguments.add_reads(parser, "needed only if they have moved, or came through a pipe")


def run(args: argparse.Namespace) -> None:
    files = metabin_rs.extract(
        args.result,
        args.output,
        bins=args.bins,
        min_confidence=args.min_confidence,
        by_sample=args.by_sample,
        **arguments.reads(args),
        force=args.force,
        **arguments.machine(args),
    )
    print(f"Wrote {units.count(len(files), 'file')} in {printable(args.output)}")
