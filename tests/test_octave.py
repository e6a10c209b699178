"""The Octave binding: a compiled function must behave like the function itself."""

import pytest

from octave_session import needs_binding, octave

pytestmark = [pytest.mark.octave, needs_binding]


def test_matched_filter_on_each_device(tmp_path, device):
    octave(
        tmp_path,
        f"""x = randn(64, 300); h = [1; 2i; -1]; y = matched_filter(x, h);
        f = slicefuse.compile(@matched_filter, 'Device', '{device}');
        assert(f(x, h), y, 1e-12);
        d = f(slicefuse.DeviceArray(x, '{device}'), h);
        assert(gather(d), y, 1e-12);
        has(slicefuse.explain(f, x, h), 'kernel');""",
    )


def test_names_and_every_kind_of_handle(tmp_path):
    octave(
        tmp_path,
        """x = randn(16, 3); h = [1; 2i];
        assert(slicefuse.run('matched_filter', x, h), matched_filter(x, h), 1e-12);
        assert(slicefuse.run(@matched_filter, x, h), matched_filter(x, h), 1e-12);
        assert(slicefuse.run('tools.twice', 4), 8);
        assert(interpreted(@tools.twice)(4), 8);
        assert(interpreted(@cumsum)([1 2 3]), [1 3 6]);
        assert(interpreted(@mean)([1 2 3]), 2);
        for k = 1:70
          g = @(v) v + k;
          assert(interpreted(@(v) g(v) * k)(1), (1 + k) * k);
          assert(interpreted(str2func(sprintf('@(v) v + %d', k)))(1), 1 + k);
        end
        f = interpreted(@(v) max(v)); [top, at] = f([1 5 2]);
        assert([top, at], [5 2]);
        assert(cellfun(interpreted(@tools.twice), {1, 2}), [2 4]);
        has(failure(@() slicefuse.compile(@write)).message, 'a file of its own');
        has(failure(@() slicefuse.run('absent', 1)).message, 'absent');
        for wrong = {{3}, {'a/b.m'}, {@sin, 'Devise', 'cpu'}, {@sin, 'Device'}, {@sin, 'MemoryLimit', -1}, ...
                     {@sin, 'Device', 'abacus'}, {@sin, 'Schedule', 'x'}}
          assert(failure(@() slicefuse.compile(wrong{1}{:})).identifier, 'slicefuse:usage');
        end
        assert(failure(@() slicefuse_mex()).identifier, 'slicefuse:usage');
        assert(failure(@() slicefuse_mex('call', 1)).identifier, 'slicefuse:usage');""",
        **{"+tools/twice": "y = twice(x)\ny = 2 * x;"},
    )


def test_values_of_every_class_go_in_and_out(tmp_path):
    octave(
        tmp_path,
        """f = interpreted(@same);
        values = {true, [true false], rand(70) > 0.5, 'a', 'text', ['ab'; 'cd'], '', 'größe 😀', 2i, single([1i 2]), ...
                  complex(rand(70), 1), single(complex(rand(70), 1)), 1:5, eye(3), [], zeros(0, 3), ones(2, 3, 4), ...
                  intmax('uint64'), {}, cell(2, 3), struct(), struct('a', {}), struct('a', {1, 'b'; {2}, []}), ...
                  {1, {struct('p', struct('q', int8(3)))}}, char([200 201 65]), char([195 0 136])};
        for name = {'single', 'double', 'int8', 'uint8', 'int16', 'uint16', 'int32', 'uint32', 'int64', 'uint64'}
          values(end + (1:2)) = {cast(3, name{1}), cast(magic(70), name{1})};
        end
        for k = 1:numel(values)
          y = f(values{k});
          assert(class(y), class(values{k}));
          assert(size(y), size(values{k}));
          assert(isequal(y, values{k}), 'value %d', k);
        end
        assert(interpreted(@(x) x .* conj(x))(1i * ones(70)), ones(70));
        assert(interpreted(@(x) 1i * x(:, []))(ones(2)), zeros(2, 0));
        assert(interpreted(@quoted)(), 'a');
        for wrong = {sparse(1), @sin, containers.Map(), {1, {@sin}}, ones([ones(1, 12) 2])}
          assert(failure(@() f(wrong{1})).identifier, 'slicefuse:unsupported');
        end""",
        same="y = same(x)\ny = x;",
        quoted='y = quoted()\ny = "a";',
    )


