"""The buffer of arguments that a launch gives a kernel."""

import numbers
from collections.abc import Iterable, Mapping

from . import _native
from ._errors import public
from ._inputs import Buffer, Size, as_bytes, three
from ._results import Kernel, KernelLayout


def _plain(value: float | Buffer) -> float | bytes:
    if isinstance(value, int | float):
        return value
    # NumPy's integers are buffers too, but of a width that nobody chose.
    return int(value) if isinstance(value, numbers.Integral) else as_bytes(value)


@public
def pack_kernarg(
    kernel: Kernel | KernelLayout,
    values: Iterable[float | Buffer],
    *,
    workgroups: Size,
    workgroup: Size,
    dynamic_lds: int = 0,
    services: Mapping[str, int] | None = None,
) -> bytes:
    """The kernarg buffer for a launch of so many `workgroups`, each of `workgroup` work-items.

    There is one value for each explicit argument. An `int` or a `float` takes its argument's width, and
    must fit it. A kernel does not say which arguments are floats, so write 2.0 for one, and not 2. Give any
    other type, a 16-bit float included, as bytes or a `ctypes` value.

    Hidden arguments are filled in from the launch, or from `services`, by kinds such as
    "hidden_hostcall_buffer"; a service that is left out is 0, but the aperture bases that a kernel takes
    before gfx9 must be given. The buffer is padded to a multiple of 16 bytes.
    """
    if not isinstance(kernel, Kernel | KernelLayout):
        raise TypeError(f"`kernel` is a Kernel or a KernelLayout, not {type(kernel).__name__}")
    if kernel.kernarg_size is None:
        raise ValueError("the kernel does not state the size of its arguments")
    return _native.pack_kernarg(
        f"{kernel.target} wave{kernel.wave_size}",
        [(it.kind, it.offset, it.size) for it in kernel.args],
        kernel.kernarg_size,
        [_plain(it) for it in values],
        (three(workgroups), three(workgroup)),
        dynamic_lds,
        list(dict(services or {}).items()),
    )
