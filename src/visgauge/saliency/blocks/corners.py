"""Harris corners after colour boosting. Van de Weijer, Gevers and Bagdanov, IEEE TPAMI 2006."""

import math

import cv2
import numpy as np

from visgauge.arrays import Array
from visgauge.saliency.blocks.filters import blurred, separable
from visgauge.saliency.blocks.maps import frame, square
from visgauge.saliency.blocks.picture import Picture

_CORNERS = 30
_HARRIS_K = 0.04


def corners(picture: Picture, margin: int) -> Array:
    """The (x, y) of those among the 30 strongest that lie at least `margin` pixels inside."""
    rows, columns = picture.shared(_strongest)
    is_inside = ~frame(picture.shape, margin, margin)[rows, columns]
    return np.column_stack([columns, rows])[is_inside].astype(np.int32)


def _strongest(picture: Picture) -> tuple[Array, Array]:
    across, down = _derivatives(_boosted(picture), 1.5)
    first, second, mixed = (
        blurred(cv2.transform(each, np.ones((1, 3))), 5, border=cv2.BORDER_REPLICATE)
        for each in (across**2, down**2, across * down)
    )
    response = first * second - mixed**2 - _HARRIS_K * (first + second) ** 2
    peaks = np.flatnonzero((response >= cv2.dilate(response, square(5))) & (response > 0))
    order = np.argsort(-response.ravel()[peaks], kind="stable")
    return np.divmod(peaks[order[:_CORNERS]], picture.shape[1])


def _boosted(picture: Picture) -> Array:
    """Colours in which rare changes count as much as common ones."""
    moments = np.zeros((3, 3))
    for derivative in _derivatives(picture.rgb(), 1):
        changes = derivative.reshape(-1, 3)
        moments += changes.T @ changes
    values, vectors = np.linalg.eigh(moments / picture.area)
    # A grey photo changes along one axis only.
    spreads = np.sqrt(values.clip(min=1e-6 * values[-1] + 1e-12))
    return cv2.transform(picture.rgb(), vectors / spreads @ vectors.T)


def _derivatives(image: Array, sigma: float) -> list[Array]:
    reach = math.floor(3 * sigma + 0.5)
    bell = cv2.getGaussianKernel(2 * reach + 1, sigma)[:, 0]
    slope = np.arange(-reach, reach + 1) * bell / sigma**2
    return [separable(image, across, down, cv2.BORDER_REPLICATE) for across, down in ((slope, bell), (bell, slope))]
