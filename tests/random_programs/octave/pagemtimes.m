function y = pagemtimes(a, b, c, ~)
% The two forms that the random programs use.
if nargin == 2
    y = each_page(@mtimes, a, b);
else
    y = each_page(@(p, q) p' * q, a, c);
end
end
