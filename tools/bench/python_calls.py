"""Times Kiln's Python package beside numexpr, CuPy and JAX.

Usage: FORMULAS.jsonl [numexpr] [cupy] [jax]. The file is one that `kiln bench formula --formulas` takes.
"""

import ast
import importlib
import json
import os
import re
import statistics
import sys
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

import kiln

Call = Callable[[], Any]


class ForArrays(ast.NodeTransformer):
    def visit_BoolOp(self, node: ast.BoolOp) -> ast.expr:
        result: ast.expr = self.visit(node.values[0])
        for value in node.values[1:]:
            result = ast.BinOp(
                result, ast.BitAnd() if isinstance(node.op, ast.And) else ast.BitOr(), self.visit(value)
            )
        return result


def python_text(text: str) -> str:
    """The formula as one expression of NumPy's kind, with its locals written out."""
    *definitions, result = re.sub(r"\bif\(", "where(", text.replace("^", "**")).split(";")
    for definition in reversed(definitions):
        name, _, body = definition.partition("=")
        result = re.sub(rf"\b{name.strip()}\b", f"({body})", result)
    return ast.unparse(ForArrays().visit(ast.parse(result.strip())))


def on_arrays(library: object, case: dict[str, Any]) -> Callable[..., Any]:
    """With the constants as literals."""
    names = {
        name: getattr(library, name)
        for name in ["where", "sqrt", "exp", "sin", "cos", "abs", "fmod", "log", "tanh"]
    }
    text = python_text(case["expr"])
    function: Callable[..., Any] = eval(
        f"lambda x, y, z: {text}", {"pi": np.pi, **names, **case["constants"]}
    )
    return function


def seconds(calls: dict[str, Call], wait: Callable[[Any], Any], repeats: int) -> dict[str, float]:
    """The median of nine turns, after Kiln has compiled."""
    times: dict[str, list[float]] = {name: [] for name in calls}
    for turn in range(10):
        for name, call in calls.items():
            start = time.perf_counter()
            for _ in range(repeats if turn > 0 or name != "kiln" else 40):
                result = call()
            wait(result)
            times[name].append((time.perf_counter() - start) / repeats)
    return {name: statistics.median(turns[1:]) for name, turns in times.items()}


def contenders(peer: str, case: dict[str, Any], points: list[Any]) -> dict[str, Call]:
    formula = kiln.Formula(case["expr"], case["vars"], case["constants"])
    calls: dict[str, Call] = {"kiln": partial(formula, *points)}
    library = importlib.import_module(peer)
    if peer == "numexpr":
        values = {"pi": np.pi, **case["constants"], **dict(zip(case["vars"], points, strict=True))}
        calls[peer] = partial(library.evaluate, python_text(case["expr"]), values)
    elif peer == "jax":
        calls["jax.jit"] = partial(library.jit(on_arrays(library.numpy, case)), *points)
    else:
        calls["cupy"] = partial(on_arrays(library, case), *points)
        calls["cupy.fuse"] = partial(library.fuse(kernel_name="formula")(on_arrays(library, case)), *points)
    return calls


def compare(peer: str, cases: list[dict[str, Any]], size: int, repeats: int) -> None:
    library = importlib.import_module(peer)
    uniform: list[Any] = list(np.random.default_rng(1).random((3, size)))
    wait: Callable[[Any], Any] = id
    if peer == "numexpr":
        library.set_num_threads(int(os.environ.get("OMP_NUM_THREADS", len(os.sched_getaffinity(0)))))
    elif peer == "jax":
        library.config.update("jax_enable_x64", True)
        uniform, wait = list(map(library.numpy.asarray, uniform)), library.block_until_ready
    else:
        uniform, wait = list(map(library.asarray, uniform)), lambda _: library.cuda.Device().synchronize()
    rows = []
    for case in cases:
        points = [low + (high - low) * u for (low, high), u in zip(case["ranges"], uniform, strict=True)]
        rows.append(seconds(contenders(peer, case, points), wait, repeats))
        print(f"{peer} {size} {case['id']}:", *(f"{name} {1e6 * t:.1f} us" for name, t in rows[-1].items()))
    means = {name: statistics.geometric_mean(row[name] for row in rows) for name in rows[0]}
    ratios = (f"{name} {1e6 * t:.1f} us ({t / means['kiln']:.2f} x)" for name, t in means.items())
    print(f"{peer} {size} geometric mean:", *ratios)


def main(file: str, *peers: str) -> None:
    with open(file, encoding="utf-8") as lines:
        cases = [json.loads(line) for line in lines]
    for peer in peers:
        compare(peer, cases, 1000, 50)
        compare(peer, cases, *((10**6, 1) if peer == "numexpr" else (1 << 26, 2)))


if __name__ == "__main__":
    main(*sys.argv[1:])
