"""Simulated short reads of a community, with the truth beside them.

`community` lays the genomes out, `coverage` shapes their depth, `shotgun` and `hic` draw molecules,
`sequencer` adds its faults, `records` formats the reads, and `run` ties these together.
"""

from .community import Genome, read_fasta
from .hic import HiC
from .protocol import PROTOCOLS, Protocol
from .run import Simulation, simulate

__all__ = ["PROTOCOLS", "Genome", "HiC", "Protocol", "Simulation", "read_fasta", "simulate"]
