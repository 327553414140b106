"""The three tasks from full float64 distance matrices and sorted lists, with no regard for speed."""

import numpy as np
from scipy.spatial.distance import cdist

POOLS = (100, 500, 1000, 5000, 10000, 15000, 20000)


def distances(first, second, distance):
    if distance == "hamming":
        first, second = (np.unpackbits(np.asarray(each, np.uint8), axis=1) for each in (first, second))
    return cdist(
        np.asarray(first, float), np.asarray(second, float), "sqeuclidean" if distance == "l2" else "cityblock"
    )


def average_precision(values, is_positive, total, protocol):
    """Under official-python, ties keep the order of the list."""
    values, is_positive = np.asarray(values), np.asarray(is_positive)
    if protocol == "paper":
        return sum(is_positive[values <= value].mean() for value in values[is_positive]) / total
    ranked = is_positive[np.argsort(values, kind="stable")]
    precisions = np.append(1, ranked.cumsum() / np.arange(1, len(ranked) + 1))
    return ((precisions[:-1] + precisions[1:]) / 2)[ranked].sum() / total


def scores(stacks, lists, protocol, distance, only=None):
    """The five headline scores. `stacks` holds (16, patches, width) for each sequence; `only` picks some of them."""
    names = sorted(stacks)
    chosen = [names.index(name) for name in only or names]
    found = {name: [] for name in ("verification_map", "verification_auc", "matching_map")}
    retrieved = []
    for level in range(3):
        images = [np.asarray(stacks[name])[[0, *range(1 + 5 * level, 6 + 5 * level)]] for name in names]

        def listed(pairs, images=images):
            own = [pair for pair in pairs if pair[0] in chosen]
            return np.array(
                [distances(images[a][b, [c]], images[d][e, [f]], distance).item() for a, b, c, d, e, f in own]
            )

        positives, fifth = listed(lists["verif_pos"]), listed(lists["verif_pos"][: len(lists["verif_pos"]) // 5])
        for negatives in (listed(lists["verif_neg_intra"]), listed(lists["verif_neg_inter"])):
            labels = [False] * len(negatives) + [True] * len(fifth)
            found["verification_map"].append(average_precision([*negatives, *fifth], labels, len(fifth), protocol))
            ties = np.equal.outer(positives, negatives).mean() * (protocol == "paper")
            found["verification_auc"].append(np.less.outer(positives, negatives).mean() + ties / 2)

        by_change = {}
        for index in chosen:
            for target in images[index][1:]:
                matrix = distances(images[index][0], target, distance)
                is_right = matrix.argmin(axis=1) == np.arange(len(matrix))
                cell = by_change.setdefault(names[index][0] if protocol == "paper" else "", [])
                cell.append(average_precision(matrix.min(axis=1), is_right, len(matrix), protocol))
        found["matching_map"].append(np.mean(list(map(np.mean, by_change.values()))))

        for index, patch in lists["retr_queries"]:
            if index in chosen:
                others = [images[other][0, row] for other, row in lists["retr_distractors"] if other != index]
                pool = distances(images[index][0, [patch]], [*images[index][1:, patch], *others], distance)[0]
                labels = np.arange(len(pool)) < 5
                retrieved.append(
                    [average_precision(pool[:size], labels[:size], 5, protocol) for size in (*POOLS, None)]
                )
    *by_pool, whole = np.mean(retrieved, axis=0)
    means = {name: np.mean(values) for name, values in found.items()}
    return means | {"retrieval_map": whole, "retrieval_map_mean_of_pools": np.mean(by_pool)}


def sift(patch):
    """Before the final rounding down."""
    down, across = np.gradient(patch.astype(float))
    magnitudes, directions = np.hypot(across, down), np.degrees(np.arctan2(down, across))
    position = (np.arange(65) - 32) / 16.25
    cells = [np.maximum(0, 1 - abs(position - cell)) * np.exp(-(position**2) / 8) for cell in (-1.5, -0.5, 0.5, 1.5)]
    planes = [magnitudes * np.maximum(0, 1 - abs((directions - 45 * each + 180) % 360 - 180) / 45) for each in range(8)]
    values = np.array([row @ plane @ column for row in cells for column in cells for plane in planes])
    if not values.any():
        return values
    values = np.minimum(values / np.linalg.norm(values), 0.2)
    return np.minimum(512 * values / np.linalg.norm(values), 255)


def normalised(rows, training, whitening, clip, power, l2):
    values, vectors = np.linalg.eigh(np.cov(training.T, bias=True))
    if clip:
        floor = next(value for index, value in enumerate(values) if values[: index + 1].sum() / values.sum() > clip)
        values = np.maximum(values, floor)
    pca = np.diag((values + 1e-6) ** -0.5) @ vectors.T
    matrix = {"pca": pca, "zca": vectors @ pca, "none": np.eye(len(values))}[whitening]
    rows = (rows - training.mean(axis=0)) @ matrix.T
    rows = np.sign(rows) * abs(rows) ** power
    return rows / np.linalg.norm(rows, axis=-1, keepdims=True) if l2 else rows


def overlap(first, second):
    """Of the ellipses of two frames, by counting points."""
    radius = 1.05 * max(
        np.linalg.norm(frame[:, :2], 2) + np.linalg.norm(frame[:, 2] - first[:, 2]) for frame in (first, second)
    )
    points = first[:, 2:] + np.mgrid[-1:1:400j, -1:1:400j].reshape(2, -1) * radius
    one, two = ((np.linalg.inv(frame[:, :2]) @ (points - frame[:, 2:])) ** 2 for frame in (first, second))
    one, two = one.sum(axis=0) < 1, two.sum(axis=0) < 1
    return (one & two).sum() / (one | two).sum()


def mutual(distances):
    nearest = distances.argmin(axis=1)
    rows = np.flatnonzero(distances.argmin(axis=0)[nearest] == np.arange(len(distances)))
    return rows, nearest[rows]
