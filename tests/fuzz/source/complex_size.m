%3An
function y = f(A, n)
y = reshape(A, [], acos(2), n);
