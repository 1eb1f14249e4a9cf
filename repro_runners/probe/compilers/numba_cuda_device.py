"""A compile-only device for Numba: kernels get as far as PTX and never run, and device memory is host memory."""

from __future__ import annotations

import contextlib
import ctypes
import functools
from typing import Any, NamedTuple, NoReturn

from .. import hooks, records

DEFAULT_ARCHITECTURE = 75


class ComputeCapability(NamedTuple):
    major: int
    minor: int

    def __reduce__(self) -> tuple[Any, ...]:
        return tuple, (tuple(self),)  # it ends up in cache keys, which must not name the probe


class StandInDevice:
    id = 0
    name = b"compile-only"
    supports_float16 = True
    WARP_SIZE = 32
    MAX_THREADS_PER_BLOCK = 1024
    MULTIPROCESSOR_COUNT = 1

    def __init__(self, architecture: int) -> None:
        self.compute_capability = ComputeCapability(*divmod(architecture, 10))
        self.supports_bfloat16 = architecture >= 80

    def __getattr__(self, name: str) -> NoReturn:
        needs_gpu(name)


class Memory:
    __cuda_memory__ = True

    def __init__(self, size: int, buffer: Any = None, offset: int = 0) -> None:
        self._buffer = ctypes.create_string_buffer(size) if buffer is None else buffer
        self._offset = offset
        self.size = self._cuda_memsize_ = size
        self.device_pointer_value = ctypes.addressof(self._buffer) + offset
        self.device_pointer = self.device_ctypes_pointer = ctypes.c_void_p(self.device_pointer_value)

    def view(self, start: int, stop: int | None = None) -> Memory:
        return Memory((self.size if stop is None else stop) - start, self._buffer, self._offset + start)


class Context:
    def __init__(self, architecture: int) -> None:
        self.device = StandInDevice(architecture)

    def memalloc(self, size: int) -> Memory:
        return Memory(size)

    def synchronize(self) -> None:
        """Nothing ever runs, so there is nothing to wait for."""

    def __getattr__(self, name: str) -> NoReturn:
        needs_gpu(name)


def needs_gpu(name: str) -> NoReturn:
    if name.startswith("_"):
        raise AttributeError(name)
    raise NotImplementedError(f"{name} needs a real GPU")


def install(architecture: int | None) -> None:
    context = Context(architecture or DEFAULT_ARCHITECTURE)
    hooks.after_import(functools.partial(_provide_context, context), "numba.cuda.cudadrv.devices")
    hooks.after_import(_copy_on_host, "numba.cuda.cudadrv.driver")
    hooks.after_import(_stop_at_ptx, "numba.cuda.dispatcher", "numba.cuda.compiler")
    hooks.after_import(_claim_availability, "numba.cuda")


def _provide_context(context: Context, devices: Any) -> None:
    if hasattr(devices, "_runtime"):
        devices._runtime.get_or_create_context = lambda devnum=None: context
        devices._runtime.ensure_context = contextlib.nullcontext


def _copy_on_host(driver: Any) -> None:
    def on_device(array: Any) -> Any:
        return array.device_ctypes_pointer.value

    def to_device(target: Any, source: Any, size: int, stream: Any = 0) -> None:
        ctypes.memmove(on_device(target), driver.host_pointer(source, readonly=True), size)

    def to_host(target: Any, source: Any, size: int, stream: Any = 0) -> None:
        ctypes.memmove(driver.host_pointer(target), on_device(source), size)

    def within_device(target: Any, source: Any, size: int, stream: Any = 0) -> None:
        ctypes.memmove(on_device(target), on_device(source), size)

    driver.host_to_device, driver.device_to_host, driver.device_to_device = to_device, to_host, within_device


def _stop_at_ptx(dispatcher: Any) -> None:
    if hasattr(dispatcher, "_Kernel"):
        dispatcher._Kernel.bind = _make_ptx
        dispatcher._Kernel.launch = lambda *_, **__: records.note("skipped-launch")
        dispatcher.ForAll._compute_thread_per_block = lambda forall, kernel: forall.thread_per_block or 128


def _make_ptx(kernel: Any) -> Any:
    return kernel._codelibrary.get_asm_str() if hasattr(kernel, "_codelibrary") else kernel.ptx  # the latter is 0.53's


def _claim_availability(cuda: Any) -> None:
    """A script that asks first would otherwise skip its own repro and pass."""
    cuda.is_available = lambda: True
