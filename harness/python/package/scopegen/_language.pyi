# Written by tests/stubs.py from the compiler's tables. A kernel's types are checked when it is translated, so
# these only say which names there are.
import builtins as _builtins
from collections.abc import Iterable as _Iterable
from contextlib import AbstractContextManager as _Context
from typing import Annotated, Any, Generic, TypeAlias, type_check_only

from typing_extensions import TypeVar

from scopegen._types import Type as _Type

_Item = TypeVar("_Item")
_Rank = TypeVar("_Rank", default=Any)

@type_check_only
class _Array(Generic[_Item, _Rank]):
    shape: tuple[Any, ...]
    strides: tuple[Any, ...]
    memory: Any
    dtype: type[_Item]
    def __len__(self) -> int: ...
    def __getitem__(self, index: Any, /) -> Any: ...
    def __setitem__(self, index: Any, value: Any, /) -> None: ...

Input: TypeAlias = _Array[_Item, _Rank]
Output: TypeAlias = _Array[_Item, _Rank]
Constant: TypeAlias = Annotated[_Item, "constant"]

def unroll(*bounds: int | range) -> _Iterable[int]: ...
def pipelined(trips: Any, *, stages: int) -> _Iterable[Any]: ...
def step() -> _Context[None]: ...

@type_check_only
class _Number(metaclass=_Type):
    def __init__(self, *components: Any) -> None: ...
    def __index__(self) -> int: ...
    def __float__(self) -> float: ...
    def __bool__(self) -> _builtins.bool: ...
    def __add__(self, other: Any, /) -> Any: ...
    def __sub__(self, other: Any, /) -> Any: ...
    def __mul__(self, other: Any, /) -> Any: ...
    def __truediv__(self, other: Any, /) -> Any: ...
    def __floordiv__(self, other: Any, /) -> Any: ...
    def __mod__(self, other: Any, /) -> Any: ...
    def __pow__(self, other: Any, /) -> Any: ...
    def __lshift__(self, other: Any, /) -> Any: ...
    def __rshift__(self, other: Any, /) -> Any: ...
    def __and__(self, other: Any, /) -> Any: ...
    def __or__(self, other: Any, /) -> Any: ...
    def __xor__(self, other: Any, /) -> Any: ...
    def __radd__(self, other: Any, /) -> Any: ...
    def __rsub__(self, other: Any, /) -> Any: ...
    def __rmul__(self, other: Any, /) -> Any: ...
    def __rtruediv__(self, other: Any, /) -> Any: ...
    def __rfloordiv__(self, other: Any, /) -> Any: ...
    def __rmod__(self, other: Any, /) -> Any: ...
    def __rpow__(self, other: Any, /) -> Any: ...
    def __rlshift__(self, other: Any, /) -> Any: ...
    def __rrshift__(self, other: Any, /) -> Any: ...
    def __rand__(self, other: Any, /) -> Any: ...
    def __ror__(self, other: Any, /) -> Any: ...
    def __rxor__(self, other: Any, /) -> Any: ...
    def __lt__(self, other: Any, /) -> Any: ...
    def __le__(self, other: Any, /) -> Any: ...
    def __gt__(self, other: Any, /) -> Any: ...
    def __ge__(self, other: Any, /) -> Any: ...
    def __getitem__(self, other: Any, /) -> Any: ...
    def __neg__(self) -> Any: ...
    def __pos__(self) -> Any: ...
    def __invert__(self) -> Any: ...
    def __abs__(self) -> Any: ...

