"""How hot loops are compiled."""

import logging
from collections.abc import Callable
from functools import cache, cached_property
from operator import attrgetter
from types import ModuleType
from typing import Any, cast

lazy import numba
lazy from numba.core import event

from mastotherm.core.fingerprints import code_key, fingerprint

# Sums may be reordered, which vectorises them. NaN keeps its meaning: it marks "outside".
_OPTIONS = {"fastmath": {"reassoc", "contract", "nsz"}, "error_model": "numpy"}


def kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile a function on its first call, and keep the result on disk for later processes."""
    return cast(Function, _Kernel(function, cache=True, nogil=True))


def inlined[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile a helper into the kernels that call it, so that it is vectorised with them."""
    return cast(Function, _Kernel(function, forceinline=True))


class _Kernel:
    """Starts Numba only when it is called. That takes a third of the time of scoring a patient."""

    def __init__(self, function: Callable[..., Any], **options: bool) -> None:
        self._function, self._options = function, options
        self.__doc__ = function.__doc__

    @cached_property
    def _dispatcher(self) -> Any:
        # Numba's cache watches only the kernel's own file, not its imports or the bounds checking.
        # It files a kernel under its qualified name, so those go into that name.
        numba, layer = _numba(), self._function.__module__.split(".")[1]
        key = fingerprint(code_key(layer), numba.config.BOUNDSCHECK)
        self._function.__qualname__ += f"_{key[:12]}"
        return numba.njit(**self._options, **_OPTIONS)(self._function)

    __call__ = property(attrgetter("_dispatcher"))  # no Python frame is added to a call
    _numba_type_ = property(attrgetter("_dispatcher._numba_type_"))  # for other kernels to call it


@cache
def _numba() -> ModuleType:
    class CompileNotice(event.Listener):  # type: ignore[misc]
        """Explains the pause, once, when a kernel is not in the cache."""

        given = False

        def on_start(self, compilation: Any) -> None:
            module = compilation.data["dispatcher"].py_func.__module__ or ""
            if module.startswith("mastotherm") and not self.given:
                self.given = True
                logging.getLogger(__name__).info(
                    "Compiling kernels for this machine. It takes a few seconds, and happens once."
                )

        def on_end(self, compilation: Any) -> None:
            pass

    event.register("numba:compile", CompileNotice())
    return cast(ModuleType, numba)
