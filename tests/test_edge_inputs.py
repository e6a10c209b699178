"""Every builtin that takes data, on a plain, an empty, a scalar, a NaN, a complex and a single input."""

import list_builtins
from edge_inputs import (
    ARRAYS,
    COUNTS,
    DOUBLE,
    ERROR,
    FRACTIONS,
    REFUSED,
    SIGNALS,
    SINGLE,
    SQUARES,
    TEXTS,
    WHOLE_NUMBERS,
    calls,
    edge_table,
)

test_elementwise = edge_table(
    ARRAYS,
    calls("real imag conj abs sign complex isnan isinf isfinite floor ceil fix round uminus uplus double single"),
    calls("sqrt exp expm1 log log2 log10 log1p sin cos tan atan sinh cosh tanh asinh acosh asech pow2 nextpow2"),
    calls("sec csc cot sech csch coth acot acsch deg2rad rad2deg db2pow atand"),
    calls("asin acos atanh asec acsc acoth asind acosd", "abs(F(x))"),
    calls("sind cosd tand secd cscd cotd"),
    calls("sinpi", complex="sin(pi * x)"),
    calls("cospi", complex="cos(pi * x)"),
    calls("erf erfc erfcx erfinv erfcinv gamma", complex=ERROR),
    calls("psi", nan="[psi(1) NaN -Inf Inf -Inf]", complex=ERROR),
    calls("int8 uint8 int16 uint16 int32 uint32 int64 uint64", complex=REFUSED),
    calls("logical not", complex=ERROR),
    calls("and or xor", "F(x, 3)", complex=ERROR),
    calls("angle", oracle="atan2(imag(x), real(x))"),
    calls("sinc", single=SINGLE),
    calls("db2mag", oracle="10 .^ (x / 20)"),
    calls("mag2db", oracle="y = 20 * log10(abs(x)); y(x < 0) = NaN;", complex=ERROR),
    calls("db", oracle="20 * log10(abs(x))"),
    calls("eps", complex="F(abs(x))"),
    calls("plus minus times rdivide ldivide power eq ne hypot mod rem atan2 atan2d", "F(x, 3)"),
    calls("realpow nthroot max min", "F(x, 3)"),
    calls("pow2", "F(x, 3)", complex="8 * real(x)"),
    calls("lt le gt ge", "F(x, 0.5)", complex="F(real(x), 0.5)"),
    calls("clip", "F(x, -1, 0.5)", "y = x; y(x < -1) = -1; y(x > 0.5) = 0.5;", complex=ERROR),
    calls("cart2pol pol2cart", "F(x, 2)", nargout=2),
    calls("cart2sph sph2cart", "F(x, x + 1, 2 * x)", nargout=3),
    calls("wrapTo360", "F(200 * x)", "mod(200 * x, 360)"),
    calls("wrapTo2Pi", "F(4 * x)", "mod(4 * x, 2 * pi)"),
    calls("wrapTo180", "F(200 * x)", "mod(200 * x + 180, 360) - 180"),
    calls("wrapToPi", "F(4 * x)", "mod(4 * x + pi, 2 * pi) - pi"),
    calls("normcdf", oracle="erfc(-x / sqrt(2)) / 2", complex=ERROR),
    calls("qfunc", oracle="erfc(x / sqrt(2)) / 2", complex=ERROR),
    calls("normpdf", oracle="exp(-x .^ 2 / 2) / sqrt(2 * pi)"),
    calls("cast", "F(x, 'single')"),
    calls("typecast", "F(x(:), 'uint16')", complex=ERROR),
    calls("swapbytes", "F(F(x))"),
    calls("idivide", "F(int32(50), x)", "int32(fix(50 ./ x))", complex=REFUSED),
)

test_special_functions = edge_table(
    FRACTIONS,
    calls("besselj bessely besseli besselk", "F(1, x)", nan="real(F(1, x)) + 0 * x", complex=REFUSED),
    calls("besselh", "F(1, x)", complexity=False, complex=REFUSED),
    calls("beta betaln gammainc", "F(x, 2)"),
    calls("betainc", "F(x, 2, 3)"),
    calls("ellipke", nan="F(min(x, 1)) + 0 * x", complex=ERROR, single=SINGLE),
    calls("legendre", "F(2, x)", single=SINGLE),
    calls("erfinv erfcinv reallog realsqrt pow2db psi gammaln", complex=ERROR),
    calls("gammaln", "try, y = F(x - 1); catch, y = 'negative'; end", "'negative'", empty="[]"),
    calls("norminv", oracle="-sqrt(2) * erfcinv(2 * x)"),
    calls("qfuncinv", oracle="sqrt(2) * erfcinv(2 * x)"),
    calls("geomean", oracle="exp(mean(log(x)))", complex=ERROR),
)

