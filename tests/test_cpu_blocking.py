"""The orders in which the CPU walks large arrays: strips of rows, tiles, and bands. Each against the interpreter."""

import re

import numpy as np
import pytest

from harness import Error, assert_same, command, load, run

rng = np.random.default_rng(11)


def real(*shape, dtype=np.float64):
    return np.asfortranarray(rng.standard_normal(shape).astype(dtype))


def cplx(*shape, dtype=np.complex64):
    return (real(*shape) + 1j * real(*shape)).astype(dtype)


def assert_walks(source, cases, note, schedule="", kernels=1):
    program = load(source, "cpu", schedule)
    assert program.explain(*cases[0]).count(note) == kernels
    for args in cases:
        for got, expected in zip(program.call(*args), run(source, *args), strict=True):
            assert_same(got, expected)


ROWS = {
    "collectives": """
        function [total, running, centred, at] = f(x)
        total = sum(x, 2);
        running = cumsum(x .* (1 + 2i), 2);
        centred = (x - mean(x, 2)) ./ std(x, 0, 2);
        [~, at] = max(x, [], 2);
        """,
    "recurrence": """
        function [y, crossings] = f(x)
        y = x;
        crossings = zeros(size(x, 1), 1);
        for r = 1:size(x, 1)
            state = x(r, 1);
            for c = 2:size(x, 2)
                if state * x(r, c) < 0, crossings(r) = crossings(r) + 1; end
                state = 0.5 * state + x(r, c) * sin(r);
                y(r, c) = state;
            end
        end
        """,
}


@pytest.mark.parametrize("schedule", ["", "lanes=4,across=2,slices=12,bypass=2"])
@pytest.mark.parametrize("name", ROWS)
def test_rows_go_in_strips(name, schedule):
    assert_walks(ROWS[name], [[real(rows, 70)] for rows in (1101, 64, 3)], "rows in strips", schedule)


def test_strips_through_a_short_loop_around_a_row():
    source = "function y = f(x)\ny = sum(max(x, [], 3), 2);"
    assert_walks(source, [[real(300, 2, 100)]], "rows in strips")


def test_strips_along_a_middle_axis():
    source = "function y = f(x)\ny = cumsum(x, 2);"
    assert_walks(source, [[real(37, 40, 5)], [real(3, 40, 50)]], "rows in strips")


def test_strips_of_slices_that_are_matrices():
    source = """
        function y = f(x)
        y = x;
        for r = 1:size(x, 1)
            y(r, :, :) = x(r, end:-1:1, :) + x(r, :, end:-1:1) * sum(x(r, :));
        end
        """
    assert_walks(source, [[real(rows, 21, 19)] for rows in (70, 2)], "rows in strips", "across=2")


def test_a_strip_names_the_first_failing_row():
    source = """
        function y = f(x)
        y = zeros(size(x, 1), 1);
        for r = 1:size(x, 1)
            for c = 1:size(x, 2)
                if x(r, c) > 99, error('row %d, column %d', r, c); end
                y(r) = y(r) + x(r, c);
            end
        end
        """
    x = real(300, 40)
    x[250, 2] = x[123, 30] = x[123, 35] = 100
    assert "rows in strips" in load(source, "cpu").explain(x)
    with pytest.raises(Error, match="row 124, column 31"):
        run(source, x, device="cpu")


@pytest.mark.parametrize("schedule", ["", "bypass=2"])
@pytest.mark.parametrize("dtype", [np.uint8, np.float32, np.complex128])
def test_transposes_go_in_tiles(dtype, schedule):
    source = "function y = f(x, w)\ny = x' + rot90(x) .* w;"
    shapes = [(301, 533), (288, 272), (5, 90), (90, 5)]
    cases = [[np.abs(9 * real(*shape)).astype(dtype), np.ones(shape[::-1], dtype)] for shape in shapes]
    if dtype == np.complex128:
        cases = [[x * (1 + 2j), 2j * w] for x, w in cases]
    assert_walks(source, cases, "transposed in tiles", schedule)


@pytest.mark.parametrize("order", ["2 1 3", "3 2 1", "2 3 1"])
def test_three_axes_are_permuted_in_tiles(order):
    source = f"function y = f(x)\ny = permute(x, [{order}]) > 0;"
    assert_walks(source, [[real(70, 50, 19)], [real(3, 50, 99)], [real(41, 3, 30)]], "transposed in tiles")


@pytest.mark.parametrize("schedule", ["", "bypass=2,slices=48"])
def test_columns_that_become_rows_go_in_bands(schedule):
    source = """
        function [spectra, strong] = f(x)
        spectra = complex(zeros(size(x.'), 'single'));
        strong = false(size(spectra));
        for k = 1:size(x, 2)
            s = fft(x(:, k));
            spectra(k, :) = s;
            strong(k, :) = real(s) > 0;
        end
        """
    assert_walks(source, [[cplx(200, count)] for count in (77, 128, 2)], "rows written", schedule)


