"""`take` on plain numbers and `Value`s."""

import math
import re

import numpy as np
import pytest

from autograd import Value, grad, take


@pytest.mark.parametrize("i", [1, 1.0, -2, True, np.int8(1), np.float32(1), np.array(1), Value(1)])
def test_any_whole_number_picks_the_entry_itself(i):
    table = [Value(1), Value(2), Value(3)]
    assert take(table, i) is table[1]


@pytest.mark.parametrize(
    "index", [2, -1, (1, 2), (2, 0, -1), [0, 2, 2], ([0, 1], [3, 2]), ([0, 1], 2), [[0], [1]]]
)
def test_indices_mean_what_they_do_in_numpy(index):
    table = np.arange(24, dtype=np.uint8).reshape(3, 4, 2)
    found = take(table, index)
    np.testing.assert_array_equal(found, table[index].astype(float), strict=True)
    assert take(table.tolist(), index) == table[index].tolist()


def test_repeated_indices_add_up():
    assert grad(lambda p: sum(take(p, [0, 2, 0])))([1.0, math.nan, 3.0]) == [2, 0, 1]


@pytest.mark.parametrize(
    ("table", "i", "error", "message"),
    [
        ([1, 2], 2, IndexError, "index 2 is out of range for a table of length 2"),
        ([1, 2], -3.0, IndexError, "index -3 is out of range"),
        ([], 0, IndexError, "of length 0"),
        ([1, 2], 0.5, IndexError, "0.5 is not a whole number"),
        ([1, 2], math.nan, IndexError, "nan is not a whole number"),
        ([1, 2], (0, 0), IndexError, "2 indices, too many"),
        ([[1, 2]], ([0], [0, 1]), IndexError, "one shape"),
        ([1, 2], "0", TypeError, "not the str '0'"),
        ([1, 2], np.array([True, False]), TypeError, "not a mask"),
        ({0: 1}, 0, TypeError, "not the dict"),
        (["a"], 0, TypeError, "holds the str 'a'"),
    ],
)
def test_bad_input_is_named(table, i, error, message):
    with pytest.raises(error, match=re.escape(message)):
        take(table, i)