test_whole_numbers = edge_table(
    WHOLE_NUMBERS,
    calls("bitand bitor bitxor bitshift bitset gcd lcm", "F(x, 2)", nan=ERROR, complex=ERROR),
    calls("bitget", "F(x, 2)", "mod(floor(x / 2), 2)", nan=ERROR, complex=ERROR),
    calls("bitcmp", "F(x, 'uint8')", "255 - x", nan=ERROR, complex=ERROR),
    calls("factorial"),
    calls("isprime", empty="false(0)", complex=ERROR),
    calls("char strvcat", nan="F([4 0])"),
    calls("dec2bin", empty="''"),
    calls("dec2hex", oracle="dec2base(x, 16)", empty="''"),
    calls("dec2base", "F(x, 3)", empty="''"),
    calls("perms", oracle="x(F(1:numel(x)))", empty="zeros(1, 0)"),
    calls("ind2sub", "F([4 5], x)", nargout=2, nan="deal([4 NaN], [1 NaN])"),
    calls("sub2ind", "F([20 5], x, x * 0 + 2)"),
    calls("accumarray", "F(x(:), 2)"),
    calls("de2bi", "F(x, 4)", "mod(floor(x(:) ./ 2 .^ (0:3)), 2)", nan=ERROR, complex=ERROR),
    calls("bi2de", "F(x, 16)", "x * 16 .^ (0:columns(x) - 1)'", nan=ERROR, complex=ERROR),
    calls("qammod", "qamdemod(F(x, 16), 16)", "x", nan=ERROR, complex=ERROR),
)

test_shapes = edge_table(
    ARRAYS,
    calls("size numel ndims length rows columns isempty isreal class isnumeric isfloat isinteger islogical isbool"),
    calls("ischar isstr isstring iscell iscellstr isstruct is_function_handle isobject issparse isvarname"),
    calls("isscalar isvector isrow iscolumn ismatrix full transpose ctranspose squeeze"),
    calls("flip fliplr flipud fftshift ifftshift rot90 shiftdim diag tril triu nonzeros nnz find sort sortrows"),
    calls("num2cell deal"),
    calls("isspace isletter", oracle="false(size(x))"),
    calls("issorted", oracle="isequaln(x, sort(x))"),
    calls("unique", empty="zeros(0, 1)"),
    calls("toeplitz hankel", "F(x(:))", empty="[]"),
    calls("isStringScalar istable isgpuarray", oracle="false"),
    calls("underlyingType", oracle="class(x)"),
    calls("gpuArray gather coder.nullcopy coder.ignoreConst coder.ignoreSize coder.const coder.unroll", oracle="x"),
    calls("convertStringsToChars", oracle="x"),
    calls("allfinite", oracle="all(isfinite(x(:)))"),
    calls("anynan", oracle="any(isnan(x(:)))"),
    calls("isa", "F(x, 'single')"),
    calls("isequal isequaln horzcat vertcat kron", "F(x, x)"),
    calls("blkdiag", "F(x, x)", single=SINGLE),
    calls("cat", "F(3, x, x)"),
    calls("reshape", "F(x, 1, [])"),
    calls("permute ipermute", "F(x, [3 1 2])"),
    calls("pagetranspose", oracle="x.'"),
    calls("pagectranspose", oracle="x'"),
    calls("repmat repelem", "F(x, 2, 3)"),
    calls("circshift flipdim postpad shiftdim", "F(x, 2)"),
    calls("padarray", "F(x, [1 2])"),
    calls("meshgrid ndgrid", "F(x(:), 1:2)", nargout=2),
    calls("ismember", "F(x, [x(2:end), 1])", nargout=2),
    calls("union setdiff setxor", "F(x(:), [1; -2.5; 0])"),
    calls("intersect", "F(x(:), [1; -2.5; 0])", empty="zeros(0, 1)"),
    calls("cplxpair", "F([x; conj(x)])"),
    calls("zeros ones nan NaN inf Inf", "F(2, 'like', x)", "cast(F(2), class(x))", complex="complex(F(2))"),
)

