function y = symmetric_ifft(x, ~, dim)
% ifft(x, [], dim, 'symmetric'), which reads only the first half of the spectrum.
n = size(x, dim);
[upper_half, lower_half] = deal({':', ':', ':'});
upper_half{dim} = floor(n / 2) + 2:n;
lower_half{dim} = ceil(n / 2):-1:2;
x(upper_half{:}) = conj(x(lower_half{:}));
y = real(ifft(x, [], dim));
end
