%2osv
function y = f(o, s, v)
fprintf('zqzq %s %g\n', s, v(1));
y = cumsum(v) * sum(o.zqzq) + numel(strsplit(s, ' '));
