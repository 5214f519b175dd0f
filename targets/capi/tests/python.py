"""The half of the Python example that needs no GPU. `ci/check-c-abi` runs it."""

import os
import struct
import subprocess
import unittest
from pathlib import Path

import scopegen

FILE = Path(scopegen.__file__).with_name("bias_gelu.sg")


class Binding(unittest.TestCase):
    def test_the_code_is_the_commands(self) -> None:
        for target in scopegen.target_for(9, 0), "gfx942":
            command = [os.environ["SCOPEGEN"], "compile", str(FILE), "--target", target]
            kernel = scopegen.compile_text(FILE.read_text(), target)
            self.assertEqual(kernel.code, subprocess.check_output(command))
            self.assertEqual(kernel.entry.name, b"bias_gelu")
            self.assertEqual(list(kernel.entry.block_size), [128, 1, 1])

    def test_arguments_are_packed_in_the_plain_convention(self) -> None:
        kernel = scopegen.compile_text(FILE.read_text(), "sm_90")
        values: dict[str, scopegen.Tensor | bytes] = {
            "x": scopegen.Tensor(1 << 40, 6, (2, 3), (1, 2)),
            "bias": scopegen.Tensor(2 << 40, 3, (3,), (1,)),
            "y": scopegen.Tensor(3 << 40, 7, (7,), (1,)),
            "scale": struct.pack("<f", 1.5),
        }
        expected = struct.pack("<3Qf7I", 1 << 40, 2 << 40, 3 << 40, 1.5, 6, 3, 7, 2, 3, 1, 2)
        self.assertEqual(kernel.pack(values), expected)
        with self.assertRaisesRegex(TypeError, "`scale`"):
            kernel.pack({**values, "scale": struct.pack("<d", 1.5)})

    def test_a_tensor_map_is_packed_where_the_target_has_it(self) -> None:
        source = "scopegen 1 kernel k(input x: f32 rank 2) { let map = tensor_map x, 4, 8, 0 }"
        values, tensor_map = {"x": scopegen.Tensor(1 << 40, 32, (4, 8), (8, 1))}, bytes(range(128))
        for target, offset in ("sm_90", 48), ("sm_100", 64):
            block = scopegen.compile_text(source, target).pack(values, [tensor_map])
            self.assertEqual(block[offset:], tensor_map)

    def test_a_launch_that_would_wrap_is_refused(self) -> None:
        kernel = scopegen.compile_text(FILE.read_text(), "sm_90")
        kernel.check_grid(1 << 25)
        for blocks in (1 << 25) + 1, (1 << 32) + 1:
            with self.assertRaisesRegex(scopegen.ScopegenError, "threads, but `@absolute_pos`"):
                kernel.check_grid(blocks)
        with self.assertRaisesRegex(scopegen.ScopegenError, "not a possible size"):
            kernel.check_grid((1 << 64) + 1)

    def test_only_a_length_that_the_kernel_reads_must_fit(self) -> None:
        source = "scopegen 1 kernel k(output y: u8) {{ {} y, @thread_pos, 1 }}"
        values = {"y": scopegen.Tensor(1 << 40, 1 << 32, (), ())}
        with self.assertRaisesRegex(scopegen.ScopegenError, "`y` is too large: it has 4294967296 items"):
            scopegen.compile_text(source.format("store"), "sm_90").pack(values)
        block = scopegen.compile_text(source.format("store.unchecked"), "sm_90").pack(values)
        self.assertEqual(block, struct.pack("<QI", 1 << 40, 0xFFFF_FFFF))

    def test_errors_have_their_messages(self) -> None:
        with self.assertRaisesRegex(scopegen.ScopegenError, "^1:12: at `kernal`"):
            scopegen.compile_text("scopegen 1 kernal", "sm_90")
        with self.assertRaisesRegex(scopegen.ScopegenError, "unknown target"):
            scopegen.compile_text(FILE.read_text(), "sm_20")
        with self.assertRaisesRegex(scopegen.ScopegenError, "7.0"):
            scopegen.target_for(7, 0)


if __name__ == "__main__":
    unittest.main()