def test_nargout(tmp_path):
    done = octave(
        tmp_path,
        """f = interpreted(@count);
        f(); assert(ans, 0);
        assert(f(), 1);
        [a, b, c] = f(); assert([a b c], [3 2 3]);
        [a, b] = slicefuse.run('count'); assert([a b], [2 2]);
        ans = 7; slicefuse.run('count'); assert(ans, 0);
        g = interpreted(@shy);
        ans = 7; g(); assert(ans, 7); assert(g(), 1);
        g = interpreted(@() shy()); g(); assert(ans, 7);
        g = interpreted(@nothing); g();
        has(failure(@() disp(g())).message, 'nothing gives 0 results');""",
        count="[n, varargout] = count()\nn = nargout; varargout = {2, 3};",
        shy="y = shy()\nif nargout, y = 1; else, disp('shown'); end",
        nothing="nothing()\ndisp('nothing');",
    )
    assert done.stdout == "shown\nshown\nnothing\n"


def test_errors_have_their_identifier_and_line(tmp_path):
    octave(
        tmp_path,
        """f = on_cpu(@checked);
        err = failure(@() f([1 -2 3]));
        assert(err.identifier, 'my:negative');
        has(err.message, '100% of -2');
        assert({err.stack(1).name, err.stack(1).line}, {'checked', 4});
        assert(f([1 2 3]), [1 2 3]);
        err = failure(@() slicefuse.compile('broken'));
        assert(err.stack(1).line, 2);
        err = failure(@() interpreted(@shared)());
        assert(err.identifier, 'slicefuse:unsupported');
        has(err.message, 'shared.m:2:');""",
        checked="""y = checked(x)
            y = x;
            for k = 1:numel(x)
                if x(k) < 0, error('my:negative', '100%% of %d', x(k)); end
            end""",
        broken="y = broken()\ny = (1;",
        shared="y = shared()\nglobal g\ny = g;",
    )


def test_printing_and_warnings_are_the_interpreters(tmp_path):
    done = octave(
        tmp_path,
        """f = interpreted(@talk);
        has(evalc('f(1)'), '1% é');
        [message, identifier] = lastwarn();
        assert({message, identifier}, {'only 1%', 'my:few'});
        warning('off', 'my:few'); f(2);
        warning('error', 'my:few');
        assert(failure(@() f(3)).identifier, 'my:few');
        warning('on', 'my:few'); f(4);""",
        talk="talk(n)\nfprintf('%d%% é\\n', n); warning('my:few', 'only %d%%', n); fprintf(2, 'after %d\\n', n);",
    )
    assert done.stdout == "2% é\n3% é\n4% é\n"
    assert "only 2" not in done.stderr and "after 2" in done.stderr and "after 3" not in done.stderr
    assert "warning: only 4%" in done.stderr


def test_files_and_the_path_are_followed(tmp_path):
    octave(
        tmp_path,
        """addpath(fullfile(pwd, 'a'), fullfile(pwd, 'top')); f = interpreted(@outer);
        assert(f(), [1 10]);
        cd top; assert(f(), [2 10]); cd ..
        addpath(fullfile(pwd, 'b')); assert(f(), [1 20]);
        for k = 1:9
          write('b/inner.m', sprintf('function y = inner()\\ny = %d;', k));
          assert(f(), [1 k]);
        end
        write('b/inner.m', 'function y = ('); failure(f);
        write('b/inner.m', sprintf('function y = inner()\\ny = 5;')); assert(f(), [1 5]);
        assert(slicefuse.run('inner'), 5);
        cd a; assert(slicefuse.run('inner'), 10); assert(f(), [1 10]);
        delete('../top/outer.m'); has(failure(f).message, 'cannot read');""",
        **{
            "top/outer": "y = outer()\npersistent n\nif isempty(n), n = 0; end\nn = n + 1; y = [n, inner()];",
            "a/inner": "y = inner()\ny = 10;",
            "b/inner": "y = inner()\ny = 20;",
        },
    )