class bool(_Number): ...
class boolx2(_Number): ...
class boolx4(_Number): ...
class boolx8(_Number): ...
class boolx16(_Number): ...
class boolx32(_Number): ...
class i8(_Number): ...
class i8x2(_Number): ...
class i8x4(_Number): ...
class i8x8(_Number): ...
class i8x16(_Number): ...
class i8x32(_Number): ...
class i16(_Number): ...
class i16x2(_Number): ...
class i16x4(_Number): ...
class i16x8(_Number): ...
class i16x16(_Number): ...
class i32(_Number): ...
class i32x2(_Number): ...
class i32x4(_Number): ...
class i32x8(_Number): ...
class i64(_Number): ...
class i64x2(_Number): ...
class i64x4(_Number): ...
class i64x8(_Number): ...
class u8(_Number): ...
class u8x2(_Number): ...
class u8x4(_Number): ...
class u8x8(_Number): ...
class u8x16(_Number): ...
class u8x32(_Number): ...
class u16(_Number): ...
class u16x2(_Number): ...
class u16x4(_Number): ...
class u16x8(_Number): ...
class u16x16(_Number): ...
class u32(_Number): ...
class u32x2(_Number): ...
class u32x4(_Number): ...
class u32x8(_Number): ...
class u64(_Number): ...
class u64x2(_Number): ...
class u64x4(_Number): ...
class u64x8(_Number): ...
class f16(_Number): ...
class f16x2(_Number): ...
class f16x4(_Number): ...
class f16x8(_Number): ...
class f16x16(_Number): ...
class bf16(_Number): ...
class bf16x2(_Number): ...
class bf16x4(_Number): ...
class bf16x8(_Number): ...
class bf16x16(_Number): ...
class f32(_Number): ...
class f32x2(_Number): ...
class f32x4(_Number): ...
class f32x8(_Number): ...
class f64(_Number): ...
class f64x2(_Number): ...
class f64x4(_Number): ...
class f64x8(_Number): ...
class f8e4m3(_Number): ...
class f8e4m3x2(_Number): ...
class f8e4m3x4(_Number): ...
class f8e4m3x8(_Number): ...
class f8e4m3x16(_Number): ...
class f8e4m3x32(_Number): ...
class f8e5m2(_Number): ...
class f8e5m2x2(_Number): ...
class f8e5m2x4(_Number): ...
class f8e5m2x8(_Number): ...
class f8e5m2x16(_Number): ...
class f8e5m2x32(_Number): ...

thread_pos: Any
thread_pos_x: Any
thread_pos_y: Any
thread_pos_z: Any
block_pos: Any
block_pos_x: Any
block_pos_y: Any
block_pos_z: Any
block_size: Any
block_size_x: Any
block_size_y: Any
block_size_z: Any
grid_size: Any
grid_size_x: Any
grid_size_y: Any
grid_size_z: Any
absolute_pos: Any
absolute_pos_x: Any
absolute_pos_y: Any
absolute_pos_z: Any
warp_size: Any
lane_pos: Any
rank: Any

def local(type: Any, /, **settings: Any) -> Any:
    """Declares a local, which starts at zero."""
def shared(type: Any, length: Any, /, **settings: Any) -> Any:
    """Declares an array of the given length per block. One array of a kernel may have a scalar parameter as its length, and so be sized at launch."""
def local_array(type: Any, size: Any, /, **settings: Any) -> Any:
    """Declares an array of the given length per thread."""
def slice(array: Any, index1: Any, index2: Any, /, **settings: Any) -> Any:
    """Declares the part of `array` from `start` up to `end`, as far as `array` reaches. Only if it is itself set to be unchecked is its length `end − start` regardless."""
def matrix(type: Any, /, **settings: Any) -> Any:
    """Declares a fragment for a product of shape `m`, `n`, `k`."""
def add(value1: Any, value2: Any, /, **settings: Any) -> Any:
    """`a + b`."""
def sub(value1: Any, value2: Any, /, **settings: Any) -> Any:
    """`a − b`."""
def mul(value1: Any, value2: Any, /, **settings: Any) -> Any:
    """`a × b`."""
def mul_high(value1: Any, value2: Any, /, **settings: Any) -> Any:
    """The upper half of the double-width product."""
def div(value1: Any, value2: Any, /, **settings: Any) -> Any:
    """`a ÷ b`. Integers truncate, and dividing one by zero leaves it as it is."""
def rem(value1: Any, value2: Any, /, **settings: Any) -> Any:
    """The exact remainder with the sign of `a`, as C's `fmod`. That of an integer by zero is zero."""
def rem_floor(value1: Any, value2: Any, /, **settings: Any) -> Any:
    """The remainder with the sign of `b`, as Python's `%`. That of an integer by zero is zero."""
def fma(value1: Any, value2: Any, value3: Any, /, **settings: Any) -> Any:
    """`a × b + c`, rounded once."""
