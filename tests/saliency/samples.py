"""Small seeded maps and masks, and folders of them."""

import numpy as np
from hypothesis import strategies
from PIL import Image
from scipy import ndimage


def sample(seed=0, shape=(40, 56)):
    """A plausible map and its 0/255 mask."""
    random = np.random.default_rng(seed)
    field = ndimage.gaussian_filter(random.random(shape), 4)
    mask = field > np.quantile(field, 0.7)
    levels = ndimage.gaussian_filter(180.0 * mask, 2) + random.integers(0, 70, shape)
    return levels.astype(np.uint8), mask * np.uint8(255)


@strategies.composite
def awkward_pairs(draw, largest=30):
    """Any size from 1x1; masks from empty to full; maps from constant to noisy, of any range."""
    shape = draw(strategies.tuples(*[strategies.integers(1, largest)] * 2))
    random = np.random.default_rng(draw(strategies.integers(0, 2**32)))
    field = ndimage.gaussian_filter(random.random(shape), draw(strategies.sampled_from([0, 1, 4])))
    share = draw(strategies.sampled_from([0.3, 0.7, 0.02, 0.0005, 0, 1]))
    mask = field >= np.quantile(field, 1 - share) if share else np.zeros(shape, bool)
    palette = random.integers(0, 256, draw(strategies.sampled_from([300, 5, 2, 1])), np.uint8)
    levels = random.choice(palette, shape)
    if draw(strategies.booleans()):
        levels[random.random(shape) < 0.97] = palette.min()
    if levels.max() == 1:
        # That would be read as a binary map.
        levels *= 2
    return levels, mask


def save(path, pixels, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    if path.suffix == ".npy":
        np.save(path, pixels)
    else:
        (pixels if isinstance(pixels, Image.Image) else Image.fromarray(pixels)).save(path, **options)
    return path


def write_masks(folder, names):
    for seed, name in enumerate(names):
        save(folder / name, sample(seed)[1])
    return folder


def write_maps(folder, names, shift=0):
    """The map for each of `write_masks`' images in turn; None skips one. `shift` makes a worse method."""
    for seed, name in enumerate(names):
        if name:
            save(folder / name, np.roll(sample(seed)[0], shift, axis=1))
    return folder
