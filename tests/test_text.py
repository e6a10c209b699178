"""The builtins on text. Where MATLAB and Octave differ, the oracle is the result that MATLAB documents."""

import pytest

from harness import EDGE_INPUTS, Error, Snippet, Status, each, run, table


def gives(code: str, expected: str) -> Snippet:
    return Snippet(code, oracle=expected)


test_comparing = table(
    "[strcmp(s, s), strcmp(s, 'a'), strcmp(s, 1), strcmp('', ''), strcmp(M, M), strcmp(M, M(:)')]",
    "[strcmpi(s, upper(s)), strncmp(s, 'Hex', 2), strncmp(s, 'Hex', 3), strncmpi(s, 'hEL', 3)]",
    "strcmp(c, 'two')",
    "strcmp('two', c')",
    "strcmpi(c, {'ONE', 2, 'x'})",
    "strcmp({'a'}, c)",
    "strcmp({}, 'a')",
    "strcmp(M, {'ab '; 'x'})",
    "startsWith(c, 't')",
    "endsWith(s, {'x', 'ld'})",
    gives("[contains(c, 'E', 'IgnoreCase', true), contains(s, 'z'), matches(c, 'two')]", "[1 0 1 0 0 1 0] > 0"),
    "strfind('abababa', 'aba')",
    "strfind(c, 'e'){3}",
    "isempty(strfind(s, 'z'))",
    Snippet("strfind(bits, [1 0 1])", given="bits = [1 0 1 0 1 1]", oracle="[1 3]"),
    "findstr('o', s)",
    "strmatch('t', c)",
    "strmatch('two', c, 'exact')",
    "validatestring('TH', c)",
    "validatestring('a', {'abc', 'ab'})",
    Snippet("validatestring('t', c)", error="more than one"),
    Snippet("validatestring('z', c)", error="'one', 'two', 'three'"),
    "[isvarname('a_1'), isvarname('1a'), isvarname('for'), isvarname(3)]",
    given="s = 'Hello, world'; c = {'one', 'two', 'three'}; M = ['ab '; 'cde']",
)

test_editing = table(
    each(
        ["upper(x)", "lower(x)", "strtrim(x)", "deblank(x)"],
        ["x = ' aB c  '", "x = ''", "x = {' A ', 'b'}", "x = [' a  '; '  B ']"],
    ),
    each(["isspace(x)", "isletter(x)", "isstrprop(x, 'digit')", "isstrprop(x, 'punct')"], "x = sprintf('a Z\\t1,')"),
    "char([72 105; 33 63])",
    "char('a', '', 'bcd')",
    "char({'a', 'bc'})",
    "strvcat('a', '', 'bcd')",
    "cellstr(['a  '; 'bcd'])",
    "cellstr('')",
    "[blanks(3), newline]",
    "strrep('abababa', 'aba', 'x')",
    "strrep({'a b', 'c'}, ' ', '')",
    gives("replace('abababa', {'aba', 'b'}, {'x', 'y'})", "'xyx'"),
    "erase('a-b-c', '-')",
    "strsplit('a,b,,c', ',')",
    "strsplit('a b  c')",
    "numel(strsplit(',a,,b,', ',', 'CollapseDelimiters', false))",
    "numel(strsplit(',,a,,', ','))",
    "strsplit(sprintf('a\\nb--c'), {'\\n', '--'})",
    "strjoin({'a', 'b', 'c'}, '\\t')",
    "strjoin({'a', 'b'})",
    gives("{split('a,,b', ','), split('a b'), join({'a', 'b'}, '-')}", "{{'a'; ''; 'b'}, {'a'; 'b'}, {'a-b'}}"),
    gives(
        "{strip(' a '), strip('00a0', 'left', '0'), pad('a', 3), pad('7', 3, 'left', '0')}", "{'a', 'a0', 'a  ', '007'}"
    ),
    gives("{count('abababa', 'aba'), reverse('abc')}", "{2, 'cba'}"),
    Snippet("strtok('  ab cd')", nargout=2),
    Snippet("strtok({'a:b', ':c;d'}, ':;')", nargout=2),
    "strcat('a ', 'b ', 'c')",
    "strcat({'a '}, 'b')",
    "strcat({'a'; 'b'}, '_', {'c'; 'd'})",
    "strcat(['a'; 'b'], 'x')",
    gives("append('a ', 'b')", "'a b'"),
    gives("[strlength('abc'), strlength({'', 'ab'})]", "[3 0 2]"),
    gives("{extractAfter('k=v', '='), extractBefore('k=v', '='), extractAfter('abc', 1)}", "{'v', 'k', 'bc'}"),
    gives(
        '{class(string(2.5)), char(string(true)), class(upper("a")), convertStringsToChars("a")}',
        "{'string', 'true', 'string', 'a'}",
    ),
    gives("double(upper('µé'))", "[181 201]"),
    "fullfile('a/', '', 'b.m')",
    Snippet("fileparts('/a/b.c/d.e.m')", nargout=3),
    Snippet("strtrim(3)", error="must be text"),
)

