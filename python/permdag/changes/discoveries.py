"""P-values of normal scores, and the false-discovery rate of Benjamini and Hochberg (1995)."""

import numpy as np

#: Simes's test looks at so many scores.
_LARGEST = 256


def two_sided(z: np.ndarray | float) -> np.ndarray:
    from scipy.special import ndtr

    tails = np.asarray(np.abs(z, dtype=np.float64))
    tails *= -1
    ndtr(tails, out=tails)
    tails *= 2
    return tails


def adjusted(z: np.ndarray, p_values: np.ndarray) -> np.ndarray:
    """The least false-discovery rate at which each of all these tests counts as a discovery."""
    # Sorting each |z| with its place in the low bits is several times faster than argsort.
    keys = np.abs(z, dtype=np.float32).ravel().view(np.uint32).astype(np.uint64) << 32
    keys |= np.arange(z.size, dtype=np.uint32)
    keys.sort()
    order = keys[::-1].astype(np.uint32)
    del keys
    ranked = p_values.ravel()[order]
    ranked *= len(order)
    ranked /= np.arange(1, len(order) + 1)
    np.minimum.accumulate(ranked[::-1], out=ranked[::-1])
    rates = np.empty(len(order))
    rates[order] = ranked
    return rates.reshape(p_values.shape)


def least_discoveries(z: np.ndarray, tests: np.ndarray | int, rate: float) -> np.ndarray:
    """For each row of `z`, with so many `tests`, the least |z| that is a discovery, or infinity."""
    from scipy.special import ndtri

    sizes = np.abs(z)
    candidates = np.count_nonzero(sizes >= -ndtri(rate / 2), axis=1).max(initial=0)
    sizes.sort(axis=1)
    largest = sizes[:, : -candidates - 1 : -1]
    passed = two_sided(largest) * np.reshape(tests, (-1, 1)) <= rate * np.arange(1, candidates + 1)
    return np.asarray(np.where(passed, largest, np.inf).min(axis=1, initial=np.inf))


def any_differs(z: np.ndarray, tests: np.ndarray) -> np.ndarray:
    """For each row of `z`, with so many `tests`, the p-value of Simes (1986) that none differs.

    Only the largest scores are looked at, which can only raise it.
    """
    count = min(z.shape[1], _LARGEST)
    largest = np.sort(np.partition(np.abs(z), -count, axis=1)[:, -count:], axis=1)[:, ::-1]
    least = (two_sided(largest) / np.arange(1, count + 1)).min(axis=1)
    return np.asarray(np.where(tests > 0, np.minimum(least * tests, 1), 1))
