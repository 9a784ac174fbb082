import csv
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from chem.tables.cells import delimited_line, escape_cell, unescape_cell

TEXTS = st.text("=+-@'\";,\t\r\n 1a", max_size=6)


@given(TEXTS)
def test_escaping_is_undone(text):
    assert unescape_cell(escape_cell(text)) == text


@pytest.mark.parametrize("text", ["-12", "+1.5e3", "007", "'a", "a=b", "<b>x</b>"])
def test_harmless_text_is_left_alone(text):
    assert escape_cell(text) == text


@pytest.mark.parametrize("text", ["=1+1", "+a", "-1+1", "@SUM(A1)", " =1", "\t=1"])
def test_a_formula_becomes_text(text):
    assert escape_cell(text) == "'" + text


@given(st.lists(TEXTS, min_size=2, max_size=4), st.sampled_from(",\t"))
def test_a_line_reads_back_with_the_standard_library(cells, mark):
    (row,) = csv.reader(io.StringIO(delimited_line(cells, mark), newline=""), delimiter=mark)
    assert list(map(unescape_cell, row)) == cells


def test_a_formula_after_another_separator_is_quoted():
    assert delimited_line(["a;=1+1", None, 1.5], ",") == '"a;=1+1",,1.5'
