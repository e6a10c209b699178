function X = over_pivot(X, pivot)
% X ./ pivot. A complex quotient takes two real divisions, so the elements share a reciprocal, as they do in LAPACK.
if has_parts(pivot)
    X = X .* where(pivot == 0, Inf, 1 ./ pivot);
else
    X = X ./ pivot;
end
end