test_containers = edge_table(
    ARRAYS,
    calls("struct", "F('a', x)"),
    calls("cell2mat", "F({x; x})"),
    calls("mat2cell", "F(x, rows(x), ones(1, columns(x)))"),
    calls("cell2struct", "F({x}, {'a'}, 1)"),
    calls("struct2cell fieldnames orderfields", "F(struct('b', x, 'a', 1))"),
    calls("namedargs2cell", "F(struct('a', x))", "{'a', x}"),
    calls("getfield rmfield isfield", "F(struct('b', x, 'a', x), 'a')"),
    calls("setfield", "F(struct('b', 1), 'a', x)"),
    calls("isfield", "F(x, 'a')"),
    calls("arrayfun feval", "F(@(v) 2 * v, x)"),
    calls("cellfun", "F(@(v) 2 * v, num2cell(x))"),
    calls("structfun", "F(@(v) 2 * v, struct('a', x), 'UniformOutput', false)"),
    calls("bsxfun", "F(@(a, b) a + 2 * b, x, 1)"),
    calls("inputParser parse addRequired", "p = inputParser; p.addRequired('a'); p.parse(x); y = p.Results;"),
    calls("addOptional", "p = inputParser; p.F('a', 1); p.parse(x); y = p.Results;"),
    calls("addParameter addParamValue", "p = inputParser; p.F('a', 1); p.parse('a', x); y = p.Results;"),
    calls("optimset optimget", "optimget(optimset('TolX', x), 'TolX', 3)"),
)


def validators(form, **conditions):
    statements = f"try, {form}; y = true; catch, y = false; end"
    return [row for name, condition in conditions.items() for row in calls(name, statements, condition)]


test_validators = edge_table(
    ARRAYS,
    validators(
        "F(x)",
        mustBePositive="isreal(x) && all(x(:) > 0)",
        mustBeNonpositive="isreal(x) && all(x(:) <= 0)",
        mustBeNegative="isreal(x) && all(x(:) < 0)",
        mustBeNonnegative="isreal(x) && all(x(:) >= 0)",
        mustBeNonzero="all(x(:) ~= 0)",
        mustBeFinite="all(isfinite(x(:)))",
        mustBeNonNan="~any(isnan(x(:)))",
        mustBeReal="isreal(x)",
        mustBeInteger="isempty(x)",
        mustBeNonempty="~isempty(x)",
        mustBeScalarOrEmpty="numel(x) < 2",
        mustBeRow="isrow(x)",
        mustBeColumn="iscolumn(x)",
        mustBeVector="isvector(x)",
        mustBeText="false",
        mustBeTextScalar="false",
        mustBeNonzeroLengthText="false",
        **dict.fromkeys(["mustBeNonsparse", "mustBeNumeric", "mustBeNumericOrLogical", "mustBeFloat"], "true"),
        mustBeMatrix="true",
    ),
    validators(
        "F(x, -2.5)",
        mustBeGreaterThan="isreal(x) && all(x(:) > -2.5)",
        mustBeGreaterThanOrEqual="isreal(x) && all(x(:) >= -2.5)",
        mustBeLessThan="isreal(x) && all(x(:) < -2.5)",
        mustBeLessThanOrEqual="isreal(x) && all(x(:) <= -2.5)",
        mustBeMember="all(x(:) == -2.5)",
    ),
    validators("F(x + 9)", mustBePositive="isreal(x) && all(x(:) > -9)"),
    validators("F(round(x))", mustBeInteger="isreal(x) && all(isfinite(x(:)))"),
    validators("F(x, -9, 9)", mustBeInRange="isreal(x) && all(abs(x(:)) <= 9)"),
    validators("F(x, 'single')", mustBeA="isa(x, 'single')"),
    validators("F(x, {'double'}, {'finite', 'real', 'nonempty'})", validateattributes=None),
    validators("F(all(x(:) == x(:)), 'NaN')", **{"assert": None}),
)

MOVING = "y = x; for k = 1:numel(x), y(k) = {}(x(max(k - 1, 1):min(k + 1, end))); end"
KNOWN = "x(~isnan(x))"

