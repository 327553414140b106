"""The boundary measures in plain OpenCV, for an 8-bit map and a boolean mask. The benchmark times these too."""

import math

import cv2
import numpy as np


def stretched(levels):
    """The stretched value of each of the 256 levels."""
    low, high = int(levels.min()) / 255, int(levels.max()) / 255
    values = np.arange(256) / 255
    return values if low == high else ((values - low) / (high - low)).clip(0, 1)


def boundary_accuracy(levels, mask):
    is_right = (levels > 128) == mask
    accuracies = []
    for index in range(5):
        radius = 1 + int(index * (sum(mask.shape) / 300 - 1) / 5)
        ellipse = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * radius + 1, 2 * radius + 1))
        band = cv2.morphologyEx(mask.astype(np.uint8), cv2.MORPH_GRADIENT, ellipse) > 0
        accuracies.append(is_right[band].mean() if band.any() else math.nan)
    return np.mean(accuracies)


def boundary_iou_curve(levels, mask):
    side = 2 * max(1, round(0.02 * math.hypot(*mask.shape))) + 1

    def boundary(image):
        return image - cv2.erode(image, np.ones((side, side), np.uint8), borderType=cv2.BORDER_CONSTANT, borderValue=0)

    found = boundary(cv2.LUT(levels, (stretched(levels) * 255).astype(np.uint8)))
    truth = boundary(mask.astype(np.uint8)) > 0
    hits, misses = (np.bincount(found[part], minlength=256)[::-1].cumsum()[::-1] for part in (truth, ~truth))
    return hits / (max(np.count_nonzero(truth), 1) + misses)


def boundary_f(levels, mask):
    radius = math.ceil(0.008 * math.hypot(*mask.shape))
    disc = (((np.indices((2 * radius + 1,) * 2) - radius) ** 2).sum(axis=0) <= radius**2).astype(np.uint8)

    def boundary(image):
        edges = np.zeros(image.shape, bool)
        edges[:, :-1] |= image[:, :-1] != image[:, 1:]
        edges[:-1] |= image[:-1] != image[1:]
        edges[:-1, :-1] |= image[:-1, :-1] != image[1:, 1:]
        return edges

    def share_near(own, other):
        return np.count_nonzero(own & (cv2.dilate(other.astype(np.uint8), disc) > 0)) / np.count_nonzero(own)

    found, truth = boundary(cv2.LUT(levels, np.uint8(stretched(levels) > 0.5)) > 0), boundary(mask)
    if not (found.any() and truth.any()):
        return float(found.any() == truth.any())
    precision, recall = share_near(found, truth), share_near(truth, found)
    return 2 * precision * recall / (precision + recall) if precision + recall else 0.0
