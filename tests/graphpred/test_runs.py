import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from graphpred.runs import bounds_of, join_bounds, take_runs

RUNS = st.lists(st.lists(st.integers(0, 99), max_size=4), min_size=1, max_size=6)


def laid_out(runs):
    return np.array([item for run in runs for item in run], int), bounds_of([*map(len, runs)])


@given(RUNS, st.data())
def test_taking_runs_is_indexing_a_list_of_lists(runs, data):
    chosen = data.draw(st.lists(st.integers(0, len(runs) - 1)))
    rows, bounds = take_runs(*laid_out(runs), np.array(chosen, int))
    assert [run.tolist() for run in np.split(rows, bounds)[1:-1]] == [runs[i] for i in chosen]


@given(RUNS, RUNS)
def test_joined_bounds_are_those_of_the_joined_runs(first, second):
    joined = join_bounds(laid_out(runs)[1] for runs in (first, second))
    assert joined.tolist() == laid_out(first + second)[1].tolist()
