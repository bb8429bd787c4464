"""The demo bins its four species, and writes what `bin` writes."""

import re

import metabin_rs
from metabin_rs.cli import main


def test_the_demo_recovers_its_species_and_keeps_an_earlier_result(tmp_path, capsys):
    out = tmp_path / "out"
    assert main(["demo", "-o", str(out)]) == 0
    printed = capsys.readouterr().out
    scores = re.search(r"Precision ([\d.]+), sensitivity ([\d.]+)", printed)
    assert min(map(float, scores.groups())) > 0.95
    assert "4 of 4 species recovered" in printed
    assert f"{metabin_rs.load(out).fragments:,} pairs" in printed
    assert (out / "bins" / "bin004_R2.fastq.gz").is_file()

    assert main(["demo", "-o", str(out)]) == 1
    assert "--force" in capsys.readouterr().err
