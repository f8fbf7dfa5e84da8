"""How hot loops are compiled."""

import logging
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numba.core import event

from mastotherm.core.fingerprints import code_key, fingerprint

Function = TypeVar("Function", bound=Callable[..., Any])

# Sums may be reordered, which vectorises them. NaN keeps its meaning: it marks "outside".
_OPTIONS = {"fastmath": {"reassoc", "contract", "nsz"}, "error_model": "numpy"}


def kernel(function: Function) -> Function:
    """Compile a function on its first call, and keep the result on disk for later processes."""
    # Numba's cache watches only the kernel's own file, and not its imports or the bounds checking.
    # It files a kernel under its qualified name, so those go into that name.
    key = fingerprint(code_key(function.__module__.split(".")[1]), numba.config.BOUNDSCHECK)
    function.__qualname__ += f"_{key[:12]}"
    return cast(Function, numba.njit(cache=True, nogil=True, **_OPTIONS)(function))


def inlined(function: Function) -> Function:
    """Compile a helper into the kernels that call it, so that it is vectorised with them."""
    return cast(Function, numba.njit(forceinline=True, **_OPTIONS)(function))


class _CompileNotice(event.Listener):  # type: ignore[misc]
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


event.register("numba:compile", _CompileNotice())
