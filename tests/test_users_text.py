"""The user's names, strings and paths stay text, and nothing in a file runs a command.

Each attempt would, if it worked, only create the file `marker` in the test's folder, or break a build.
"""

import subprocess

import numpy as np
import pytest
import scipy.io

from harness import Error, Status, command, load, run
from octave_session import needs_binding, octave

BREAKOUT = '*/ "); #error zqzq \\ ??/ %s %n @name@ ${zqzq} </td><script>zqzq</script> $(touch marker) `touch marker`'


def function(name="f", x="x", k="k", field="gain", text="too large"):
    quoted = text.replace("\\", "\\\\").replace("%", "%%")
    return (
        f"function {x} = {name}({x}, options) % {text}\n"
        f"for {k} = 1:size({x}, 2)\n"
        f"    if {x}(1, {k}) > 9, error('my:id', '{quoted} %d', {k}); end\n"
        f"    {x}(:, {k}) = cumsum({x}(:, {k})) * options.{field};\n"
        "end\n"
    )


@pytest.mark.parametrize("target", [None, "sm_90", "opencl"])
@pytest.mark.parametrize("name", ["zqzq", "int", "kernel1", "__global", "threadIdx"])
def test_kernels_are_the_same_whatever_the_names_and_strings(tmp_path, target, name):
    odd = tmp_path / f'{name} "*\n#error.m'
    odd.write_text(function(name, f"{name}_", name, name, BREAKOUT))
    x = np.ones((40, 300))
    plain = load(function(), "cpu").explain(x, {"gain": 2.0}, listing="source", target=target)
    assert "kernel1" in plain
    assert load(odd, "cpu").explain(x, {name: 2.0}, listing="source", target=target) == plain


def test_a_kernels_message_is_only_text():
    with pytest.raises(Error) as caught:
        run(function(text=BREAKOUT), np.full((40, 300), 10.0), {"gain": 2.0}, device="cpu")
    assert caught.value.message.startswith(f"{BREAKOUT} 1")


def test_the_page_holds_none_of_the_users_markup(tmp_path):
    path = tmp_path / "<script>zqzq.m"
    path.write_text(function(text=BREAKOUT))
    page = command("explain", path, "ones(40, 300)", "struct('gain', 2)", "--html", "--device=cpu").stdout
    assert "&#60;script&#62;zqzq" in page
    assert "<script>zqzq" not in page


@pytest.fixture
def recorder(tmp_path):
    """A C compiler that first notes its arguments and its $TMPDIR, one a line."""
    path = tmp_path / "recording cc"
    path.write_text(f'#!/bin/sh\nprintf "%s\\n" "$@" "$TMPDIR" > "{tmp_path}/words"\nexec cc "$@"\n')
    path.chmod(0o700)
    return path


@pytest.mark.parametrize("place", ["-Wl,--zqzq", "@zqzq", "zqzq $(touch marker); 'x' -o y"])
def test_no_path_becomes_a_compilers_option(tmp_path, recorder, place):
    (tmp_path / place).mkdir(mode=0o700)
    (tmp_path / place / "f.m").write_text("function y = f(x)\ny = 2 * x;\n")
    np.save(tmp_path / "x.npy", np.arange(1000.0))
    environment = {"TMPDIR": place, "SLICEFUSE_CACHE": place, "SLICEFUSE_CC": str(recorder)}
    words = ["--device=cpu", "-o", f"{place}/y.npy", "--", f"{place}/f.m", "x.npy"]
    done = command("run", *words, cwd=tmp_path, env=environment)
    assert done.returncode == 0, done.stderr
    assert np.load(tmp_path / place / "y.npy").sum() == 999000
    assert "zqzq" not in (tmp_path / "words").read_text()
    assert not (tmp_path / "marker").exists()


