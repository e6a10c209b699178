"""A step of imperative code on whole numbers: nested statements over a few scalars and one vector.

It aims at the analysis of ranges, the simplifying of subscripts, and masks under control flow that the data decides.
"""

from .control_flow import can_loop
from .writer import Var, sizes

BOUND = 128  # of the scalars and the vector's elements
TALLY_BOUND = 5000
MOST_ROUNDS = 6
UNARY = "mod({a}, {c})", "rem({a}, {c})", "mod({a}, -{c})", "floor({a} / {c})", "ceil({a} / {c})", "fix({a} / {c})"
UNARY += "round({a} / {c})", "abs({a})", "(-{a})", "min({a}, {c})", "max({a}, -{c})", "floor({a} / -{c})"
BINARY = "({a} + {b})", "({a} - {b})", "min({a}, {b})", "max({a}, {b})", "mod({a}, {b})", "({a} + ({a} < {b}))"
BINARY += "({a} + {b})", "floor({a} / (abs({b}) + 1))"


class ScalarCode:
    def __init__(self, w, vector, element_class):
        self.w, self.vector, self.element_class = w, vector, element_class
        self.scalars = [w.hide(w.pick("0", "3", f"{vector}(1)", f"{vector}(end)")) for _ in range(2)]
        self.tally, self.counters, self.depth = w.hide("0"), [], 0

    def leaf(self):
        w = self.w
        leaves = [(name, BOUND) for name in [*self.scalars, *self.counters, *self.counters]]
        leaves += [(f"mod({name}, 9)", 9) for name in w.counters]
        return w.pick(*leaves, (str(w.random.randint(0, 9)), 9), (self.tally, TALLY_BOUND))

    def number(self, depth=2):
        """The text of a whole number, and a bound on its magnitude."""
        w = self.w
        if depth == 0 or w.chance(0.15):
            return self.leaf()
        if w.chance(0.25):
            return f"{self.vector}({self.place(depth - 1)})", BOUND
        (a, first), (b, second), c = self.number(depth - 1), self.number(depth - 1), w.pick(2, 3, 4, 7, 8)
        if w.chance(0.2) and first * second < 10**5:
            return w.pick((f"({a} * {b})", first * second), (f"({c} * {a} - {b})", c * first + second))
        return w.pick(*w.pick(UNARY, BINARY)).format(a=a, b=b, c=c), first + second + c

    def value(self):
        text, bound = self.number()
        text = text if bound <= BOUND else f"mod({text}, {self.w.pick(16, 61)}) - 7"
        return f"single({text})" if self.element_class == "single" else text  # a change of class would unroll loops

    def place(self, depth=1):
        a, n = self.number(depth)[0], self.vector.count
        return self.w.pick(f"mod({a}, {n}) + 1", f"min(max({a}, 1), {n})", f"{n} - mod({a}, {n})", "end", "1")

    def condition(self):
        w, (a, _), (b, _) = self.w, self.number(), self.number(1)
        plain = f"{a} {w.pick('<', '<=', '>', '>=', '==', '~=')} {b}"
        guarded = f"{b} >= 1 && {b} <= {self.vector.count} && {self.vector}({b}) > 0"
        return w.pick(plain, plain, guarded, f"~({plain}) || mod({b}, 2)", f"mod({a}, 3)")

    def assignment(self):
        w, u, (s, t) = self.w, self.vector, self.w.random.sample(self.scalars, 2)
        i, j = self.place(), self.place()
        forms = [f"{s} = {self.value()};", f"{u}({i}) = {self.value()};"] * 3
        forms += [f"{self.tally} = {self.tally} + 1;", f"[{s}, {t}] = deal({t}, {s});", f"{s} = max({s}, {u}({i}));"]
        forms += [f"{u}([{i}, {j}]) = {u}([{j}, {i}]);", f"{u}({i}:{j}) = {s};", f"{s} = mod(sum({u}({i}:{j})), 50);"]
        w.line(w.pick(*forms))

    def branch(self):
        heads = [f"if {self.condition()}", *[f"elseif {self.condition()}"] * self.w.chance(0.3)]
        self.clauses(heads + ["else"] * self.w.chance(0.5))

    def switch(self):
        self.w.line(f"switch mod({self.number()[0]}, 5)")
        self.clauses(self.w.random.sample(["case 0", "case {1, 3}", "case 2"], 2) + ["otherwise"] * self.w.chance(0.6))

    def clauses(self, heads):
        for head in heads:
            with self.w.block(head, end=None):
                self.statements(2)
        self.w.line("end")

    def loop(self):
        w, k = self.w, self.w.name("k")
        if not can_loop(w, MOST_ROUNDS):
            return self.assignment()
        last, is_while = f"mod({self.number(1)[0]}, {MOST_ROUNDS})", w.chance(0.3)
        if is_while:
            w.line(f"{k} = 0;")
            head = f"while {k} < {MOST_ROUNDS} && ({self.condition()})"
        else:
            steps = "1:5", f"1:{last}", f"{last}:-1:0", f"-3:2:{last}", f"{last}:4", f"[4, {last}, -1]"
            head = f"for {k} = {w.pick(*steps)}"
        with w.block(head, rounds=MOST_ROUNDS):
            if is_while:
                w.line(f"{k} = {k} + 1;")
            self.counters.append(k)
            self.statements(3)
            self.counters.pop()

    def leave(self):
        words = ["break", "continue"] * bool(self.counters) + ["return"] * self.w.may_return
        if not words:
            return self.assignment()
        self.w.line(f"if {self.condition()}, {self.w.pick(*words)}; end")

    def statements(self, most):
        self.depth += 1
        nested = [self.branch, self.switch, self.loop, self.loop] if self.depth < 4 else []
        for _ in range(self.w.random.randint(1, most)):
            self.w.pick(*[self.assignment] * 2 * self.depth, self.leave, *nested)()
        self.depth -= 1


def scalar_code(w, x):
    if x.count > 5000:
        return x
    element_class = w.pick("double", w.float_class)
    code = ScalarCode(w, Var(w.hide(f"{element_class}({w.whole(x)}(:))"), (x.count, 1, 1)), element_class)
    w.pick(code.loop, code.assignment)()
    code.statements(3)
    total = f"{code.vector} + {code.scalars[0]} - 2 * {code.scalars[1]} + mod({code.tally}, 64)"
    return w.let(f"{w.float_class}(reshape({total}, {sizes(x.shape)}))", Var("", x.shape, 5 * BOUND))
