function y = filter_along(b, a, x, ~, dim)
% filter(b, a, x, [], dim), which Octave refuses along the third dimension of some shapes.
order = [dim, setdiff(1:3, dim)];
x = permute(x, order);
y = ipermute(reshape(filter(b, a, x(:, :), [], 1), size(x)), order);
end
