"""What Kiln needs of each array library. None is imported until one of its arrays turns up."""

import importlib
from collections.abc import Callable
from functools import cache
from operator import attrgetter
from typing import Any, NamedTuple

Shape = tuple[int, ...]
HOST = -1

# CuPy's DLPack export is slower than this, and loses the sign of a negative stride.
_DESCRIPTION = attrgetter("data.ptr", "data.device_id", "shape", "strides", "dtype.kind", "itemsize")


class Library(NamedTuple):
    """A device is a GPU's number, or HOST."""

    export: Callable[[Any], Any] | None
    """Gives a DLPack capsule, a buffer or a _DESCRIPTION, ready in `stream`. None for a buffer."""
    empty: Callable[[Shape, str, int], Any]
    stream: Callable[[int], int]
    is_ordered: bool = True
    """Whether the library's own work follows Kiln's in that stream. Otherwise a call waits."""
    is_mutable: bool = True


@cache
def _numpy() -> Library:
    empty = importlib.import_module("numpy").empty
    return Library(None, lambda shape, dtype, device: empty(shape, dtype), lambda device: 0)


@cache
def _sequence() -> Library:
    numpy = importlib.import_module("numpy")

    def export(value: object) -> object:
        if numpy.ma.isMaskedArray(value):
            raise TypeError("a masked array would lose its mask; pass its filled() values")
        return numpy.asarray(value)

    return _numpy()._replace(export=export, is_mutable=False)


@cache
def _cupy() -> Library:
    cupy = importlib.import_module("cupy")
    ndarray, current_device, current_stream = (
        cupy.ndarray,
        cupy.cuda.runtime.getDevice,
        cupy.cuda.get_current_stream,
    )
    dtypes = {name: cupy.dtype(name) for name in ("float32", "float64", "int64", "int32", "uint8")}

    def empty(shape: Shape, dtype: str, device: int) -> object:
        if device == current_device():
            return ndarray(shape, dtypes[dtype])
        with cupy.cuda.Device(device):
            return ndarray(shape, dtypes[dtype])

    return Library(_DESCRIPTION, empty, lambda device: current_stream(device).ptr)


@cache
def _torch() -> Library:
    torch = importlib.import_module("torch")
    to_dlpack = importlib.import_module("torch.utils.dlpack").to_dlpack

    def export(tensor: Any) -> object:  # noqa: ANN401
        if tensor.requires_grad and torch.is_grad_enabled():
            raise TypeError("Kiln records no gradients; pass tensor.detach(), or use torch.no_grad()")
        return to_dlpack(tensor.resolve_neg() if tensor.is_neg() else tensor)

    def empty(shape: Shape, dtype: str, device: int) -> object:
        return torch.empty(shape, dtype=getattr(torch, dtype), device="cpu" if device == HOST else device)

    return Library(export, empty, lambda device: torch.cuda.current_stream(device).cuda_stream)


@cache
def _jax() -> Library:
    jax = importlib.import_module("jax")

    @cache
    def allocator(device: int) -> Callable[[Shape, str], object]:
        place = jax.devices("cpu")[0] if device == HOST else jax.local_devices(backend="gpu")[device]
        allocate: Callable[[Shape, str], object] = jax.jit(
            lambda shape, dtype: jax.lax.empty(shape, jax.dtypes.canonicalize_dtype(dtype)),
            static_argnums=(0, 1),
            out_shardings=jax.sharding.SingleDeviceSharding(place),
        )
        return allocate

    def empty(shape: Shape, dtype: str, device: int) -> object:
        return allocator(device)(shape, dtype)

    return _foreign()._replace(empty=empty, is_mutable=False)


@cache
def _foreign() -> Library:
    def export(array: Any) -> object:  # noqa: ANN401
        is_on_host = array.__dlpack_device__()[0] == 1
        return array.__dlpack__(stream=None if is_on_host else 1)

    def empty(shape: Shape, dtype: str, device: int) -> object:
        if device != HOST:
            raise TypeError("Kiln cannot make an array of this library on a GPU; pass out=")
        return _numpy().empty(shape, dtype, device)

    return Library(export, empty, lambda device: 0, is_ordered=False)


def library_of(kind: type) -> Library:
    """For the values of this type."""
    roots = {base.__module__.partition(".")[0] for base in kind.__mro__}
    if "numpy" in roots:
        return _numpy() if kind.__name__ in ("ndarray", "memmap") else _sequence()
    for root, library in (("cupy", _cupy), ("torch", _torch), ("jax", _jax), ("jaxlib", _jax)):
        if root in roots:
            return library()
    return _foreign() if hasattr(kind, "__dlpack__") else _sequence()
