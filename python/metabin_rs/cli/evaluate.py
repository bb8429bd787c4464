"""Score bins of reads or contigs against the truth."""

import argparse
import json
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import metabin_rs

from ..errors import UsageError
from . import terminal

if TYPE_CHECKING:
    from ..evaluation import Evaluation, Scores


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "assignments",
        nargs="?",
        metavar="ASSIGNMENTS",
        help="a result's folder, its assignments, a CAMI binning file, or a contig-to-bin table",
    )
    parser.add_argument(
        "--truth",
        metavar="TABLE",
        help="the columns read (or contig) and species, or a CAMI gold standard",
    )
    parser.add_argument(
        "--contigs",
        metavar="FASTA",
        help="score by length too, as a column length in the truth does",
    )
    parser.add_argument(
        "--unbinned",
        choices=("singletons", "one-bin", "excluded"),
        default="singletons",
        help="how Fowlkes-Mallows, Rand, ARI and NMI count the unbinned (default: %(default)s)",
    )
    parser.add_argument(
        "--checkm2",
        metavar="TABLE",
        help="sort CheckM2's quality_report.tsv into the five bin classes; needs no truth",
    )
    parser.add_argument("--json", action="store_true", help="print every score, unrounded")


def run(args: argparse.Namespace) -> None:
    from ..evaluation import classify_checkm2, count_classes

    scoring = args.truth or args.assignments or args.contigs or not args.checkm2
    if scoring and not (args.truth and args.assignments):
        raise UsageError("expected --truth TABLE and the assignments, or --checkm2 TABLE")
    data: dict[str, Any] = {}
    blocks = []
    if scoring:
        result = metabin_rs.evaluate(
            args.truth, args.assignments, unbinned=args.unbinned, lengths=args.contigs
        )
        data = result.to_dict()
        blocks.append(describe(result, "rows", *_trust_lines(result)))
        if result.by_length:
            blocks.append(describe(result.by_length, "bases"))
    if args.checkm2:
        by_bin = classify_checkm2(args.checkm2)
        data["checkm2"] = {"classes": count_classes(by_bin.values()), "by_bin": by_bin}
        blocks.append(f"By CheckM2: {_classes(data['checkm2']['classes'])}")
    print(json.dumps(data, indent=2) if args.json else "\n\n".join(blocks))


def describe(scores: Scores, unit: str, *more: str) -> str:
    return "\n".join(
        [
            f"{scores.total:,} {unit}, {scores.share_binned:.1%} binned; {scores.bins} bins; "
            f"{scores.recovered} of {scores.species} species recovered",
            f"Precision {scores.precision:.4f}, sensitivity {scores.sensitivity:.4f}, "
            f"F1 {scores.f1:.4f}",
            f"Fowlkes-Mallows {scores.fowlkes_mallows:.4f}, Rand {scores.rand:.4f}, "
            f"ARI {scores.ari:.4f}, NMI {scores.nmi:.4f} (unbinned: {scores.unbinned_counted_as})",
            f"Bins, against the truth: {_classes(scores.classes)}",
            *more,
            "",
            *_species_table(scores, unit),
        ]
    )


def _trust_lines(scores: Evaluation) -> Iterator[str]:
    if scores.judged:
        yield (
            f"{scores.medium} species half recovered or more; of {scores.judged} bins judged, "
            f"{scores.impure} impure ({scores.unflagged} not flagged mixed), "
            f"{scores.false_alarms} flagged wrongly, {scores.scraps} scraps"
        )
    if scores.overconfidence is not None:
        yield f"Confidence is at most {scores.overconfidence:.3f} too high"


def _classes(counts: dict[str, int]) -> str:
    return ", ".join(f"{count} {name.replace('_', ' ')}" for name, count in counts.items())


def _species_table(scores: Scores, unit: str) -> Iterator[str]:
    rows = [("species", "largest bin", unit, "completeness", "purity")] + [
        (
            terminal.printable(match.species),
            terminal.printable(match.bin or "-"),
            f"{match.size:,}",
            f"{match.completeness:.1%}",
            f"{match.purity:.1%}" if match.bin else "-",
        )
        for match in scores.by_species
    ]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        cells = zip(row, "<<>>>", widths, strict=True)
        yield "  ".join(f"{cell:{side}{width}}" for cell, side, width in cells)
