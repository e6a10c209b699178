"""Source files as people save them give what clean ones give, or a message that names the cause."""

import codecs
import json
import os
import subprocess
import sys

import numpy as np
import pytest

from harness import BUILD, Error, Snippet, Status, command, run, table
from octave_session import needs_binding, octave

MAIN = """\
function y = f(x)
% {comment}
%% {comment}
y = [helper(x) ... {comment}
\t2 * x, ...
\tdouble('{text}')]; % {comment}
%{{
y = 0;
  %{{
  {comment}
  %}}
y = 1;
%}}
if x < 0
\ty = y(99);
end
"""
HELPER = "function y = helper(x) % {comment}\ny = x + numel(sprintf('{text}%d', ...\n    x));\n"

WESTERN = ("Größe in µm, ± 2 °C, été", "Größe µ")
CHINESE = ("计算每一列的频谱", "频谱")
ASCII_SECOND_BYTES = ("計算頻譜 乗 乕 乚 亄 亇", "乗乕乚亄亇")  # in GBK these end in \ [ ] { }


def encoded(encoding, mark=b"", line_end="\n", tail=b""):
    return lambda text: mark + text.replace("\n", line_end).encode(encoding) + tail


SAVED = {
    "UTF-8": (encoded("utf-8"), CHINESE),
    "UTF-8 with a mark": (encoded("utf-8", codecs.BOM_UTF8), WESTERN),
    "UTF-8 with a Latin-1 line": (encoded("utf-8", tail=b"% 5 \xb5s\n"), WESTERN),
    "CRLF": (encoded("utf-8", line_end="\r\n"), WESTERN),
    "CR": (encoded("utf-8", line_end="\r"), WESTERN),
    "CRLF converted twice": (encoded("utf-8", line_end="\r\r\n"), WESTERN),
    "Latin-1": (encoded("latin-1"), WESTERN),
    "Latin-1 that is also GBK": (encoded("latin-1"), ("Größe", "größer")),
    "Windows-1252": (encoded("cp1252", line_end="\r\n"), ("“quoted” \N{EN DASH} 5 €", "€œ…")),
    "GBK": (encoded("gbk", line_end="\r\n"), CHINESE),
    "GBK beside letters": (encoded("gbk"), ("x轴", "y轴")),
    "GBK with ASCII second bytes": (encoded("gbk"), ASCII_SECOND_BYTES),
    "GBK with one backslash": (encoded("gbk"), ("plain", "乗")),
    "Shift JIS comments": (encoded("shift_jis"), ("周波数の表示能", "plain")),
    "Windows-1251 comments": (encoded("cp1251"), ("частота", "plain")),
    "UTF-16LE": (encoded("utf-16-le", codecs.BOM_UTF16_LE, "\r\n"), CHINESE),
    "UTF-16BE": (encoded("utf-16-be", codecs.BOM_UTF16_BE), ("😀", "😀")),
    "UTF-16LE without a mark": (encoded("utf-16-le"), WESTERN),
    "UTF-16BE without a mark": (encoded("utf-16-be", line_end="\r"), CHINESE),
    "Ctrl-Z": (encoded("utf-8", line_end="\r\n", tail=b"\x1a"), WESTERN),
    "a block filled with Ctrl-Z": (encoded("utf-8", tail=b"\x1a\x1a\x1a\r\n"), WESTERN),
    "no final newline": (lambda text: text.rstrip().encode(), WESTERN),
}
AWKWARD = 'it\'s "größe" 频谱; $x & <b>'


def save(folder, way):
    """Writes f.m, and helper.m in a folder of its own. Returns what f(3) must give."""
    encode, (comment, text) = SAVED[way]
    (folder / "more files").mkdir(parents=True)
    (folder / "f.m").write_bytes(encode(MAIN.format(comment=comment, text=text)))
    (folder / "more files/helper.m").write_bytes(encode(HELPER.format(comment=comment, text=text)))
    units = np.frombuffer(text.encode("utf-16-le"), "<u2").tolist()
    return [3 + len(units) + 1, 6, *units]


@pytest.fixture
def folder(tmp_path):
    return tmp_path / AWKWARD