test_ordering = table(
    Snippet("sort(c)", nargout=2),
    Snippet("unique(c')", nargout=3, oracle="deal({'B'; 'a'; 'ab'}, [3; 2; 1], [3; 2; 1; 2])"),
    "unique(c, 'stable')",
    Snippet("ismember({'a', 'z'; 'B', ''}, {'B', 'a'})", nargout=2),
    "[ismember('ab', c), ismember('b', c), ismember(c, 'a'), ismember('a', {})]",
    "{setdiff(c, 'a'), union(c, {'z'}), intersect(c, {'z', 'a', 'B'}), setxor(c, {'a', 'z'})}",
    given="c = {'ab', 'a', 'B', 'a'}",
)

test_dates = table(
    "[datenum(2024, 2, 29), datenum([1999 12 31 6 30 0]), datenum(2023, 14, 1, 0, 0, 1)]",
    "datevec([738000.75; 730545])",
    "datestr(738000.75)",
    "datestr([2024 3 1 7 8 9], 'yyyy-mm-dd HH:MM:SS')",
    "datestr(738000.5, 30)",
    "etime([2024 3 1 0 0 1.5], [2023 12 31 23 0 0])",
)

test_numbers_as_text = table(
    each(
        "num2str(x)",
        [
            "x = 3",
            "x = -pi",
            "x = 123456.789",
            "x = 1e-7",
            "x = 1e10",
            "x = NaN",
            "x = -Inf",
            "x = []",
            "x = true",
            "x = int8(-5)",
            "x = single(0.1)",
            "x = 1.5 - 2i",
            "x = 'a'",
            "x = [1 20; 300 4]",
            "x = [0.5 10.25]",
            "x = [1 NaN]",
        ],
    ),
    gives("num2str([1 -2 3])", "'1 -2  3'"),
    "num2str(pi, 8)",
    "num2str([pi; 10], 3)",
    "num2str(7, '%03d')",
    "num2str([1 2; 3 4], '%5.1f')",
    "int2str(2.5)",
    "int2str([1.2 7.8])",
    each("mat2str(x)", [given for given in EDGE_INPUTS if "single" not in given and "[]" not in given]),
    gives("mat2str([])", "'zeros(0,0)'"),
    "mat2str([true false])",
    "mat2str(single([pi 1]), 4, 'class')",
    gives("mat2str('a')", "'''a'''"),
    "sprintf('%d|%5.2f|%s|%c', 3, pi, 'ab', 'z')",
    Snippet("sprintf('%g, ', x)", given="x = [1 2.5; NaN -Inf]"),
    Snippet("sprintf('%s=%d;', 'a', x, 'b', 2)", given="x = int32(7)"),
    Snippet("sprintf('%*d', x, 1)", given="x = 4"),
    gives("sprintf('%d', 1.5)", "'1.500000e+00'"),
    each(
        ["dec2bin(x)", "dec2bin(x, 4)", "dec2hex(x)", "dec2base(x, 7)"], ["x = 0", "x = [5 255; 16 1]", "x = uint8(9)"]
    ),
    "dec2bin(-3)",
    each(
        "y = zeros(1, 40); for k = 1:40, y(k) = sum(num2str(x(k, :)) .* (1:7)); end",
        ["x = rand(40, 3) > 0.5", "x = randi(9, 40, 3)"],
        compiled=True,
    ),
    Snippet("y = zeros(1, 9); for k = 1:9, y(k) = sum(num2str(x(k, :))); end", "x = reshape(1:27, 9, 3)"),
    Snippet("dec2bin(x, 4) - '0'", given="x = [3 9 15]", compiled=True),
    Snippet("bin2dec(char(x + '0'))", given="x = [1 0 1; 0 1 1]", compiled=True),
    "[bin2dec('1 01'); hex2dec({'fF', '1'}); base2dec('z', 36)]",
    Snippet("dec2base(-1, 3)", oracle="error('negative')", error="from 0"),
)

