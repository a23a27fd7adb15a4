"""Formulas, layout conversions and lattice Boltzmann flows on NumPy, CuPy, PyTorch and JAX arrays.

>>> kiln.evaluate("a*x + sin(y)", a=2.0, x=xs, y=ys)
"""

from kiln._core import (
    Boundary,
    Engine,
    Error,
    Formula,
    Lattice,
    Layout,
    __version__,
    convert,
    evaluate,
    grid,
    load_case,
    run,
)

__all__ = [
    "Boundary",
    "Engine",
    "Error",
    "Formula",
    "Lattice",
    "Layout",
    "__version__",
    "convert",
    "evaluate",
    "grid",
    "load_case",
    "run",
]