def neg(value: Any, /, **settings: Any) -> Any:
    """`−a`."""
def abs(value: Any, /, **settings: Any) -> Any:
    """`|a|`."""
def min(value1: Any, value2: Any, /, **settings: Any) -> Any:
    """The smaller operand, or the one that is not NaN."""
def max(value1: Any, value2: Any, /, **settings: Any) -> Any:
    """The larger operand, or the one that is not NaN."""
def clamp(value1: Any, value2: Any, value3: Any, /, **settings: Any) -> Any:
    """`max(low, min(high, a))`, given `a`, `low`, `high`."""
def recip(value: Any, /, **settings: Any) -> Any:
    """`1 ÷ a`."""
def sqrt(value: Any, /, **settings: Any) -> Any:
    """`√a`."""
def floor(value: Any, /, **settings: Any) -> Any:
    """Rounds down to a whole number."""
def ceil(value: Any, /, **settings: Any) -> Any:
    """Rounds up to a whole number."""
def exp(value: Any, /, **settings: Any) -> Any:
    """`eᵃ`."""
def log(value: Any, /, **settings: Any) -> Any:
    """The natural logarithm."""
def log1p(value: Any, /, **settings: Any) -> Any:
    """`log(1 + a)`."""
def sin(value: Any, /, **settings: Any) -> Any:
    """The sine."""
def cos(value: Any, /, **settings: Any) -> Any:
    """The cosine."""
def tanh(value: Any, /, **settings: Any) -> Any:
    """The hyperbolic tangent."""
def erf(value: Any, /, **settings: Any) -> Any:
    """The error function."""
def pow(value1: Any, value2: Any, /, **settings: Any) -> Any:
    """`aᵇ`."""
def eq(value1: Any, value2: Any, /, **settings: Any) -> Any:
    """`a = b`."""
def ne(value1: Any, value2: Any, /, **settings: Any) -> Any:
    """`a ≠ b`: the only comparison that is true of a NaN."""
def lt(value1: Any, value2: Any, /, **settings: Any) -> Any:
    """`a < b`."""
def le(value1: Any, value2: Any, /, **settings: Any) -> Any:
    """`a ≤ b`."""
def gt(value1: Any, value2: Any, /, **settings: Any) -> Any:
    """`a > b`."""
def ge(value1: Any, value2: Any, /, **settings: Any) -> Any:
    """`a ≥ b`."""
def and_(value1: Any, value2: Any, /, **settings: Any) -> Any:
    """Bitwise or logical and."""
def or_(value1: Any, value2: Any, /, **settings: Any) -> Any:
    """Bitwise or logical or."""
def xor(value1: Any, value2: Any, /, **settings: Any) -> Any:
    """Bitwise or logical exclusive or."""
def not_(value: Any, /, **settings: Any) -> Any:
    """Bitwise or logical not."""
def shl(value: Any, counts: Any, /, **settings: Any) -> Any:
    """Shifts left, by the count modulo the type's width."""
def shr(value: Any, counts: Any, /, **settings: Any) -> Any:
    """Shifts right, by the count modulo the type's width. A signed type keeps its sign."""
def count_ones(value: Any, /, **settings: Any) -> Any:
    """The number of bits set."""
def leading_zeros(value: Any, /, **settings: Any) -> Any:
    """The number of clear bits above the highest one set."""
def trailing_zeros(value: Any, /, **settings: Any) -> Any:
    """The number of clear bits below the lowest one set."""
def select(flags: Any, value1: Any, value2: Any, /, **settings: Any) -> Any:
    """`a` where the condition holds and `b` elsewhere, given the condition, `a`, `b`."""
def copy(value: Any, /, **settings: Any) -> Any:
    """Copies a value."""
def cast(type: Any, value: Any, /, **settings: Any) -> Any:
    """Converts a value to the result's type."""
def bitcast(type: Any, value: Any, /, **settings: Any) -> Any:
    """Reads a value's bits as another type of the same size. The first component has the lowest bits."""
def extract(value: Any, index: Any, /, **settings: Any) -> Any:
    """One component of a vector, or zero past its width."""
def insert(value: Any, index: Any, scalar: Any, /, **settings: Any) -> Any:
    """The vector with one component replaced, or unchanged past its width."""
