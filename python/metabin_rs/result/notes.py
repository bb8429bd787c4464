"""What a run found, in plain words, for the terminal and the report."""

from typing import TYPE_CHECKING

from .. import units
from ..library import mean_length
from ..methods.registry import DEFAULT_MIN_CONFIDENCE
from .bins import SHALLOW_BELOW

if TYPE_CHECKING:
    from collections.abc import Sequence

    from .._core import Store
    from ..inputs.lanes import Lane
    from ..methods.binning import ContigBins
    from .outcome import Outcome

# Merged pairs of the longest short reads reach 600 bases.
LONGEST_SHORT_READ = 600
# Reads this short barely hold one w-mer, so they rarely share one.
SHORTEST_USEFUL_READ = 40
# The variants of a marker gene share so much that they add up to less sequence than this, and
# even a small run reads it deeper than this.
AMPLICON_SEQUENCE = 10_000
AMPLICON_DEPTH = 50
# A bin this long comes from shotgun reads, however many of them a phage beside it takes.
SHOTGUN_BIN = 100_000
# Where the typical read lies this deep, the data as a whole is not shallow.
AMPLE_DEPTH = 2 * SHALLOW_BELOW


def headline(result: Outcome) -> str:
    total, unbinned = result.fragments, result.unbinned.fragments
    if not total:
        return "No bins: the input holds no reads."
    everything = units.count(total, _unit(result))
    if not result.bins:
        return f"No bins: all of the input ({everything}) is unbinned."
    bins = units.count(len(result.bins), "bin")
    return (
        f"{bins} {'holds' if len(result.bins) == 1 else 'hold'} "
        f"{units.share(total - unbinned, total)} of {everything}; "
        f"{units.share(unbinned, total)} stayed unbinned."
    )


def contig_line(contigs: ContigBins) -> str:
    binned, lengths = contigs.labels >= 0, contigs.lengths
    total = int(lengths.sum())
    return (
        f"The bins hold {binned.sum():,} of {units.count(len(binned), 'contig')}, and "
        f"{units.share(int(lengths[binned].sum()), total)} of their {units.length(total)}."
    )


def unbinned_reasons(result: Outcome) -> list[str]:
    unbinned, least = result.unbinned, result.run.parameters["min_confidence"]
    reasons = (
        (unbinned.alone, "no overlap with any other read (rare genomes, a host, or poor reads)"),
        (unbinned.unplaced, "in overlapping groups that fit no bin"),
        (unbinned.low_confidence, f"placed with a confidence under {least}"),
    )
    return [
        f"{units.count(number, _unit(result))} ({units.share(number, result.fragments)}): {why}"
        for number, why in reasons
        if number
    ]


def read_length_note(store: Store) -> str | None:
    """A warning about the input that needs no binning, so it can be given at once."""
    if not store.reads:
        return "The input holds no reads, so every output is empty."
    length = mean_length(store)
    if length > LONGEST_SHORT_READ:
        return (
            f"The sequences average {length:,.0f} bases, like long reads or contigs. metabin-rs "
            "is made for accurate reads of 50-300 bases, and its bins may be poor or missing."
        )
    if length < SHORTEST_USEFUL_READ:
        return (
            f"The reads average {length:.0f} bases after trimming, which is too short to overlap "
            "reliably. metabin-rs is made for reads of 50-300 bases."
        )
    return None


def mates_note(lanes: Sequence[Lane]) -> str | None:
    """A warning about `lanes`, whose mates are of different molecules. It too needs no binning."""
    if not lanes:
        return None
    others = f" and of {units.count(len(lanes) - 1, 'other lane')}" if lanes[1:] else ""
    return (
        f"The mates of {lanes[0].paths[0].name}{others} do not belong together: where two reads "
        "overlap, their mates do not. Such pairs join genomes, so do not trust these bins. Start "
        "again from files that are in step, or give both files to --single."
    )


def count_note(result: Outcome) -> str | None:
    """Says so if there are bins, but fewer than were asked for."""
    asked, found = result.run.parameters.get("bins"), len(result.bins)
    if not (found and asked and found < int(asked)):
        return None
    return (
        f"Only {found:,} of the {asked:,} bins asked for could be made: the other reads fit "
        "these as well, or are too few to place."
    )


