"""Random nests of branches, loops and jumps give what Python gives."""

import itertools
import random
import runpy

import numpy as np
import pytest
from test_meaning import apply

PLACES = ("a", "b", "c", "items[0]", "items[1]")


class Writer:
    def __init__(self, seed, callee):
        self.random = random.Random(seed)
        self.callee = callee

    def expression(self, depth=2):
        choose = self.random.choice
        if depth == 0:
            return choose([*PLACES, "k", "0", "1", "3", "-2"])
        x, y, z = (self.expression(self.random.randrange(depth)) for _ in range(3))
        simple = [f"({x} {choose(['+', '-', '*', '^', 'and', 'or'])} {y})", f"({x} if {y} < {z} else {y})"]
        return choose([*simple * 3, f"({x} // 3)", f"max({x}, {y})", f"{self.callee}({x}, {y}, items)"])

    def block(self, depth, in_loop):
        lines = [line for _ in range(self.random.randint(1, 3)) for line in self.statement(depth, in_loop)]
        return [f"    {line}" for line in lines]

    def statement(self, depth, in_loop):
        choose, value = self.random.choice, self.expression
        match self.random.randrange(9 if depth else 4):
            case 0:
                return [f"{choose(PLACES)} = {choose([*PLACES, '5', '0'])}"]
            case 1:
                return ["{0}, {1} = {1}, {0}".format(*self.random.sample(PLACES, 2))]
            case 2:
                return [f"{choose(PLACES)} = {value()} % 11 - 3"]
            case 3:
                jump = choose(["break", "continue"] * 2 * in_loop + [f"return {value()} % 13"])
                return [f"if {value(1)} == {value(0)}:", f"    {jump}"]
            case 4 | 5:
                otherwise = ["else:", *self.block(depth - 1, in_loop)] * choose([0, 1])
                return [f"if {value()} > {value(0)}:", *self.block(depth - 1, in_loop), *otherwise]
            case 6 | 7:
                trips = choose(
                    ["(0, 2)", "range(3)", f"range({value(1)} % 3)", f"range({value(1)} % 4, -1, -2)"]
                )
                return [f"for k in {trips}:", *self.block(depth - 1, True)]
        fuel = f"fuel{depth}"
        heading = [f"{fuel} = 0", f"while {fuel} < 3 and {value(1)} != 2:", f"    {fuel} += 1"]
        return heading + self.block(depth - 1, True)

    def function(self, heading, depth):
        result = "    return (a + 3 * b + 5 * c + 7 * items[0] + 11 * items[1] + k) % 97"
        return [heading, "    c, k = 1, 0", *self.block(depth, False), *self.block(depth, False), result]


@pytest.mark.parametrize("seed", range(20))
def test_a_random_program(device, tmp_path, seed):
    lines = ["def least(a, b, items):", "    return min(a, b)"]
    lines += Writer(-seed, "least").function("def helper(a, b, items):", 1)
    lines += Writer(seed, "helper").function("def outer(a, b, items):", 3)
    lines += ["def main(a, b):", "    items = [2, b]", "    return outer(a, b, items) * 100 + items[0]"]
    (tmp_path / "program.py").write_text("\n".join(lines))
    main = runpy.run_path(str(tmp_path / "program.py"))["main"]
    pairs = list(itertools.product(range(-2, 4), repeat=2))
    a, b = np.array(pairs, np.int32).T.copy()
    out = np.zeros(len(pairs))
    apply[1](a, b, out, main)
    assert out.tolist() == [main(*pair) for pair in pairs]
