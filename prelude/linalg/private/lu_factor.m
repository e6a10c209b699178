function [A, order, odd] = lu_factor(A)
% Gaussian elimination with row exchanges: A(order, :) = L * U, with both factors left in A.
if suits_library(A)
    packed = library('lu', A);
    A = packed(:, 1:end - 2);
    order = double(real(packed(:, end - 1)));
    odd = packed(1, end) ~= 0;
    return
end
rows = (1:size(A, 1))';
order = rows;
odd = false;
for step = 1:min(size(A, 1), size(A, 2))
    k = unrolled(step, A);
    column = pick(A, ':', k);
    [~, best] = max(where(rows >= k, abs(real(column)) + abs(imag(column)), -1), [], 1);
    best = max(best, k);
    odd = odd ~= (best ~= k);
    order = where(rows == k, row_of(order, best, A), where(rows == best, pick(order, k), order));

    if suits_windows(A)
        A = step_in_window(A, k, best);
    else
        A = step_under_masks(A, k, best);
    end
end
end

function A = step_in_window(A, k, best)
[m, n] = size(A);
A([k best], :) = A([best k], :);
A(k + 1:m, k) = over_pivot(A(k + 1:m, k), where(A(k, k) == 0, 1, A(k, k)));
A(k + 1:m, k + 1:n) = A(k + 1:m, k + 1:n) - A(k + 1:m, k) .* A(k, k + 1:n);
end

function A = step_under_masks(A, k, best)
% On the whole matrix, so that every size is the same in every step.
rows = (1:size(A, 1))';
columns = 1:size(A, 2);
column = pick(A, ':', k);
pivot_row = row_of(A, best, A);
pivot = pick(pivot_row, 1, k);
factors = over_pivot(where(rows == best, pick(column, k), column), where(pivot == 0, 1, pivot));
rest = where(rows == best, pick(A, k, ':'), A);
rest = where(columns < k, rest, where(columns == k, factors, rest - factors .* pivot_row));
A = where(rows < k, A, where(rows == k, pivot_row, rest));
end

function row = row_of(X, index, A)
% X(index, :). A tiny matrix A stays in registers only if nothing is indexed by a run-time value.
if is_tiny(A)
    row = sum(where((1:size(X, 1))' == index, X, 0), 1);
else
    row = pick(X, index, ':');
end
end
