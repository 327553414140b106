"""Working something out once, for all who ask."""

import time
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from typing import Any, Concatenate, NamedTuple, ParamSpec, Self, TypeVar

Parameters = ParamSpec("Parameters")
Value = TypeVar("Value")


class _Known(NamedTuple):
    value: Any
    costs: dict[Hashable, float]  # its own seconds, and those of each thing that it used


@dataclass(eq=False)
class Sharing:
    """Callers must not change what they are given."""

    _known: dict[Hashable, _Known] = field(default_factory=dict, init=False, repr=False)
    _used: dict[Hashable, float] = field(default_factory=dict, init=False, repr=False)
    _accounted: float = field(default=0.0, init=False, repr=False)

    def shared(
        self,
        function: Callable[Concatenate[Self, Parameters], Value],
        *arguments: Parameters.args,
        **keywords: Parameters.kwargs,
    ) -> Value:
        key = (function, *arguments, *keywords.items())
        if key not in self._known:
            outer = self._used
            self._used = {}
            start = time.perf_counter()
            accounted = self._accounted
            value = function(self, *arguments, **keywords)
            own = time.perf_counter() - start - (self._accounted - accounted)
            self._known[key] = _Known(value, self._used | {key: own})
            self._used = outer
            self._accounted += own
        self._used |= self._known[key].costs
        return self._known[key].value

    def seconds(self, function: Hashable) -> float:
        """How long a shared function would have taken with nothing worked out before."""
        return sum(self._known[function,].costs.values())
