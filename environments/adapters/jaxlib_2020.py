"""Offer jaxlib's names of 2020 on top of jaxlib 0.1.75, so that the jax of that time runs on it.

A .pth file imports this module at start-up, and jaxlib is patched just before jax is imported.
An error that passes through this file means "could not test". So what has no translation must
raise here, and nothing here may wrap jax's tracing, or it would hide jax's own errors.
"""

import functools
import sys
from collections.abc import Callable, Iterator
from types import ModuleType
from typing import Any, NoReturn


def _missing(name: str) -> NoReturn:
    raise AttributeError(f"the jaxlib adapter has no translation for {name}")


def _builder_class(xc: Any) -> type:
    """XLA's operations were methods of the builder; now they are functions in `ops`."""
    ops, array_shape = xc.ops, xc.Shape.array_shape

    def parameter(c: Any, shape: Any) -> Any:
        c.parameter_count += 1
        shape = shape.with_major_to_minor_layout_if_absent()
        return ops.Parameter(c, c.parameter_count - 1, shape)

    def reshape(c: Any, x: Any, dimensions: Any, new_sizes: Any) -> Any:
        return ops.Reshape(x, *([] if dimensions is None else [dimensions]), new_sizes)

    def pads(c: Any, x: Any, window: Any, strides: Any, padding: Any) -> Any:
        sizes = c.get_shape(x).dimensions()
        return xc.window_padding_type_to_pad_values(padding, sizes, window, strides)

    def method(name: str) -> Callable[..., Any]:
        # Python reports a wrong signature in the caller's frame, so that caller has to be ours.
        if name in changed:
            return lambda c, *args, **kwargs: changed[name](c, *args, **kwargs)
        return lambda c, *args, **kwargs: getattr(ops, name)(*args, **kwargs)

    changed: dict[str, Callable[..., Any]] = {
        "AfterAll": lambda c, tokens: ops.AfterAll(c, tokens),
        "BroadcastedIota": lambda c, dtype, sizes, axis: ops.Iota(
            c, array_shape(xc.dtype_to_etype(dtype), sizes), axis
        ),
        "Call": lambda c, computation, xs: ops.Call(c, computation, xs),
        "ClearOpMetadata": lambda c: c.clear_op_metadata(),
        "Concatenate": lambda c, xs, dimension: ops.ConcatInDim(c, xs, dimension),
        "Constant": lambda c, value: ops.ConstantLiteral(c, value),
        "ConstantS32Scalar": lambda c, value: ops.ConstantLiteral(c, xc.np.int32(value)),
        "CreateToken": lambda c: ops.CreateToken(c),
        "DotGeneral": lambda c, x, y, axes, **kwargs: ops.DotGeneral(
            x, y, xc.make_dot_dimension_numbers(axes), **kwargs
        ),
        "Iota": lambda c, dtype, size: ops.Iota(c, xc.dtype_to_etype(dtype), size),
        "Pad": lambda c, x, fill, padding_config: ops.Pad(
            x, fill, xc.make_padding_config(padding_config)
        ),
        "ParameterWithShape": parameter,
        "Reduce": lambda c, x, init, f, axes: ops.Reduce(c, [x], [init], f, axes),
        "ReduceWindow": lambda c, x, init, f, window, strides, padding: (
            ops.ReduceWindowWithGeneralPadding(
                x, init, f, window, strides, (), (), pads(c, x, window, strides, padding)
            )
        ),
        "Reshape": reshape,
        "RngUniform": lambda c, low, high, sizes: ops.RngUniform(
            low, high, array_shape(c.get_shape(low).element_type(), sizes)
        ),
        "SelectAndScatter": lambda c, x, select, window, strides, padding, *rest: (
            ops.SelectAndScatterWithGeneralPadding(
                x, select, window, strides, pads(c, x, window, strides, padding), *rest
            )
        ),
        "SetOpMetadata": lambda c, metadata: c.set_op_metadata(metadata),
        "Slice": lambda c, x, start, limit, strides=None: ops.Slice(
            x, start, limit, [1] * len(start) if strides is None else strides
        ),
        "Sort": lambda c, x, dimension: ops.Sort(c, [x], dimension=dimension),
        "SortKeyVal": lambda c, *xs, dimension: ops.Sort(c, xs, dimension=dimension),
        "Tuple": lambda c, *xs: ops.Tuple(c, xs),
    }
    methods = {name: method(name) for name in [*vars(ops), *changed] if name[0].isupper()}
    return type("ComputationBuilder", (xc.XlaBuilder,), methods | {"parameter_count": 0})


class _Array:
    """A device buffer. It needs a wrapper because `shape` was a method and is now a tuple."""

    def __init__(self, buffer: Any) -> None:
        self.buffer = buffer

    def __getattr__(self, name: str) -> Any:
        renamed = {"shape": "xla_shape", "block_host_until_ready": "block_until_ready"}
        return getattr(self.buffer, renamed.get(name, name))

    def copy_to_device(self, device: Any) -> "_Array":
        return _Array(self.buffer.copy_to_device(device))


class _Tuple(tuple[Any, ...]):
    """A tuple of buffers, which was once itself a buffer."""

    def __getattr__(self, name: str) -> NoReturn:
        _missing(name)

    def destructure(self) -> list[Any]:
        return list(self)


