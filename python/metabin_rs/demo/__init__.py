"""A small community of real genomes, to try the program on."""

from .community import demo_genomes

__all__ = ["demo_genomes"]