def test_device_arrays(tmp_path):
    done = octave(
        tmp_path,
        """f = slicefuse.compile(@parts, 'Device', 'cpu', 'KeepOnDevice', true);
        x = single(ones(2, 3, 4));
        [d, s] = f(x);
        assert({class(d), underlyingType(d), size(d), size(d, 5), numel(d), ndims(d), isreal(d), isempty(d)}, ...
               {'slicefuse.DeviceArray', 'single', [2 3 4], 1, 24, 3, false, false});
        [rows, rest] = size(d); assert([rows, rest], [2 12]);
        assert(s.name, 'part'); assert(gather(s.twice), 2 * x);
        assert(gather(slicefuse.run(@(s) s.twice + 1, s)), 3 * x);
        d
        copy = d; clear d; assert(gather(copy), 1i * x);
        delete(copy); has(failure(@() gather(copy)).message, 'deleted');
        assert(failure(@() slicefuse.DeviceArray('text')).identifier, 'slicefuse:usage');""",
        parts="[y, s] = parts(x)\ny = 1i * x; s.twice = 2 * x; s.name = 'part';",
    )
    assert "2x3x4 complex single on cpu" in done.stdout


def test_clearing_with_live_handles(tmp_path):
    done = octave(
        tmp_path,
        """f = on_cpu(@total); x = ones(1000); d = slicefuse.DeviceArray(x, 'cpu');
        assert([f(x), f(x)], [1e6 2e6]);
        clear mex slicefuse_mex
        assert(gather(f(d)), 1e6);
        clear functions
        assert(f(x), 1e6); assert(d.gather(), x);
        setappdata(0, 'kept', {f, d});
        clear all
        kept = getappdata(0, 'kept'); rmappdata(0, 'kept');
        assert(gather(kept{1}(kept{2})), 1e6);
        clear all
        assert(slicefuse.run('total', 2), 2);
        left = slicefuse.DeviceArray(1, 'cpu');""",
        total="y = total(x)\npersistent t\nif isempty(t), t = 0; end\nt = t + sum(x(:)); y = t;",
    )
    assert done.stderr == ""


def test_calls_leak_nothing(tmp_path):
    """A leak grows in every batch, and a heap that settles in one. Pages of libraries come and go, so do not count."""
    octave(
        tmp_path,
        """f = on_cpu(@work); x = complex(ones(8), 1); s = struct('k', 2, 'name', 'n'); big = complex(ones(70), 1);
        function rounds(f, x, s, big, n)
          for k = 1:n, [y, t] = f(x, s); end
          for k = 1:n / 200
            y = f(big, s);
            y = gather(f(slicefuse.DeviceArray(big, 'cpu'), s));
            try, f(big, struct('k', -1)); end
            try, f(big, {big, @sin}); end
            y = slicefuse.run('outside', big);
          end
        end
        rounds(f, x, s, big, 1000); held = memory('RssAnon');
        for batch = 1:3, rounds(f, x, s, big, 30000); held(end + 1) = memory('RssAnon'); end
        assert(median(diff(held)) < 3e5, 'grew by %s bytes', mat2str(diff(held)));""",
        work="[y, s] = work(x, s)\nassert(s.k > 0); y = x * s.k;",
        outside="y = outside(x)\ny = vec(x);",
    )


def test_large_arrays_are_copied_only_by_octave(tmp_path):
    """Octave copies a result as it leaves a MEX file, so the peak is two results."""
    octave(
        tmp_path,
        """peak = @() memory('VmHWM');
        f = on_cpu(@(s) sum(s.x)); g = on_cpu(@(x) x + 1); f(struct('x', ones(9, 1))); g(ones(9, 1));
        x = ones(2^23, 1); bytes = 8 * numel(x); before = peak();
        assert(f(struct('x', x)), 2^23); assert(peak() - before < 0.5 * bytes);
        y = g(x); assert(peak() - before < 2.5 * bytes); assert(y(end), 2);""",
    )


# ---- Functions that slicefuse lacks ----


