"""Arguments that no one would give on purpose, as the fuzzer found them. Each must be an error that says why."""

import numpy as np
import pytest

from harness import Error, Status, run


@pytest.mark.parametrize(
    ("code", "status", "message"),
    [
        ("(1i * A) * int8(A)", Status.SOURCE, "needs matrices of double or single"),
        ("diag(A, [1 2])", Status.SOURCE, "the diagonal must be a scalar"),
        ("triu(A, A(1, :))", Status.SOURCE, "the diagonal must be a scalar"),
        ("['a', 1i * A(1)]", Status.SOURCE, "cannot become text"),
        ("[int8(1), 1i * A(1)]", Status.UNSUPPORTED, "complex integers"),
        ("fillmissing(A, 'constant', [7 9])", Status.SOURCE, "values for 2 slices, but the array has 3"),
        ("reshape(A, [], 3i)", Status.SOURCE, "a size must be real"),
        ("movmean(A, 3, 12)", Status.UNSUPPORTED, "at most 12 dimensions"),
    ],
)
def test_an_error(code, status, message):
    with pytest.raises(Error, match=message) as caught:
        run(f"function y = f(A)\ny = {code};", np.ones((3, 3)))
    assert caught.value.status == status


def test_complex_numbers_that_are_real_join_integers():
    (y,) = run("function y = f(x)\ny = [int8(1), x + 1i - 1i];", 2.0)
    assert (y.dtype, y.tolist()) == (np.int8, [[1, 2]])
