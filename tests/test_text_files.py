"""Tables as spreadsheets, NumPy, pandas, R and instruments save them, and Octave's text format."""

import gzip
import resource

import numpy as np
import pytest

from copying import copy_in, fails, read, succeeds
from harness import BUILD, assert_same
from oracle import run_octave

nan, inf = np.nan, np.inf
CLEAN = [[1.5, -2, 300], [0.25, 5, 6]]
CSV = "time,größe,c\n1.5,-2,3e2\n0.25,5,6\n"

SAME_TABLE = {
    "plain": "1.5,-2,300\n.25,+5,6.",
    "header": CSV,
    "header with numbers in its names": "Channel 1,Channel 2,i\n1.5,-2,300\n0.25,5,6\n",
    "quotes": '"a, ""b""","two\nlines",c\n"1.5", "-2" ,"300"\n0.25,5,6\n',
    "semicolons": "a;b;c\n1.5;-2;300\n0.25;5;6\n",
    "decimal commas": "a, in m;b;c\n1,500;-2;3,0E+02\n0,25;5;6\n",
    "decimal commas in quotes": '"1,5",-2,300\n"0,25",5,6\n',
    "decimal commas and tabs": "1,5\t-2\t300\n0,25\t5\t6\n",
    "decimal commas and spaces": "1,5 -2 300\n0,25 5 6\n",
    "stated delimiter": "sep=:\n1.5:-2:300\n0.25:5:6\n",
    "bars": "1.5|-2|300\n0.25|5|6\n",
    "comma and tab": "1.5,\t-2,\t300\n0.25,\t5,\t6\n",
    "aligned": "   x      y     z\n   1.5   -2\t 3.0D+02  \n  0.25    5\t 6\n",
    "comments": "# name: run 7\n% 1,2\n1.5,-2,300\n  # more\n0.25,5,6\n",
    "empty rows": "\n,,\na,b,c\n\n1.5,-2,300\n\n  \n0.25,5,6\n\n",
    "delimiter after each cell": "a,b,c,\n1.5,-2,300,\n0.25,5,6,\n",
    "CRLF": CSV.replace("\n", "\r\n"),
    "CR": CSV.replace("\n", "\r"),
    "CR CR LF": CSV.replace("\n", "\r\r\n"),
    "byte-order mark": "\ufeff1.5,-2,300\n0.25,5,6\n",
    "Latin-1": CSV.encode("latin-1"),
    "UTF-16": CSV.replace(",", "\t").replace("\n", "\r\n").encode("utf-16"),
    "UTF-16, big-endian": ("\ufeff" + CSV).encode("utf-16-be"),
    "UTF-16 without a mark": CSV.encode("utf-16-le"),
    "gzipped": gzip.compress(CSV.encode()),
}


def put(folder, data, name="x.csv"):
    (folder / name).write_bytes(data if isinstance(data, bytes) else data.encode())
    return name


@pytest.mark.parametrize("name", SAME_TABLE)
def test_a_table_however_it_is_saved(tmp_path, name):
    assert_same(read(tmp_path, put(tmp_path, SAME_TABLE[name])), np.array(CLEAN))


@pytest.mark.parametrize(
    ("text", "want", "note"),
    [
        ("1,,3\n,NA,#N/A\n#N/A,nan,N/A\n", [[1, nan, 3], [nan] * 3, [nan] * 3], ""),
        ("Inf\t\t-inf\n1e999\t\t-Infinity\n", [[inf, nan, -inf]] * 2, ""),
        ("a,b\n1,\n2,\n", [[1, nan], [2, nan]], ""),
        ('x\n1\n""\n3\n', [[1], [nan], [3]], ""),
        ("1,2\n3,4\n", [[1, 2], [3, 4]], ""),
        ("sep=;\n1,05\n2\n", [[1.05], [2]], ""),
        ("sep=,\ntitle\n1,05\n", [[1, 5]], ""),
        ("1,2i\n3 - 4j,(5+-6j)\n", [[1, 2j], [3 - 4j, 5 - 6j]], ""),
        ("1 + 2i\n", [[1 + 2j]], ""),
        ("1;2\n;\n3;4\n", [[1, 2], [3, 4]], "empty rows such as line 2 are left out"),
        ("a,b\n\n,\n1,2\n,\n", [[1, 2]], "empty rows such as line 3 are left out"),
        ("\n1\n3\n\n", [[1], [3]], ""),
        ("1\n\n3\n", [[1], [3]], "empty rows such as line 2 are left out"),
        ("Scope A\nt,v\ns,V\n1,2\n", [[1, 2]], "the 3 lines of text up to line 3 are taken for a header"),
        ("0,1\n2.5,3\n", [[0, 1], [2.5, 3]], "line 1 counts from 0 and is read as data"),
    ],
)
def test_what_cells_mean(tmp_path, text, want, note):
    assert_same(read(tmp_path, put(tmp_path, text), note=note), np.array(want) * 1.0)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("1,2,3\n4,5\n", "'x.csv', line 2: this row has 2 cells, and line 1 has 3"),
        ("1,5\n2\n", "if the commas are decimal"),
        ("1,2\r\n3,4O\r\n", "'x.csv', line 2: '4O' in column 2 is not a number"),
        ("1O\n2\n", "line 1: '1O' in column 1"),
        ("time,400\n1,2\n", "start the line with # if it is a header"),
        ("day,v\n2024-01-31,2\n", "read one column by its name"),
        ("#DIV/0!,1\n", "'#DIV/0!' in column 1"),
        ("1,(5)\n", "'(5)' in column 2"),
        ("1,0x10\n", "'0x10' in column 2"),
        ('1,"2\n3,4\n', "line 1: '\"2' in column 2"),
        ("1.234;5\n6,5;7\n", "line 2: a number has a comma, and one on line 1 a point"),
        ('"1,234",5\n', "could be decimal or mark thousands"),
        ("1,234\t5\n", "could be decimal or mark thousands"),
        ("Wert\n1,5\n2,25\n", "line 2: the commas could part cells or be decimal"),
        ("1,5\n2,05\n", "the commas could part cells or be decimal"),
        (",0,1\n0,1.5,2\n1,3,4\n", "header=False and index=False"),
        ("only words\n", "text with no rows of numbers"),
        ("", "'x.csv' is empty"),
        (CSV.encode("utf-16")[:-1], "ends inside a UTF-16 character"),
        (gzip.compress(CSV.encode())[:-9], "its gzip stream breaks off"),
        (gzip.compress(CSV.encode())[:-8] + bytes(8), "its gzip stream is damaged"),
    ],
)
def test_a_doubtful_table_is_refused(tmp_path, text, message):
    fails(copy_in(tmp_path, put(tmp_path, text)), 1, message)


