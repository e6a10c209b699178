function B = back_substitute(U, B)
% Solves U * X = B, reading only the upper triangle of U, as far as B has rows.
rows = (1:size(B, 1))';
for step = size(B, 1):-1:1
    k = unrolled(step, U);
    x = over_pivot(pick(B, k, ':'), pick(U, k, k));
    if suits_windows(U, B)
        B(k, :) = x;
        B(1:k - 1, :) = B(1:k - 1, :) - U(1:k - 1, k) .* x;
    else
        B = where(rows > k, B, where(rows == k, x, B - pick(U, rows, k) .* x));
    end
end
end