def test_a_missing_function_is_called_each_time_and_the_loop_is_fused(tmp_path):
    octave(
        tmp_path,
        """f = on_cpu(@windowed);
        for gain = 1:3
          setenv('GAIN', num2str(gain)); x = randn(32, 50);
          assert(f(x, gain / 2), windowed(x, gain / 2), 1e-11);
        end
        report = slicefuse.explain(f, x, 1);
        has(report, 'left to the interpreter, line 2: getenv');
        has(report, 'left to the interpreter, line 3: sinetone');
        has(report, 'left to the interpreter, line 8: vec');
        assert(any(regexp(report, 'kernel 1, lines \\d-[67].*50 slices', 'dotexceptnewline')), report);""",
        windowed="""y = windowed(x, a)
            gain = str2double(getenv('GAIN'));
            w = sinetone(1, size(x, 1), 1, a);
            y = zeros(size(x));
            for k = 1:size(x, 2)
                y(:, k) = gain * abs(fft(x(:, k) .* w));
            end
            y = vec(y) + 1;""",
    )


def test_missing_functions_run_once_and_in_order(tmp_path):
    done = octave(
        tmp_path,
        """function n = tick(varargin), persistent count = 0; n = ++count; printf('tick %d\\n', n); end
        for f = {interpreted(@ticking), on_cpu(@ticking)}
          first = tick();
          [y, z] = f{1}([4 -4]);
          assert(y, first + [1 2 3 4]); assert(z, [2 2i]);
        end""",
        ticking="""[y, z] = ticking(x)
            disp('start');
            y = tick();
            z = sqrt(x);
            if sum(x) > 100, tick(); end
            for k = 1:2, y(end + 1) = tick(z); end
            disp('end');
            y(4) = feval(@tick);""",
    )
    lines = "tick {}\nstart\ntick {}\ntick {}\ntick {}\nend\ntick {}\n"
    assert done.stdout == lines.format(*range(1, 6)) + lines.format(*range(6, 11))


def test_a_missing_function_sets_up_persistent_state_or_handles_a_rare_slice(tmp_path):
    done = octave(
        tmp_path,
        """function x = shown(x), disp(x(1)); end
        f = on_cpu(@kept); assert([f(5), f(6)], [10 11]);
        f = interpreted(@rare); x = ones(2, 1000); assert(f(x), x);
        x(1, 3) = -7; assert(f(x), abs(x));""",
        kept="y = kept(x)\npersistent w\nif isempty(w), w = shown(x); end\ny = w + x;",
        rare="x = rare(x)\nfor k = 1:size(x, 2)\nif x(1, k) < 0, x(1, k) = shown(-x(1, k)); end\nend",
    )
    assert done.stdout == "5\n7\n"


def test_errors_and_limits_of_missing_functions(tmp_path):
    octave(
        tmp_path,
        """function refuse(), error('my:no', 'not 100%%'); end
        function y = again(), y = slicefuse.run('looping'); end
        function y = other(x), y = slicefuse.run(@(x) x + 1, x); clear slicefuse_mex; end
        assert(interpreted(@caught)(), 'my:no not 100%');
        err = failure(interpreted(@uncaught));
        assert({err.identifier, err.message, err.stack(1).line}, {'my:no', 'not 100%', 3});
        assert(interpreted(@(x) 2 * other(x))(1), 4);
        has(failure(@() slicefuse.run('looping')).message, 'while slicefuse is running it');
        assert(interpreted(@() [exist('vec') > 0, exist('absent')])(), [1 0]);
        assert(interpreted(@(x) arrayfun(@vec, x))(1:3), 1:3);
        f = interpreted(@sliced);
        assert(f(magic(4)), magic(4));
        err = failure(@() f(ones(2, 100)));
        has(err.message, 'sliced.m:3:'); has(err.message, 'outside the loop');
        assert(interpreted(@first_round)(ones(2, 100)), ones(2, 100));
        has(failure(interpreted(@() eval('1'))).message, 'not supported');
        has(failure(interpreted(@() quadcc(@sin, 0, 1))).message, 'function handle');
        has(failure(interpreted(@() speye(2))).message, 'sparse');""",
        caught="y = caught()\ntry, refuse(); catch err, y = [err.identifier ' ' err.message]; end",
        uncaught="uncaught()\n\nrefuse();",
        looping="y = looping()\ny = again();",
        sliced="x = sliced(x)\nfor k = 1:size(x, 2)\nx(:, k) = vec(x(:, k));\nend",
        first_round="x = first_round(x)\nfor k = 1:size(x, 2)\nif k == 1, w = vec([1 1]); end\nx(:, k) = w;\nend",
    )
