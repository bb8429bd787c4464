"""Options that several subcommands share."""

import argparse
from pathlib import Path
from typing import Any

_MACHINE = ("threads", "memory", "tmp_dir", "executor")


def add_output(parser: argparse._ActionsContainer, default: str | None = None) -> None:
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


def add_threads(parser: argparse._ActionsContainer) -> None:
    parser.add_argument(
        "-t", "--threads", type=int, metavar="N", help="default: every processor allowed"
    )


def add_machine(parser: argparse.ArgumentParser, *, cluster: bool = True) -> None:
    machine = parser.add_argument_group("machine")
    add_threads(machine)
    machine.add_argument(
        "--memory", metavar="SIZE", help="such as 8G (default: most of what the process is allowed)"
    )
    machine.add_argument("--tmp-dir", metavar="DIR", help="for temporary files (default: TMPDIR)")
    if cluster:
        machine.add_argument(
            "--scheduler",
            dest="executor",
            metavar="ADDRESS",
            help="a Dask scheduler whose workers share --tmp-dir",
        )


def add_reads(parser: argparse.ArgumentParser, description: str) -> None:
    group = parser.add_argument_group("reads", description)
    for flag, name, meaning in (
        ("-1", "r1", "first mates, a file for each lane"),
        ("-2", "r2", "second mates, in the same order"),
        ("--interleaved", "interleaved", "pairs whose mates alternate"),
        ("--single", "single", "reads without mates"),
    ):
        group.add_argument(
            flag, dest=name, nargs="+", action="extend", type=Path, metavar="FILE", help=meaning
        )
    group.add_argument(
        "--samples", metavar="SHEET", help="instead, a table with the columns sample, r1 and r2"
    )


def reads(args: argparse.Namespace) -> dict[str, Any]:
    """What `add_reads` parsed, as keyword arguments for the API."""
    return {name: getattr(args, name) for name in ("r1", "r2", "interleaved", "single", "samples")}


def machine(args: argparse.Namespace) -> dict[str, Any]:
    """What `add_threads` or `add_machine` parsed, likewise. The command always shows progress."""
    given = {name: getattr(args, name) for name in _MACHINE if name in args}
    return given | {"progress": True}