def _nest(shape: Any, leaf: Callable[[Any], Any], join: Callable[[list[Any]], Any]) -> Any:
    if shape.is_tuple():
        return join([_nest(part, leaf, join) for part in shape.tuple_shapes()])
    return leaf(shape)


def _buffers(value: Any) -> list[Any]:
    return [value.buffer] if isinstance(value, _Array) else [b for v in value for b in _buffers(v)]


class _Executable:
    """The runtime no longer passes nested tuples, so compile a wrapper that passes their leaves."""

    def __init__(self, xc: Any, computation: Any, compile_options: Any, backend: Any) -> None:
        c, signature = xc.ComputationBuilder("flattened"), computation.program_shape()

        def leaves(op: Any) -> Iterator[Any]:
            if not c.get_shape(op).is_tuple():
                yield op
                return
            for index in range(len(c.get_shape(op).tuple_shapes())):
                yield from leaves(c.GetTupleElement(op, index))

        join = functools.partial(xc.ops.Tuple, c)
        arguments = [_nest(s, c.ParameterWithShape, join) for s in signature.parameter_shapes()]
        flattened = c.build(c.Tuple(*leaves(c.Call(computation, arguments))))
        self.compiled = backend.compile(flattened, compile_options or xc.CompileOptions())
        self.local_devices = self.compiled.local_devices
        self.result_shape = signature.result_shape()

    def __getattr__(self, name: str) -> NoReturn:
        _missing(name)

    def Execute(self, arguments: list[Any]) -> Any:
        results = iter(self.compiled.execute(_buffers(arguments)))
        return _nest(self.result_shape, lambda _: _Array(next(results)), _Tuple)


def _patch_jaxlib() -> None:
    from importlib.metadata import version

    import jaxlib
    from jaxlib import lapack, xla_client, xla_extension

    # These call the same names with other conventions, and would fail in jax's own frames.
    if version("jax") in {f"0.1.{patch}" for patch in range(61, 67)}:
        raise ImportError("the jaxlib adapter has no translation for jax 0.1.61 to 0.1.66")

    xc: Any = xla_client
    cpu = functools.cache(xc.make_cpu_client)

    def get_local_backend(name: Any = None) -> Any:
        return cpu() if name in (None, "cpu") else _missing(f"the {name} backend")

    def from_pyval(value: Any, device: Any = None, backend: Any = None) -> Any:
        if isinstance(value, tuple):
            return _Tuple(from_pyval(part, device) for part in value)
        # Without a copy, a later write to the numpy array could change the buffer.
        return _Array(cpu().buffer_from_pyval(value, device, force_copy=True))

    def jit(fun: Any, cache_miss: Any, get_device: Any, *rest: Any, **kwargs: Any) -> Any:
        if len(rest) == 3 and callable(rest[1]):
            # Up to jax 0.2.9 two flags came as getters, which jaxlib no longer takes.
            _enable_x64, disable_jit, static_argnums = rest
            rest = _missing("the jax_disable_jit flag") if disable_jit() else (static_argnums,)
        # The fast path's protocol has changed. Given no device, jaxlib always takes jax's own
        # slow path, and it does so from C++, which keeps this file out of jax's tracebacks.
        return cpp_jit(fun, cache_miss, lambda: _missing("the fast path"), *rest, **kwargs)

    cpp_jit, xla_extension.jax_jit.jit = xla_extension.jax_jit.jit, jit
    xc.get_local_backend = get_local_backend
    xc.Backend = xc.Client
    xc.Client.make_tuple = lambda backend, buffers, device: _Tuple(buffers)
    xc.Buffer.make_tuple = staticmethod(lambda buffers, device, backend: _Tuple(buffers))
    xc.Buffer.from_pyval = staticmethod(from_pyval)
    xc.ComputationBuilder = _builder_class(xc)
    xc.XlaComputation.Compile = lambda self, **kwargs: _Executable(xc, self, **kwargs)
    xc.XlaComputation.GetHloText = xc.XlaComputation.as_hlo_text
    lapack.jax_trsm = lapack.trsm
    for module in (xc, xc.ops, xla_extension, xla_extension.jax_jit, lapack):
        module.__getattr__ = _missing
    for cls in (xc.Client, xc.Executable, xc.XlaBuilder, xc.XlaComputation):
        cls.__getattr__ = lambda self, name: _missing(name)

    # jax looks these up on import, though it calls them only on a GPU.
    cusolver = ModuleType("jaxlib.cusolver")
    for name in ("geqrf", "gesvd", "getrf", "orgqr", "potrf", "syevd", "trsm"):
        setattr(cusolver, name, lambda *args, **kwargs: _missing("cusolver"))
    for name, module in {"cusolver": cusolver, "pytree": xla_extension.pytree}.items():
        sys.modules[f"jaxlib.{name}"] = module
        setattr(jaxlib, name, module)


class _PatchBeforeJax:
    """An import finder that finds nothing, so jax loads after this file has left the stack."""

    patched = False

    def find_spec(self, name: str, path: object = None, target: object = None) -> None:
        if name == "jax" and not self.patched:
            _patch_jaxlib()
            self.patched = True


sys.meta_path.insert(0, _PatchBeforeJax())
