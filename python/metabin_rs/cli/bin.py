"""Sort reads into one bin per species."""

import argparse

import metabin_rs

from ..methods.registry import DEFAULT_METHOD, METHODS
from . import arguments
from .table import bin_table


def add_arguments(parser: argparse.ArgumentParser) -> None:
    arguments.add_reads(parser, "FASTA or FASTQ, plain or compressed; - is standard input")

    extra = parser.add_argument_group("contigs and Hi-C")
    extra.add_argument("--contigs", metavar="FASTA", help="an assembly, to bin with the reads")
    for mate, meaning in ((1, "first mates of a Hi-C library"), (2, "its second mates")):
        extra.add_argument(
            f"--hic-{mate}", nargs="+", action="extend", metavar="FILE", help=meaning
        )
    extra.add_argument(
        "--enzyme", action="append", metavar="NAME", help="its enzymes, kit or sites: DpnII,HinfI"
    )

    output = parser.add_argument_group("output")
    arguments.add_output(output)
    output.add_argument(
        "--labels-only", action="store_true", help="write no genomes or read files, for speed"
    )
    output.add_argument("--no-reads", action="store_true", help="write genomes, but no read files")
    output.add_argument(
        "--names-from", metavar="RESULT", help="keep the names of this earlier result's bins"
    )
    output.add_argument("--cami", action="store_true", help="also write the CAMI binning format")

    method = parser.add_argument_group("binning")
    method.add_argument(
        "--method", choices=METHODS, default=DEFAULT_METHOD, help="default: %(default)s"
    )
    defaults = ", ".join(f"{m.min_confidence:g} for {m.name}" for m in METHODS.values())
    method.add_argument(
        "--min-confidence",
        type=float,
        metavar="P",
        help=f"leave reads unbinned under this confidence (default: {defaults})",
    )

    overrides = parser.add_argument_group("overrides", "each is estimated unless it is given")
    overrides.add_argument("--bins", type=int, metavar="K", help="the number of bins")
    overrides.add_argument("-w", type=int, metavar="W", help="the word length that finds overlaps")
    overrides.add_argument("--read-length", type=int, metavar="BP", help="the typical read length")
    overrides.add_argument("--error-rate", type=float, metavar="E", help="errors per base")
    overrides.add_argument("--depth", type=float, metavar="X", help="the typical depth")

    arguments.add_machine(parser)


def run(args: argparse.Namespace) -> None:
    result = metabin_rs.bin_reads(
        **arguments.reads(args),
        contigs=args.contigs,
        hic_r1=args.hic_1,
        hic_r2=args.hic_2,
        enzymes=args.enzyme,
        method=args.method,
        min_confidence=args.min_confidence,
        names_from=args.names_from,
        options=metabin_rs.Options(
            args.bins, args.w, args.read_length, args.error_rate, args.depth
        ),
        output=metabin_rs.Output(
            args.output, args.labels_only, args.cami, args.force, args.no_reads, args.command
        ),
        **arguments.machine(args),
    )
    print(bin_table(result))
