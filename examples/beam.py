"""A beam's profile on arrays and on a grid, and a flow between two walls."""

import numpy as np

import kiln

x = np.linspace(-2, 2, 5)
plane = kiln.evaluate("exp(-(x^2 + y^2)/w^2)", x=x, y=x[:, None], w=2.0)
print(f"plane: {plane.shape} {plane[2, 4]:.4f}")

beam = kiln.Formula("exp(-(x^2 + y^2)/w^2)", ["x", "y"], {"w": 2.0})
beam.set(w=1.0)
print(f"grid: {beam.grid(x=(-8, 8, 161), y=(-8, 8, 161)).sum() * 0.1**2:.4f}")

flow = kiln.Lattice(
    "D2Q9",
    (4, 16),
    periodic="x",
    omega=1.0,
    boundaries=[kiln.Boundary("wall", face="y+", velocity=(0.05, 0))],
)
flow.step(3000)
print(f"mean speed: {flow.velocity()[0].mean():.4f}")
