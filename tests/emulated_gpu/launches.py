"""Runs CUDA kernels on the CPU, a thread at a time, from the LLVM IR that they compile to.

That tests the CUDA compiler's reading of each body, and the launcher's grid and arguments.
The last step to machine code, CUDA's own maths library and the driver are left out.
"""

import ctypes
import os
import re
from functools import cache
from pathlib import Path

import cupy
import llvmlite.binding as llvm
from numba_cuda_mlir import tools, types
from numba_cuda_mlir.numba_cuda.typing.typeof import typeof
from opparity.reference_impls.kernels import cuda

real_grid_of = cuda.grid_of
FIRST_BLOCK = 0

_ERROR = "__numba_cuda_mlir_error_code"
_RUNNER = """
define i64 @double_as_longlong(double %x) {{
  %y = bitcast double %x to i64
  ret i64 %y
}}
define double @longlong_as_double(i64 %x) {{
  %y = bitcast i64 %x to double
  ret double %y
}}
@tid = global i32 0
@ntid = global i32 0
@ctaid = global i32 0
define void @run(i32 %first, i32 %blocks, i32 %threads, {parameters}) {{
start:
  store i32 %threads, ptr @ntid
  br label %thread
thread:
  %b = phi i32 [%first, %start], [%nextb, %thread]
  %t = phi i32 [0, %start], [%nextt, %thread]
  store i32 %b, ptr @ctaid
  store i32 %t, ptr @tid
  call void @{kernel}({parameters})
  %up = add i32 %t, 1
  %wraps = icmp eq i32 %up, %threads
  %nextt = select i1 %wraps, i32 0, i32 %up
  %carry = zext i1 %wraps to i32
  %nextb = add i32 %b, %carry
  %done = icmp eq i32 %nextb, %blocks
  br i1 %done, label %end, label %thread
end:
  ret void
}}
"""
_C_TYPES = {"i64": ctypes.c_int64, "double": ctypes.c_double, "i8*": ctypes.c_void_p}


def install():
    # The compiler asks for a GPU even when it is told the capability.
    tools.get_gpu_compute_capability = lambda as_type=str: (9, 0) if as_type is tuple else "sm_90"
    cuda.grid_of = Grid


class Grid:
    def __init__(self, kernel):
        self.kernel = kernel

    def __getitem__(self, configuration):
        blocks, threads = configuration
        assert 0 < blocks < 2**31 and 0 < threads <= 1024

        def launch(count, arguments):
            signature = (typeof(count), typeof(arguments))
            element = next(e for e in self.kernel.elements if self._takes(e, signature[1]))
            run, error = host_code(self.kernel, element)
            arrays = [x.memory for x in arguments if isinstance(x, cupy.ndarray)]
            uploads = [x for x in arrays if isinstance(x.base, cupy.Upload)]
            before = [x.tobytes() for x in uploads]
            run(FIRST_BLOCK, blocks, threads, count, *_flattened(arguments))
            assert error.value == 0, f"{self.kernel.name} raised error {error.value}"
            assert before == [x.tobytes() for x in uploads], f"{self.kernel.name} wrote to a copy"

        return launch

    def _takes(self, element, given):
        return tuple(self.kernel.argument_types(types, element)) == tuple(given)


def _flattened(arguments):
    for argument in arguments:
        if isinstance(argument, tuple):
            yield from argument
        elif isinstance(argument, cupy.ndarray):
            yield from (argument.data.ptr, argument.data.ptr, 0, len(argument), 1)
        else:
            yield argument


def llvm_of(kernel, element):
    """Kept on disk, for the other processes of a test. Compiling goes on as far as a cubin."""
    path = Path(__file__).with_name("__pycache__") / f"{kernel.name}.{element}.{kernel.digest}.ll"
    if not path.exists():
        grid = real_grid_of(kernel)
        grid.compile(signature := (types.int64, kernel.argument_types(types, element)))
        path.parent.mkdir(exist_ok=True)
        (partial := path.with_suffix(f".{os.getpid()}")).write_text(grid.inspect_llvm(signature))
        partial.replace(path)
    return path.read_text()


@cache
def host_code(kernel, element):
    text = re.sub(
        r"(?m)^(target |declare .*longlong|@llvm\.used|!).*", "", llvm_of(kernel, element)
    )
    text = re.sub(r'call i32 asm "mov.u32 \$0, %(\w+).x;".*', r"load i32, ptr @\1", text)
    name, kinds = re.search(r"define ptx_kernel void @(\S+)\((.*?)\)", text).groups()
    text = text.replace("ptx_kernel ", "").replace("@__nv_", "@").replace("common global", "global")
    parameters = ", ".join(f"{kind} %a{k}" for k, kind in enumerate(kinds.split(", ")))
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    module = llvm.parse_assembly(text + _RUNNER.format(kernel=name, parameters=parameters))
    machine = llvm.Target.from_default_triple().create_target_machine(opt=1)
    engine = llvm.create_mcjit_compiler(module, machine)
    engine.finalize_object()
    c_types = [ctypes.c_int32] * 3 + [_C_TYPES[kind] for kind in kinds.split(", ")]
    run = ctypes.CFUNCTYPE(None, *c_types)(engine.get_function_address("run"))
    run.engine = engine
    return run, ctypes.c_int32.from_address(engine.get_global_value_address(_ERROR))