def load(array: Any, index: Any, /, **settings: Any) -> Any:
    """Reads `array[index]`."""
def store(array: Any, index: Any, value: Any, /, **settings: Any) -> None:
    """Writes `array[index]`."""
def atomic_swap(array: Any, index: Any, scalar: Any, /, **settings: Any) -> Any:
    """Replaces `array[index]`. Like every atomic it gives the old value."""
def atomic_add(array: Any, index: Any, scalar: Any, /, **settings: Any) -> Any:
    """Adds to `array[index]`."""
def atomic_sub(array: Any, index: Any, scalar: Any, /, **settings: Any) -> Any:
    """Subtracts from `array[index]`."""
def atomic_min(array: Any, index: Any, scalar: Any, /, **settings: Any) -> Any:
    """Lowers `array[index]` to the value, as by `min`."""
def atomic_max(array: Any, index: Any, scalar: Any, /, **settings: Any) -> Any:
    """Raises `array[index]` to the value, as by `max`."""
def atomic_and(array: Any, index: Any, scalar: Any, /, **settings: Any) -> Any:
    """Ands into `array[index]`."""
def atomic_or(array: Any, index: Any, scalar: Any, /, **settings: Any) -> Any:
    """Ors into `array[index]`."""
def atomic_xor(array: Any, index: Any, scalar: Any, /, **settings: Any) -> Any:
    """Exclusive-ors into `array[index]`."""
def atomic_cas(array: Any, index: Any, scalar1: Any, scalar2: Any, /, **settings: Any) -> Any:
    """Replaces `array[index]` with the second value if it equals the first."""
def fence(**settings: Any) -> None:
    """Orders the thread's other accesses."""
def barrier(**settings: Any) -> None:
    """Waits for the block's threads that have not returned, and orders memory among them."""
def len(array: Any, /, **settings: Any) -> Any:
    """An array's length in items."""
def shape(buffer: Any, index: Any, /, **settings: Any) -> Any:
    """A tensor's size along a dimension, in elements."""
def stride(buffer: Any, index: Any, /, **settings: Any) -> Any:
    """A tensor's step along a dimension, in elements."""
def index_offset(buffer: Any, index1: Any, index2: Any, index3: Any, layout: Any = ..., /, **settings: Any) -> Any:
    """The index in a tensor that matches a position in the layout, given the tensor, the position, the first dimension, the end of the dimensions, and the layout."""
def early_return(array: Any, index: Any, /, **settings: Any) -> None:
    """Returns if a position is past an array's end."""
def warp_elect(**settings: Any) -> Any:
    """True in the lowest active lane only."""
def warp_all(value: Any, /, **settings: Any) -> Any:
    """Whether the condition holds in every active lane."""
def warp_any(value: Any, /, **settings: Any) -> Any:
    """Whether the condition holds in some active lane."""
def ballot(condition: Any, /, **settings: Any) -> Any:
    """A bit for each active lane in which the condition holds."""
def shuffle(value: Any, index: Any, /, **settings: Any) -> Any:
    """The value in the given lane, modulo the warp's size. With one lane for all, a broadcast."""
def shuffle_xor(value: Any, index: Any, /, **settings: Any) -> Any:
    """The value in lane `lane_pos ^ mask`, modulo the warp's size."""
def shuffle_up(value: Any, index: Any, /, **settings: Any) -> Any:
    """The value a distance of lanes below, or the thread's own if the warp has no such lane."""
def shuffle_down(value: Any, index: Any, /, **settings: Any) -> Any:
    """The value a distance of lanes above, or the thread's own if a full warp has no such lane."""
def warp_sum(value: Any, /, **settings: Any) -> Any:
    """The sum over the active lanes."""
def warp_prod(value: Any, /, **settings: Any) -> Any:
    """The product over the active lanes."""
def warp_min(value: Any, /, **settings: Any) -> Any:
    """The minimum over the active lanes."""
def warp_max(value: Any, /, **settings: Any) -> Any:
    """The maximum over the active lanes."""
def warp_and(value: Any, /, **settings: Any) -> Any:
    """The and over the active lanes."""
def warp_or(value: Any, /, **settings: Any) -> Any:
    """The or over the active lanes."""
