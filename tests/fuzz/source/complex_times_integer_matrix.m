%0xI
function y = f(x, gain)
y = fft(x) * gain;
if gain < 0, error('negative'); end