@pytest.mark.parametrize(("shape", "schedule"), [((512, 512), "bypass=2"), ((525, 539), "")])
def test_both_passes_of_a_large_fft2_read_columns(shape, schedule):
    program, x = (
        load("function y = f(x)\ny = fftshift(fft2(ifftshift(x)));", "cpu", schedule),
        cplx(*shape, dtype=complex),
    )
    assert program.explain(x).count("rows written") == 2
    assert_same(program.call(x)[0], np.fft.fftshift(np.fft.fft2(np.fft.ifftshift(x))))


@pytest.mark.parametrize(("length", "bypass"), [(64, 1), (100, 2), (128, 2), (1024, 1), (4096, 2)])
def test_slices_are_fetched_ahead_and_only_whole_lines_go_past_the_cache(length, bypass):
    program, x = load("function y = f(x)\ny = fft(x);", "cpu", f"bypass={bypass}"), cplx(length, 40)
    source = program.explain(x, listing="source")
    assert set(re.findall(r"__builtin_prefetch\(.*, (.)\)", source)) == {"0", "1"}
    assert ("stream_f32" in source) == (bypass == 2 and length != 100)
    assert_same(program.call(x)[0], np.fft.fft(x, axis=0).astype(x.dtype))


@pytest.mark.parametrize("order", [":", "end:-1:1"])
def test_rows_go_past_the_cache_whatever_their_number(order):
    program = load(f"function y = f(x)\ny = fft(x({order}, :), [], 2);", "cpu", "bypass=2")
    assert "stream_f32" in program.explain(cplx(96, 64), listing="source")
    for x in (cplx(96, 64), cplx(104, 64), cplx(101, 64)):
        assert_same(program.call(x)[0], np.fft.fft(x if order == ":" else x[::-1]).astype(x.dtype))


@pytest.mark.parametrize("fields", [2, 3, 4])
@pytest.mark.parametrize("order", ["k", "end + 1 - k"])
def test_records_go_past_the_cache_only_in_aligned_pieces(fields, order):
    stores = "".join(f"y({j}, {order}) = x(k) * {j};\n" for j in range(1, fields + 1))
    source = f"function [y, z] = f(x)\ny = zeros({fields}, 256); z = zeros(5, 256);\n"
    source += f"for k = 1:256\n{stores}z(:, k) = x(k) + (1:5);\nend"
    x = real(256, 1)
    for got, expected in zip(
        run(source, x, device="cpu", schedule="bypass=2,lanes=8,across=2"), run(source, x), strict=True
    ):
        np.testing.assert_array_equal(got, expected)


@pytest.mark.parametrize("threads", [2, 16])
def test_many_threads_write_large_results_past_the_cache(threads, tmp_path, monkeypatch):
    (tmp_path / "f.m").write_text("function y = f(x)\ny = fft(x);")
    monkeypatch.setenv("OMP_NUM_THREADS", str(threads))
    words = ["--device", "cpu", "--schedule", "radix=4", "--listing", "source"]
    few, many = (
        command("explain", tmp_path / "f.m", f"complex(ones(1024, {count}, 'single'), 1)", *words).stdout
        for count in (40, 4096)
    )
    assert ("stream_f32" in many) == (threads == 16)
    assert few == many


@pytest.mark.parametrize(
    ("steps", "threads", "count", "is_across"),
    [(2000, 16, 16, False), (2000, 16, 999, True), (2000, 1, 16, True), (2, 16, 16, True)],
)
def test_few_heavy_slices_are_spread_over_threads_rather_than_lanes(steps, threads, count, is_across, tmp_path):
    (tmp_path / "f.m").write_text(f"""function y = f(x)
        y = x;
        for k = 1:size(x, 2)
            v = x(:, k);
            for step = 1:{steps}
                for i = 2:numel(v), v(i) = v(i) * v(i - 1) + 0.25; end
            end
            y(:, k) = v;
        end
        """)
    words = ["explain", tmp_path / "f.m", f"ones(200, {count}, 'single')", "--device", "cpu"]
    report = command(*words, env={"OMP_NUM_THREADS": str(threads)}).stdout
    assert ("across slices" if is_across else "along a slice") in report


