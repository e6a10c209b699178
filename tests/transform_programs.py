"""Slice loops that take each way through a GPU's transforms, with their arguments."""

import numpy as np

from gpu_programs import noise

KNOWN = np.random.default_rng(3).random((256, 3)) > 0.3
BAND = np.minimum(np.arange(256), 256 - np.arange(256))[:, None] < 40


def over_columns(step):
    return f"""function y = f(x)
    y = complex(zeros(size(x), 'like', x));
    for k = 1:size(x, 2)
        v = x(:, k);
        y(:, k) = {step};
    end"""


def projections(start, restore="next(keep) = measured(keep);"):
    """An iteration that puts measurements back in every round."""
    source = f"""function y = f(x, known, band)
    y = complex(zeros(size(x)));
    for k = 1:size(x, 2)
        measured = x(:, k);
        keep = known(:, k);
        {start}
        change = Inf;
        while change > 0.2
            next = ifft(fft(v) .* band);
            {restore}
            change = min(norm(next - v) / norm(next), change / 2);
            v = next;
        end
        y(:, k) = v;
    end"""
    return source, noise(256, 3), KNOWN, BAND


HOLDING_MEASUREMENTS = {
    "masked by a product": projections("v = measured .* keep;"),
    "masked by assignment": projections("v = measured; v(~keep) = 1;"),
    "restored where not missing": projections("v = measured;", "next(~keep) = measured(~keep);"),
}
LACKING_MEASUREMENTS = {
    "scaled": projections("v = 2 * measured .* keep;"),
    "masked the other way": projections("v = measured .* ~keep;"),
    "conjugated": projections("v = conj(measured) .* keep;"),
    "changed after restoring": projections("v = measured .* keep;", "next(keep) = measured(keep); next = next / 2;"),
}

TRANSFORMS = {
    "from reals": (over_columns("fft(v) + 3 * ifft(v .* v)"), noise(256, 3).real),
    "to reals": (over_columns("complex(real(fft(v)), real(ifft(v)))"), noise(120, 3)),
    "an odd number of pairs": (over_columns("real(ifft(fft(v) .^ 2))"), noise(46, 5).real),
    "pairs by convolution": (over_columns("fft(v)"), noise(262, 2).real),
    "reals in rows": ("function y = f(x)\ny = real(ifft(abs(fft(x, [], 2)) + 1i * x, [], 2));", noise(40, 64).real),
    "a short prime": (over_columns("fft(v)"), noise(17, 40).astype("c8")),
    "a short composite": (over_columns("ifft(v)"), noise(12, 40).astype("c8")),
    "a convolution of 3 x 128": (over_columns("fft(v)"), noise(191, 2)),
    "masks as bits": HOLDING_MEASUREMENTS["masked by a product"],
}
