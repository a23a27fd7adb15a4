import importlib
from typing import NamedTuple

import numpy as np
import pytest


class Arrays(NamedTuple):
    name: str
    make: object
    to_numpy: object


def _library(name):
    module, _, device = name.partition(".")
    if module == "numpy":
        return Arrays(name, np.array, np.asarray)
    library = pytest.importorskip(module)
    if module == "cupy":
        return Arrays(name, library.array, library.asnumpy)
    if module == "torch":
        if device == "cuda" and not library.cuda.is_available():
            pytest.skip("PyTorch has no GPU")
        return Arrays(name, lambda a: library.tensor(np.asarray(a), device=device), lambda a: a.cpu().numpy())
    library.config.update("jax_enable_x64", True)
    try:
        place = library.devices(device)[0]
    except RuntimeError:
        pytest.skip("JAX has no GPU")
    jnp = importlib.import_module("jax.numpy")
    return Arrays(name, lambda a: jnp.array(np.asarray(a), device=place), np.asarray)


@pytest.fixture(params=["numpy", "cupy.cuda", "torch.cpu", "torch.cuda", "jax.cpu", "jax.cuda"])
def arrays(request):
    return _library(request.param)
