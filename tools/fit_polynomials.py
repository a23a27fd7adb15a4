"""Prints the constants of include/kiln/detail/elementary.cuh. Needs mpmath."""

from collections.abc import Callable

import mpmath as mp


def print_fit(name: str, function: Callable[[mp.mpf], mp.mpf], low: mp.mpf, high: mp.mpf, terms: int) -> None:
    """Prints a Chebyshev fit, highest power first."""
    coefficients, error = mp.chebyfit(function, [low, high], terms, error=True)
    print(f"{name} (error {mp.nstr(error, 2)}):", ", ".join(float(c).hex() for c in coefficients))


def print_parts(name: str, value: mp.mpf, widths: list[int]) -> None:
    """Prints doubles with these numbers of bits that add up to `value`, largest first."""
    parts: list[float] = []
    for bits in widths:
        rest = value - mp.fsum(parts)
        with mp.workprec(bits):
            parts.append(float(+rest))
    print(f"{name}:", ", ".join(part.hex() for part in parts))


def series(x: mp.mpf, first: int, step: int) -> mp.mpf:
    """The sum of x^k / (first + step k)!, which has no cancellation at zero."""
    return mp.fsum(x**k / mp.factorial(first + step * k) for k in range(40))


def main() -> None:
    mp.mp.prec = 300
    margin = mp.mpf("1.0001")
    half_ln2 = margin * mp.ln2 / 2
    square = (margin * mp.pi / 4) ** 2
    print_fit("(exp(r) - 1 - r) / r^2", lambda r: series(r, 2, 1), -half_ln2, half_ln2, 10)
    print_fit("(sin(r) - r) / r^3, z = r^2", lambda z: -series(-z, 3, 2), mp.mpf(0), square, 7)
    print_fit("(cos(r) - 1 + z/2) / z^2", lambda z: series(-z, 4, 2), mp.mpf(0), square, 6)
    print_parts("ln 2", +mp.ln2, [53, 53])
    print_parts("pi / 2", mp.pi / 2, [53, 30, 53])


if __name__ == "__main__":
    main()
