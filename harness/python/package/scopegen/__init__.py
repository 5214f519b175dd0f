"""GPU kernels in Python, compiled in microseconds without LLVM or a vendor's toolkit.

import scopegen as sg

@sg.kernel(block=256)
def saxpy(x: sg.Input[sg.f32], y: sg.Output[sg.f32], a: sg.f32):
    i = sg.absolute_pos
    y[i] = a * x[i] + y[i]

saxpy[4](x, y, 2.0)
"""

from scopegen import _native
from scopegen._arrays import writable as writable
from scopegen._autotune import TunedKernel as TunedKernel
from scopegen._autotune import autotune as autotune
from scopegen._devices import device as device
from scopegen._devices import synchronise as synchronise
from scopegen._errors import CompileError as CompileError
from scopegen._errors import DeviceError as DeviceError
from scopegen._errors import Error as Error
from scopegen._errors import KernelAssertionError as KernelAssertionError
from scopegen._errors import KernelFault as KernelFault
from scopegen._errors import LaunchError as LaunchError
from scopegen._kernel import Compiled as Compiled
from scopegen._kernel import Kernel as Kernel
from scopegen._kernel import kernel as kernel
from scopegen._kernel import parse as parse
from scopegen._language import *
from scopegen._library import block_max as block_max
from scopegen._library import block_min as block_min
from scopegen._library import block_sum as block_sum
from scopegen._library import cdiv as cdiv
from scopegen._library import random as random
from scopegen._library import random_bits as random_bits
from scopegen._types import Fragment as Fragment

__version__ = _native.VERSION