test_statistics = edge_table(
    ARRAYS,
    calls("sum prod mean cumsum cumprod any all sumsq var std range diff trapz gradient"),
    calls("cummax cummin", complex=REFUSED),
    calls("rescale", complex=ERROR),
    calls("norm vecnorm rms rssq peak2peak peak2rms zscore mean2"),
    calls("max min bounds", nargout=2),
    calls("mode", nargout=2, empty="deal(NaN, 0)"),
    calls("median cov skewness kurtosis", empty="NaN"),
    calls("cumtrapz", empty="[]"),
    calls("del2", single=SINGLE),
    calls("detrend", atol=1e-14),
    calls("std2", complex="std(x(:))"),
    calls("mad", nan="Inf"),
    calls("mad", "F(x, 1)", empty="NaN", nan=f"F({KNOWN}, 1)"),
    calls("iqr", oracle="diff(prctile(x, [25 75]))", empty="NaN", complex=ERROR),
    calls("prctile", "F(x, 30)", empty="NaN", complex=ERROR),
    calls("quantile", "F(x, 0.3)", empty="NaN", complex=ERROR),
    calls("dot polyarea", "F(x, x .^ 2)", empty="0"),
    calls("corr", empty="[]", scalar="NaN", nan="NaN(5)"),
    calls("corr", "F(x, x .^ 2)", scalar="NaN", nan="NaN(5)"),
    calls("corr2", "F(x, x .^ 2)", empty="NaN", scalar="NaN", single=DOUBLE),
    calls("corrcoef", complex="corr(x)", single=SINGLE),
    calls("corrcoef", "F(x, x .^ 2)", empty="NaN(2)", complex="corr([x(:), x(:) .^ 2])", single=SINGLE),
    calls("mat2gray", nan="[0 1 0 1 0]", complex=ERROR),
    calls("hist", "F(x, 3)", nargout=2, empty="deal([0 0 0], 1:3)"),
    calls("histc", "F(x, -3:3)", scalar="[1 0 0 0 0 0 0]"),
    calls("histcounts", "F(x, -3.5:3.5)", "sum(x(:) >= (-3.5:2.5) & x(:) < (-2.5:3.5), 1)", complex=ERROR),
    calls("discretize", "F(x, -3.5:3.5)", "y = double(floor(x + 4.5)); y(~isfinite(x)) = NaN;", complex=ERROR),
    calls("ismissing", oracle="isnan(x)"),
    calls("fillmissing", "F(x, 'constant', 7)", "y = x; y(isnan(x)) = 7;"),
    calls("rmmissing", oracle="x", nan=KNOWN),
    calls("nanmax", oracle="max(x)"),
    calls("nanmin", oracle="min(x)"),
    *(calls(f"nan{f}", oracle=f"{f}(x)", nan=f"{f}({KNOWN})") for f in ("sum", "mean", "std", "var")),
    calls("nanmedian", oracle="median(x)", empty="NaN", nan=f"median({KNOWN})"),
    calls("inpolygon", "F(x, x / 2, [-1 2 0], [-1 0 2])"),
)

test_sliding_statistics = edge_table(
    SIGNALS,
    *(
        calls(f"mov{f}", "F(x, 3)", MOVING.format(f))
        for f in ("sum", "prod", "mean", "median", "max", "min", "std", "var")
    ),
    calls("smoothdata", "F(x, 'movmean', 3)", MOVING.format("(@(w) mean(w(~isnan(w))))")),
    calls("normalize", oracle=f"(x - mean({KNOWN})) / std({KNOWN})"),
    calls(
        "isoutlier", oracle=f"abs(x - median({KNOWN})) > 3 * 1.4826 * mad({KNOWN}, 1)", empty="false(0)", complex=ERROR
    ),
    calls("hampel", "F(x, 1, 0)", MOVING.format("(@(w) median(w(~isnan(w))))"), complex=ERROR),
    calls("maxk", "F(x, 2)", f"y = sort({KNOWN}, 'descend')(1:min(2, end));", empty="[]"),
    calls("mink", "F(x, 2)", f"y = sort({KNOWN})(1:min(2, end));", empty="[]"),
    calls("medfilt1", complex=ERROR, single=SINGLE),
)

FRAMES = "fft(reshape(x, 8, 4) .* hamming(8))"
KEPT = "(1:5 + 3 * iscomplex(x))"
DENSITY = f".* (1 + isreal(x) * [0 1 1 1 0 0 0 0]') / sumsq(hamming(8)) / 2 / pi; y = y{KEPT};"
SHORT = {"empty": ERROR, "scalar": ERROR}

