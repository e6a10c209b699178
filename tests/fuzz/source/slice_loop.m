%1xw
function zqzq = f(x, zqzq_weights)
zqzq = x; % zqzq
for zqzq_k = 1:size(x, 2)
    if x(1, zqzq_k) > 9, error('zqzq:id', 'zqzq */ %d', zqzq_k); end
    zqzq(:, zqzq_k) = real(ifft(fft(x(:, zqzq_k)) .* zqzq_weights));
end