def warp_xor(value: Any, /, **settings: Any) -> Any:
    """The exclusive or over the active lanes."""
def matrix_fill(type: Any, scalar: Any, /, **settings: Any) -> Any:
    """Sets every element of a fragment."""
def matrix_load(type: Any, array: Any, word: Any, /, **settings: Any) -> Any:
    """Loads a fragment from the start of an array, given the stride in elements."""
def matrix_mul_add(matrix1: Any, matrix2: Any, matrix3: Any, /, **settings: Any) -> Any:
    """`A × B + C`, summed in `f32` or `i32`."""
def matrix_store(array: Any, word: Any, matrix: Any, /, **settings: Any) -> None:
    """Stores an accumulator at the start of an array, given the stride in elements."""
def warp_barrier(**settings: Any) -> None:
    """Brings a full warp together, and orders memory within it."""
def copy_async(array1: Any, index1: Any, array2: Any, index2: Any, /, **settings: Any) -> None:
    """Starts copying an item to `shared[i]` from `global[j]`, given `shared`, `i`, `global`, `j`. Its bounds setting is about the read."""
def commit_copies(**settings: Any) -> None:
    """Makes a group of the copies that the thread has started since the last."""
def wait_copies(immediate: Any, /, **settings: Any) -> None:
    """Waits for all but so many of the thread's latest groups of copies."""
def load_tiles(array: Any, index: Any, /, **settings: Any) -> Any:
    """Reads four tiles of 8 rows of 16 bytes across the warp. Lane `8t + r` gives the index of row `r` of tile `t`."""
def store_tiles(array: Any, index: Any, value: Any, /, **settings: Any) -> None:
    """Writes four tiles likewise."""
def mma(factor1: Any, factor2: Any, sums: Any, /, **settings: Any) -> Any:
    """`a × b + c`, on matrices that the warp holds as four tiles each. The result is 16×16."""
def cluster_barrier(**settings: Any) -> None:
    """Waits for the cluster's threads that have not returned, and orders memory among them."""
def mbarrier_init(mbarrier: Any, word: Any, /, **settings: Any) -> None:
    """Starts phase 0 of an mbarrier, given the arrivals that each phase takes."""
def mbarrier_arrive(mbarrier: Any, /, **settings: Any) -> None:
    """Arrives, releasing the thread's accesses to the block."""
def mbarrier_expect(mbarrier: Any, word: Any, /, **settings: Any) -> None:
    """Arrives, and makes the phase also wait for so many bytes of tensor loads."""
def mbarrier_arrive_at(mbarrier: Any, word: Any, /, **settings: Any) -> None:
    """Arrives at the same mbarrier in the given block of the cluster. It publishes no writes."""
def mbarrier_wait(mbarrier: Any, word: Any, /, **settings: Any) -> None:
    """Waits while the number of the present phase has the same lowest bit as the operand. After 12 seconds it may fault instead, so that a mistake does not hang the GPU."""
def tensor_map(buffer: Any, size1: Any, size2: Any, immediate: Any, /, **settings: Any) -> Any:
    """Declares the boxes in which a tensor is copied, given it, their rows and columns, and the bytes of their swizzle or 0."""
def tensor_load(array: Any, map: Any, word1: Any, word2: Any, mbarrier: Any, /, **settings: Any) -> None:
    """Starts copying the box at a row and column to the start of a shared array. What lies outside the tensor is zero. The box's bytes count towards the mbarrier."""
def tensor_multicast(array: Any, map: Any, word1: Any, word2: Any, mbarrier: Any, /, **settings: Any) -> None:
    """Likewise, to the same array and mbarrier in every block of the cluster."""
def tensor_store(array: Any, map: Any, word1: Any, word2: Any, /, **settings: Any) -> None:
    """Starts copying the start of a shared array to the box at a row and column, as far as the tensor reaches. A row is written up to the next multiple of 16 bytes."""
def commit_stores(**settings: Any) -> None:
    """Makes a group of the tensor stores that the thread has started since the last."""
def wait_stores(immediate: Any, /, **settings: Any) -> None:
    """Waits until all but so many of its latest groups have written global memory."""
