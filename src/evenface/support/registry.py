"""Classes by name. A built-in one lives in the module named after it and is imported only when asked for."""

import pkgutil
from collections.abc import Callable
from importlib import import_module
from typing import Any, Generic, TypeVar

from evenface.support.errors import UsageError, unknown

T = TypeVar("T")
C = TypeVar("C", bound=type[Any])


class Registry(Generic[T]):
    def __init__(self, kind: str, package: str) -> None:
        self.kind, self.package = kind, package
        self._classes: dict[str, type[T]] = {}

    def register(self, name: str) -> Callable[[C], C]:
        """A class decorator that makes the class available to recipes as `name`."""

        def add(cls: C) -> C:
            if not cls.__module__.startswith(f"{self.package}.") and name.replace("-", "_") in self._modules():
                raise UsageError(f"The {self.kind} name {name!r} is taken by a built-in one.")
            cls.name = name
            self._classes[name] = cls
            return cls

        return add

    def _modules(self) -> list[str]:
        return [module.name for module in pkgutil.iter_modules(import_module(self.package).__path__)]

    def names(self) -> list[str]:
        for module in self._modules():
            import_module(f"{self.package}.{module}")
        return sorted(self._classes)

    def __getitem__(self, name: str) -> type[T]:
        if name not in self._classes and (module := name.replace("-", "_")) in self._modules():
            import_module(f"{self.package}.{module}")
        if name not in self._classes and name not in (known := self.names()):
            raise unknown(self.kind, name, known)
        return self._classes[name]
