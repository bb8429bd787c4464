"""Tables as people save them give the same rows as clean ones, or a message with the cause."""

import gzip

import pytest

from metabin_rs.errors import FileError, InputError
from metabin_rs.inputs.tables import Column, read_table

COLUMNS = (Column("read", ("sequenceid",)), Column("species", ("binid",)))
CLEAN = "read\tspecies\n007\tNA\n1e5\tE. coli\n"
ROWS = [{"read": "007", "species": "NA"}, {"read": "1e5", "species": "E. coli"}]


@pytest.fixture
def read(tmp_path):
    def read(content, *columns, **options):
        path = tmp_path / "table.txt"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_table(path, *(columns or COLUMNS), **options).to_pylist()

    return read


SAVED = {
    "clean": CLEAN,
    "commas": CLEAN.replace("\t", ","),
    "semicolons": "sep=;\n" + CLEAN.replace("\t", ";"),
    "bom-crlf": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "no-last-newline": CLEAN.rstrip(),
    "header-case": CLEAN.replace("read\tspecies", "# Read \tSPECIES"),
    "title": "Truth, run 3\n\n" + CLEAN,
    "empty-rows": CLEAN.replace("\n", "\n\n\t\n  \n"),
    "comment": CLEAN.replace("1e5", "# a note\n1e5"),
    "quotes": '"read","species"\n"007","NA"\n"1e5","E. coli"\n',
    "r-row-names": '"read"\t"species"\n"1"\t"007"\t"NA"\n"2"\t"1e5"\t"E. coli"\n',
    "spaces": CLEAN.replace("\t", " , "),
    "other-columns": 'note,species,read\n"a,\nb",NA,007\n,E. coli,1e5\n',
    "trailing-delimiter": CLEAN.replace("NA", "NA\t"),
    "joined-by-cat": CLEAN.replace("1e5", "read\tspecies\n1e5"),
    "gzip-streams": gzip.compress(CLEAN[:17].encode()) + gzip.compress(CLEAN[17:].encode()),
    "cami": "@Version:0.9.1\n@SampleID:a\n\n"
    + CLEAN.replace("read\tspecies", "@@SEQUENCEID\tBINID"),
}


@pytest.mark.parametrize("form", SAVED)
def test_every_saved_form_gives_the_same_text(read, form):
    assert read(SAVED[form]) == ROWS


def test_cami_sections_name_their_samples(read):
    section = "@Version:0.9.1\n@SampleID:{}\n@@SEQUENCEID\tBINID\nr1\t{}\n\n"
    rows = read(
        section.format("a", 1) + section.format("b", 2),
        *COLUMNS,
        Column("sample", required=False, cami_tag="SampleID"),
    )
    assert [tuple(row.values()) for row in rows] == [("r1", "1", "a"), ("r1", "2", "b")]


def test_short_rows_keep_their_place_and_optional_columns_may_be_absent(read):
    optional = Column("r2", required=False), Column("group", required=False)
    rows = read("sample,r1,r2\na,1\nb,2,3\nc,4\n", "sample", "r1", *optional)
    assert [tuple(row.values()) for row in rows] == [
        ("a", "1", ""),
        ("b", "2", "3"),
        ("c", "4", ""),
    ]


def test_a_header_is_optional_only_on_request(read):
    body = CLEAN.partition("\n")[2]
    assert read(body, headerless=True) == read("\ufeff" + body, headerless=True) == ROWS
    assert read(CLEAN, headerless=True) == read(body.replace("\n", "\t\n"), headerless=True) == ROWS
    with pytest.raises(InputError, match="expected a header with the columns read, species"):
        read(body)


def test_a_header_alone_gives_no_rows(read):
    assert read("read,species") == []


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "it is empty"),
        ("read,species,Species\na,b,c\n", "two columns are named 'species'"),
        (CLEAN + "\nr3\n", "line 5: the cell for 'species' is empty"),
        ("read,species\nr1,E. coli, K-12\n", "line 2 has 3 cells where 2"),
        ('read,species\nr1,"a\nr2,b\n', "line 2: .*quote"),
        ('read,species\n"r1,a\nr2,b\n', "line 2: .*quote"),
        (CLEAN.encode("utf-16"), "not UTF-8"),
        ((CLEAN + "r3\tcaf\xe9\n").encode("cp1252"), "not UTF-8"),
        (gzip.compress(CLEAN.encode())[:-6], "cut short or corrupt"),
    ],
)
def test_a_bad_table_is_refused_with_its_cause(read, content, cause):
    with pytest.raises(InputError, match=f"table.txt: .*{cause}"):
        read(content)


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(FileError, match=r"absent\.tsv: No such file"):
        read_table(tmp_path / "absent.tsv", *COLUMNS)