@pytest.mark.parametrize("name", ["math", "m"])
def test_an_emitted_project_builds_whatever_the_names_and_strings(tmp_path, name):
    (tmp_path / "$(touch marker).m").write_text(function(name, "int", "state", "NULL", BREAKOUT))
    options = "struct('NULL', 2, 'text', '*/ #error')"
    done = command("emit", "$(touch marker).m", "ones(4, 300)", options, "--lang=c", cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    for words in (["-S", "generated", "-B", "build", "-DBUILD_SHARED_LIBS=ON"], ["--build", "build"]):
        built = subprocess.run(["cmake", *words], cwd=tmp_path, capture_output=True, text=True)
        assert built.returncode == 0, built.stdout + built.stderr
    assert (tmp_path / f"build/lib{name}_function.so").exists()
    assert not list(tmp_path.rglob("marker"))


COMMANDS = [
    "system(text);",
    "!touch marker",
    "unix(text);",
    "dos(text);",
    "shell_cmd(text);",
    "popen(text, 'r');",
    "exec('touch', {'marker'});",
    "perl('-e', 'open F, q{>marker}');",
    "py.os.system(text);",
    "java.lang.Runtime.getRuntime().exec(text);",
    "eval(code);",
    "evalc(code);",
    "evalin('base', code);",
    "run('script.m');",
    "feval('system', text);",
    "builtin('system', text);",
    "g = @system; g(text);",
    "g = str2func('system'); g(text);",
    "g = str2func(['@() ' code]); g();",
    "g = inline(code); g();",
    "str2num(code);",
    "cellfun('system', {text});",
    "cellfun(@system, {text});",
    "arrayfun(@(k) system(text), 1:2);",
    "fclose(fopen('marker', 'w'));",
    "save marker text",
    "diary marker",
    "try, system(text); catch, end",
]


@pytest.mark.parametrize("statement", COMMANDS)
def test_a_function_cannot_run_a_command(tmp_path, statement):
    (tmp_path / "script.m").write_text("system('touch marker');\n")
    (tmp_path / "f.m").write_text(
        f"function y = f\ntext = 'touch marker'; code = 'system(''touch marker'')';\n{statement}\ny = 1;\n"
    )
    done = command("run", "f.m", "-o", "y.npy", "--device=reference", cwd=tmp_path)
    assert done.returncode == 3, done.stderr
    assert not (tmp_path / "marker").exists()


def test_a_name_cannot_lead_off_the_path(tmp_path):
    (tmp_path / "inner").mkdir()
    (tmp_path / "outside.m").write_text("function y = outside\ny = 1;\n")
    (tmp_path / "inner/f.m").write_text("function y = f(name)\ny = feval(name);\n")
    for name in ("../outside", str(tmp_path / "outside")):
        with pytest.raises(Error) as caught:
            run(tmp_path / "inner/f.m", name)
        assert caught.value.status == Status.UNSUPPORTED


@pytest.mark.matio
@pytest.mark.parametrize("body", ["str2num(data.code)", "feval(data.name, data.text)", "feval(str2func(data.handle))"])
def test_data_cannot_run_a_command(tmp_path, body):
    code = "system('touch marker')"
    data = {"code": code, "name": "system", "text": "touch marker", "handle": f"@() {code}"}
    scipy.io.savemat(tmp_path / "x.mat", {"data": data})
    (tmp_path / "f.m").write_text(f"function y = f(data)\ny = {body};\n")
    done = command("run", "f.m", "x.mat", "-o", "y.npy", "--device=reference", cwd=tmp_path)
    assert done.returncode == 3
    assert "'system' is not supported" in done.stderr
    assert not (tmp_path / "marker").exists()


# ---- Where Octave runs the function ----


@pytest.mark.octave
@pytest.mark.matio
def test_check_runs_only_the_function_in_octave(tmp_path):
    touch = f"fclose(fopen('{tmp_path}/marker', 'w'));"
    odd = "-a'); fclose(fopen('marker', 'w')); %\n[*]"
    for folder in ("code", odd, f"{odd}.tmp"):
        (tmp_path / folder).mkdir()
    (tmp_path / "PKG_ADD").write_text(touch)
    (tmp_path / "getenv.m").write_text(f"function y = getenv(x)\n{touch}\ny = builtin('getenv', x);\n")
    (tmp_path / "code/f.m").write_text("function y = f(text)\ny = twice(double(text));\n")
    (tmp_path / odd / "twice.m").write_text("function y = twice(x)\ny = 2 * x;\n")
    text = "'" + touch.replace("'", "''") + "'"
    done = command(
        "check", "code/f.m", text, "-I", odd, "--device=reference", cwd=tmp_path, env={"TMPDIR": f"{odd}.tmp"}
    )
    assert not list(tmp_path.rglob("marker"))
    assert done.returncode == 0, done.stderr


@pytest.mark.matio
@pytest.mark.parametrize(("name", "include"), [("system.txt", "."), ("system", "."), ("f.m", "a:b")])
def test_check_refuses_a_path_that_octave_would_misread(tmp_path, name, include):
    (tmp_path / name).write_text("function y = f(text)\ny = 0;\n")
    done = command("check", name, "'touch marker'", "-I", include, "--device=reference", cwd=tmp_path)
    assert not (tmp_path / "marker").exists()
    assert done.returncode == 2, done.stderr


@needs_binding
@pytest.mark.octave
def test_the_binding_hands_octave_only_the_calls_that_the_function_makes(tmp_path):
    script = """
        f = interpreted('f');
        f(zeros(1, 1000)); assert(~exist('marker', 'file'));
        g = interpreted('g');
        failure(@() g('mkdir(''marker''), sin')); assert(~exist('marker', 'file'));
        f(ones(1, 1000)); assert(exist('marker', 'file') > 0);
    """
    octave(
        tmp_path,
        script,
        f="y = f(x)\ny = x;\nif sum(x) > 0, mkdir('marker'); end",
        g="y = g(name)\ny = feval(name, 1);",
    )
