"""Pictures as arguments and as outputs. Octave's imwrite and imread are the other end."""

import resource
import struct
import zlib

import numpy as np
import pytest

from harness import ORACLE, ROOT, assert_same, command
from oracle import Question

RNG = np.random.default_rng(3)
BYTES = RNG.integers(0, 256, (13, 21, 3, 2), dtype="u1")
WORDS = RNG.integers(0, 65536, (13, 21, 3, 2), dtype="u2")


@pytest.fixture
def copy(tmp_path):
    """Passes an argument through a function that returns it. Skips the test if a format was not built."""
    (tmp_path / "same.m").write_text("function y = same(x)\ny = x;\n")

    def run(word, out="y.npy", **options):
        if isinstance(word, np.ndarray):
            np.save(tmp_path / "x.npy", word)
            word = "x.npy"
        done = command("run", "same.m", word, "-o", out, "--device=reference", cwd=tmp_path, **options)
        if "was built without" in done.stderr:
            pytest.skip(done.stderr)
        return done

    return run


@pytest.fixture
def read(copy, tmp_path):
    def run(word):
        done = copy(word)
        assert done.returncode == 0, done.stderr
        return np.load(tmp_path / "y.npy")

    return run


def fails(done, code, message):
    assert (done.returncode, message in done.stderr) == (code, True), done.stderr


def written_by_octave(name, writing, reading):
    given = (
        "b = uint8(255 * rand(13, 21, 3, 4)); w = uint16(65535 * rand(13, 21, 3, 4)); map = uint8(255 * rand(40, 3))"
    )
    code = f"f = [tempname() '_{name.partition(':')[0]}']; {writing}; {reading}; "
    return Question(given, ["b", "w", "map"], code + "y1 = uint8(fileread(f)); delete(f);", ["y", "y1"], {})


IMREAD = "y = imread(f)"
ALL_PAGES = "y = imread(f, 'Index', 'all')"
INDEXED = "imwrite(mod(b(:, :, 1), 40), double(map) / 255, f)"
WITH_ALPHA = "imwrite({0}(:, :, {1}, 1), f, 'Alpha', {0}(:, :, 1, 2))"
FROM_OCTAVE = {
    f"{label} {name}": written_by_octave(name, writing, reading)
    for label, name, writing, reading in [
        *(
            (label, f"a.{extension}", f"imwrite({picture}, f)", IMREAD)
            for label, picture, extensions in [
                ("grey", "b(:, :, 1)", "png jpg tif"),
                ("colour", "b(:, :, :, 1)", "png JPEG tiff"),
                ("grey16", "w(:, :, 1)", "png tif"),
                ("colour16", "w(:, :, :, 1)", "png tif"),
                ("mask", "b(:, :, 1) > 99", "png tif"),
            ]
            for extension in extensions.split()
        ),
        ("indexed", "a.png", INDEXED, IMREAD),
        ("indexed", "a.tif", INDEXED, "y = uint8(imread(f))"),
        ("indexed", "a.png:map", INDEXED, "[~, y] = imread(f)"),
        ("indexed", "a.tif:map", INDEXED, "[~, y] = imread(f)"),
        ("colour", "a.png:map", "imwrite(b(:, :, :, 1), f)", "[~, y] = imread(f)"),
        ("transparent", "a.png", WITH_ALPHA.format("b", ":"), IMREAD),
        ("transparent", "a.png:alpha", WITH_ALPHA.format("b", ":"), "[~, ~, y] = imread(f)"),
        ("transparent16", "a.png:alpha", WITH_ALPHA.format("w", "1"), "[~, ~, y] = imread(f)"),
        ("colour pages", "a.tif", "imwrite(b, f, 'Compression', 'lzw')", ALL_PAGES),
        ("grey pages", "a.tif", "imwrite(w(:, :, 1, :), f, 'Compression', 'deflate')", ALL_PAGES),
        ("grey pages", "a.tif:3", "imwrite(w(:, :, 1, :), f)", "y = imread(f, 'Index', 3)"),
        ("grey pages", "a.tif:volume", "imwrite(w(:, :, 1, :), f)", ALL_PAGES + "; y = squeeze(y)"),
        ("jpeg inside", "a.tif", "imwrite(b(:, :, :, 1), f, 'Compression', 'jpeg')", IMREAD),
    ]
}


def octave_file(label, folder):
    """Puts the file in the folder, and gives its argument and what imread made of it."""
    ORACLE.prepare(list(FROM_OCTAVE.values()))
    answer, word = ORACLE.answer(FROM_OCTAVE[label]), label.split()[-1]
    assert answer.error is None
    (folder / word.partition(":")[0]).write_bytes(answer.values[1].tobytes())
    return word, answer.values[0]


@pytest.mark.parametrize("label", FROM_OCTAVE)
def test_read_as_imread_does(read, tmp_path, label):
    word, want = octave_file(label, tmp_path)
    assert_same(read(word), want)


