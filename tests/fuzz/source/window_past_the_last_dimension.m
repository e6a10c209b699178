%0kbcZ
function y = f(a, b, c, d)
y = movmedian(a, ones(1,1,1,1,1,1,1,1,1,1,1,2), 2^31);
