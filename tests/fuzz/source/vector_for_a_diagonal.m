%0AItb
function y = f(a, b, c, d)
y = diag(a, [1 1]);
