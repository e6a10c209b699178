function X = over_pivot(X, pivot)
% X ./ pivot. A complex quotient takes two real divisions, so the elements share a reciprocal, as they do in LAPACK.
if has_parts(pivot)
    % The reciprocal of a subnormal number may overflow.
    scale = where(abs(real(pivot)) + abs(imag(pivot)) < realmin(class(pivot)), 2 ^ 60, 1);
    X = (X .* scale) .* where(pivot == 0, Inf, 1 ./ (pivot .* scale));
else
    X = X ./ pivot;
end
end
