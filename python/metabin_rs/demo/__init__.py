"""A small community of real genomes, to try the program on."""

from .community import demo_genomes
from .run import run_demo

__all__ = ["demo_genomes", "run_demo"]
