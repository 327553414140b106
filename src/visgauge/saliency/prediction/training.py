"""Training the arrays that DRFI, HDCT, AIM, SUN and OBJ need, from photos and their masks."""

import warnings
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import cv2
import numpy as np
from scipy.ndimage import gaussian_filter1d
from scipy.special import gammaln
from threadpoolctl import threadpool_limits

from visgauge._files.images import rgb_photo
from visgauge._files.outputs import Job
from visgauge._files.paths import PathLike
from visgauge._numerics.seeds import generator
from visgauge._runtime.extras import optional
from visgauge._runtime.workers import Workers, parallel
from visgauge.arrays import Array, npz_bytes
from visgauge.errors import InputError, blaming, choose_several
from visgauge.saliency.blocks import trees, windows
from visgauge.saliency.blocks.filters import patches
from visgauge.saliency.blocks.picture import Picture
from visgauge.saliency.data.finding import Places, find
from visgauge.saliency.data.layouts import read_mask
from visgauge.saliency.data.sizes import fitted
from visgauge.saliency.data.values import given_mask
from visgauge.saliency.measures.size_invariant import object_boxes
from visgauge.saliency.measures.tallies import Scene
from visgauge.saliency.models import aim, drfi, hdct, sun
from visgauge.saliency.prediction.loading import LEARNED_FILE, working_picture

Output = TypeVar("Output")
Learned = dict[str, Array]
_PURE = 0.75
_PATCHES = 60_000
_ROWS_FOR_A_TREE = 60_000


@dataclass(frozen=True)
class _Data:
    paths: list[tuple[str, str]]
    seed: int
    workers: Workers

    def each(
        self, function: Callable[[Picture, Array, np.random.Generator], Output], label: str, limit: int
    ) -> list[Output]:
        """Apply a function to the photo and the 0/255 mask of at most `limit` evenly spaced images."""

        def load(index: int) -> Output:
            photo_path, mask_path = self.paths[index]
            mask = read_mask(mask_path).foreground * np.uint8(255)
            photo = rgb_photo(photo_path)
            with blaming(photo_path):
                picture = working_picture(fitted(photo, mask.shape))
            return function(picture, cv2.resize(mask, picture.shape[::-1]), generator(self.seed, index))

        chosen = np.linspace(0, len(self.paths) - 1, min(limit, len(self.paths))).astype(int).tolist()
        return list(self.workers.track(self.workers.map(load, chosen), len(chosen), label))


def train(
    images: PathLike,
    masks: Places,
    out: PathLike,
    *,
    models: str | Iterable[str] | None = None,
    seed: int = 0,
    workers: int | None = None,
    progress: bool = False,
) -> list[Path]:
    """Train the models that need learned arrays, on your own photos. It needs scikit-learn.

    The same data and seed give the same arrays. SVO and UFO use those of OBJ.

    Args:
        images: A folder of photos, or a pattern.
        masks: Their masks, as for `evaluate`.
        out: Where to write `<model>/learned.npz`. Give this folder to `predict` as `assets`.
        models: Some of DRFI, HDCT, AIM, SUN and OBJ. By default, all.
        seed: Decides every random choice.
        workers: How many cores to use. By default, all.
        progress: Whether to show progress bars.

    Returns:
        The files that were written.

    Examples:
        >>> from pathlib import Path
        >>> from visgauge import saliency
        >>> from visgauge.demo import scenes
        >>> masks, _ = scenes.write(Path("demo"))
        >>> [path.as_posix() for path in saliency.train(masks.parent, masks, "assets", models="OBJ")]
        ['assets/OBJ/learned.npz']
    """
    chosen = TRAINERS if models is None else choose_several("trainable model", models, TRAINERS)
    # A bad seed or a missing library is refused before the long work starts.
    generator(seed)
    _library("ensemble")
    datasets = find(masks, images=images, average="images").datasets
    paths = [pair for each in datasets for pair in zip(each.photo_paths(), each.mask_paths(), strict=True)]
    jobs = {name: Job(Path(out, name), "learned arrays") for name in chosen}
    for job in jobs.values():
        job.check([LEARNED_FILE])
    with parallel(workers, progress=progress) as pool, threadpool_limits(1, "blas"):
        for name, trainer in chosen.items():
            with blaming(name):
                learned = trainer(_Data(paths, seed, pool))
            jobs[name].write({LEARNED_FILE: npz_bytes(learned)})
    return [job.folder / LEARNED_FILE for job in jobs.values()]


def _library(part: str) -> Any:
    return optional(f"sklearn.{part}", "train")


def _drfi(data: _Data) -> Learned:
    def examples(picture: Picture, mask: Array, _: object) -> tuple[Array, Array]:
        levels = list(drfi.described(picture))
        shares = np.concatenate([regions.means(mask) / 255 for regions, _ in levels])
        is_pure = np.maximum(shares, 1 - shares) >= _PURE
        return np.vstack([features for _, features in levels])[is_pure], shares[is_pure] > 0.5

    features, labels = _joined(data.each(examples, "DRFI", 3000))
    sides = [generator(data.seed).permutation(np.flatnonzero(labels == side)) for side in (True, False)]
    kept = np.concatenate([side[: round(1.2 * min(map(len, sides)))] for side in sides])
    edges = trees.quantiles(features)
    forest = _library("ensemble").RandomForestRegressor(
        200,
        max_features=15,
        min_samples_leaf=4,
        max_samples=min(len(kept), _ROWS_FOR_A_TREE),
        random_state=data.seed,
        n_jobs=data.workers.count,
    )
    forest.fit(np.asfortranarray(trees.binned(features[kept], edges), np.float32), labels[kept])
    return trees.packed([each.tree_ for each in forest.estimators_], edges, 1 / len(forest.estimators_), 0)


