"""Random numbers that depend on the user's seed and on what they are for, and so never on the order of work."""

from numbers import Integral

import numpy as np

from visgauge.errors import InputError


def generator(seed: int, *purpose: int) -> np.random.Generator:
    if not isinstance(seed, Integral) or seed < 0:
        raise InputError(f"A seed is a whole number from 0 up, not {seed!r}.")
    return np.random.default_rng(np.random.SeedSequence(int(seed), spawn_key=purpose))