def test_a_column_by_its_name(tmp_path):
    put(tmp_path, 'Log\nwhen,"who",temp.max,c,c\n2024-01-31 10:00,"Lee, A",1.5,0,0\n2024-02-01 10:00,Kim,,0,0\n')
    assert_same(read(tmp_path, "x.csv:temp.max"), np.array([[1.5], [nan]]))
    fails(copy_in(tmp_path, "x.csv:temp"), 1, "no column named 'temp'")
    fails(copy_in(tmp_path, "x.csv:c"), 1, "2 columns are named 'c'")
    put(tmp_path, "who,v\nLee, 7,1\n")
    fails(copy_in(tmp_path, "x.csv:v"), 1, "line 2: this row has 3 cells, and line 1 has 2")


def test_what_numpy_saves_as_text(tmp_path):
    x = np.random.default_rng(1).standard_normal((300, 4)).view(complex)
    np.savetxt(tmp_path / "z.txt", x)
    np.savetxt(tmp_path / "x.txt.gz", x.real, header="a b")
    assert np.array_equal(read(tmp_path, "z.txt"), x)
    assert np.array_equal(read(tmp_path, "x.txt.gz:b"), x.real[:, 1:])


def test_numbers_do_not_depend_on_the_locale():
    assert b"setlocale" not in (BUILD / "slicefuse").read_bytes()


@pytest.mark.parametrize(
    ("x", "out", "text"),
    [
        ([[0.1, 1 / 3], [-inf, nan], [-0.0, 1e300]], "y.csv", "0.1,0.3333333333333333\n-Inf,NaN\n-0,1e+300\n"),
        (np.array([[0.1 - 2j, 1 / 3]], "c8"), "y.tsv", "0.1-2i\t0.33333334+0i\n"),
        ([[-(2**63), 2**63 - 1]], "y.csv", "-9223372036854775808,9223372036854775807\n"),
        ([True, False], "y.csv", "1\n0\n"),
    ],
)
def test_tables_as_outputs(tmp_path, x, out, text):
    np.save(tmp_path / "x.npy", x)
    succeeds(copy_in(tmp_path, "x.npy", out))
    assert (tmp_path / out).read_text() == text


def test_a_table_holds_only_a_matrix(tmp_path):
    np.save(tmp_path / "x.npy", np.ones((2, 3, 4)))
    fails(copy_in(tmp_path, "x.npy", "y.csv"), 2, "'y' is a 2x3x4 double")


