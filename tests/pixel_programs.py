"""Programs of small slices, stencils, scans and scatters, each with arguments that reach its edge cases."""

import numpy as np


def grid(*shape, dtype="f4"):
    values = 255 * np.random.default_rng(sum(shape)).random(shape)
    return np.asfortranarray((values + 1j * values[::-1] if dtype[0] == "c" else values).astype(dtype))


def function(body, outputs="y"):
    return f"function {outputs} = f(x)\n{body}"


PLANES = function("""y = x;
for z = 2:size(x, 3) - 1
    y(2:end-1, 3:end, z) = x(1:end-2, 3:end, z - 1) - 2 * x(3:end, 1:end-2, z) + z * x(2:end-1, 2:end-1, z + 1);
end""")
POINTS = function("""y = zeros(size(x), 'like', x);
for j = 2:size(x, 2) - 1
    for i = 3:size(x, 1) - 2
        if x(i, j) > 128
            y(i, j) = x(i - 2, j) - x(i, j + 1);
        elseif x(i, j) > 64
            y(i, j) = x(i + 2, j - 1);
        end
    end
end""")
RECORDS = function("y = x; for k = 1:size(x, 2), y(3, k) = max(x(1:2, k)); end")

# A text, its argument, and how many slices a thread of a GPU takes.
TILED = {
    "planes": (PLANES, grid(136, 21, 18), "4 x 1 x 4"),
    "planes, odd": (PLANES, grid(35, 17, 19), "1 x 1 x 8"),
    "points": (POINTS, grid(44, 39, dtype="i2"), "4 x 4"),
    "transpose": (function("y = 2 * x';"), grid(38, 42, dtype="c8"), "2 x 2"),
    "permute": (function("y = permute(x, [3 1 2]) + 1;"), grid(20, 3, 36), "4 x 4"),
    "bytes": (function("y = bitxor(x, 5);"), grid(97, 91, dtype="u1"), "16"),
    "broadcast": (function("y = x .* x(:, 1) - x(1, :);"), grid(12, 201), "4"),
    "records": (RECORDS, grid(3, 2100, dtype="u1"), "8"),
}

TABLES = function(
    """[rows, cols] = size(x);
y = zeros(rows + 1, cols + 1, 'int32');
z = zeros(rows + 1, cols + 1, 'int64');
y(2:end, 2:end) = cumsum(cumsum(double(x), 1), 2);
z(2:end, 2:end) = cumsum(cumsum(double(x) .^ 2, 1), 2);""",
    "[y, z]",
)
WARP = function(
    """[n, m] = size(x);
y = -ones(n, m);
z = zeros(n, m, 'like', x);
for j = 1:m
    for i = n:-1:1
        to = min(i + floor(double(x(i, j)) / 16), n);
        if x(i, j) > 20
            y(to, j) = i;
            z(to, j) = x(i, j);
        end
    end
end""",
    "[y, z]",
)
NEAREST = function("""y = zeros(size(x), 'like', x);
for j = 1:size(x, 2)
    for i = 1:size(x, 1)
        to = min(i + floor(double(x(i, j)) / 16), size(x, 1));
        if x(i, j) > y(to, j)
            y(to, j) = x(i, j);
        end
    end
end""")
SPLAT = function("""[n, m] = size(x);
y = x;
for j = 1:m
    for i = 1:n
        d = floor(double(x(i, j)) / 32);
        y(min(i + d, n), max(j - d, 1)) = i;
    end
end""")
IMPERFECT = function("""y = x;
for j = 1:size(x, 2)
    level = mean(x(:, j));
    for i = 2:size(x, 1)
        y(i, j) = x(i, j) - level * x(floor(x(i - 1, j) / 4) + 1, j);
    end
end""")

# A text, its argument, and what `explain` says of it for a GPU.
SHARED = {
    "tables": (TABLES, grid(300, 601, dtype="u1"), "segment of a scan"),
    "rows, then columns": (function("y = cumsum(cumsum(double(x) - 99, 3));"), grid(300, 3, 75, dtype="i2"), "segment"),
    "scan from the second": (function("c = cummax(x); y = c(2:end, :) - x(1:end-1, :);"), grid(2500, 3), "segment"),
    "scan in a loop": (
        function("y = x; for k = 1:3, y(k, 3:end) = cumsum(x(k, 1:end-2)); end"),
        grid(3, 700, dtype="c16"),
        "segment of a scan",
    ),
    "scan read twice": (function("c = cumsum(x); y = c ./ c(end, :);"), grid(1100, 2), "partial sums"),
    "short scans": (function("y = cumprod(x / 128);"), grid(37, 21), "partial sums"),
    "long scan": (function("y = cumsum(x, 2);"), grid(2, 17000, 2, dtype="f8"), "a parallel loop, 20 slices"),
    "ordered scatter": (WARP, grid(150, 3, dtype="u1"), "last writes"),
    "nearest wins": (NEAREST, grid(600, 3, dtype="u1"), "128 threads a slice"),
    "scatter over the device": (SPLAT, grid(150, 120, dtype="u1"), "whole-array code, 18000 slices"),
    "imperfect nest": (IMPERFECT, grid(256, 5), "32 threads a slice"),
}