def png(samples, bits, colour_type, interlaced=False, extra=()):
    """Octave cannot write these. `samples` has one channel."""

    def chunk(name, data):
        return struct.pack(">I", len(data)) + name + data + struct.pack(">I", zlib.crc32(name + data))

    adam7 = [(0, 0, 8, 8), (0, 4, 8, 8), (4, 0, 8, 4), (0, 2, 4, 4), (2, 0, 4, 2), (0, 1, 2, 2), (1, 0, 2, 1)]
    passes = [samples[top::down, left::across] for top, left, down, across in adam7] if interlaced else [samples]
    rows = [np.packbits(np.unpackbits(row[:, None], axis=1)[:, -bits:]) for part in passes for row in part]
    header = struct.pack(">IIBBBBB", *samples.shape[::-1], bits, colour_type, 0, 0, interlaced)
    data = zlib.compress(b"".join(b"\0" + row.tobytes() for row in rows))
    chunks = [(b"IHDR", header), *extra, (b"IDAT", data), (b"IEND", b"")]
    return b"\x89PNG\r\n\x1a\n" + b"".join(chunk(*item) for item in chunks)


GREY = BYTES[:, :, 0, 0]
PALETTE = [(b"PLTE", bytes(range(12))), (b"tRNS", bytes([9, 70]))]


@pytest.mark.parametrize(
    ("word", "data", "want"),
    [
        ("a.png", png(GREY, 8, 0, interlaced=True), GREY),
        ("a.png", png(GREY, 8, 0, extra=[(b"gAMA", struct.pack(">I", 20000))]), GREY),
        ("a.png", png(GREY % 16, 4, 0), GREY % 16 * 17),
        ("a.png", png(GREY % 4, 2, 3, extra=PALETTE), GREY % 4),
        ("a.png:alpha", png(GREY % 4, 2, 3, extra=PALETTE), np.array([9, 70, 255, 255], "u1")[GREY % 4]),
        ("a.png:alpha", png(GREY, 8, 0), np.zeros((0, 0))),
    ],
    ids=["interlaced", "gamma", "4 bits", "2-bit palette", "transparent palette", "no alpha"],
)
def test_other_kinds_of_png(read, tmp_path, word, data, want):
    (tmp_path / "a.png").write_bytes(data)
    assert_same(read(word), want)


def big_endian_tiff(picture, tile, planar, photometric=2):
    """One uncompressed page in square tiles."""
    height, width, channels = picture.shape
    padded = np.pad(picture, [(0, -height % tile), (0, -width % tile), (0, 0)]).astype(picture.dtype.newbyteorder(">"))
    planes = np.split(padded, channels, axis=2) if planar else [padded]
    corners = [(top, left) for top in range(0, height, tile) for left in range(0, width, tile)]
    tiles = [plane[top : top + tile, left : left + tile].tobytes() for plane in planes for top, left in corners]
    count, size = len(tiles), len(tiles[0])
    lists = struct.pack(f">{2 * count}I", *range(8, 8 + count * size, size), *[size] * count)
    at = 8 + count * size
    tags = {256: width, 257: height, 258: 8 * picture.itemsize, 259: 1, 262: photometric, 277: channels}
    tags |= {
        284: 1 + planar,
        322: tile,
        323: tile,
        324: at,
        325: at + 4 * count,
        339: 1 + "uif".index(picture.dtype.kind),
    }
    entries = [struct.pack(">HHII", tag, 4, count if tag in (324, 325) else 1, value) for tag, value in tags.items()]
    directory = struct.pack(">H", len(tags)) + b"".join(entries) + bytes(4)
    return b"MM\0*" + struct.pack(">I", at + len(lists)) + b"".join(tiles) + lists + directory


@pytest.mark.parametrize("planar", [False, True])
@pytest.mark.parametrize("code", ["u2", "i4", "f4"])
def test_tiff_in_tiles_and_planes(read, tmp_path, code, planar):
    picture = RNG.integers(0, 60000, (137, 70, 3)).astype(code)
    (tmp_path / "a.tif").write_bytes(big_endian_tiff(picture, 16, planar))
    assert_same(read("a.tif"), picture)


def test_tiff_in_which_zero_is_white(read, tmp_path):
    (tmp_path / "a.tif").write_bytes(big_endian_tiff(WORDS[:, :, :1, 0], 16, False, photometric=0))
    assert_same(read("a.tif"), 65535 - WORDS[:, :, 0, 0])


SMOOTH = np.add.outer(np.add.outer(3 * np.arange(24), 2 * np.arange(40)), [0, 40, 80]).astype("u1")
SHADES = np.array([[-1, 0, 0.1, 0.5], [0.999, 1, 7, np.nan]])
OUTPUTS = {
    "grey.png": (GREY, GREY),
    "colour.png": (BYTES[..., 0], BYTES[..., 0]),
    "grey16.png": (WORDS[..., 0, 0], WORDS[..., 0, 0]),
    "colour16.png": (WORDS[..., 0], WORDS[..., 0]),
    "mask.png": (GREY > 99, GREY > 99),
    "floats.png": (SHADES, np.array([[0, 0, 26, 128], [255, 255, 255, 0]], "u1")),
    "grey.jpg": (SMOOTH[..., 0], SMOOTH[..., 0]),
    "colour.jpg": (SMOOTH, SMOOTH),
    "mask.tif": (GREY > 99, GREY > 99),
    "colour.tif": (BYTES[..., 0], BYTES[..., 0]),
    "pages.tif": (WORDS, WORDS),
    "volume.tif": (BYTES[:, :, 0, :], BYTES[:, :, :1, :]),
}


