"""Word of compiling."""

from numba import njit

from dynamics.compiling import before_compiling


def test_word_comes_once_and_only_if_something_is_compiled():
    told = []
    double, halve = njit(lambda x: 2 * x), njit(lambda x: x / 2)
    with before_compiling(lambda: told.append(len(double.signatures))):
        assert halve(double(1.5)) == 1.5
    assert told == [0]
    with before_compiling(lambda: told.append("again")):
        double(2.5)
    assert told == [0]
