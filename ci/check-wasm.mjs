// Checks that a 32-bit build of the C library gives the bytes that the command does:
//
//     node ci/check-wasm.mjs LIBRARY.wasm SCOPEGEN FILE.sg...

import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";

const [library, command, ...files] = process.argv.slice(2);
const c = (await WebAssembly.instantiate(readFileSync(library))).instance.exports;
const UNSUPPORTED = 3;
const PAGE = 1 << 16;
const SIZE = 64 << 20;
const region = () => c.memory.grow(SIZE / PAGE) * PAGE;
const [text, storage, workspace, output, small] = Array.from({ length: 5 }, region);
const [kernels, size, otherSize, name] = [small, small + 4, small + 8, small + 12];
const memory = Buffer.from(c.memory.buffer);

function parse(source) {
  const kernel = c.scopegen_parse(text, memory.write(source, text), storage, SIZE, workspace, SIZE, 0);
  assert.notEqual(kernel, 0);
  memory.writeUInt32LE(kernel, kernels);
}

function request(target) {
  memory.write(`${target}\0`, name);
  return [kernels, 1, name, 0];
}

assert(files.length > 0);
for (const file of files) {
  parse(readFileSync(file, "utf8"));
  for (const target of ["sm_90a", "gfx942"]) {
    const status = c.scopegen_compile(...request(target), workspace, SIZE, output, SIZE, size, 0, 0);
    const native = spawnSync(command, ["compile", file, "--target", target], { maxBuffer: SIZE });
    // Both builds must refuse a kernel with Hopper's extensions for AMD.
    if (target === "gfx942" && native.stderr.includes("lacks")) {
      assert.equal(status, UNSUPPORTED, `${file}, ${target}`);
      continue;
    }
    assert.equal(status, 0, `${file}, ${target}`);
    assert(native.stdout.equals(memory.subarray(output, output + memory.readUInt32LE(size))), `${file}, ${target}`);
  }
}

// Each line may take over 100 KB, so the bounds of this kernel pass 32 bits. They must not wrap.
parse(`scopegen 1 kernel k() { let v: f32x8 = local\n${"v = warp_sum v\n".repeat(50_000)}}`);
for (const target of ["sm_90", "gfx942"]) {
  assert.equal(c.scopegen_compile_bound(...request(target), size, otherSize, 0), 0);
  assert.equal(Math.max(memory.readUInt32LE(size), memory.readUInt32LE(otherSize)), 2 ** 32 - 1, target);
}
console.log(`${files.length} kernels have the same code on 32 bits`);
