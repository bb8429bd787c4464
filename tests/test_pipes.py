"""Standard input, named pipes and process substitution."""

import gzip
import os
import signal
import subprocess
import sys
import threading
from pathlib import Path

import pytest
from read_files import load, records, save, unpacked, write_bins

from metabin_rs.errors import LimitError, UsageError

MATES = [records(40_000, mate, length=30) for mate in (1, 2)]
UNBINNED = {f"unbinned_R{i + 1}.fastq.gz": b"".join(mates) for i, mates in enumerate(MATES)}
PRELUDE = f"import sys; sys.path.append({str(Path(__file__).parent)!r}); from read_files import *\n"


@pytest.fixture
def fifos(tmp_path):
    paths = [tmp_path / "r1", tmp_path / "r2"]
    for path in paths:
        os.mkfifo(path)
    return paths


def in_turn(fifos):
    with fifos[0].open("wb") as first, fifos[1].open("wb") as second:
        for one, two in zip(*MATES, strict=True):
            first.write(one)
            second.write(two)


def all_of_the_second_first(fifos):
    for path, mates in zip(fifos[::-1], MATES[::-1], strict=True):
        save(path, mates)


@pytest.mark.parametrize("keep", [True, False])
@pytest.mark.parametrize("threads", [1, 3])
@pytest.mark.parametrize("producer", [in_turn, all_of_the_second_first])
def test_one_producer_may_feed_both_mates(tmp_path, fifos, producer, threads, keep):
    threading.Thread(target=producer, args=[fifos], daemon=True).start()
    reads = load(threads, keep_streams=keep, r1=fifos[0], r2=fifos[1])
    files = load(r1=save(tmp_path / "a", MATES[0]), r2=save(tmp_path / "b", MATES[1]))
    assert reads.lanes[0].digest == files.lanes[0].digest
    if keep:
        assert write_bins(reads, tmp_path / "out") == UNBINNED
    else:
        with pytest.raises(UsageError, match="not kept"):
            write_bins(reads, tmp_path / "out")


def test_standard_input_beside_process_substitution(tmp_path):
    save(tmp_path / "b", MATES[1])
    code = PRELUDE + "write_bins(load(r1='-', r2=sys.argv[1]), Path('out'))"
    command = ["bash", "-c", '"$0" -c "$1" <(cat b)', sys.executable, code]
    stdin = gzip.compress(b"".join(MATES[0]), 1)
    subprocess.run(command, input=stdin, cwd=tmp_path, check=True, timeout=60)
    assert unpacked(tmp_path / "out") == UNBINNED


def test_an_endless_line_in_a_pipe_is_refused():
    endless = ["bash", "-c", r"echo '>a'; exec tr '\0' A < /dev/zero"]
    with subprocess.Popen(endless, stdout=subprocess.PIPE) as producer:
        try:
            with pytest.raises(LimitError, match="record 1: the sequence is longer"):
                load(single=f"/dev/fd/{producer.stdout.fileno()}")
        finally:
            producer.kill()


def test_ctrl_c_is_answered_while_a_pipe_is_silent(fifos):
    code = PRELUDE + (
        "import signal; signal.signal(signal.SIGINT, signal.default_int_handler)\n"
        "load(r1=sys.argv[1], r2=sys.argv[2])"
    )
    with subprocess.Popen([sys.executable, "-c", code, *fifos], stderr=subprocess.PIPE) as child:
        try:
            with fifos[0].open("wb") as pipe:
                # More than a pipe holds, so the child is reading by the time that this returns.
                pipe.write(b"".join(MATES[0][:2000]))
                child.send_signal(signal.SIGINT)
                assert b"KeyboardInterrupt" in child.communicate(timeout=30)[1]
        finally:
            child.kill()