test_signals = edge_table(
    SIGNALS,
    calls("fft ifft fft2 ifft2 fftn ifftn dct idct dct2 idct2 xcorr2 rceps"),
    calls("nufft", oracle="fft(x)"),
    calls("nufftn", oracle="fftn(x)"),
    calls("czt", empty="[]"),
    calls("xcorr", empty="[]", scalar="x ^ 2"),
    calls("xcov", oracle="xcorr(x - mean(x))", empty="[]", scalar="0"),
    calls("unwrap", "F(4 * x)", f"y = x; y(~isnan(x)) = F(4 * {KNOWN});", empty="[]", complex=ERROR),
    calls("hilbert", empty="[]", complex="F(real(x))"),
    calls("sawtooth", nan="F(x) + 0 * x", single=SINGLE),
    calls("square", nan="F(x) - 2 * isnan(x)", complex=ERROR),
    calls("rectpuls", complex=ERROR),
    calls("chirp", "F(x, 1, 2, 3)"),
    calls("gauspuls", "F(x, 0.5)"),
    calls("conv", "F(x, [1; 2; -1])"),
    calls("cconv fftconv", "F(x, [1; 2; -1])", "conv(x, [1; 2; -1])", nan="NaN(34, 1)"),
    calls("conv2 convn", "F(x, [1; 2; -1])", empty="zeros(3, 1)"),
    calls("deconv", "F(x, [1; 2; -1])", empty="0"),
    calls("filter2 fftfilt", "F([1; 2; -1], x)", empty="[]"),
    calls("filter filtfilt", "F([1 2], [1 0.5], x)"),
    calls("sosfilt", "F([1 2 1 1 0.5 0.25], x)", "filter([1 2 1], [1 0.5 0.25], x)"),
    calls("sgolayfilt", "F(x, 2, 5)"),
    calls("buffer convmtx downsample", "F(x, 3)", single=SINGLE),
    calls("upsample", "F(x, 3)", scalar="[x; 0; 0]", single=SINGLE),
    calls("interpft", "F(x, 3)", complexity=False),
    calls("upfirdn", "F(x, [1 2 3], 2, 3)", single=SINGLE),
    calls(
        "resample",
        "F(x, 2, 1)",
        "h = sinc(-10:0.5:10) .* kaiser(41, 5)'; y = conv(upsample(x, 2), 2 * h / sum(h), 'same');",
        empty="[]",
        single=SINGLE,
    ),
    calls("decimate", "F(x, 2, 2)", "[b, a] = cheby1(2, 0.05, 0.4); y = filtfilt(b, a, x)(2:2:end);"),
    calls("goertzel", oracle="fft(x)"),
    calls("freqz", "F(x, [1 0.5], 64)", empty=ERROR, complex="F(x, [1 0.5], pi * (0:63)' / 64)"),
    calls("grpdelay", "F(x, [1 0.5], 64)", empty=ERROR),
    calls("impz", "F(x, [1 0.5], 9)", "filter(x, [1 0.5], eye(9, 1))", empty=ERROR),
    calls("aryule lpc", "F(x, 2)", "aryule(x, 2)"),
    calls("levinson", "F([9; x], 1)", "[1, -x(1) / 9]", empty="1"),
    calls("envelope", oracle="mean(x) + abs(hilbert(x - mean(x)))", empty="[]"),
    calls(
        "findpeaks",
        oracle="x([false; x(2:end - 1) > x(1:end - 2) & x(2:end - 1) > x(3:end); false])",
        **SHORT,
        complex=ERROR,
    ),
    calls("spectrogram", "F(x, 8, 0, 8)", f"{FRAMES}({KEPT}, :)", **SHORT),
    calls("pwelch", "F(x, 8, 0, 8)", f"y = mean(abs({FRAMES}) .^ 2, 2) {DENSITY}", **SHORT),
    calls("cpsd", "real(F(x, x, 8, 0, 8))", f"y = mean(abs({FRAMES}) .^ 2, 2) {DENSITY}", **SHORT),
    calls("periodogram", "F(x(1:8), hamming(8), 8)", f"y = abs({FRAMES}(:, 1)) .^ 2 {DENSITY}", **SHORT),
    calls("mscohere", "F(x, 2 * x, 8, 0, 8)", f"y = 1 + 0 * abs(sum(x)) * ones(8, 1){KEPT};", **SHORT),
    calls("tfestimate", "real(F(x, 2 * x, 8, 0, 8))", f"y = 2 + 0 * abs(sum(x)) * ones(8, 1){KEPT};", **SHORT),
    calls("modulate", "F(x, 2, 9)", "x .* cos(4 * pi * (0:rows(x) - 1)' / 9)"),
    calls("awgn", "F(x, 400)", "x"),
    calls("qamdemod", "F(x, 4)", "cast(2 * (real(x) >= 0) + (imag(x) <= 0), class(x)) + 0 * abs(x)"),
)

test_interpolation = edge_table(
    SIGNALS,
    calls("interp1", "F(1:numel(x), x, [1.5 5.25 20])"),
    calls("spline pchip", "F(1:numel(x), x, [1.5 5.25 20])", f"F(find(~isnan(x)), {KNOWN}, [1.5 5.25 20])"),
    calls("interp1", "F([x, x], 5.25, 'spline')", f"spline(find(~isnan(x)), {KNOWN}, [5.25 5.25])", scalar="x"),
    calls("interp1 spline pchip", "F(-4:4, sin(-4:4), x)", complex=ERROR),
    calls("makima", "F(-4:4, 2 * (-4:4), x)", "2 * x", complex=ERROR),
    calls("interp2", "F(magic(7), x + 4, 4 - x)", complex=ERROR),
    calls("interpn", "F(magic(7), x + 4, 4 - x)", "interp2(magic(7), 4 - x, x + 4)", complex=ERROR),
    calls("interp3", "F(reshape(1:729, 9, 9, 9), x + 5, 5 - x, x + 5)", "365 + 89 * x", complex=ERROR),
    calls("ppval", "F(mkpp([-1 0 1], [1 2; 3 4]), x)", complex=ERROR),
    calls("mkpp unmkpp", "unmkpp(mkpp([0 1], x.'))", nargout=5, empty=ERROR),
    calls("polyval", "F([2 -1 3], x)"),
    calls("polyval", "F(x, [0.5 1])"),
    calls("polyfit", "F((1:numel(x))', x, 2)", scalar="[x 0 0]"),
    calls("polyder polyint", empty="0"),
    calls("compan", single=SINGLE),
)

