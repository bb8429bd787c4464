"""Scores of a binning against the truth.

`sources` reads the tables, `join` matches their rows by ID, `labels` numbers the names,
`contingency` counts them, and `scores` and `agreement` turn the counts into figures.
`quality` holds the five bin classes.
"""

from .join import IdReport
from .quality import BIN_CLASSES, classify_checkm2, count_classes
from .run import Evaluation, evaluate
from .scores import Match, Scores

__all__ = [
    "BIN_CLASSES",
    "Evaluation",
    "IdReport",
    "Match",
    "Scores",
    "classify_checkm2",
    "count_classes",
    "evaluate",
]
