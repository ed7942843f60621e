"""Finds the functions that a run can reach, and fingerprints them."""

import marshal
from collections.abc import Callable, Iterator
from enum import EnumType
from hashlib import sha256
from types import CodeType, FunctionType, ModuleType
from typing import Any

from simlib.engine import events
from simlib.model.vocabulary import Word


def code_within(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from code_within(constant)


def names_in(function: FunctionType) -> list[str]:
    return sorted({name for code in code_within(function.__code__) for name in code.co_names})


def references(function: FunctionType) -> dict[str, Any]:
    """What a function reads from outside itself: globals, closure cells and `module.name`."""
    names = names_in(function)
    cells = (cell.cell_contents for cell in function.__closure__ or ())
    found = {name: function.__globals__[name] for name in names if name in function.__globals__}
    found |= dict(zip(function.__code__.co_freevars, cells, strict=True))
    modules = [(label, value) for label, value in found.items() if isinstance(value, ModuleType)]
    for label, module in modules:
        for name in names:
            if name in vars(module) and f"{label}.{name}" not in found:
                found[f"{label}.{name}"] = value = vars(module)[name]
                if isinstance(value, ModuleType) and value.__name__ == f"{module.__name__}.{name}":
                    modules.append((f"{label}.{name}", value))
    return found


def is_event(function: FunctionType) -> bool:
    return function.__module__ == events.__name__


def is_ours(function: Any) -> bool:
    """A rule or a part of the engine, which never changes while the program runs."""
    home = getattr(function, "__module__", None) or ""
    return home.startswith(("simlib.rules.", "simlib.engine.")) and not function.__closure__


def reachable(*roots: Any) -> list[FunctionType]:
    """The roots, and the functions that they call in simlib or in the caller's own module."""
    found = [root for root in dict.fromkeys(roots) if isinstance(root, FunctionType)]
    for function in found:
        for name, value in () if is_event(function) else references(function).items():
            if isinstance(value, FunctionType) and value not in found:
                nearby = value.__module__ == function.__module__
                if nearby or is_ours(value) or name in function.__code__.co_freevars:
                    found.append(value)
    return found


def uses_text(function: FunctionType) -> bool:
    """Whether it holds or reads a string that may be the name of an enumeration's member."""
    constants = [code.co_consts for code in code_within(function.__code__)]
    return holds_name((*constants, *references(function).values(), function.__defaults__))


def holds_name(value: Any) -> bool:
    if isinstance(value, tuple | frozenset):
        return any(holds_name(element) for element in value)
    return isinstance(value, str) and any(
        value.upper() in w.__members__ for w in Word.__subclasses__()
    )


def watch(functions: list[FunctionType]) -> Callable[[], bool]:
    """A quick test that these functions still have the code and the globals that they have now."""
    codes = [(function, function.__code__) for function in functions]
    scopes = {id(function.__globals__): function.__globals__ for function in functions}.values()
    names = {name for function in functions for name in names_in(function)}
    bound = [(scope, name, scope[name]) for scope in scopes for name in names & scope.keys()]

    def unchanged() -> bool:
        same_code = all(function.__code__ is code for function, code in codes)
        return same_code and all(scope.get(name) is value for scope, name, value in bound)

    return unchanged


def fingerprint(functions: list[FunctionType], *more: object) -> str:
    """Changes with the loaded bytecode and with every constant in it or read by it.

    numba's own cache key sees only the file of the outermost function.
    """
    digest = sha256(repr(more).encode())
    for function in functions:
        for code in code_within(function.__code__):
            constants = [c for c in code.co_consts if not isinstance(c, CodeType)]
            digest.update(
                marshal.dumps((code.co_code, code.co_names, code.co_varnames, constants), 2)
            )
        read = {name: described(value) for name, value in references(function).items()}
        digest.update(repr((function.__qualname__, function.__defaults__, read)).encode())
    return digest.hexdigest()[:24]


def described(value: Any) -> object:
    if isinstance(value, EnumType):
        return {name: int(member) for name, member in value.__members__.items()}  # type: ignore[var-annotated]
    if isinstance(value, FunctionType | ModuleType | type):
        return value.__name__, getattr(value, "_fields", None)
    return value.tolist() if hasattr(value, "tolist") else value