@pytest.mark.parametrize("way", SAVED)
def test_command_line(folder, way):
    expected = save(folder, way)
    options = ["-I", folder / "more files", "-o", folder / "y.npy", "--device=reference"]
    done = command("run", folder / "f.m", "3", *options)
    assert done.returncode == 0, done.stderr
    assert np.load(folder / "y.npy").ravel().tolist() == expected
    place, line, caret = command("run", folder / "f.m", "-3", *options).stderr.splitlines()
    assert (place.split(": ")[0], line, caret) == (f"{folder}/f.m:15:6", "\ty = y(99);", "\t    ^~~~~")


@pytest.mark.parametrize("way", SAVED)
def test_python(folder, way):
    pytest.importorskip("slicefuse._core", reason="the Python package is not built")
    expected = save(folder, way)
    f = sys.modules["slicefuse"].load(folder / "f.m", device="reference", search_path=[folder / "more files"])
    assert f(3.0).ravel().tolist() == expected
    assert SAVED[way][1][0] in f.page(3.0, target="opencl") or "comments" in way


@needs_binding
@pytest.mark.octave
def test_octave(tmp_path):
    lines = []
    for k, way in enumerate(SAVED):
        expected = save(tmp_path / f"it's größe {k}", way)
        lines += [
            f"cd('{tmp_path}/it''s größe {k}'); addpath([pwd() '/more files']);",
            f"f = interpreted('f'); assert(f(3), {expected}); assert(failure(@() f(-3)).stack(1).line, 15);",
        ]
    octave(tmp_path, "\n".join(lines))


def test_text_through_the_c_api():
    source = "\ufeff" + MAIN.format(comment="é", text="é").replace("helper", "abs").replace("\n", "\r\n")
    assert run(source, 3.0)[0].tolist() == [[3, 6, 233]]


test_octaves_syntax = table(
    "function y = f(x)\n# a comment\n#{\ny = 1;\n#}\ny = x != 2; # another\nendfunction\n%!assert (f (2), false)",
    "y = x; y += 2; y *= 3; y -= 1; y /= 2; y ^= 2; y(end) .*= 2; y++; --y;",
    "y = 0; for k = 1:x, if !(k == 2), y += k; endif, endfor, while y < 9, y *= 2; endwhile",
    "switch x, case 3, y = x ^ 2; otherwise, y = 0; endswitch;",
    Snippet("x ** 2", oracle="x ^ 2"),  # Octave 9 has dropped it
    "try, error('no'); catch, y = !x; end_try_catch;",
    "y = 0; do y++; until y > x",
    "unwind_protect, y = x; unwind_protect_cleanup, y += 1; end_unwind_protect",
    "y = [1, x # the first row\n% none\n3, 4];",
    "y = max(x,\n 4) + size([x x])(2);",
    given="x = 3",
)

test_a_function_named_unlike_its_file = table(
    Snippet("renamed(x)", files={"renamed.m": "function y = other(x)\ny = 2 * x;\n"}),
    Snippet("total(x)", files={"total.m": "function y = sum(x)\ny = 1 + sum(x);\n"}),
    Snippet("new(x)", files={"new.m": "function y = old(x)\ny = -old(x);\n", "old.m": "function y = old(x)\ny = x;\n"}),
    Snippet("down(3)", files={"down.m": "function y = up(n)\ny = 0;\nif n, y = n + down(n - 1); end\n"}),
    given="x = [1 2 3]",
)


def test_a_download_may_still_call_itself(tmp_path):
    (tmp_path / "down (1).m").write_text("function y = down(n)\ny = 0;\nif n, y = n + down(n - 1); end\n")
    assert run(tmp_path / "down (1).m", 3.0)[0] == 6


def failure(source, *args):
    with pytest.raises(Error) as caught:
        run(source, *args)
    return caught.value


