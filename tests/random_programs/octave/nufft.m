function y = nufft(x, t, f, dim)
% The sum that defines the transform.
order = [dim, setdiff(1:3, dim)];
x = permute(x, order);
y = reshape(exp(-2i * pi * f(:) * t(:).') * double(x(:, :)), [], size(x, 2), size(x, 3));
y = cast(ipermute(y, order), class(x));
end
