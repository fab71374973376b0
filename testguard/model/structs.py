"""Dataclasses that are quick to define, for the modules that every command imports."""

import dataclasses
from collections.abc import Callable
from operator import attrgetter
from reprlib import recursive_repr
from typing import Any, TypeVar, dataclass_transform

T = TypeVar("T")


@dataclass_transform(field_specifiers=(dataclasses.field,))
def struct(
    *, frozen: bool = False, eq: bool = True, slots: bool = False, kw_only: bool = False
) -> Callable[[type[T]], type[T]]:
    """Do what `dataclass` does with these options. That compiles each method anew for each class; here they share."""

    def define(cls: Any) -> Any:
        # Without one, `dataclass` works out the signature to stand in for it.
        cls.__doc__ = cls.__doc__ or cls.__name__
        cls = dataclasses.dataclass(cls, repr=False, eq=False, frozen=frozen, slots=slots, kw_only=kw_only)
        cls.__repr__ = _spelled
        if eq:
            values = attrgetter("__class__", *(field.name for field in dataclasses.fields(cls) if field.compare))
            cls.__eq__ = lambda one, other: values(one) == values(other) if type(one) is type(other) else NotImplemented
            cls.__hash__ = (lambda one: hash(values(one))) if frozen else None
        return cls

    return define


@recursive_repr()
def _spelled(instance: Any) -> str:
    shown = (f"{field.name}={getattr(instance, field.name)!r}" for field in dataclasses.fields(instance) if field.repr)
    return f"{type(instance).__qualname__}({', '.join(shown)})"