PAGES = "cat(3, x, 2 * x)"

test_linear_algebra = edge_table(
    SQUARES,
    calls("det", nan="NaN"),
    calls("pinv trace rank rref"),
    calls("inv expm logm sqrtm", nan="NaN(3)"),
    calls("cond norm", nan="NaN"),
    calls("svd", nan="NaN(3, 1)"),
    calls("poly", nan="[1 NaN NaN NaN]", single=SINGLE),
    calls("isdiag istril istriu issymmetric ishermitian"),
    calls("bandwidth", nargout=2),
    # How far a NaN spreads through the factors depends on the method.
    calls("lu qr hess", "[y1, y2] = F(x); if any(isnan(x(:))), [y1, y2] = deal(any(isnan(y2(:)))); end"),
    calls("rcond", oracle="1 / cond(x, 1)", nan="NaN"),
    calls("isbanded", "F(x, 1, 2)", empty="true"),
    calls("chol", "F(x' * x)", nan=ERROR),
    calls("eig", "sort(abs(F(x)))", empty="zeros(0, 1)", nan="NaN(3, 1)"),
    calls("roots", "sort(abs(F(x(:))))", empty="zeros(0, 1)", single=SINGLE),
    calls("null orth", "q = F([x, x]); y = q * q';"),
    calls("vander", "F(x(:))"),
    calls("planerot", "F([1; sum(x(:))])"),
    calls("mtimes mldivide mrdivide linsolve lscov cross", "F(x, x.' + 1)"),
    calls("subspace", "F([x; x], [x; -2 * x])", empty="0"),
    calls("lsqminnorm", "F(x, x.')", "pinv(x) * x.'"),
    calls("lsqnonneg", "F(x, ones(rows(x), 1))", empty="zeros(0, 1)", complex=ERROR, single=SINGLE),
    calls(
        "pcg cgs",
        "F(x' * x + eye(size(x)), ones(rows(x), 1))",
        "(x' * x + eye(size(x))) \\ ones(rows(x), 1)",
        tol=1e-4,
        nan="zeros(3, 1)",
    ),
    calls("mpower", "F(x, 3)"),
    calls("polyvalm", "F([1 2 3], x)", "I = eye(size(x)) + 0; y = x * (x * full(I) + 2 * I) + 3 * I;"),
    calls(
        "lu_nopivot",
        oracle="y = x; for k = 1:rows(x), r = k+1:rows(x); y(r, k) /= y(k, k); y(r, r) -= y(r, k) * y(k, r); end",
    ),
    calls("pageinv", f"F({PAGES})", "cat(3, inv(x), inv(2 * x))", nan="NaN(3, 3, 2)"),
    calls("pagesvd", f"F({PAGES})", "cat(3, svd(x), svd(2 * x))", nan="NaN(3, 1, 2)"),
    calls("pagemtimes", f"F({PAGES}, x)", "cat(3, x * x, 2 * x * x)"),
    calls("pagemldivide", f"F({PAGES}, x.')", "cat(3, x \\ x.', 2 * x \\ x.')"),
    calls("pagemrdivide", f"F({PAGES}, x.')", "cat(3, x / x.', 2 * x / x.')"),
)

EDGED = "x([1, 1:end, end], [1, 1:end, end])"
NEIGHBOURS = "im2col(padarray(x, [1 1]), [3 3], 'sliding')"

test_pictures = edge_table(
    FRACTIONS,
    calls("im2double im2single im2uint8 otf2psf"),
    calls("psf2otf", single=DOUBLE),
    calls("medfilt2", empty="[]", scalar="0", nan=f"reshape(median({NEIGHBOURS}), size(x))"),
    calls("bwlabel", "F(x - 0.25)", "F(x ~= 0.25)", empty="[]", complex=ERROR),
    calls("bwconncomp", "y = F(x - 0.25); y = y.NumObjects;", nan="1", complex=ERROR),
    calls("imdilate imerode", "F(x, [1 1 1])", complex=ERROR),
    calls("imfilter", "F(x, [1 2 3])", empty="[]", complex="conv2(x, [3 2 1], 'same')"),
    calls(
        "imgaussfilt imgaussfilt3", oracle=f"conv2({EDGED}, fspecial('gaussian'), 'valid')", empty="[]", complex=ERROR
    ),
    calls("smooth3", "F(cat(3, x, x))(:, :, 1)", f"conv2(double({EDGED}), ones(3) / 9, 'valid')", empty="[]"),
    calls("imresize", "F(x, 2, 'nearest')"),
    calls("rgb2gray", "F(cat(3, x, x / 2, x))", tol=1e-5),
    calls(
        "normxcorr2",
        "y = F([1 2; 4 3], x); y = y(2:end - 1, 2:end - 1);",
        **SHORT,
        nan=ERROR,
        complex=ERROR,
        single=DOUBLE,
    ),
)