def test_a_stencil_goes_through_its_planes_in_bands():
    source = "function y = f(x)\ny = x + x([1 1:end-1], :, :) + 2 * x(:, [2:end end], :) - 3 * x(:, :, [2:end end]);"
    for shape in [(272, 301, 5), (37, 5, 90)]:
        x = real(*shape, dtype=np.float32)
        after = [np.take(x, np.minimum(np.arange(n) + 1, n - 1), axis) for axis, n in enumerate(shape)]
        (y,) = run(source, x, device="cpu", schedule="bypass=2")
        np.testing.assert_array_equal(y, x + x[np.maximum(np.arange(shape[0]) - 1, 0)] + 2 * after[1] - 3 * after[2])


@pytest.mark.parametrize("body", ["x = 2 * x + 1;", "x = real(ifft(fft(x, [], 2), [], 2)) + 1;"])
def test_no_slice_is_done_twice_in_place(body):
    source = f"function x = f(x)\n{body}"
    program = load(source, "cpu")
    for rows in (1003, 3):
        x = real(rows, 21)
        value = program.device.library.wrap(x).copy_to(program.device)
        program.call_values([value], [value])
        assert_same(value.to_python(), run(source, x)[0])


def test_a_long_chain_of_steps_is_cut_into_phases():
    source = """
        function y = f(x, table)
        y = x;
        for j = 1:size(x, 2)
            for i = 1:size(x, 1)
                r = sqrt(x(i, j)^2 + j) / i;
                if r > 0.1, r = atan(r) / r; end
                if r > 9, error('too far'); end
                y(i, j) = table(ceil(exp(r) * 3)) / (1 + x(i, j)^2) + i;
            end
        end
        """
    assert_walks(source, [[real(*shape), real(9, 1)] for shape in [(301, 5), (3, 70)]], "cut into phases")


@pytest.mark.parametrize("shape", [(401, 171), (300, 1), (3, 333)])
def test_running_totals_of_whole_numbers_are_stored_as_they_are_made(shape):
    source = """
        function [table, highest, along] = f(x)
        table = zeros(size(x) + 2, 'int16');
        table(3:end, 2:end-1) = cumsum(cumsum(double(x), 1), 2) - 99;
        highest = cummax(x);
        along = int64(cumsum(double(x) .^ 2, 2));
        """
    x = rng.integers(0, 256, shape, np.uint8).copy("F")
    for got, expected in zip(run(source, x, device="cpu"), run(source, x), strict=True):
        np.testing.assert_array_equal(got, expected)


def test_a_table_of_sums_keeps_no_line():
    source = "function y = f(x)\ny = zeros(size(x) + 1, 'int32');\ny(2:end, 2:end) = cumsum(double(x));"
    assert "local" not in load(source, "cpu").explain(np.ones((999, 40), np.uint8, "F"), listing="kernel-ir")


@pytest.mark.parametrize(
    ("code", "shape"),
    [("y = fft(x);", (1 << 18, 2)), ("y = ifft(x .* x) + 1;", (3 << 17, 3))],
)
def test_lanes_go_across_slices_whose_elements_lie_a_constant_far_step_apart(code, shape):
    report = load(f"function y = f(x)\n{code}", "cpu").explain(cplx(*shape))
    assert "across slices" in report.partition("\nkernel 1, lines")[2].splitlines()[1]


WINDOWS = {
    "a picture": "y = conv2(x, h, 'same');",
    "pages": "y = cat(3, x, x); for k = 1:2, y(:, :, k) = conv2(k * x, h, 'same'); end",
    "columns": "y = filter(h(:), 1, x);",
    "a loop": "y = x; for k = 1:size(x, 2), y(:, k) = conv(x(:, k), 1i * h(:), 'same'); end",
}


@pytest.mark.parametrize("name", WINDOWS)
@pytest.mark.parametrize("schedule", ["", "lanes=4,across=2"])
def test_several_vectors_go_through_a_window_together(name, schedule):
    source = f"function y = f(x, h)\n{WINDOWS[name]}"
    program, h = load(source, "cpu", schedule), (9 * real(11, 7)).round()
    for rows in (301, 320, 37):
        x = (9 * real(rows, 19)).round()
        np.testing.assert_array_equal(program.call(x, h)[0], run(source, x, h)[0])
    if not schedule:
        loops = program.explain(real(301, 19), h, listing="source").split("for (")
        assert max(len(re.findall(r"^ +v\d+ = v\d+;", loop, re.MULTILINE)) for loop in loops) >= 8
        assert "strips" not in program.explain(real(301, 19), h)


@pytest.mark.parametrize("side", [9, 12, 17, 33])
def test_each_lane_takes_a_pixel_however_well_its_window_fills_a_vector(side):
    source = f"function y = f(x, h)\n{WINDOWS['a picture']}"
    program, x, h = load(source, "cpu"), (9 * real(301, 40)).round(), (9 * real(side, side)).round()
    np.testing.assert_array_equal(program.call(x, h)[0], run(source, x, h)[0])
    assert "across slices" in program.explain(x, h)
