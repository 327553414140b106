"""The measures written out pixel by pixel and threshold by threshold, with no regard for speed."""

import numpy as np
from scipy import ndimage, stats

EPSILON = np.finfo(float).eps


def divide(numerator, denominator):
    return numerator / denominator if denominator else 0.0


def f_of(precision, recall):
    return divide(1.3 * precision * recall, 0.3 * precision + recall)


def precision_and_recall(selected, mask):
    hits = (selected & mask).sum()
    return divide(hits, selected.sum()), divide(hits, mask.sum())


def e_measure(selected, mask):
    if mask.all() or not mask.any():
        total = (selected == mask).sum()
    else:
        u, w = selected - selected.mean(), mask - mask.mean()
        total = ((1 + 2 * u * w / (u**2 + w**2 + EPSILON)) ** 2 / 4).sum()
    return total / max(mask.size - 1, 1)


def s_measure(values, mask):
    if mask.all() or not mask.any():
        return values.mean() if mask.all() else 1 - values.mean()

    def likeness(part):
        deviation = part.std(ddof=1) if part.size > 1 else 0
        return 2 * part.mean() / (part.mean() ** 2 + 1 + deviation + EPSILON)

    total = mask.mean() * likeness(values[mask]) + (1 - mask.mean()) * likeness(1 - values[~mask])
    row, column = np.rint(np.argwhere(mask).mean(axis=0)).astype(int) + 1
    for rows in (slice(row), slice(row, None)):
        for columns in (slice(column), slice(column, None)):
            x, y = values[rows, columns].ravel(), mask[rows, columns].ravel().astype(float)
            if x.size:
                dx, dy = (x - x.mean()) * (np.ptp(x) > 0), y - y.mean()
                above = 4 * x.mean() * y.mean() * (dx @ dy)
                below = (x.mean() ** 2 + y.mean() ** 2) * (dx @ dx + dy @ dy)
                total += x.size / mask.size * (above / below if below else 1)
    return max(total / 2, 0)


def weighted_f(values, mask):
    if not mask.any():
        return 0.0
    distances, nearest = ndimage.distance_transform_edt(~mask, return_indices=True)
    errors = np.abs(values - mask)
    kernel = np.exp(-((np.indices((7, 7)) - 3) ** 2).sum(axis=0) / 50)
    blurred = ndimage.convolve(errors[tuple(nearest)], kernel / kernel.sum(), mode="constant")
    found = mask.sum() - np.minimum(errors, blurred)[mask].sum()
    precision = found / (found + (errors * (2 - 0.5 ** (distances / 5)))[~mask].sum() + EPSILON)
    return 2 * precision * found / mask.sum() / (precision + found / mask.sum() + EPSILON)


def modern(pairs, stretch=True):
    """Score (8-bit map, boolean mask) pairs as one dataset."""
    rows, areas = [], []
    for levels, mask in pairs:
        values = levels / 255
        steps, span = levels.astype(int), 255
        if stretch and np.ptp(levels):
            values = (values - values.min()) / (values.max() - values.min())
            steps, span = steps - levels.min(), np.ptp(levels)
        quantised = (values * 255).astype(int)
        adaptive = (steps * steps.size >= 2 * steps.sum()) | (steps == span)
        rows.append(
            {
                "mae": np.abs(values - mask).mean(),
                "f": [f_of(*precision_and_recall(quantised >= threshold, mask)) for threshold in range(256)],
                "e": [e_measure(quantised >= threshold, mask) for threshold in range(256)],
                "adaptive_f": f_of(*precision_and_recall(adaptive, mask)),
                "adaptive_e": e_measure(adaptive, mask),
                "weighted_f": weighted_f(values, mask),
                "s_measure": s_measure(values, mask),
            }
        )
        if mask.any() and not mask.all():
            ranks = stats.rankdata(quantised).reshape(mask.shape)
            areas.append((ranks[mask].mean() - (mask.sum() + 1) / 2) / (~mask).sum())
    scores = {name: np.mean([row[name] for row in rows], axis=0) for name in rows[0]}
    for letter in "fe":
        curve = scores.pop(letter)
        scores |= {f"max_{letter}": curve.max(), f"mean_{letter}": curve.mean()}
    return scores | ({"auc": np.mean(areas)} if areas else {})


def borji2015(pairs):
    errors, curves, adaptive = [], [], []
    for levels, mask in pairs:
        stretched = np.rint((levels - levels.min()) * 255.0 / max(np.ptp(levels), 1))
        errors.append(np.abs(stretched / 255 - mask).mean())
        adaptive.append(precision_and_recall(stretched * stretched.size >= 2 * stretched.sum(), mask))
        points = []
        for threshold in range(256):
            selected = stretched >= threshold
            precision, recall = precision_and_recall(selected, mask)
            true_rate = recall if mask.any() else 1
            false_rate = 1 if mask.all() else selected[~mask].mean()
            points.append((precision if selected.any() else 1, recall, true_rate, false_rate))
        curves.append(points)
    precisions, recalls, true_rates, false_rates = np.mean(curves, axis=0).T
    curve = list(map(f_of, precisions, recalls))
    return {
        "mae": np.mean(errors),
        "max_f": max(curve),
        "mean_f": np.mean(curve),
        "adaptive_f": f_of(*np.mean(adaptive, axis=0)),
        "auc": -np.diff(false_rates) @ (true_rates[1:] + true_rates[:-1]) / 2,
    }