def _hdct(data: _Data) -> Learned:
    """The second model learns from the seeds that the first finds."""

    def examples(picture: Picture, mask: Array, random: np.random.Generator) -> tuple[Array, Array]:
        found = hdct.described(picture)
        features = found.features
        chosen = random.permutation(found.regions.count)[:100]
        if learned:
            is_front, is_back = hdct.seeds(trees.predict(learned, features, "first_"))
            features = hdct.seed_distances(found, is_front, is_back if is_back.any() else is_front)
        return features[chosen], found.regions.means(mask)[chosen] / 255

    learned: Learned = {}
    for stage in ("first_", "second_"):
        features, shares = _joined(data.each(examples, "HDCT", 1000))
        edges = trees.quantiles(features)
        model = _library("ensemble").GradientBoostingRegressor(
            n_estimators=200,
            learning_rate=0.07,
            max_depth=7,
            min_samples_leaf=20,
            max_features=15,
            subsample=0.25,
            random_state=data.seed,
        )
        model.fit(trees.binned(features, edges), shares)
        ensemble = trees.packed(
            [each.tree_ for each in model.estimators_[:, 0]], edges, model.learning_rate, shares.mean()
        )
        learned |= {stage + name: values for name, values in ensemble.items()}
    return learned


def _joined(examples: list[tuple[Array, Array]]) -> tuple[Array, Array]:
    features, labels = map(np.concatenate, zip(*examples, strict=True))
    if not 0 < np.count_nonzero(labels > 0.5) < len(labels):
        raise InputError("the masks must show both objects and background")
    return features, labels


def _independent_components(
    data: _Data, view: Callable[[Picture], Array], side: int, count: int, skipped: int
) -> tuple[Array, Array]:
    """FastICA within some principal components of random patches. Gives the filters, and their responses to those."""

    def examples(picture: Picture, _: Array, random: np.random.Generator) -> Array:
        grid = patches(view(picture), side)
        rows, columns = random.integers(0, grid.shape[:2], (_PATCHES // min(len(data.paths), 1000), 2)).T
        return grid[rows, columns].reshape(len(rows), -1)

    sample = np.vstack(data.each(examples, "Patches", 1000))
    sample -= sample.mean(axis=0)
    values, axes = np.linalg.eigh((sample.T @ sample).astype(np.float64) / len(sample))
    used = np.arange(len(values))[::-1][skipped : skipped + count]
    whitening = (axes[:, used] / np.sqrt(values[used].clip(min=1e-6))).astype(np.float32)
    with warnings.catch_warnings():
        # The filters settle long before the last of them meets the tolerance.
        warnings.simplefilter("ignore", _library("exceptions").ConvergenceWarning)
        model = _library("decomposition").FastICA(whiten=False, max_iter=80, random_state=data.seed)
        model.fit(sample @ whitening)
    filters = (model.components_ @ whitening.T).astype(np.float32)
    return filters.reshape(count, side, side, 3), filters @ sample.T


def _aim(data: _Data) -> Learned:
    return {"filters": _independent_components(data, Picture.rgb, aim.SIDE, aim.COMPONENTS, 0)[0]}


def _sun(data: _Data) -> Learned:
    """The first principal component, which is brightness, is left out. Each response gets a generalised Gaussian."""
    filters, responses = _independent_components(data, sun.standardised, sun.SIDE, sun.COMPONENTS, 1)
    absolute = np.abs(responses).mean(axis=1, dtype=np.float64) + 1e-9
    squared = responses.var(axis=1, dtype=np.float64) + 1e-9
    candidates = np.geomspace(0.1, 4, 2000)
    ratios = 2 * gammaln(2 / candidates) - gammaln(1 / candidates) - gammaln(3 / candidates)
    shapes = np.interp(np.log(absolute**2 / squared), ratios, candidates)
    widths = absolute * np.exp(gammaln(1 / shapes) - gammaln(2 / shapes))
    return {"filters": (filters / widths[:, None, None, None]).astype(np.float32), "shapes": shapes.astype(np.float32)}


def _obj(data: _Data) -> Learned:
    """For each bin of each cue, how much likelier it is in a window that overlaps an object's box by more than half."""

    def counts(picture: Picture, mask: Array, _: object) -> Array:
        found = windows.sampled(picture, 10_000)
        objects = object_boxes(Scene(given_mask(cv2.resize(mask, found.shape[::-1]))))
        boxes = np.array([(across.start, down.start, across.stop, down.stop) for down, across in objects], np.int64)
        is_object = windows.best_overlaps(found.boxes, boxes.reshape(-1, 4)) > windows.SAME_OBJECT
        sides = (is_object, ~is_object)
        length = windows.CUE_BINS.max()
        return np.array([[np.bincount(cue[side], minlength=length) for cue in found.bins] for side in sides])

    # Smoothing and a floor keep the rare bins from giving wild ratios.
    totals = gaussian_filter1d(np.sum(data.each(counts, "OBJ", 1000), axis=0, dtype=np.float64), 2)
    shares = totals / totals.sum(axis=2, keepdims=True).clip(min=1) + 1e-5
    return {"ratios": shares[0] / shares[1]}


TRAINERS: dict[str, Callable[[_Data], Learned]] = {"DRFI": _drfi, "HDCT": _hdct, "AIM": _aim, "SUN": _sun, "OBJ": _obj}
