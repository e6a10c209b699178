"""A few seeds of the random programs, and the tool's own parts."""

from dataclasses import replace

import numpy as np
import pytest

from harness import open_device, run
from random_programs import in_octave
from random_programs.conditions import Conditions, conditions_for
from random_programs.generator import generate
from random_programs.shrink import shrink
from random_programs.trial import Verdict, difference, judge

SEEDS = {"cpu": 40, "opencl": 3, "cuda": 20, "octave": 60}


@pytest.fixture(scope="module")
def octave():
    in_octave.prepare([generate(seed) for seed in range(SEEDS["octave"])])


@pytest.mark.parametrize(("name", "seed"), [(name, seed) for name, count in SEEDS.items() for seed in range(count)])
def test_a_random_program_agrees_with_the_interpreter(name, seed, request):
    if name == "octave":
        request.getfixturevalue("octave")
    else:
        open_device(name)
    program = generate(seed)
    verdict = judge(program, conditions_for(seed, name))
    assert not verdict.is_fault, program.source


@pytest.mark.parametrize("seed", range(4))
def test_one_wrong_element_is_noticed(seed):
    program = generate(seed)
    wanted = run(program.source, *program.values())
    results = [want.copy() for want in wanted]
    results[-1].flat[-1] = 0 if results[-1].flat[-1] else np.abs(results[-1]).max(initial=1)
    assert "1 of" in difference(program, results, wanted)


def test_shrinking_keeps_only_what_fails():
    def fails_on_transforms(program, conditions):
        is_valid = not judge(program, Conditions("reference")).is_fault
        return Verdict("wrong" if is_valid and "fft(" in program.body and conditions.layouts else "agrees")

    conditions = Conditions("cpu", schedule=("lanes=2",), layouts=1)
    large = next(program for program in map(generate, range(1000)) if "fft(" in program.body)
    program, plainer, _ = shrink(large, conditions, Verdict("wrong"), fails_on_transforms, np.inf)
    assert plainer == replace(conditions, schedule=())
    assert "fft(" in program.body
    assert len(program.body.splitlines()) <= 4
