"""The genomes that ship with the package."""

from pathlib import Path

from ..simulation import Genome

# The first 300 kb of each record, as Debian's ragout-examples has it from NCBI.
_MEMBERS = (
    ("NC_017625.1", "Escherichia coli", 30),  # strain DH1
    ("NC_011333.1", "Helicobacter pylori", 20),  # strain G27
    ("NC_002951.2", "Staphylococcus aureus", 15),  # strain COL
    ("CP001235.1", "Vibrio cholerae", 12),  # strain O395, chromosome I
)


def demo_genomes() -> list[Genome]:
    """300 kb each of four bacteria, at the demo's depths. `dataclasses.replace` sets others."""
    folder = Path(__file__).parent / "genomes"
    return [
        Genome(name, folder / f"{accession}.fa.xz", depth) for accession, name, depth in _MEMBERS
    ]
