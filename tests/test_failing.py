"""Signals, limits, closed streams and bare locales end in a result or in one line."""

import os
import re
import signal
import subprocess
import sys
import threading

import handmade
import pytest

import metabin_rs

BIN = 'exec "$0" -m metabin_rs bin -o out --force -t 2'
PAIR = "-1 reads_1.fq -2 reads_2.fq"


@pytest.fixture
def shell(tmp_path):
    handmade.write_pairs(tmp_path, 50)

    def run(line, **variables):
        command, env = ["bash", "-c", line, sys.executable], os.environ | variables
        return subprocess.run(
            command, cwd=tmp_path, env=env, capture_output=True, text=True, timeout=300
        )

    return run


def test_imports_wait_on_the_calling_thread_where_ctrl_c_ends_them_and_the_stage(tmp_path):
    os.mkfifo(tmp_path / "silent")
    threads = []

    def interrupted():
        threads.append(threading.current_thread())
        signal.default_int_handler(signal.SIGINT, None)

    with pytest.raises(KeyboardInterrupt), metabin_rs.Context(2) as context:
        context.meanwhile(interrupted)
        lanes = metabin_rs.gather_lanes(single=tmp_path / "silent")
        metabin_rs.load_reads(lanes, context, keep_streams=False)
    assert threads == [threading.current_thread()]


@pytest.mark.skipif(sys.platform != "linux", reason="macOS does not enforce the limit")
def test_a_limit_on_address_space_is_refused_with_one_that_does(shell):
    limit = 150 << 10
    for _ in range(4):
        done = shell(f"ulimit -v {limit}; {BIN} {PAIR}")
        if not done.returncode:
            break
        assert done.returncode == 1 and "Traceback" not in done.stderr
        limit = int(re.search(r"error: .*ulimit -v (\d+)", done.stderr)[1])
    assert done.returncode == 0 and 150 << 10 < limit < 1 << 20


def test_closed_streams_are_no_error(shell, tmp_path):
    assert shell(f"{BIN} {PAIR} --labels-only <&- >&- 2>&-").returncode == 0
    assert metabin_rs.load(tmp_path / "out").fragments == 50


def test_an_ascii_locale_keeps_names(shell, tmp_path):
    handmade.sheet(tmp_path, {"Zürich": 20, "東京": 20})
    sheet = tmp_path / "sheet.csv"
    name = sheet.read_text("utf-8").splitlines()[1].split(",")[1]
    (tmp_path / name).rename(tmp_path / "ü.fq")
    sheet.write_text(sheet.read_text("utf-8").replace(name, "ü.fq"), "utf-8")
    ascii_only = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    done = shell(f"{BIN} --samples sheet.csv --cami -o é", **ascii_only)
    assert done.returncode == 0, done.stderr
    assert metabin_rs.load(tmp_path / "é").samples == ["Zürich", "東京"]
