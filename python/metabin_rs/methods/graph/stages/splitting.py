"""Parts a bin that the evidence shows to hold two species, which merging cannot undo."""

import numpy as np

from ..arrays import Labels, count_of, follow, marked, number, padded
from ..evidence import Question
from .asking import Inquiry
from .measuring import Grouping


def split(grouping: Grouping, bins: Labels) -> Labels:
    """Each group's bin, or -1. Of a bin that is split, the groups of neither side are freed for
    placing. If the sides are one species after all, the last merges join them again."""
    count = count_of(bins)
    question = Question(grouping.first, grouping.sets(bins, count), np.empty(0, np.int32), bins)
    views = Inquiry(question, grouping.evidence, grouping.setting).views
    sides = sum((view.sides() for view in views), np.zeros(len(bins), np.float32))
    parted = marked(bins[sides < 0], count)
    second = np.where(sides < 0, count + follow(bins, number(parted)), np.int32(-1))
    return np.where(padded(parted)[bins] & (sides <= 0), second, bins)
