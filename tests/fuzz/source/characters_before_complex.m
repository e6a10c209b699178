%0xeks
function y = f(a, b, c, d)
y = blkdiag(a, char(55296), 1i, d);