COSINES = "w = [{}]; y = cos(2 * pi * (0:x - 1)' / (x - 1) * (0:numel(w) - 1)) * w';"
ORDER = {"empty": ERROR, "nan": ERROR, "complex": ERROR, "single": DOUBLE}

test_generators = edge_table(
    COUNTS,
    calls("zeros ones true false Inf inf NaN nan eye cell", empty="F(0)", complex=ERROR),
    calls("magic hilb pascal hadamard dftmtx", **ORDER),
    calls("blanks", complex=ERROR),
    calls("primes factor phantom", complex=ERROR),
    calls("peaks", empty="[]", nan=ERROR, complex=ERROR),
    *(
        calls(f"gpuArray.{f}", oracle=f"{f}(x)", empty=f"{f}(0)", complex=ERROR)
        for f in ("zeros", "ones", "eye", "nan", "inf", "true", "false")
    ),
    calls("rand randn randperm", "size(F(x))", complex=ERROR),
    calls("randi", "size(F(x, 2))"),
    calls("gpuArray.rand gpuArray.randn", "size(F(x))", "size(rand(x))", complex=ERROR),
    calls("gpuArray.randi", "size(F(x, 2))", "size(randi(x, 2))"),
    calls("rng", "F(x); a = rand; F(x); y = a == rand;", "true", empty=ERROR, nan=ERROR, complex=ERROR),
    calls("colon gpuArray.colon", "F(0, x)", "0:x", nan=ERROR),  # a listed difference from MATLAB
    calls("linspace logspace", "F(0, x, 4)"),
    calls("linspace logspace", "F(0, 1, x)", empty=ERROR, nan=ERROR, complex=ERROR),
    calls("gpuArray.linspace", "F(0, x, 4)", "linspace(0, x, 4)"),
    calls("nchoosek", "F(x, 1)"),
    calls("fspecial", "F('average', x)", empty="ones(3) / 9", single=DOUBLE),
    calls("barthannwin bartlett blackman blackmanharris bohmanwin chebwin gausswin hamming hann", **ORDER),
    calls("kaiser parzenwin rectwin triang tukeywin", **ORDER),
    calls("hanning", oracle="hann(x + 2)(2:end - 1)", **ORDER),
    calls(
        "flattopwin",
        oracle=COSINES.format("0.21557895 -0.41663158 0.277263158 -0.083578947 0.006947368"),
        scalar="1",
        **ORDER,
    ),
    calls("nuttallwin", oracle=COSINES.format("0.3635819 -0.4891775 0.1365995 -0.0106411"), scalar="1", **ORDER),
    calls("taylorwin", "F(x, 1)", "ones(x, 1)", **ORDER),
    calls("window", "F(@hann, x)", **ORDER),
    calls("butter", "F(x, 0.3)", nargout=2, **ORDER),
    calls("cheby1", "F(x, 1, 0.3)", nargout=2, **ORDER),
    calls("fir1", "F(x, 0.3)", "h = sinc(0.3 * (-x / 2:x / 2)) .* hamming(x + 1)'; y = h / sum(h);", **ORDER),
    calls("firls", "F(2 * x, [0 0.3 0.4 1], [1 1 0 0])(:)", **ORDER),
    calls("sgolay", "F(x, 11)", tol=1e-6, **ORDER),
    calls("fzero", "F(@(t) t - 2, x)", tol=1e-6, single=DOUBLE),
    calls("fminsearch", "F(@(t) (t - 2) ^ 2, x)", "2", tol=1e-3, empty=ERROR, nan="NaN", complex=ERROR),
    calls("fminbnd", "F(@(t) (t - 0.5) ^ 2, 0, x)", tol=1e-3, **ORDER),
    calls("integral quadgk", "F(@cos, 0, x)", tol=1e-6, nan="NaN", complex=REFUSED),
    calls("datenum", "F(2020, 3, x)", complex=ERROR),
    calls("datevec", "F(737000 + x)", single=DOUBLE),
    calls("datestr", "F(737000 + x)", empty=REFUSED, nan="'NaN'"),
    calls("etime", "F([2020 1 2 3 4 x], [2020 1 1 0 0 0])", empty=ERROR),
)

