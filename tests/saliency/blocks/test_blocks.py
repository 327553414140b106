import numpy as np
import pytest
from hypothesis import given, settings, strategies
from scipy import ndimage
from scipy.sparse import csr_array
from scipy.sparse.csgraph import maximum_flow
from scipy.stats import multivariate_normal
from skimage.color import rgb2lab
from skimage.morphology import skeletonize

from visgauge.saliency.blocks import colours, regions
from visgauge.saliency.blocks.graph_cut import DIRECTIONS, Grid
from visgauge.saliency.blocks.mean_shift import mean_shift_regions
from visgauge.saliency.blocks.mixtures import Mixture, monomials
from visgauge.saliency.blocks.segments import PixelGraph
from visgauge.saliency.blocks.thinning import skeleton

seeds = strategies.integers(0, 2**32).map(np.random.default_rng)
shapes = strategies.tuples(*[strategies.integers(1, 14)] * 2)


def neighbours(shape):
    for direction, (down, across) in enumerate(DIRECTIONS[:4]):
        for row, column in np.ndindex(shape):
            if row + down < shape[0] and 0 <= column + across < shape[1]:
                yield direction, (row, column), (row + down, column + across)


def same_partition(one, other):
    return len({*zip(one.ravel(), other.ravel(), strict=True)}) == len(np.unique(one)) == len(np.unique(other))


@given(seeds, shapes)
def test_each_of_a_series_of_cuts_costs_the_maximum_flow(random, shape):
    pixels, links = np.arange(np.prod(shape)).reshape(shape), np.zeros((4, *shape), np.float32)
    capacities = np.zeros((pixels.size + 2,) * 2, np.int32)
    for direction, one, other in neighbours(shape):
        links[direction][one] = capacities[pixels[one], pixels[other]] = capacities[pixels[other], pixels[one]] = (
            random.integers(6)
        )
    grid = Grid(links)
    for _ in range(3):
        pulls = random.integers(-14, 15, shape)
        capacities[-2, :-2], capacities[:-2, -1] = pulls.clip(min=0).ravel(), (-pulls).clip(min=0).ravel()
        sides = np.r_[grid.cut(pulls.astype(np.float32)).ravel(), True, False]
        assert (
            capacities[sides][:, ~sides].sum()
            == maximum_flow(csr_array(capacities), pixels.size, pixels.size + 1).flow_value
        )


@settings(max_examples=60)
@given(seeds, shapes, strategies.sampled_from([30, 300]), strategies.sampled_from([1, 8]))
def test_segments_equal_the_plain_algorithm(random, shape, scale, smallest):
    image = random.uniform(0, 100, (*shape, 3))
    smooth = ndimage.gaussian_filter(image, (0.5, 0.5, 0), mode="nearest", radius=2)
    edges = sorted((np.linalg.norm(smooth[one] - smooth[other]), one, other) for _, one, other in neighbours(shape))
    labels, heaviest = np.arange(np.prod(shape)).reshape(shape), np.zeros(np.prod(shape))
    for is_first_pass in (True, False):
        for weight, *ends in edges:
            one, other = both = [labels[end] for end in ends]
            sizes = np.bincount(labels.ravel())[both]
            if one != other and (
                weight <= (heaviest[both] + scale / sizes).min() if is_first_pass else sizes.min() < smallest
            ):
                labels[labels == other], heaviest[one] = one, weight
    assert same_partition(PixelGraph(image, 0.5).segments(scale, smallest), labels)


@settings(max_examples=400)
@given(seeds, strategies.tuples(*[strategies.integers(1, 50)] * 2), strategies.sampled_from([0, 0, 1, 4]))
def test_the_skeleton_is_scikit_images(random, shape, blur):
    field = ndimage.gaussian_filter(random.random(shape), blur)
    mask = field >= np.quantile(field, random.uniform(0, 0.7))
    assert np.array_equal(skeleton(mask), skeletonize(mask))


@given(seeds, shapes)
def test_colours_and_region_means(random, shape):
    image = random.choice(random.integers(0, 256, (9, 3), np.uint8), shape)
    assert np.allclose(colours.lab(image), rgb2lab(image), atol=0.05)
    palette, entries = colours.distinct(image)
    assert np.allclose(palette[entries] * 255, image)
    assert len(palette) == len(np.unique(image.reshape(-1, 3), axis=0))
    assert np.allclose(regions.means(entries.astype(np.int32), image, np.bincount(entries.ravel())), palette * 255)


def test_a_mixture_finds_clusters_and_has_their_density():
    random, centres = np.random.default_rng(0), np.array([(0.1, 0.1, 0.1), (0.9, 0.1, 0.1), (0.9, 0.9, 0.9)])
    points = (centres[:, None] + random.normal(0, 0.03, (3, 400, 3))).reshape(-1, 3)
    weights = np.repeat([1.0, 2, 5], 400)
    terms = monomials(points)
    mixture = Mixture.build(terms, weights, 5).refined(terms, weights)
    order = mixture.weights.argsort()
    assert mixture.weights[order] == pytest.approx([1 / 8, 2 / 8, 5 / 8])
    assert np.allclose(mixture.means[order], centres, atol=0.01)
    parts = zip(mixture.weights, mixture.means, mixture.covariances, strict=True)
    density = sum(weight * multivariate_normal(mean, covariance).pdf(points) for weight, mean, covariance in parts)
    assert np.allclose(mixture.log_likelihoods(terms), np.log(density), atol=1e-3)


def test_mean_shift_finds_noisy_patches_and_absorbs_specks():
    truth = np.indices((40, 60))[1] // 20
    image = np.array([(200, 40, 40), (40, 160, 40), (40, 40, 200)])[truth] + np.random.default_rng(0).integers(
        -4, 5, (40, 60, 3)
    )
    image[10:13, 5:8] = 255
    assert same_partition(mean_shift_regions(image.astype(np.uint8)), truth)
    assert mean_shift_regions(np.zeros((1, 1, 3), np.uint8)).tolist() == [[0]]
