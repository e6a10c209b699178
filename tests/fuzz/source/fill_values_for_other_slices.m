%8v
function y = f(v)
y = fillmissing(v(1:2) .* [[]; 1], 'constant', [7 9]);