def async_fence(**settings: Any) -> None:
    """Orders the thread's earlier accesses before tensor copies and group products."""
def accumulator(size: Any, /, **settings: Any) -> Any:
    """Declares 64 rows of so many columns, which a warp group holds. They start at zero, and are `f32` unless the result's type is `i32`."""
def group_mma(accumulator: Any, factor1: Any, factor2: Any, condition: Any, /, **settings: Any) -> None:
    """Starts adding `A × Bᵀ` to an accumulator, given it, `A`, `B`, and whether to keep what it holds. The factors are 32 bytes deep."""
def commit_products(**settings: Any) -> None:
    """Makes a group of the products that the warp group has started since the last."""
def wait_products(immediate: Any, /, **settings: Any) -> None:
    """Waits for all but so many of its latest groups of products."""
def read_accumulator(accumulator: Any, immediate: Any, /, **settings: Any) -> Any:
    """The warp's 16 rows of an accumulator, in the 16 columns from the given one, as four tiles."""
def shrink_registers(immediate: Any, /, **settings: Any) -> None:
    """Gives up each thread's registers beyond this many."""
def grow_registers(immediate: Any, /, **settings: Any) -> None:
    """Waits until each thread can have this many registers, and takes them."""
def schedule_barrier(immediate: Any, /, **settings: Any) -> None:
    """Lets only the classes of instruction in a mask be scheduled across this point."""
def schedule_group_barrier(immediate1: Any, immediate2: Any, immediate3: Any, /, **settings: Any) -> None:
    """Claims `size` earlier instructions of the mask's classes as a group, given the mask, `size` and `sync_id`. Groups with one `sync_id` are issued in the order of their barriers."""
def wait_vm(immediate: Any, /, **settings: Any) -> None:
    """Waits until at most so many of the warp's vector memory instructions are outstanding, 0 to 63."""
def wait_lgkm(immediate: Any, /, **settings: Any) -> None:
    """Waits until at most so many of its LDS and scalar memory instructions are outstanding, 0 to 15."""
def set_priority(immediate: Any, /, **settings: Any) -> None:
    """Sets the warp's priority, from 0, which it starts with, up to 3."""
def rsqrt(value: Any, /, **settings: Any) -> Any:
    """`1 ÷ √a`."""
def exp2(value: Any, /, **settings: Any) -> Any:
    """`2ᵃ`."""
def log2(value: Any, /, **settings: Any) -> Any:
    """The logarithm to base 2."""
def expm1(value: Any, /, **settings: Any) -> Any:
    """`eᵃ − 1`."""
def tan(value: Any, /, **settings: Any) -> Any:
    """The tangent."""
def asin(value: Any, /, **settings: Any) -> Any:
    """The arcsine."""
def acos(value: Any, /, **settings: Any) -> Any:
    """The arccosine."""
def atan(value: Any, /, **settings: Any) -> Any:
    """The arctangent."""
def atan2(value1: Any, value2: Any, /, **settings: Any) -> Any:
    """The angle of the point `(x, y)`, from −π to π, given `y`, `x`."""
def sinh(value: Any, /, **settings: Any) -> Any:
    """The hyperbolic sine."""
def cosh(value: Any, /, **settings: Any) -> Any:
    """The hyperbolic cosine."""
def asinh(value: Any, /, **settings: Any) -> Any:
    """The inverse hyperbolic sine."""
def acosh(value: Any, /, **settings: Any) -> Any:
    """The inverse hyperbolic cosine."""
def atanh(value: Any, /, **settings: Any) -> Any:
    """The inverse hyperbolic tangent."""
def hypot(value1: Any, value2: Any, /, **settings: Any) -> Any:
    """`√(a² + b²)`, which overflows only if the result does."""
def round(value: Any, /, **settings: Any) -> Any:
    """Rounds to the nearest whole number, with ties to even."""
def trunc(value: Any, /, **settings: Any) -> Any:
    """Rounds toward zero, to a whole number."""
def copysign(value1: Any, value2: Any, /, **settings: Any) -> Any:
    """`a` with the sign bit of `b`."""
def is_nan(value: Any, /, **settings: Any) -> Any:
    """Whether `a` is a NaN."""
def is_inf(value: Any, /, **settings: Any) -> Any:
    """Whether `a` is either infinity."""
