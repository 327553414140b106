"""SWD: how unlike the others each block is in a few principal components, the nearer counting more."""

import cv2
import numpy as np
from scipy.spatial.distance import cdist

from visgauge.arrays import Array
from visgauge.saliency.blocks.filters import blurred, patches, resized
from visgauge.saliency.blocks.graphs import distances
from visgauge.saliency.blocks.maps import stretched
from visgauge.saliency.blocks.picture import Picture

_SIDE = 14
_COMPONENTS = 11
_YCBCR = np.array([[65.481, 128.553, 24.966, 16], [-37.797, -74.203, 112, 128], [112, -93.786, -18.214, 128]])


def saliency(picture: Picture) -> Array:
    grid = patches(np.rint(cv2.transform(picture.rgb(), _YCBCR)), _SIDE)[::_SIDE, ::_SIDE]
    blocks = grid.reshape(-1, 3 * _SIDE**2).astype(np.float64)
    blocks = np.abs(blocks - blocks.mean(axis=0))
    values, axes = (each[..., -_COMPONENTS:] for each in np.linalg.eigh(blocks.T @ blocks))
    features = blocks @ axes / np.sqrt(values.clip(min=1e-9 * values[-1] + 1e-9))
    cells = np.indices(grid.shape[:2]).reshape(2, -1).T
    to_centre = np.floor(np.linalg.norm(cells + 1 - np.array(grid.shape[:2]) / 2, axis=1))
    contrasts = (cdist(features, features, "cityblock") / (1 + distances(cells))).sum(axis=1)
    contrasts *= 1 - to_centre / to_centre.max()
    return resized(stretched(blurred(contrasts.reshape(grid.shape[:2]), 3, 3, cv2.BORDER_REFLECT)), picture.shape)
