function y = each_page(f, a, b)
% F of each page of A, or of each pair of pages. One page stands for all.
for k = max(size(a, 3), size(b, 3)):-1:1
    y(:, :, k) = f(a(:, :, min(k, end)), b(:, :, min(k, end)));
end
end