def reverse_bits(value: Any, /, **settings: Any) -> Any:
    """The bits in the opposite order."""
def saturating_add(value1: Any, value2: Any, /, **settings: Any) -> Any:
    """`a + b`, or the end of the type's range that this would pass."""
def saturating_sub(value1: Any, value2: Any, /, **settings: Any) -> Any:
    """`a − b`, or the end of the type's range that this would pass."""
def sum(value: Any, /, **settings: Any) -> Any:
    """The sum of a vector's components. The even ones are added in order, as are the odd ones, and then the two sums."""
def dot(value1: Any, value2: Any, /, **settings: Any) -> Any:
    """The sum of the components' products, in the order of `sum`. Each product after the first two is added as by `fma`."""
def dot_packed(value1: Any, value2: Any, value3: Any, /, **settings: Any) -> Any:
    """`c` plus the products of the four bytes of `a` with those of `b`. The bytes are signed if the type is."""
def view(type: Any, array: Any, /, **settings: Any) -> Any:
    """Declares the bytes of an array as items of the result's type, as many as fit. It must start at a multiple of their size, or of 16 bytes if that is less."""
def warp_inclusive_sum(value: Any, /, **settings: Any) -> Any:
    """The sum over the active lanes up to the thread's own."""
def warp_exclusive_sum(value: Any, /, **settings: Any) -> Any:
    """The sum over the active lanes below the thread's own, or 0 in the lowest."""
def warp_inclusive_prod(value: Any, /, **settings: Any) -> Any:
    """The product over the active lanes up to the thread's own."""
def warp_exclusive_prod(value: Any, /, **settings: Any) -> Any:
    """The product over the active lanes below the thread's own, or 1 in the lowest."""
def warp_inclusive_min(value: Any, /, **settings: Any) -> Any:
    """The minimum over the active lanes up to the thread's own."""
def warp_inclusive_max(value: Any, /, **settings: Any) -> Any:
    """The maximum over the active lanes up to the thread's own."""
def barrier_arrive(immediate1: Any, immediate2: Any, /, **settings: Any) -> None:
    """Counts a full warp as arrived at a named barrier and goes on, given the barrier's number, 1 to 15, and the threads that it waits for. Its earlier accesses are ordered before those of the waiting threads."""
def barrier_wait(immediate1: Any, immediate2: Any, /, **settings: Any) -> None:
    """Arrives likewise, and waits until that many threads have."""
def matrix_cast(type: Any, matrix: Any, /, **settings: Any) -> Any:
    """Converts each element of a fragment to the type of another, which has the same role and shape."""
def matrix_len(matrix: Any, /, **settings: Any) -> Any:
    """How many elements of a fragment each lane has. Every element is one lane's, and the chip chooses whose."""
def matrix_extract(matrix: Any, index: Any, /, **settings: Any) -> Any:
    """One of the lane's elements, or zero past the last."""
def matrix_insert(matrix: Any, index: Any, scalar: Any, /, **settings: Any) -> Any:
    """The fragment with one of the lane's elements replaced, or unchanged past the last."""
def matrix_row(matrix: Any, index: Any, /, **settings: Any) -> Any:
    """The row of one of the lane's elements, or zero past the last."""
def matrix_column(matrix: Any, index: Any, /, **settings: Any) -> Any:
    """The column of one of the lane's elements, or zero past the last."""
def group_factor(array: Any, immediate1: Any, immediate2: Any, /, **settings: Any) -> Any:
    """Declares how a factor of `group_mma` lies at the start of a shared array, given the bytes of its swizzle and, if it is column-major, the bytes from one panel to the next."""
def write_accumulator(accumulator: Any, immediate: Any, sums: Any, /, **settings: Any) -> None:
    """Replaces what `read_accumulator` gives."""
def tensor_extent(map: Any, immediate: Any, size: Any, /, **settings: Any) -> None:
    """Sets the size of a map's boxes along a dimension before the rows, which is otherwise 1. It directly follows the map, or that of an earlier dimension."""
def tensor_index(map: Any, word: Any, /, **settings: Any) -> Any:
    """The map whose boxes start at this coordinate along the outermost dimension that has none yet."""
