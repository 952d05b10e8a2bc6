"""Files are read in pieces, and where the pieces end changes nothing."""

import gzip
import os
import re
from fractions import Fraction
from pathlib import Path
from unittest import mock

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import harness
from harness.data import arrays, packed, sheet, text
from harness.data.columns import Column
from harness.formats import bundle
from tests.harness import air


@given(
    st.text("a,é温\r\n", min_size=1),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
    st.integers(1, 9),
)
def test_lines_are_those_of_the_whole_text(tmp_path_factory, content, encoding, chunk):
    path = tmp_path_factory.getbasetemp() / "lines"
    path.write_bytes(content.encode(encoding))
    expected = re.sub(r"\r{0,3}\n|\r", "\n", content).removesuffix("\n").split("\n")
    with mock.patch.object(text, "_CHUNK", chunk):
        assert list(text.read_lines(path)) == expected


@pytest.mark.skipif(os.name != "posix", reason="needs /dev/fd")
@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_a_pipe_is_read_in_any_encoding(pack):
    reading, writing = os.pipe()
    os.write(writing, pack("a\n°C\n".encode("cp1252")))
    os.close(writing)
    assert list(text.read_lines(Path(f"/dev/fd/{reading}"))) == ["a", "°C"]
    os.close(reading)


@given(st.lists(st.text("a\0é", max_size=2), min_size=1), st.integers(1, 4))
def test_packed_cells_act_as_a_list(cells, block):
    with mock.patch.object(packed, "BLOCK", block):
        ours = packed.Packed(cells)
        assert list(ours) == ours[:] == cells
        assert (ours[-1], ours.index(cells[-1])) == (cells[-1], cells.index(cells[-1]))


def test_numbers_are_exact_across_blocks(tmp_path, monkeypatch):
    monkeypatch.setattr(sheet, "_PARSED_AT_ONCE", 2)
    cells = ["NA", "300", "5e3", "0.25", "NA", "-1e-7", "12"]
    table = sheet.read_sheet(air.saved(tmp_path, "x.csv", "\n".join(["x", *cells])), ["x"])
    (series,) = table.series([(table.find("x"), Column("x", None, fill=Fraction(0)))])
    assert series.missing == {0, 4}
    assert list(map(series.line, series.counts)) == [
        Fraction(it.replace("NA", "300")) for it in cells
    ]


@pytest.mark.parametrize(
    ("shape", "message"),
    [
        ((10**18, 10**18), "over the limit of 64,000,000 values"),
        ((2_000_001, 2), "over the limit of 2,000,000 rows"),
        ((1, 8000, 8000), "over the limit of 4,194,304 values in a row"),
        ((8000, 8000), "it has 0 bytes of values, and not 512,000,000"),
    ],
)
def test_a_header_that_claims_a_huge_array(tmp_path, shape, message):
    with (tmp_path / "a.npy").open("wb") as file:
        header = {"descr": "<f8", "fortran_order": True, "shape": shape}
        np.lib.format.write_array_header_1_0(file, header)
    with pytest.raises(harness.HarnessError, match=message):
        arrays.read_npy(tmp_path / "a.npy")


def test_an_array_that_is_too_large_is_never_copied():
    with pytest.raises(harness.HarnessError, match="over the limit of 64,000,000 values"):
        harness.Config(data=np.broadcast_to(0.0, (10**6, 10**6)))


def test_a_bundle_has_a_limit_as_a_file_and_as_bytes(tmp_path, monkeypatch):
    path = air.saved(tmp_path, "bundle", air.run())
    monkeypatch.setattr(bundle, "MAX_BYTES", 100)
    for source in (path, path.read_bytes()):
        with pytest.raises(harness.HarnessError, match="over the limit of 100 bytes"):
            harness.load(source)
