"""What the tests of loops over slices share."""

GIVEN = """
x = randn(32, 40); z = single(complex(randn(32, 40), randn(32, 40))); h = randn(32, 1); s = randn(700, 1);
P = randn(8, 6, 5); at = ceil(9 * rand(1, 40)); B = randn(256, 160); limit = 0.3; hop = 0.1;
"""


def each_column(body: str, before: str = "y = zeros(size(x));", after: str = "") -> str:
    return f"{before}\nfor k = 1:size(x, 2)\n{body}\nend\n{after}"
