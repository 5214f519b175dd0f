"""The names that kernels use, made from the compiler's tables. `tests/stubs.py` writes the stub from them."""

from scopegen import _native, _types

Input = _types.Annotation("input")
Output = _types.Annotation("output")
Constant = _types.Annotation("constant")

unroll = _types.Intrinsic("unroll", "A `range` whose loop is unrolled, so that its variable is a constant.")
pipelined = _types.Intrinsic("pipelined", "A `range` of trips that the pipeline scheduler overlaps.")
step = _types.Intrinsic("step", "A part of a pipelined trip that is scheduled as one.")

globals().update(_types.TYPES)
globals().update({name: _types.Builtin(name) for name in _native.builtins()})
globals().update(
    {
        name + "_" * (name in ("and", "or", "not")): operation
        for name, operation in _types.OPERATIONS.items()
        # Python has statements for the first two kinds. The third runs out of order, which Python never does.
        if operation.effect not in ("Control", "Prints", "Deferred") or name == "early_return"
    }
)