@pytest.mark.parametrize(
    ("before", "character", "after", "cause"),
    [
        ("y =", "\N{NO-BREAK SPACE}", "x;", "a no-break space"),
        ("z ", "\N{NO-BREAK SPACE}", "= x;", "a no-break space"),
        ("", "\N{NO-BREAK SPACE}", "% indented", "a no-break space"),
        ("y = ", "\N{LEFT SINGLE QUOTATION MARK}", "a';", "a curly quote"),
        ("y = x", "\N{RIGHT SINGLE QUOTATION MARK}", ";", "a curly quote"),
        ("disp ", "\N{LEFT DOUBLE QUOTATION MARK}", 'a"', "a curly quote"),
        ("y = x ", "\N{EN DASH}", " 1;", "a dash"),
        ("y = x + ", "\N{HORIZONTAL ELLIPSIS}", "", "an ellipsis"),
        ("y = x", "\N{FULLWIDTH SEMICOLON}", "", "a full-width character"),
        ("y = x", "\N{ZERO WIDTH SPACE}", ";", "invisible"),
        ("", "\N{BYTE ORDER MARK}", "function g", "a byte-order mark"),
    ],
)
def test_a_pasted_character_is_named(before, character, after, cause):
    error = failure(f"function y = f(x)\n{before}{character}{after}\n", 1.0)
    assert (error.status, error.line, error.column) == (Status.SOURCE, 2, len(before) + 1)
    assert f"U+{ord(character):04X} is {cause}" in error.message


def test_the_caret_allows_for_wide_characters():
    error = failure("function y = f\ny = ['频谱é' nothing];\n")
    assert error.column == 12
    assert str(error).splitlines()[-1] == " " * 13 + "^~~~~~~"


@pytest.mark.parametrize(
    ("name", "contents", "code", "cause"),
    [
        ("f.m", b"clear all\ny = 1;\n", 3, "scripts are not supported"),
        ("f.m", b"1;\nfunction y = f\ny = 1;\nend\n", 3, "scripts are not supported"),
        ("f.m", b"% only help\n", 1, "holds no code"),
        ("f.mlx", b"PK\3\4\x14\0\0\0", 3, "is a live script"),
        ("f.p", b"v01.00v00.00\0\x0c", 3, "is P-code"),
        ("x.mat", b"MATLAB 5.0 MAT-file, \0", 1, "is a MAT file; the function's .m file comes first"),
        ("x.npy", b"\x93NUMPY\1\0", 1, "is a NumPy file"),
        ("f.m", b"{\\rtf1\\ansi function y = f}", 1, "is rich text"),
        ("f.m", b"\n\n<!DOCTYPE html>\n<html>", 1, "is a web page"),
        ("f.m", "function f".encode("utf-32"), 1, "is not a text file"),
    ],
)
def test_another_kind_of_file(tmp_path, name, contents, code, cause):
    (tmp_path / name).write_bytes(contents)
    done = command("explain", name, "--device=cpu", cwd=tmp_path)
    assert done.returncode == code
    assert cause in done.stderr


@pytest.mark.parametrize("name", ["helper.p", "helper.mlx", "helper.mexa64"])
def test_a_helper_without_source(tmp_path, name):
    (tmp_path / "f.m").write_text("function y = f\ny = helper(1);\n")
    (tmp_path / name).write_bytes(b"\0")
    error = failure(tmp_path / "f.m")
    assert error.status == Status.UNSUPPORTED
    assert f"{name}', but slicefuse reads only .m files" in error.message


def test_all_that_is_printed_is_utf8(tmp_path):
    def printed(*words):
        done = subprocess.run([BUILD / "slicefuse", *words, "--device=cpu"], cwd=tmp_path, capture_output=True)
        return (done.stdout + done.stderr).decode()

    path = os.fsdecode(b"gr\xf6\xdfe.m")
    (tmp_path / path).write_text("function x = f(x)\nfor k = 2:numel(x), x(k) = x(k - 1) ^ 2; end\n")
    assert json.loads(printed("explain", path, "1:300", "--json"))["kernels"]
    assert "gr??e.m" in printed("explain", path, "1:300")
    assert "gr??e.m" in printed("explain", path, "1:300", "--html")
    assert "gr??e.m:2:" in printed("explain", path)
    assert "gr??e.npy" in printed("explain", path, os.fsdecode(b"gr\xf6\xdfe.npy"))
    for start in ("", "a", "ab"):  # a long message is cut at each byte of a character
        (tmp_path / "long.m").write_text(f"function f\nerror('{start}{'频' * 1000}');\n")
        assert "频频" in printed("run", "long.m")
