import numpy as np
import pytest
from hypothesis import given, settings, strategies
from scipy import ndimage

from tests.saliency.blocks.test_blocks import same_partition, seeds
from visgauge.saliency.blocks import graphs, merging, superpixels
from visgauge.saliency.blocks.regions import Regions, chi_squared, compacted, touching


@settings(max_examples=25)
@given(seeds, strategies.integers(3, 9), strategies.sampled_from([1, 20]))
def test_slic_equals_the_plain_algorithm(random, step, compactness):
    planes = random.uniform(0, 30, (3, 3 * step, 4 * step)).astype(np.float32)
    points = np.vstack([planes.reshape(3, -1), np.indices(planes.shape[1:]).reshape(2, -1)]).T
    centres = points.reshape(*planes.shape[1:], 5)[step // 2 :: step, step // 2 :: step].reshape(-1, 5).copy()
    labels = np.zeros(len(points), int)
    for _ in range(3):
        gaps = points[:, None] - centres
        offsets = points[:, None, 3:] - np.floor(centres[:, 3:])
        costs = np.where(
            ((offsets >= -step) & (offsets < step)).all(axis=2),
            gaps**2 @ [1, 1, 1, *[(compactness / step) ** 2] * 2],
            np.inf,
        )
        labels = np.where(np.isfinite(costs).any(axis=1), costs.argmin(axis=1), labels)
        centres[np.unique(labels)] = [points[labels == each].mean(axis=0) for each in np.unique(labels)]
    found = superpixels.clusters(planes, step, compactness, 3)
    # Rounding decides a few near ties.
    assert (found.ravel() == labels).mean() > 0.97
    pieces = superpixels.connected(found, step**2 // 4)
    assert all(ndimage.label(pieces == label)[1] == 1 for label in range(pieces.max() + 1))
    assert (np.bincount(pieces.ravel())[1:] > step**2 // 4).all()


@settings(max_examples=40)
@given(seeds)
def test_region_statistics_equal_plain_ones(random):
    labels, bins = compacted(random.integers(0, 30, (6, 7))), random.integers(0, 5, (6, 7))
    regions, masks = Regions(labels), labels == np.arange(labels.max() + 1)[:, None, None]
    assert np.allclose(regions.centres, [np.argwhere(mask).mean(axis=0)[::-1] for mask in masks])
    assert np.allclose(regions.along(1), masks.sum(axis=2) / regions.areas[:, None])
    for diagonal in (False, True):
        grown = [
            ndimage.binary_dilation(mask, ndimage.generate_binary_structure(2, 1 + diagonal)) & ~mask for mask in masks
        ]
        assert np.array_equal(
            regions.adjacency(diagonal=diagonal), [[(one & two).any() for two in masks] for one in grown]
        )
    shares = np.array([np.bincount(bins[mask], minlength=5) / mask.sum() for mask in masks])
    expected = ((shares[:, None] - shares) ** 2 / (shares[:, None] + shares + 1e-12)).sum(axis=2) / 2
    assert np.allclose(chi_squared(regions.histograms(bins, 5)), expected, atol=1e-6)
    assert np.array_equal(touching(labels), np.nonzero(regions.adjacency(diagonal=False)))


def pieces(random):
    labels = random.integers(0, 3, (6, 7), np.int32).repeat(2, axis=0).repeat(2, axis=1)
    return Regions(superpixels.connected(labels, 0)), random.random((*labels.shape, 3), np.float32)


def plain_gaps(labels, image, label):
    """The distance in mean colour to each neighbour."""
    beside = np.unique(labels[ndimage.binary_dilation(labels == label) & (labels != label)])
    own = image[labels == label].mean(axis=0)
    return [(np.linalg.norm(image[labels == other].mean(axis=0) - own), label, other) for other in beside]


@settings(max_examples=15)
@given(seeds, strategies.sampled_from([0.15, 0.3]))
def test_joining_alike_regions_equals_the_plain_algorithm(random, limit):
    regions, image = pieces(random)
    labels = regions.labels.copy()
    while gaps := [gap for label in np.unique(labels) for gap in plain_gaps(labels, image, label) if gap[0] < limit]:
        _, one, other = min(gaps)
        labels[labels == one] = other
    assert same_partition(merging.without_alike(regions, image, limit).labels, labels)


@settings(max_examples=15)
@given(seeds, strategies.sampled_from([3, 5, 15]))
def test_joining_thin_regions_equals_the_plain_algorithm(random, side):
    regions, image = pieces(random)
    labels = regions.labels.copy()
    square = np.ones((side, side), bool)
    while labels.min() < labels.max():
        thin = [label for label in np.unique(labels) if not ndimage.binary_erosion(labels == label, square).any()]
        if not thin:
            break
        grown = set()
        for label in sorted(thin, key=lambda label: np.count_nonzero(labels == label)):
            if label not in grown:
                _, _, other = min(plain_gaps(labels, image, label))
                labels[labels == label] = other
                grown.add(other)
    assert same_partition(merging.without_thin(regions, image, side).labels, labels)


def test_nearby_contrast_equals_the_plain_sum():
    colours, positions, areas = np.split(np.random.default_rng(0).random((150, 6)), [3, 5], axis=1)
    nearness = np.exp(-((positions - positions[:, None]) ** 2).sum(axis=2) / 0.3)
    expected = (areas.T * nearness * np.linalg.norm(colours - colours[:, None], axis=2) ** 0.7).sum(axis=1)
    assert graphs.nearby_contrast(colours, positions, areas[:, 0], 0.3, 0.7) == pytest.approx(expected)


@settings(max_examples=10)
@given(seeds)
def test_evened_values_solve_the_dense_system(random):
    regions, image = pieces(random)
    colours = regions.means(image)
    values = random.random((regions.count, 2))
    weights = np.where(regions.adjacency(diagonal=False), graphs.gaussian(graphs.distances(colours), 0.2), 0)
    sizes = np.diag(regions.areas / regions.areas.mean())
    expected = np.linalg.solve(sizes + 5 * graphs.laplacian(weights), sizes @ values)
    assert np.allclose(graphs.evened(values, regions, colours, 0.2), expected)
