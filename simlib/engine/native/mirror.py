"""Teaches numba the engine's types, with no reference counts: a session is one raw pointer.

Records and lists live in numpy arrays that the caller keeps alive (see `layout`).
"""

# numba's extension API has no annotations.
# mypy: allow-untyped-decorators, allow-subclassing-any

import operator
from collections.abc import Callable
from enum import IntEnum
from typing import Any, get_args, get_origin

from numba import carray, types
from numba.extending import intrinsic, models, overload, overload_method, register_model

from simlib.engine.native.layout import BUFFER, dtype_of, fields_of, is_record
from simlib.engine.native.pipeline import LinkOnly
from simlib.model.item import Item
from simlib.model.settings import Gauge, Limits

BY_VALUE = (Item, Limits, Gauge)
"""The stored NamedTuples that the engine also builds. The others it only reads, in place."""
SESSION_TYPES: dict[str, Any] = {}  # One for each pair of policies.
LENGTH = 1  # The word of a buffer's header that holds its length.
OPTIONS = {
    "error_model": "numpy",
    "no_cfunc_wrapper": True,
    "no_cpython_wrapper": True,
    "pipeline_class": LinkOnly,
}
INLINED = OPTIONS | {"forceinline": True}


class Struct(types.Record):
    """Named, so that code from the disk cache and fresh code can never share a symbol by chance."""

    def __init__(self, name: str, layout: Any, members: dict[str, Any]) -> None:
        self.layout = layout
        fields = [(n, {"type": t, "offset": layout.fields[n][1]}) for n, t in members.items()]
        super().__init__(fields, layout.itemsize, aligned=True)
        self.name = name

    @property
    def dtype(self) -> Any:
        return self.layout

    @property
    def mangling_args(self) -> tuple[str, tuple[()]]:
        return self.name, ()


class Buffer(types.Type):
    """A list with room reserved in advance. Like a record, it is a pointer: to its header."""

    def __init__(self, name: str, element: Any) -> None:
        self.element, self.size, self.members = element, BUFFER.itemsize, ()
        super().__init__(name)


register_model(Struct)(models.RecordModel)
register_model(Buffer)(models.RecordModel)


def type_of(shape: Any, label: str = "", **given: Any) -> Any:
    """The numba type for an annotation. `given` holds the types of fields that are functions."""
    if get_origin(shape) is list:
        (element,) = get_args(shape)
        return Buffer(f"{element.__name__}List", type_of(element))
    if is_record(shape):
        members = {n: given[n] if n in given else type_of(h) for n, h in fields_of(shape).items()}
        if shape in BY_VALUE:
            return types.BaseTuple.from_types(list(members.values()), shape)
        return Struct(shape.__name__ + label, dtype_of(shape), members)
    if issubclass(shape, IntEnum):
        return types.IntEnumMember(shape, types.int64)
    return {bool: types.boolean, int: types.int64, float: types.float64}[shape]


@intrinsic(prefer_literal=True)
def session_at(typing: Any, label: Any, address: Any) -> Any:
    """The session that lies at an address, as the type that is listed under `label`."""
    session = SESSION_TYPES[label.literal_value]

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.inttoptr(arguments[1], context.get_value_type(session))

    return session(label, types.uint64), emit


def slot(context: Any, builder: Any, buffer: Buffer, arguments: Any) -> Any:
    """A pointer to the element at an index."""
    element = context.get_data_type(buffer.element)
    start = builder.load(builder.bitcast(arguments[0], element.as_pointer().as_pointer()))
    return builder.gep(start, [arguments[1]])


@intrinsic
def header(typing: Any, buffer: Any) -> Any:
    words = types.CPointer(types.int64)

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.bitcast(arguments[0], context.get_value_type(words))

    return words(buffer), emit


@intrinsic
def pointer_to(typing: Any, buffer: Any, index: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return slot(context, builder, buffer, arguments)

    return types.CPointer(buffer.element)(buffer, types.int64), emit


@intrinsic
def load(typing: Any, buffer: Any, index: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        place = slot(context, builder, buffer, arguments)
        return context.unpack_value(builder, buffer.element, place)

    return buffer.element(buffer, types.int64), emit


@intrinsic
def store(typing: Any, buffer: Any, index: Any, value: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        place = slot(context, builder, buffer, arguments)
        context.pack_value(builder, buffer.element, arguments[2], place)

    return types.none(buffer, types.int64, buffer.element), emit


@overload(len, jit_options=INLINED, strict=False)
def buffer_length(buffer: Any) -> Callable[..., Any] | None:
    return (lambda buffer: header(buffer)[LENGTH]) if isinstance(buffer, Buffer) else None


@overload(operator.getitem, jit_options=INLINED, strict=False)
def buffer_get(buffer: Any, index: Any) -> Callable[..., Any] | None:
    """An index counts from the front only. A slice is a view, and does not copy."""
    if not isinstance(buffer, Buffer):
        return None
    if isinstance(index, types.Integer):
        return lambda buffer, index: load(buffer, index)
    return lambda buffer, index: carray(pointer_to(buffer, 0), len(buffer))[index]


@overload(operator.setitem, jit_options=INLINED, strict=False)
def buffer_set(buffer: Any, index: Any, value: Any) -> Callable[..., Any] | None:
    if not isinstance(buffer, Buffer):
        return None
    return lambda buffer, index, value: store(buffer, index, value)


@overload_method(Buffer, "append", jit_options=INLINED, strict=False)
def buffer_append(buffer: Any, value: Any) -> Callable[..., None]:
    def append(buffer: Any, value: Any) -> None:
        length = len(buffer)
        store(buffer, length, value)
        header(buffer)[LENGTH] = length + 1

    return append


@overload_method(Buffer, "clear", jit_options=INLINED, strict=False)
def buffer_clear(buffer: Any) -> Callable[..., None]:
    def clear(buffer: Any) -> None:
        header(buffer)[LENGTH] = 0

    return clear


def generated(body: str, **scope: Any) -> Any:
    """A function with the parameters of `Item._replace`, each of which numba wants spelled out."""
    parameters = ", ".join(f"{name}=None" for name in Item._fields)
    exec(f"def function(old, {parameters}): return {body}", scope)
    return scope["function"]


def replacing(old: Any, **given: Any) -> Any:
    absent = (
        name for name, shape in given.items() if shape is None or isinstance(shape, types.Omitted)
    )
    sources = {name: name for name in Item._fields} | {name: f"old.{name}" for name in absent}
    return (
        generated(f"Item({', '.join(sources.values())})", Item=Item)
        if old.instance_class is Item
        else None
    )


overload_method(types.NamedTuple, "_replace", jit_options=INLINED)(
    generated("replacing(**locals())", replacing=replacing)
)
