import os

import numba
import numpy as np
import pytest

from leade_ray.indexing import ForwardIndexing


@numba.njit(pipeline_class=ForwardIndexing)
def copy_corner(table, row, column):
    table[row, column] = table[-1, -1]
    return table[row, :][column] + table[:, -1][row]


def test_indices_mean_what_they_do_in_numpy():
    for row, column in np.ndindex(2, 3):
        ours, theirs = np.arange(6.0).reshape(2, 3), np.arange(6.0).reshape(2, 3)
        assert copy_corner(ours, row, column) == copy_corner.py_func(theirs, row, column)
        assert ours.tolist() == theirs.tolist()


@pytest.mark.skipif(os.environ["NUMBA_BOUNDSCHECK"] != "1", reason="it would write outside the array")
@pytest.mark.parametrize("place", [(-1, 0), (0, -1), (2, 0)])
def test_a_computed_index_outside_the_array_fails_the_tests(place):
    with pytest.raises(IndexError):
        copy_corner(np.zeros((2, 3)), *place)
