"""A parallel loop whose rounds transform more than a chip holds runs as array code, the loops inside it included."""

import numpy as np
import pytest

from harness import ROOT, Error, assert_same, explain, load, run

GPU = "opencl,local=220K,memory=16G"  # planned for, with no compiler to wait for

FRAME = """
function [y, z] = f(x, w)
[n, m, count] = size(x);
y = zeros({y}, count); z = zeros(m, count);
for s = 1:count
    X = fft(x(:, :, s));
    {body}
end
"""

# The rows of y, and a body whose inner loop runs side by side.
SIDE_BY_SIDE = {
    "no inner loop": ("n", "P = abs(ifft(X .* w)); y(:, s) = sum(P, 2); z(:, s) = max(P(2:end, :))';"),
    "a state that is only wanted at the end": (
        "n",
        "g = w; for k = 1:m, g = 0.5 * g + real(X(:, k)) .* cos(k * w); end; y(:, s) = g;",
    ),
    "places that all slices share": (
        "n",
        """P = real(ifft(X .* w)); g = zeros(n, 1);
        for k = 1:m, t = min(max(n * w * sin(k), 1), n - 1); c = P(:, k); g = g + (t - floor(t)) .* c(floor(t)); end
        y(:, s) = g;""",
    ),
    "a state that later work reads": (
        "n",
        """g = ones(n, 1);
        for k = 1:m, before = g; g = max(g ./ (1 + abs(X(:, k))), 0.1); c = real(ifft(g .* X(:, k)));
            z(k, s) = c(2) + sum(before); end
        y(:, s) = g + c;""",
    ),
    "two states, one complex": (
        "n",
        """a = X(:, 1); b = w;
        for k = 2:m, old = a; a = a .* b / 4 + X(:, k); b = abs(old) ./ (1 + b); end; y(:, s) = real(a) + b;""",
    ),
    "a scalar state": ("n", "e = s; for k = 1:m, e = e / 2 + norm(X(:, k), 1); z(k, s) = e; end"),
    "a delayed value": ("n", "p = w; for k = 1:m, c = abs(X(:, k)); z(k, s) = sum(c .* p); p = c; end; y(:, s) = p;"),
    "overlap-add": (
        "n + floor(n / 5) * m + 2",
        """h = floor(n / 5); o = s * ones(n + h * m + 2, 1);
        for k = 1:m, i = h * k - 1 + (1:n); o(i) = o(i) + real(ifft(X(:, k) .* w)); end; y(:, s) = o;""",
    ),
    "an overlay in which order matters, of a row": (
        "n + floor(n / 3) * m",
        """h = floor(n / 3); o = ones(1, n + h * m); g = w;
        for k = 1:m, g = g / 2 + abs(X(:, k)); i = h * (k - 1) + (1:n); o(i) = o(i) .* w' - g'; end; y(:, s) = o;""",
    ),
    "under a branch": (
        "n",
        """g = w; if mod(s, 3), for k = 1:m, g = g / 2 + abs(X(:, k)); if sum(g) > n, z(k, s) = g(1); end; end; end
        y(:, s) = g;""",
    ),
    "a root that turns complex": (
        "n",
        "g = w; for k = 1:m, g = g / 2 + abs(sqrt(real(X(:, k)) + 3)); end; y(:, s) = g;",
    ),
}
IN_ORDER = {
    "a state whose elements mix": ("n", "g = w; for k = 1:m, g = g / sum(g) + abs(X(:, k)); end; y(:, s) = g;"),
    "a state that shifts": ("n", "g = w; for k = 1:m, g = flipud(g) / 2 + abs(X(:, k)); end; y(:, s) = g;"),
    "an overlay that other work reads": (
        "n + n / 2 * m",
        """o = ones(n + n / 2 * m, 1);
        for k = 1:m, i = n / 2 * k + (1:n); c = o(i); o(i) = c / 2 + abs(X(:, k)); z(k, s) = sum(c); end
        y(:, s) = o;""",
    ),
}
BODIES = SIDE_BY_SIDE | IN_ORDER


def program(name):
    rows, body = BODIES[name]
    return FRAME.format(y=rows, body=body)


def arguments(n, m, count):
    random = np.random.default_rng(1)
    return random.standard_normal((n, m, count)), random.random((n, 1))


def uses_scratch(source, *args):
    return any(kernel["scratch_bytes"] for kernel in explain(source, *args, target=GPU)["kernels"])


@pytest.mark.parametrize("name", SIDE_BY_SIDE)
def test_results(name, device):
    if device == "opencl" and name != "a state that later work reads":
        pytest.skip("PoCL is slow to compile")
    args = arguments(16, 19, 11)  # neither count is a multiple of the rounds or slices that a thread takes
    got = run(program(name), *args, device=device, schedule="stage=16")
    for ours, theirs in zip(got, run(program(name), *args), strict=True):
        assert_same(ours, theirs)


@pytest.mark.parametrize("name", BODIES)
def test_only_a_loop_that_must_run_in_order_stays_in_scratch(name):
    assert uses_scratch(program(name), *arguments(128, 140, 140)) == (name in IN_ORDER)


def test_a_slice_that_fits_the_chip_stays_one_kernel():
    kernels = explain(program("a scalar state"), *arguments(32, 32, 140), target=GPU)["kernels"]
    assert sum(kernel["threads_per_slice"] > 1 for kernel in kernels) == 1


def test_arrays_that_would_crowd_the_device_are_not_made():
    report = explain(program("no inner loop"), *arguments(128, 140, 140), target="opencl,local=220K,memory=256M")
    assert report["temporary_bytes"] < 1 << 20


def test_an_error_in_an_inner_loop_names_the_first_slice():
    body = "g = w; for k = 1:m, g = g + abs(X(:, k)); if k + s == 21, error('at %d of %d', k, s); end; end; y(:,s) = g;"
    with pytest.raises(Error, match="at 19 of 2"):
        run(FRAME.format(y="n", body=body), *arguments(16, 19, 11), device="cpu", schedule="stage=16")


EDITS = {
    "angular_spectrum": ("amp = abs(Uz(r, c));", "amp = sqrt(abs(Uz(r + 1, c))) + 0.1;"),
    "fbp_filter_backproject": ("img = img + (t - lo)", "img = 0.99*img + (t - lo).^2"),
    "stft_denoise": ("G = prio ./ (1 + prio);", "G = sqrt(max(prio, 0)) ./ (1.5 + prio);"),
}


@pytest.mark.parametrize("name", EDITS)
def test_corpus_programs_need_no_scratch_even_once_edited(name, tmp_path):
    folder, (old, new) = ROOT / "examples" / "corpus" / name, EDITS[name]
    for path in folder.glob("*.m"):
        (tmp_path / path.name).write_text(path.read_text().replace(old, new))
    assert new in (tmp_path / f"{name}.m").read_text()
    args = list(load(folder / "inputs.m").call(1.0)[0].ravel())
    assert not uses_scratch(folder / f"{name}.m", *args)
    assert not uses_scratch(tmp_path / f"{name}.m", *args)
