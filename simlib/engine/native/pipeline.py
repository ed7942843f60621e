"""Compiles a helper only as far as linking needs.

numba would optimise each of some 200 helpers anew with all that it calls, and turn it into machine
code that nothing runs. Doing both once, for the whole kernel, takes a third off the first compile.
"""

# numba's extension API has no annotations.
# mypy: allow-subclassing-any

from types import SimpleNamespace
from typing import Any

from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler


class LinkOnlyLibrary(JITCodeLibrary):
    codegen = SimpleNamespace(set_env=lambda name, environment: None)  # It has no address to set.

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True


class LinkOnly(Compiler):
    def compile_extra(self, function: Any) -> Any:
        self.state.library = LinkOnlyLibrary(self.state.targetctx.codegen(), function.__qualname__)
        return super().compile_extra(function)
