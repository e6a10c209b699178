function B = forward_substitute(L, B)
% Solves L * X = B, reading L only below its diagonal, which is taken to be ones.
rows = (1:size(B, 1))';
for step = 1:size(B, 1) - 1
    k = unrolled(step, L);
    if suits_windows(L, B)
        B(k + 1:end, :) = B(k + 1:end, :) - L(k + 1:size(B, 1), k) .* B(k, :);
    else
        B = where(rows <= k, B, B - pick(L, rows, k) .* pick(B, k, ':'));
    end
end
end
