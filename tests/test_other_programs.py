"""`evaluate` takes other programs' tables as they write them, and reads back what we write."""

from dataclasses import replace

import handmade
import numpy as np
import pytest

from metabin_rs import evaluate
from metabin_rs.evaluation import IdReport, classify_checkm2
from metabin_rs.inputs.contigs import Assembly
from metabin_rs.methods.binning import ContigBins

TRUTH = "contig\tspecies\nk1\ta\nk2\ta\nk3\tb\nk4\tb\nk5\ta\n"
PLAIN = "contig\tbin\nk1\t0\nk2\t0\nk3\t1\n"
SECTION = "@Version:0.10.0\n@SampleID:{}\n@@SEQUENCEID\tBINID\n{}\n"


@pytest.fixture
def write(tmp_path):
    def write(text, name="table"):
        (tmp_path / name).write_text(text)
        return tmp_path / name

    return write


def figures(scores):
    return scores.precision, scores.sensitivity, scores.bins, scores.ari


@pytest.mark.parametrize(
    "table",
    [
        *(
            f"{PLAIN}k4\t{none}\nk5\t{none}\n"
            for none in ("-1", "-1.0e+00", "NA", "", "Unassigned", "noise", "s1.lowDepth.fa")
        ),
        "clustername\tcontigname\n0\tk1\n0\tk2\n1\tk3\n",
        "0\tk1 len=5\n0\tk2 len=5\n1\tk3 len=7\n",
        "contig_id,cluster_id\nk1,0\nk2,0\nk3,1\n",
        "k1 flag=1 multi=3.0 len=900\t0\nk2\t0\nk3 flag=0\t1\n",
    ],
)
def test_other_binners_tables_score_as_a_plain_one(write, table):
    truth = write(TRUTH, "truth")
    assert figures(evaluate(truth, write(table))) == figures(evaluate(truth, write(PLAIN)))


@pytest.mark.parametrize("unit", ["read", "contig"])
def test_camisim_is_joined_on_its_anonymous_ids(write, unit):
    rows = "".join(f"{row}\t562\tNC_1-7\n" for row in TRUTH.splitlines()[1:])
    truth = write(f"#anonymous_{unit}_id\tgenome_id\ttax_id\t{unit}_id\n{rows}", "mapping")
    assert evaluate(truth, write(PLAIN)) == evaluate(write(TRUTH, "truth"), write(PLAIN))


def test_each_cami_section_has_bins_of_its_own(write):
    def sections(*rows):
        return "".join(SECTION.format(*section) for section in enumerate(rows))

    gold = write(sections("r1\ta\nr2\tb\n", "r1\tb\nr2\ta\n"), "gold")
    scores = evaluate(gold, write(sections("r1\t1\nr2\t2\n", "r1\t1\nr2\t2\n")))
    assert (figures(scores)[:3], scores.ids) == ((1, 1, 4), IdReport())
    assert evaluate(gold, write(gold.read_text().replace("\n", "\r"))).bins == 4


def test_lengths_as_r_writes_them(write):
    truth = write("contig,species,length\nk1,a,1e+05\nk3,b,1.1e+03\n", "truth")
    assert evaluate(truth, write(PLAIN)).by_length.total == 101_100


@pytest.mark.parametrize(
    ("header", "cells", "expected"),
    [
        ("Completeness_General\tContamination", "95\t1", "near"),
        ("Completeness_Specific\tContamination", "75\t1", "substantially"),
        *(
            (
                "Completeness_General\tContamination\tCompleteness_Specific\tCompleteness_Model_Used",
                f"95\t1\t55\t{model}",
                expected,
            )
            for model, expected in (
                ("Gradient Boost (General Model)", "near"),
                ("Neural Network (Specific Model)", "moderately"),
            )
        ),
    ],
)
def test_checkm2_reports_of_each_model(write, header, cells, expected):
    assert classify_checkm2(write(f"Name\t{header}\nx\t{cells}\n")) == {"x": f"{expected}_complete"}


@pytest.fixture
def study(tmp_path):
    """Three samples with equal read IDs, of which the first has no binned read."""
    sheet = handmade.sheet(tmp_path, {"blank": 1, "-20C": 3, "day 2": 2})
    result = handmade.result(handmade.binning([-1, 0, 0, 1, 1, 0]), samples=sheet)
    result.write(tmp_path / "out", cami=True, labels_only=True)
    return result


def test_the_cami_file_names_each_mate_and_has_no_empty_section(study, tmp_path):
    def section(sample, *bins):
        rows = (f"r{n}/{mate}\tbin00{to}\n" for n, to in enumerate(bins) for mate in (1, 2))
        tags = f"@Version:0.10.0\n@SampleID:{sample}\n@_metabinrs_Bins:shared\n"
        return f"{tags}@@SEQUENCEID\tBINID\n{''.join(rows)}"

    expected = f"{section('-20C', 1, 1, 2)}\n{section('day_2', 2, 1)}"
    assert (tmp_path / "out/binning.cami").read_text() == expected


@pytest.mark.parametrize("name", ["", "assignments.tsv.gz", "binning.cami"])
def test_our_tables_and_folders_read_back(study, write, tmp_path, name):
    rows = "r0,blank,c\nr0,day 2,b\nr1,day 2,a\nr0,-20C,a\nr1,-20C,a\nr2,-20C,b\n"
    scores = evaluate(write(f"read,sample,species\n{rows}"), tmp_path / "out" / name)
    assert figures(scores)[:3] == (1, 5 / 6, 2)


def test_contigs_stay_text_and_read_back(write, tmp_path):
    names = ["=1+1", '"k2', "#3", "-4"]
    labels = np.array([0, 0, 1, 1], np.int32)
    contigs = ContigBins(Assembly(names, [b"ACGT"] * 4), labels, np.full(4, 90, np.uint8))
    made = replace(handmade.binning([0, 0, 1]), contigs=contigs)
    result = handmade.result(made, single=handmade.write_pairs(tmp_path, 3)[0])
    result.run.parameters["contigs"] = "assembly.fa"
    result.write(out := tmp_path / "out", cami=True)
    assert (out / "contig_to_bin.tsv").read_text().startswith('\'=1+1\tbin001\n"""k2"\tbin001\n')
    truth = write('contig,species\n=1+1,a\n"""k2",a\n#3,b\n-4,b\n')
    for path in (out, out / "contig_to_bin.tsv", out / "binning.cami"):
        assert figures(evaluate(truth, path)) == (1, 1, 2, 1)


def test_a_runs_claims_are_checked(write, tmp_path):
    sizes, purity = [1_500, 1_400, 1_300], [0.6, 0.5, 1]
    made = handmade.binning(np.repeat([0, 1, 2], sizes), 80, mixture=[0.9, 0, 0.9])
    handmade.result(made, single=handmade.write_pairs(tmp_path, 4_200)[0]).write(tmp_path / "out")
    own = [round(size * share) for size, share in zip(sizes, purity, strict=True)]
    species = np.repeat(list("abcde"), [own[0], 600, own[1], 700, own[2]])
    rows = "".join(f"r{n},{name}\n" for n, name in enumerate(species))
    scores = evaluate(write(f"read,species\n{rows}"), tmp_path / "out")
    counts = scores.judged, scores.impure, scores.unflagged, scores.false_alarms, scores.medium
    assert counts == (3, 2, 1, 1, 0)
    assert scores.overconfidence == pytest.approx(0.8 - sum(own) / 4_200)