test_numbers_as_text = edge_table(
    ARRAYS,
    calls("num2str", "y = F(x); if ~isreal(x), y = y.'; y = y(y ~= ' '); end"),  # spaced in its own way
    calls("int2str", oracle="num2str(round(real(x)) + 0)"),
    calls("mat2str", empty="'zeros(0,0)'"),
    calls("sprintf", "F('%g,', x)"),
    calls("fprintf printf", "F('%g,', x); y = 1;", printed=True),
    calls("disp display", "F(x); y = 1;"),
    calls("error", "try, F('a:b', 'got %g,', x); catch e, y = e.message; end"),
    calls("warning", "F('a:b', 'got %g,', x); y = 1;"),
    calls(
        "MException addCause",
        "e = addCause(MException('a:b', '%g,', x), MException('c:d', 'e')); y = e.message;",
        "sprintf('%g,', x)",
    ),
    calls(
        "throw rethrow throwAsCaller",
        "try, F(MException('a:b', '%g,', x)); catch e, y = e.message; end",
        "sprintf('%g,', x)",
    ),
    calls("getReport", "contains(F(MException('a:b', '%g,', x)), sprintf('%g,', x))", "true"),
    calls("str2num", "F(mat2str(x))"),
    calls("strcmp strcmpi", "F(x, x)"),
)

test_texts = edge_table(
    TEXTS,
    calls("lower upper strtrim deblank strtok strsplit str2double isvarname"),
    calls("char strvcat", nan="char(0)"),
    calls("cellstr", others=ERROR),
    calls("isletter isspace", others="false"),
    calls("strcmp strcmpi findstr startsWith endsWith fullfile", "F(x, 'a')"),
    calls("strcat", "F(x, 'a')", nan="[char(0), 'a']"),
    calls("strfind", "F(x, 'a')", others="[]"),
    calls("strmatch", "F(x, 'a')", plain="zeros(0, 1)", empty="1"),
    calls("regexp regexpi", "F(x, 'a')", empty="[]", others=ERROR),
    calls("strncmp strncmpi", "F(x, 'a', 1)"),
    calls("strrep regexprep", "F(x, 'a', 'zz')", others=ERROR),
    calls("strjoin", "F({x, x})"),
    calls("sscanf", "F(x, '%s')", empty="''"),
    calls("isstrprop", "F(x, 'alpha')", nan="false"),
    calls("fileparts", nargout=3),
    calls("regexptranslate", "F('escape', x)", others=ERROR),
    calls("validatestring", "F(x, {' Ab a,1 z', 'abc'})"),
    calls("base2dec", "F(x(end:end), 16)"),
    calls("hex2dec bin2dec", "x(:) = '1'; y = F(x);", empty="[]", others=ERROR),
    calls("string", "char(F(x))", "num2str(x)"),
    calls("strlength", oracle="numel(x)", others=ERROR),
    calls("append", "F(x, 'a')", "[x, 'a']", others=ERROR),
    calls("contains", "F(x, 'a')", "any(x == 'a')", others=ERROR),
    calls("matches", "F(x, 'a')", "strcmp(x, 'a')", others=ERROR),
    calls("count", "F(x, 'a')", "sum(x == 'a')", others=ERROR),
    calls("replace", "F(x, 'a', 'zz')", "strrep(x, 'a', 'zz')", others=ERROR),
    calls("erase", "F(x, 'a')", "strrep(x, 'a', '')", others=ERROR),
    calls("reverse", oracle="fliplr(x)", others=ERROR),
    calls("strip", oracle="strtrim(x)", others=ERROR),
    calls("pad", "F(x, 9)", "[x, blanks(9 - numel(x))]", others=ERROR),
    calls("split", "F(x, ',')", "strsplit(x, ',')'", others=ERROR),
    calls("join", "F({x, x})", "{[x, ' ', x]}", others=ERROR),
    calls("extractAfter", "F(x, 0)", "x(1:end)", others=ERROR),
    calls("extractBefore", "F(x, numel(x) + 1)", "x(1:end)", others=ERROR),
)

# These take no arguments, or names, classes, handles and options alone. Other files test them.
TAKE_NO_DATA = """
    pi i j realmax realmin flintmax intmax intmin newline filesep physconst stdout stderr mfilename func2str str2func
    nargin nargout narginchk nargchk nargoutchk exist clear clearvars tic toc cputime now clock
    gpuDeviceCount canUseGPU isdeployed ispc ismac isunix verLessThan coder.target
"""


def test_no_builtin_is_left_out():
    tested = {row.name for test in globals().values() for row in getattr(test, "rows", ())}
    with_effect = {f.name for f in list_builtins.functions() if f.is_public and f.summary != "Does nothing."}
    assert with_effect - tested == set(TAKE_NO_DATA.split())
