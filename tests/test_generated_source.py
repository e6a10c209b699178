"""A new process with another slice count generates the same source, and so finds its kernels in the cache."""

import pytest

from contests.filters import gaps_contest, matched_contest, row_contest
from harness import load

LENGTH = 256


@pytest.mark.parametrize("target", [None, "sm_90"])
@pytest.mark.parametrize("make", [matched_contest, row_contest, gaps_contest])
def test_source_does_not_depend_on_the_slice_count(make, target):
    cases = [make(LENGTH, LENGTH * count) for count in (2, 24, 37, 64, 256, 1001)]
    sources = [load(case.path, "cpu").explain(*case.args, listing="source", target=target) for case in cases]
    assert "kernel1" in sources[0]
    assert [case.label for case, source in zip(cases, sources, strict=True) if source != sources[0]] == []
