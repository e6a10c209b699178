function [R, failed_at] = chol(A, varargin)
% Cholesky factor: chol(A [, 'upper' | 'lower']). [R, p] = chol(A) raises no error if A is not positive definite.
check_options(varargin, {'upper', 'lower'}, 'chol');
R = square_matrix(A, 'chol');
if has_option(varargin, 'lower')
    R = R';
end
if suits_library(R)
    R = library('cholesky', R);
    [has_failed, first] = max(~(real(main_diagonal(R)) > 0), [], 1);
    failed_at = has_failed * first;
else
    [R, failed_at] = eliminated(R);
end
R = triu(R);
if nargout > 1
    kept = 1:where(failed_at > 0, max(failed_at - 1, 0), size(R, 1));
    R = pick(R, kept', kept);
elseif failed_at > 0
    error('MATLAB:posdef', 'chol needs a positive definite matrix; [R, p] = chol(A) tests for one');
end
if has_option(varargin, 'lower')
    R = R';
end
end

function [R, failed_at] = eliminated(R)
rows = (1:size(R, 1))';
columns = 1:size(R, 2);
failed_at = 0;
for step = 1:size(R, 1)
    k = unrolled(step, R);
    pivot = real(pick(R, k, k));
    failed_at = where(failed_at == 0 && ~(pivot > 0), k, failed_at);
    root = sqrt(abs(pivot));
    row = where(columns == k, root, pick(R, k, ':') ./ root);
    if suits_windows(R)
        R(k, :) = row;
        R(k + 1:end, k + 1:end) = R(k + 1:end, k + 1:end) - row(1, k + 1:end)' .* row(1, k + 1:end);
    else
        R = where(rows < k, R, where(rows == k, row, R - conj(pick(row, 1, rows)) .* row));
    end
end
end