test_numbers_from_text = table(
    "str2double({'1.5', ' -2e3 ', '1,000', 'inf', 'NaN', 'x', '', '1 2', '.5', 3})",
    "str2double({'1+2i', '-i', '2*j', '3i - 1'})",
    "str2double('7')",
    "str2double(['1'; '2'])",
    "str2num('[1 2; 3 pi] * 2')",
    "str2num('1:3')",
    Snippet("str2num('1 +')", nargout=2),
    Snippet("sscanf('1 2.5 -3e1 x', '%f')", nargout=2),
    "sscanf('w=3,h=4', 'w=%d,h=%d')",
    "sscanf('1 2 3 4 5', '%d', [2 Inf])",
    "sscanf('1 2 3', '%d', 2)",
    "sscanf('ff 0x10 1234', '%x %i %2d')",
    "sscanf('ab cd', '%s')",
    "sscanf('ab12', '%*[a-z]%d')",
    "isempty(sscanf('x', '%d'))",
)

test_regular_expressions = table(
    Snippet(r"regexp(s, '([a-z]+)=(\d+)')", nargout=5),
    r"regexp(s, '\d+', 'match', 'once')",
    Snippet(r"regexp(s, '(\w+)=(\d)', 'tokens', 'end', 'once')", nargout=2, oracle="deal({'a', '1'}, 3)"),
    r"regexp(s, ',\s*', 'split')",
    r"regexp(s, '(?<key>\w+)=(?<value>\d+)', 'names', 'once')",
    r"regexpi(s, '\<B')",
    r"regexp({s, 'z9'}, '\d', 'match')",
    r"cellfun(@isempty, {regexp(s, 'z'), regexp(s, 'z', 'match'), regexp(s, 'z', 'match', 'once')})",
    gives(r"regexp('abc', '(a(b))c', 'tokens')", "{{'ab'}}"),
    gives(r"regexp('µµx', 'x')", "3"),
    r"regexprep(s, '(\w+)=(\d+)', '$2\t$1')",
    r"regexprep({s, 'A'}, {'a', '\d'}, {'x', ''}, 'ignorecase', 'once')",
    r"regexprep('hello', 'l*', '-')",
    r"{regexptranslate('escape', 'a.b(1)'), regexptranslate('wildcard', '*.m?')}",
    given="s = 'a=1, bc=23'",
)


@pytest.mark.parametrize(
    ("code", "advice"),
    [
        ("regexp('a', '(')", "missing closing"),
        ("regexprep('a', 'a', '${upper($0)}')", "only \\$0"),
        ("string([1 2])", "cell array"),
    ],
)
def test_what_is_unsupported_says_so(code: str, advice: str) -> None:
    with pytest.raises(Error, match=advice) as caught:
        run(f"function y = f()\ny = {code};")
    assert caught.value.status == Status.UNSUPPORTED