OCTAVE_SCRIPT = r"""
rand('seed', 1);
pages = reshape(rand(1, 24), 2, 3, 4);
x = {pi, [1 NaN; -Inf 4; 5 6], 1 - 2i, [1i 2; 3 4], pages, pages * 1i, zeros(0, 3), [], true, pages > 0.5, ...
    eye(2, 3) > 0, single(0.1), single(pages), single([1i 2; 3 4]), single(2i), 3 * eye(2, 3), single(eye(3, 2)), ...
    eye(2) * 1i, eye(3)(:, [2 3 1]), find([1 0 1]), 5:-1:1, 'text', "two\n# name: x\n", ['abc'; 'def'], '', ...
    repmat('ab', [2 1 2]), 'größe', struct(), struct('a', 1, 'b', struct('c', {{}})), struct('none', {}), ...
    struct('p', {1, 'two'; [], {3}}, 'q', 5), cell(2, 0), num2cell(pages)};
for name = {'int8', 'uint8', 'int16', 'uint16', 'int32', 'uint32', 'int64', 'uint64'}
    x(end + (1:2)) = {intmin(name{1}), [intmin(name{1}), 1; 2, intmax(name{1})]};
end
for k = 1:2000
    ends = round((rand(1, 2) - 0.5) * 40) / 10 + (mod(k, 5) == 0) * 1000;
    x{end + 1} = ends(1):sign(ends(2) - ends(1) + 0.01) * ceil(rand * 7) / 10:ends(2);
end
global a_global; a_global = 3;
b_handle = @(t) t + numel(x{1}) * a_global; c_sparse = speye(2); d_plain = @sin;
save all.txt a_global b_handle c_sparse d_plain x
save -z packed.gz x
save -v7 twin.mat x
save -binary binary.dat x
matrix = [1.5 -2 300; 0.25 5 6];
save workspace matrix
save -ascii ascii.mat matrix
save -ascii -double -tabs tabs.txt matrix
save -v4 v4.mat matrix
csvwrite('written.csv', matrix);
matrix = 7; save appended.txt matrix; matrix = [NA 8]; save -append appended.txt matrix
"""


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    folder = tmp_path_factory.mktemp("octave")
    run_octave(OCTAVE_SCRIPT, folder)
    return folder


@pytest.mark.octave
def test_octaves_text_gives_what_its_mat_file_does(saved):
    def stored(word):
        succeeds(copy_in(saved, word, "y.mat"))
        return (saved / "y.mat").read_bytes()[128:]

    text = (saved / "all.txt").read_bytes()
    assert text.count(b"range") > 1000
    put(saved, b"\xef\xbb\xbf" + text.replace(b"\n", b"\r\n"), "windows.mat")
    want = stored("twin.mat")
    for word in ("all.txt:x", "packed.gz", "windows.mat:x"):
        assert stored(word) == want, word


@pytest.mark.octave
def test_octaves_other_files(saved):
    for word in ("./workspace", "./workspace:matrix", "ascii.mat", "tabs.txt", "v4.mat", "written.csv"):
        assert_same(read(saved, word), np.array(CLEAN))
    assert_same(read(saved, "all.txt:a_global"), np.array([[3.0]]))
    assert_same(read(saved, "appended.txt"), np.array([[nan, 8]]))
    fails(copy_in(saved, "all.txt"), 2, "several variables (a_global, b_handle, c_sparse, d_plain, x)")
    fails(copy_in(saved, "all.txt:b_handle"), 3, "'function handle'")
    fails(copy_in(saved, "all.txt:c_sparse"), 3, "'sparse matrix'")
    fails(copy_in(saved, "binary.dat"), 3, "Octave's binary format")


def variable(kind, body):
    return f"# name: x\n# type: {kind}\n{body}"


def test_a_constant_range_of_older_octaves(tmp_path):
    put(tmp_path, variable("range", "# base, length, increment\n-1 3 -0\n"))
    assert_same(read(tmp_path, "x.csv"), -np.ones((1, 3)))


@pytest.mark.parametrize(
    ("text", "code", "message"),
    [
        (variable("scalar", "3.14"), 1, "line 3: the file is truncated"),
        (variable("matrix", "# rows: 2\n# columns: 2\n 1.25 2\n 3\n"), 1, "truncated where an element"),
        (variable("matrix", "# rows: 1\n# columns: 2\n 1 2 3\n"), 1, "line 5: '3' stands where the end"),
        (variable("matrix", "# rows: 1\n# columns: 2\n 1 2x\n"), 1, "line 5: '2x' stands where an element"),
        (variable("int8 scalar", "128\n"), 1, "'128' stands where"),
        (variable("matrix", "# rows: 100000\n# columns: 100000\n 1\n"), 1, "too short for this size"),
        (variable("cell", "# rows: 100000\n# columns: 100000\n"), 1, "too short for this size"),
        (variable("matrix", f"# ndims: 3\n 0 {2**40} {2**40}\n"), 1, "larger than any array's"),
        (variable("string", f"# elements: 1\n# length: {2**40}\nab\n"), 1, "too short for this size"),
        (variable("range", "# base, limit, increment\n0 1e12 1\n"), 3, "are not expanded"),
        (variable("diagonal matrix", "# rows: 1\n# columns: 1000000000\n1\n"), 3, "are not expanded"),
        (variable("sq_string", "# elements: 2\n# length: 2\né\n# length: 2\nab\n"), 3, "beyond ASCII"),
        (variable("cell", "# rows: 1\n# columns: 1\n") * 200, 3, "nested over 100 deep"),
    ],
    ids=lambda value: str(value)[-24:],
)
def test_damaged_text_of_octaves_takes_no_memory(tmp_path, text, code, message):
    def limit_memory():
        resource.setrlimit(resource.RLIMIT_AS, (1 << 30, 1 << 30))

    fails(copy_in(tmp_path, put(tmp_path, text), preexec_fn=limit_memory), code, message)
