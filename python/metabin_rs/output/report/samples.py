"""Where the marks of the figures of the samples go: stacked bars, and a clustered heatmap."""

import math
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray

from ...result.abundance import PRESENT_DEPTH, Abundance
from . import colours
from .cells import Layer, layers

# In the units of the drawing, in which text is 11 high.
WIDTH, LINE, LETTER = 1000, 12, 6.6
_LONGEST_NAME = 28
_DEPTHS = (PRESENT_DEPTH, 1, 3, 10, 30, 100, 300)
# The room for a tree, for the bins' names, and between panels.
_TREE, _NAMES, _GAP = 70, 54, 14
# More rows than this wrap into panels side by side, if there is room; and then they get thinner.
_ROWS_WITH_A_TREE, _ROWS_WITHOUT, _MOST_HEIGHT = 100, 20, 1800
_WIDEST_CELL = 90


@dataclass(frozen=True)
class Bars:
    """A bar for each sample, in their given order."""

    legend_width: ClassVar[int] = 130
    margin: int
    width: int
    step: int
    names: list[str]
    series: list[tuple[int | None, str, str, list[tuple[int, float, float, float]]]]
    """The row of a lone bin, a name, a colour, and each box's bar, left, width and share."""


@dataclass(frozen=True)
class Panel:
    left: float
    rows: list[int]
    layers: list[Layer]


@dataclass(frozen=True)
class HeatMap:
    """Bins down and samples across, both in the order of their trees."""

    cell_width: float
    cell_height: float
    row_labels_every: int
    column_labels_every: int
    top: int
    """The room above the cells."""
    bottom: int
    """The room below them, for the samples' names."""
    columns: list[tuple[int, str]]
    panels: list[Panel]
    row_tree: str
    column_tree: str


def stacked_bars(abundance: Abundance) -> Bars:
    shares, leading = np.nan_to_num(abundance.shares_of_all), colours.leading_genomes(abundance)
    parts: list[tuple[int | None, str, str, NDArray[np.float64]]] = [
        (row, abundance.names[row], colour, shares[row])
        for row, colour in zip(leading, colours.LEADING, strict=False)
    ]
    rest = np.delete(shares, leading, axis=0)
    if others := int(rest.any(axis=1).sum()):
        parts.append((None, f"{others:,} more", colours.OTHER, rest.sum(axis=0)))
    parts.append((None, "unbinned", colours.UNBINNED, abundance.unexplained))
    names = _shortened(abundance.samples)
    margin = _room_for(names)
    width = WIDTH - margin - Bars.legend_width
    series, starts = [], np.zeros(len(names))
    for row, name, colour, share in parts:
        boxes = [
            (
                int(bar),
                round(width * float(starts[bar]), 1),
                round(width * share[bar], 1),
                share[bar],
            )
            for bar in np.flatnonzero(share)
        ]
        series.append((row, name, colour, boxes))
        starts += share
    return Bars(margin, width, max(LINE, min(34, 360 // len(names))), names, series)


def heat_map(abundance: Abundance) -> HeatMap:
    depth = np.where(abundance.present, abundance.depth, 0)
    bins, samples = depth.shape
    if samples > 1:
        rows, row_links = _clustered(depth)
        columns, column_links = _clustered(np.where(abundance.element[:, None], 0, depth).T)
    else:
        rows, columns = np.argsort(-depth[:, 0], kind="stable").tolist(), [0]
        row_links = column_links = np.zeros((0, 4))
    wanted = math.ceil(bins / (_ROWS_WITH_A_TREE if samples > 1 else _ROWS_WITHOUT))
    count = max(1, min(wanted, WIDTH // (_NAMES + _GAP + LINE * samples)))
    tree = _TREE if count == 1 and len(row_links) else 0
    width = min(_WIDEST_CELL, ((WIDTH - tree) / count - _NAMES - _GAP) / samples)
    per_panel = math.ceil(bins / count)
    height = min(max(LINE, min(24, 480 / per_panel)), _MOST_HEIGHT / per_panel)
    panels = []
    for number, start in enumerate(range(0, bins, per_panel)):
        own = rows[start : start + per_panel]
        left = round(tree + number * (width * samples + _NAMES + _GAP), 1)
        panels.append(Panel(left, own, layers(depth[np.ix_(own, columns)], _DEPTHS)))
    names = _shortened(abundance.samples)
    return HeatMap(
        cell_width=round(width, 4),
        cell_height=round(height, 4),
        row_labels_every=math.ceil((LINE - 1) / height),
        column_labels_every=math.ceil((LINE - 1) / width),
        top=_TREE // 2 + 4 if samples > 2 else 4,
        bottom=_room_for(names),
        columns=[(column, names[column]) for column in columns],
        panels=panels,
        row_tree=_tree(row_links, rows, height, _TREE - 6) if tree else "",
        column_tree=_tree(column_links, columns, width, _TREE // 2) if samples > 2 else "",
    )


def _clustered(depth: NDArray[np.float64]) -> tuple[list[int], NDArray[np.float64]]:
    """The order of the rows and their links, by average linkage on Hellinger distances."""
    if len(depth) < 3:
        return list(range(len(depth))), np.zeros((0, 4))
    from scipy.cluster import hierarchy
    from scipy.spatial.distance import pdist

    roots = np.sqrt(depth / np.maximum(depth.sum(axis=1, keepdims=True), 1e-9))
    links = hierarchy.linkage(pdist(roots), "average")
    return hierarchy.leaves_list(links).tolist(), np.asarray(links)


def _tree(links: NDArray[np.float64], order: list[int], step: float, size: float) -> str:
    """A path with the leaves along the x axis, `step` apart, and the root `size` above it."""
    places = ((np.argsort(order) + 0.5) * step).tolist()
    heights, scale = [0.0] * len(order), size / (links[-1, 2] or 1)
    strokes = []
    for one, other, distance, _ in links.tolist():
        a, b, top = int(one), int(other), -scale * distance
        strokes.append(
            f"M{places[a]:.1f} {heights[a]:.1f}V{top:.1f}H{places[b]:.1f}V{heights[b]:.1f}"
        )
        places.append((places[a] + places[b]) / 2)
        heights.append(top)
    return "".join(strokes)


def _shortened(names: list[str]) -> list[str]:
    """Long names lose their middle, since those of one study often start alike."""
    half = _LONGEST_NAME // 2
    return [n if len(n) <= _LONGEST_NAME else f"{n[: half - 1]}…{n[-half:]}" for n in names]


def _room_for(names: list[str]) -> int:
    return round(14 + 1.1 * LETTER * max(map(len, names)))