@pytest.mark.octave
def test_imread_reads_what_is_written(copy, tmp_path):
    for name, (picture, _) in OUTPUTS.items():
        assert copy(picture, name).returncode == 0
    code = "".join(f"y{k} = imread('{name}', 'Index', 'all');" for k, name in enumerate(OUTPUTS))
    files = {name: (tmp_path / name).read_bytes() for name in OUTPUTS}
    answer = ORACLE.answer(Question("", [], code, [f"y{k}" for k in range(len(OUTPUTS))], files))
    assert answer.error is None
    for got, (name, (_, want)) in zip(answer.values, OUTPUTS.items(), strict=True):
        if name.endswith(".jpg"):
            assert (got.shape, got.dtype) == (want.shape, want.dtype)
            assert abs(got.astype(int) - want).max() <= 6
        else:
            assert_same(got, want, label=name)


@pytest.mark.parametrize("code", ["f8", "f4", "i1", "i2", "u4", "i8"])
def test_tiff_keeps_the_class(copy, read, code):
    picture = (RNG.integers(0, 200, (130, 261, 3, 2)) - 99 * (code[0] != "u")).astype(code)
    assert copy(picture, "a.tif").returncode == 0
    assert_same(read("a.tif"), picture)


@pytest.mark.parametrize("label", ["colour a.png", "colour a.JPEG", "colour pages a.tif"])
def test_damage_is_not_read_as_pixels(copy, tmp_path, label):
    word, _ = octave_file(label, tmp_path)
    data = (tmp_path / word).read_bytes()
    for damaged in (b"", b"not a picture", data[:20], data[: len(data) * 2 // 3]):
        (tmp_path / word).write_bytes(damaged)
        fails(copy(word), 1, "truncated, corrupt or of another format")
    fails(copy("absent" + word), 1, "No such file")


def test_parts_that_do_not_exist(copy, tmp_path):
    octave_file("colour pages a.tif", tmp_path)
    fails(copy("a.tif:5"), 1, "has no page 5; its pages are 1 to 4")
    fails(copy("a.tif:volume"), 1, "is not grey")
    fails(copy("a.tif:x"), 2, "a page's number")
    for name in ("a.png", "a.jpg"):
        assert copy(np.zeros((2, 2), "u1"), name).returncode == 0
    fails(copy("a.png:x"), 2, ":map or :alpha")
    fails(copy("a.jpg:map"), 2, "holds one picture")


@pytest.mark.parametrize(
    ("value", "out", "found"),
    [
        ("zeros(3, 5, 7, 'uint8')", "a.png", "3x5x7 uint8"),
        ("zeros(2, 2, 3, 2)", "a.png", "2x2x3x2 double"),
        ("int16([1 2])", "a.png", "1x2 int16"),
        ("uint16([1 2])", "a.jpg", "1x2 uint16"),
        ("zeros(1, 70000)", "a.jpg", "1x70000 double"),
        ("[1i 2]", "a.tif", "1x2 complex double"),
        ("[]", "a.tif", "0x0 double"),
        ("{1}", "a.png", "1x1 cell"),
    ],
)
def test_an_output_that_is_no_picture(copy, tmp_path, value, out, found):
    fails(copy(value, out), 2, f"the output 'y' is a {found}, but '{out}' holds")
    assert [path.name for path in tmp_path.iterdir()] == ["same.m"]


@pytest.mark.parametrize("out", ["a.png", "a.jpg", "a.tif"])
@pytest.mark.parametrize("side", [30, 300])
def test_a_full_disk_leaves_the_old_picture(copy, tmp_path, out, side):
    (tmp_path / out).write_text("old")
    noise = RNG.integers(0, 256, (side, side, 3), dtype="u1")
    done = copy(noise, out, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (500, 500)))
    fails(done, 4, "File too large")
    assert {path.name for path in tmp_path.iterdir()} == {"same.m", "x.npy", out}
    assert (tmp_path / out).read_text() == "old"


def test_the_picture_in_the_readme_is_the_examples(read, tmp_path):
    want = read(ROOT / "docs/undistort.png")
    example = ROOT / "examples/lens_picture/lens_picture.m"
    words = example.read_text().partition("slicefuse ")[2].splitlines()[0].split()
    done = command(*words[:-1], tmp_path / "made.png", "--device=cpu", cwd=ROOT)
    assert done.returncode == 0, done.stderr
    assert abs(read("made.png").astype(int) - want).max() <= 1
