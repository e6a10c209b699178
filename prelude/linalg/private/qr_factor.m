function [A, taus, order] = qr_factor(A, pivoting)
% Householder QR: A(:, order) = Q * R. R is left in the upper triangle of A, and the reflectors of Q below it.
% With PIVOTING, each step takes the longest of the remaining columns.
rows = (1:size(A, 1))';
columns = 1:size(A, 2);
if suits_library(A)
    if pivoting
        packed = library('pivoted_qr', A);
    else
        packed = library('qr', A);
    end
    A = packed(1:end - 2, :);
    taus = packed(end - 1, :);
    order = where(isnan(packed(end, :)), columns, double(real(packed(end, :))));
    return
end
order = columns;
taus = zeros(1, size(A, 2), 'like', A);
if pivoting
    [~, scale] = unit_scaled(A);
end
for step = 1:min(size(A, 1), size(A, 2))
    k = unrolled(step, A);
    if pivoting
        [A, best] = with_longest_column(A, k, scale);
        order = pick(order, 1, exchanged(columns, k, best));
    end
    [v, tau, beta] = reflector(pick(A, ':', k), k);
    taus = where(columns == k, tau, taus);
    done = where(rows == k, beta, v);
    if suits_windows(A)
        A(k:end, k) = done(k:end, 1);
        A(k:end, k + 1:end) = reflect_rows(A(k:end, k + 1:end), v(k:end, 1), conj(tau));
    else
        A = where(rows < k | columns < k, A, where(columns == k, done, reflect_rows(A, v, conj(tau))));
    end
end
end

function [A, best] = with_longest_column(A, k, scale)
% Exchanges column K with the one, from there on, that is the longest from row K down.
if suits_windows(A)
    [~, best] = max(sum(squared_magnitude(A(k:end, k:end) ./ scale), 1), [], 2);
    best = best + k - 1;
    A(:, [k best]) = A(:, [best k]);
else
    columns = 1:size(A, 2);
    lengths = sum(where((1:size(A, 1))' >= k, squared_magnitude(A ./ scale), 0), 1);
    [~, best] = max(where(columns >= k, lengths, -1), [], 2);
    best = max(best, k);
    A = pick(A, ':', exchanged(columns, k, best));
end
end
