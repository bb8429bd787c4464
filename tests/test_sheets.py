"""Sheets and lists as people write them give every read, or say what is left out."""

import pytest
from read_files import records, save

from metabin_rs.errors import InputError, UsageError
from metabin_rs.inputs.enzymes import Enzymes
from metabin_rs.inputs.lanes import gather_lanes


@pytest.fixture
def lanes(tmp_path, caplog):
    caplog.set_level("INFO")
    for name in "abcd":
        save(tmp_path / f"{name}.fq", records(4, 1))

    def lanes(text):
        found = gather_lanes(samples=save(tmp_path / "sheet.csv", text.encode()))
        return [(one.sample, one.layout, "".join(p.stem for p in one.paths)) for one in found]

    return lanes


@pytest.mark.parametrize(
    "header",
    ["r1,read2", "Read 1,R2", "fq1,fq2", "forward,reverse", "R1_path,rev_reads", "left,pe2"],
)
def test_mates_under_other_headers_are_used(lanes, header):
    assert lanes(f"sample,{header}\ns,a.fq,b.fq\n") == [("s", "paired", "ab")]


@pytest.mark.parametrize("header", ["partner", ""])
def test_files_that_may_be_mates_are_never_ignored(lanes, header):
    with pytest.raises(InputError, match=f"b.fq in the column '{header}'; name that column r2"):
        lanes(f"sample,r1,{header}\ns,a.fq,b.fq\n")


def test_unused_columns_and_rows_are_named(lanes, caplog):
    sheet = (
        "sample,group,short_reads_1,short_reads_2,long_reads,unpaired,site\n"
        "s,0,a.fq,b.fq,ont.fq.gz,c.fq,lake\nNA,1,d.fq,NA,NA,n/a,\nlong,1,,,ont2.fq.gz,,\n"
    )
    assert lanes(sheet) == [("s", "paired", "ab"), ("s", "single", "c"), ("NA", "single", "d")]
    assert len(caplog.messages) == 3
    for words in ("'long' has no short reads", "column 'long_reads'", "column 'group'"):
        assert words in caplog.text


@pytest.mark.parametrize(("row", "cause"), [("s,,b.fq", "r2 but no r1"), ("s,NA,", "no file")])
def test_a_row_without_first_reads_is_refused(lanes, row, cause):
    with pytest.raises(InputError, match=cause):
        lanes(f"sample,r1,r2\n{row}\n")


@pytest.mark.parametrize("rest", ["c.fq", "c.fq,d.fq"], ids=["short", "full"])
def test_a_hash_starts_a_comment_in_any_row_and_an_at_sign_in_none(lanes, caplog, rest):
    sheet = "sample,r1,r2\n# it's \"only a note\n{}," + rest + "\ns,a.fq,b.fq\n"
    assert lanes(sheet.format("#1")) == [("s", "paired", "ab")]
    (warning,) = caplog.messages
    assert f"'#1,{rest}' is skipped as a comment" in warning
    for name in ('"#1"', "@home"):
        assert [lane[0] for lane in lanes(sheet.format(name))] == [name.strip('"'), "s"]


@pytest.mark.parametrize(
    ("names", "layout"),
    [
        ([f"r{n // 2}/{n % 2 + 1}" for n in range(8)], "interleaved"),
        ([f"r{n // 2} {n % 2 + 1}:N:0" for n in range(8)], "interleaved"),
        ([f"SRR1.{n + 1}" for n in range(8)], "single"),
        (["read"] * 8, "single"),
        ([], "single"),
    ],
)
def test_a_lone_file_holds_pairs_if_its_names_say_so(lanes, tmp_path, names, layout):
    save(tmp_path / "x.fa", "".join(f">{name}\nACGT\n" for name in names).encode())
    assert lanes("sample,r1,r2\ns,x.fa,\n") == [("s", layout, "x")]
    assert lanes("sample,r1,single\ns,,x.fa\n") == [("s", "single", "x")]


def test_lanes_may_be_joined_by_commas(lanes, tmp_path):
    a, b, c, d = (tmp_path / f"{name}.fq" for name in "abcd")
    odd = save(tmp_path / "a.fq,b.fq", records(4, 1))
    found = gather_lanes(r1=f"{a},{c}", r2=[f"{b},{d}"], single=odd)
    assert [lane.paths for lane in found] == [(a, b), (c, d), (odd,)]


@pytest.mark.parametrize("given", ["DpnII,HinfI", "dpnii, hinfi", "GATC,GANTC", "^gatc+G^ANTC"])
def test_enzymes_may_be_listed_or_given_as_sites(given):
    assert Enzymes.named([given]).cuts == Enzymes.named(["Arima"]).cuts == ("G^ANTC", "^GATC")


@pytest.mark.parametrize("given", ["GGATCC", "GATCGATC", "A^AAAC"])
def test_an_unknown_site_gets_what_to_type(given):
    with pytest.raises(UsageError, match=r"such as G\^GATCC"):
        Enzymes.named([given])


def test_names_that_look_alike_are_one_sample(lanes):
    sheet = "sample,r1\ncaf\xe9 1,a.fq\ncafe\u0301\xa01,b.fq\n"
    assert {lane[0] for lane in lanes(sheet)} == {"caf\xe9 1"}


def test_a_tilde_is_the_home_folder(lanes, tmp_path, monkeypatch):
    (tmp_path / "home").mkdir()
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    save(tmp_path / "home" / "x.fq", records(4, 1))
    assert lanes("name,r1\ns,~/x.fq\n") == [("s", "single", "x")]