def outcome_note(result: Outcome, store: Store) -> str | None:
    """Why there is no bin, or one, or little in the bins."""
    bins = result.bins
    if not result.fragments:
        return None
    if _piled_up(result):
        return (
            f"Most reads pile up on under {units.length(AMPLICON_SEQUENCE)} of sequence, as "
            "amplicons (16S, ITS) do. Binning needs shotgun reads of whole genomes."
        )
    if not bins and read_length_note(store):
        return None  # that note has the cause, and more depth would not help
    if note := _loss_note(result, 1 - store.usable[0] / store.reads):
        return note
    if len(bins) == 1 and result.run.parameters.get("bins") == 1:
        return "There is one bin because one was asked for."
    if len(bins) == 1:
        cause = (
            "it holds rival versions of the same loci, so it is probably several close relatives"
            if "mixed" in bins.flags[0]
            else "an isolate looks like this, and so do a sample with one deep genome and genomes "
            "that are too small or too alike to tell apart"
        )
        size, depth = units.length(bins.genome_size[0]), bins.depth[0]
        return f"There is only one bin, of {size} at {depth:,.0f}x: {cause}."
    return None


def _loss_note(result: Outcome, short_share: float) -> str | None:
    """Why most of the input is in no good bin. `short_share` of its reads hold no seed."""
    bins, unbinned, total = result.bins, result.unbinned, result.fragments
    depth = _depth(result)

    def part(count: float) -> str:
        return f"{units.share(round(count), total)} of the {_unit(result)}s"

    short = min(short_share * total, unbinned.alone)
    alone, half = unbinned.alone - short, (total - short) / 2
    if short > total / 2:
        return (
            f"{part(short)} are too short to use once adapters and tails are cut, as adapter "
            "dimers are."
        )
    if alone > half and depth >= AMPLE_DEPTH:
        return (
            f"{part(alone)} overlap no other read, though the rest typically lie {depth:,.0f}x "
            "deep. They are from a host or from many rare genomes, each under the 3x or so that a "
            "bin needs."
        )
    if alone > half:
        return (
            f"{part(alone)} overlap no other read: the data is too shallow for this community, or "
            "has too many errors. A genome needs about 3x depth; sequence more, or bin related "
            "samples together."
        )
    # Reads of a genome too thin for a bin have a likeliest bin too, and it is a wrong one.
    strict = float(result.run.parameters["min_confidence"] or 0) > DEFAULT_MIN_CONFIDENCE
    if strict and unbinned.low_confidence > half:
        return (
            f"{part(unbinned.low_confidence)} had a bin, but less than the minimum confidence. "
            "A lower --min-confidence keeps them."
        )
    thin = alone + int(bins.fragments[bins.depth < SHALLOW_BELOW].sum())
    unsure = unbinned.unplaced + (0 if strict else unbinned.low_confidence)
    if bins and thin + unsure <= half:
        return None
    if depth < AMPLE_DEPTH:
        return (
            f"Most {_unit(result)}s overlap too little to be placed, or are in bins under "
            f"{SHALLOW_BELOW}x: the data is too shallow to part its genomes reliably. Sequence "
            "more, or bin related samples together."
        )
    if thin > unsure:
        return (
            f"{part(thin)} overlap no other read or are in bins under {SHALLOW_BELOW}x: beside "
            f"what lies {depth:,.0f}x deep, there are many rare genomes."
        )
    if bins and (asked := result.run.parameters.get("bins")):
        return (
            f"{part(unsure)} overlap others but fit no bin. There may be more species than the "
            f"{asked} asked for; without --bins their number is estimated."
        )
    mates = ", or their mates may not belong together" if result.reads > total else ""
    return (
        f"{part(unsure)} overlap others but fit no bin, though the typical depth is {depth:,.0f}x. "
        f"They may be from sequences too short or too rare to tell apart{mates}."
    )


def _depth(result: Outcome) -> float:
    return float(result.run.estimates.get("depth") or 0)


def _piled_up(result: Outcome) -> bool:
    """Judged by the library's depth, since a method may bin amplicons or leave them."""
    depth = _depth(result)
    bases = int(result.bins.bases.sum()) + result.unbinned.bases
    shotgun = result.bins.genome_size.max(initial=0) >= SHOTGUN_BIN
    return not shotgun and depth >= AMPLICON_DEPTH and bases / depth < AMPLICON_SEQUENCE


def _unit(result: Outcome) -> str:
    if result.reads == 2 * result.fragments:
        return "pair"
    return "read" if result.reads == result.fragments else "fragment"
