import cv2
import numpy as np
import pytest
from hypothesis import given, settings, strategies
from PIL import Image
from scipy import linalg, ndimage
from scipy.spatial.distance import cdist
from skimage import data

from tests.saliency.blocks.test_blocks import same_partition, seeds
from visgauge import InputError
from visgauge.saliency.blocks import distinctness, filters, statistics, trees, windows
from visgauge.saliency.blocks.corpus import Corpus
from visgauge.saliency.blocks.picture import Picture
from visgauge.saliency.blocks.sharing import Sharing
from visgauge.saliency.blocks.surrounds import surround_contrast


@settings(max_examples=20)
@given(seeds, strategies.integers(0, 6))
def test_surrounds_resizing_and_patch_filters(random, half):
    image = random.random((9, 12, 3), np.float32)
    windows = [[image[max(y - half, 0) : y + half + 1, max(x - 2, 0) : x + 3] for x in range(12)] for y in range(9)]
    expected = ((image - [[each.mean(axis=(0, 1)) for each in row] for row in windows]) ** 2).sum(axis=2)
    assert np.allclose(surround_contrast(image, image, [(half, 2)]), expected, atol=1e-5)
    taps = random.normal(size=(2, 3, 3, 3))
    expected = [ndimage.correlate(image, each)[1:-1, 1:-1, 1] for each in taps]
    assert np.allclose(np.vstack(list(filters.patch_responses(image, taps))), np.dstack(expected), atol=1e-5)
    plane, side = random.random((60, 50), np.float32), 20 + 15 * half
    # Pillow has the same kernel and antialiasing, but treats the edges otherwise.
    expected = np.array(Image.fromarray(plane).resize((side, side), Image.BICUBIC))
    assert np.allclose(filters.resized(plane, (side, side))[5:-5, 5:-5], expected[5:-5, 5:-5], atol=1e-5)


@settings(max_examples=30)
@given(seeds, strategies.integers(1, 200), strategies.sampled_from([0, 3]))
def test_the_search_for_patches_equals_sorting(random, count, weight):
    image = random.random((12, 10, 3), np.float32)
    rows, columns = random.integers(0, 8, (2, 9))
    candidates = distinctness._Patches(random.random((count, 27), np.float32), random.random((2, count), np.float32))
    queries = [image[row : row + 3, column : column + 3].ravel() for row, column in zip(rows, columns, strict=True)]
    places = (np.column_stack([rows, columns]) + 1.5) / 12
    damped = cdist(queries, candidates.values) / (1 + weight * cdist(places, candidates.places.T))
    found = distinctness._search(image, 3, rows, columns, [candidates], 64, weight)
    assert np.allclose(found, np.sort(damped)[:, :64].mean(axis=1), rtol=1e-4)


@pytest.mark.parametrize("photo", [data.chelsea, data.rocket])
def test_the_thinned_search_gives_the_map_of_the_full_one(photo, monkeypatch):
    thinned = distinctness.near_foci(distinctness.within(Picture(photo())))
    monkeypatch.setattr(distinctness, "_SCALES", [scale._replace(thinning=1) for scale in distinctness._SCALES])
    full = distinctness.near_foci(distinctness.within(Picture(photo())))
    assert np.corrcoef(thinned.ravel(), full.ravel())[0, 1] > 0.99


def test_a_corpus_gives_the_most_similar_photos_but_never_the_photo_itself():
    cat = data.chelsea()
    smaller = cv2.resize(cat, (300, 200), interpolation=cv2.INTER_AREA)
    darker = cat - cat // 8
    found = Corpus([data.rocket(), smaller, darker, cat]).nearest(cat, 20)
    assert [each.mean() for each in found] == pytest.approx([darker.mean(), data.rocket().mean()], abs=1)
    with pytest.raises(InputError, match="--corpus"):
        Corpus([cat, smaller]).nearest(cat, 20)


def test_the_cues_of_windows_equal_plain_ones():
    labels = np.random.default_rng(0).integers(0, 4, (20, 30), np.int32) // 2
    boxes = np.array([[3, 4, 15, 12], [4, 4, 15, 12], [20, 0, 30, 9]])
    labels[5:10, 5:18], whole, out = 2, np.array([[0, 0, 30, 20]] * 3), np.zeros((2, 3))
    windows._contrasts(windows._integral(labels), boxes, whole, out[0])
    windows._wholeness(windows._integral(labels), boxes, out[1])
    for (left, top, right, bottom), contrast, wholeness in zip(boxes, *out, strict=True):
        inside = np.bincount(labels[top:bottom, left:right].ravel(), minlength=3)
        outside = np.bincount(labels.ravel()) - inside
        one, two = inside / inside.sum(), outside / outside.sum()
        assert (contrast, wholeness) == pytest.approx(
            (((one - two) ** 2 / (one + two)).sum(), 1 - np.minimum(inside, outside).sum() / inside.sum()), abs=1e-5
        )
    assert windows.unsuppressed(boxes, 9).tolist() == [0, 2]


def test_windows_cover_and_average_as_slices_do():
    boxes = np.array([[3, 4, 15, 12], [0, 0, 30, 20], [20, 0, 30, 9]])
    found = windows.Windows((20, 30), boxes, np.zeros((3, 3), int))
    values = np.random.default_rng(0).random((20, 30))
    covered = np.zeros((20, 30))
    means = []
    for (left, top, right, bottom), score in zip(boxes, (1, 2, 4), strict=True):
        covered[top:bottom, left:right] += score
        means.append(values[top:bottom, left:right].mean())
    assert np.allclose(found.covering(np.array([1, 2, 4]), (20, 30)), covered)
    assert np.allclose(found.means(values), means)


@settings(max_examples=10)
@given(seeds)
def test_covariance_distances_and_clusters(random):
    one, two = (np.cov(random.random((5, 20))) for _ in range(2))
    expected = np.linalg.norm(np.log(linalg.eigvalsh(one, two)))
    assert statistics.covariance_distances(statistics.whitening(one), two) == pytest.approx(expected)
    groups = np.arange(40) % 4
    assert same_partition(statistics.k_means(np.eye(4)[groups] + random.normal(0, 0.05, (40, 4)), 4, 30), groups)


def test_packed_trees_predict_as_scikit_learn_does():
    features = np.random.default_rng(0).normal(size=(900, 6))
    edges = trees.quantiles(features)
    forest = pytest.importorskip("sklearn.ensemble").RandomForestRegressor(7, min_samples_leaf=3, random_state=0)
    forest.fit(trees.binned(features, edges), features[:, 0] * features[:, 1] > 0)
    packed = trees.packed([each.tree_ for each in forest.estimators_], edges, 1 / 7, 0)
    assert np.allclose(trees.predict(packed, features), forest.predict(trees.binned(features, edges)), atol=1e-3)
    with pytest.raises(InputError, match="damaged"):
        trees.predict(packed | {"jumps": packed["jumps"] + 9999}, features)


def test_shared_work_is_done_once_and_charged_to_all(monkeypatch):
    clock = [0]
    monkeypatch.setattr("time.perf_counter", lambda: clock[0])

    def work(_, seconds):
        clock[0] += seconds

    def first(own):
        own.shared(work, 5), own.shared(work, 5), work(own, 1)

    def second(own):
        own.shared(first), own.shared(work, 5), work(own, 2)

    sharing = Sharing()
    sharing.shared(first), sharing.shared(second)
    assert (clock[0], sharing.seconds(first), sharing.seconds(second)) == (8, 6, 8)
    picture = Picture(data.chelsea())
    assert picture.superpixels(200, 20) is picture.superpixels(201, 20)
