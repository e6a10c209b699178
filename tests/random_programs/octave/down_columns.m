function y = down_columns(f, x)
% f(x, 1). Octave makes that a scalar if X is 0x0, where MATLAB gives 1x0.
y = f(x, 1);
if isequal(size(x), [0, 0]), y = y(:, []); end
end
