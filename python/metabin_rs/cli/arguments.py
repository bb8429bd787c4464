"""Options that several subcommands share."""

import argparse


def add_output(parser: argparse.ArgumentParser, default: str | None = None) -> None:
    """Adds `-o` (as `args.output`, required unless it has a default) and `--force`."""
    parser.add_argument(
        "-o",
        "--output",
        metavar="OUT",
        default=default,
        required=default is None,
        help="the folder to write" + (" (default: %(default)s)" if default else ""),
    )
    parser.add_argument("--force", action="store_true", help="replace an earlier result in OUT")


def add_threads(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "-t", "--threads", type=int, metavar="N", help="default: every processor allowed"
    )
