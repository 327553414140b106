"""Make the runs that the gallery's paper files read. First run `visgauge demo --out demo --inputs-only` here."""

import csv
from functools import partial
from pathlib import Path

import cv2
import numpy as np

from visgauge import hpatches, saliency

COLOURS = 24
SEEDS = range(3)
# The parts of the toy model that each row of the ablation has.
VARIANTS = {
    "plain": {"border": False, "centre": False},
    "border": {"border": True, "centre": False},
    "centre": {"border": False, "centre": True},
    "ours": {"border": True, "centre": True},
}


def toy_model(photo, seed=0, border=True, centre=True):
    """A pixel is salient if its colour is far from all of some colours that are drawn at random from the photo."""
    colours = cv2.cvtColor(cv2.resize(photo, (96, 72), interpolation=cv2.INTER_AREA), cv2.COLOR_RGB2LAB).astype(float)
    source = np.concatenate([colours[0], colours[-1], colours[:, 0], colours[:, -1]]) if border else colours
    drawn = np.random.default_rng(seed).choice(source.reshape(-1, 3), COLOURS)
    distances = np.linalg.norm(colours[:, :, None] - drawn, axis=3).min(axis=2)
    salience = cv2.GaussianBlur(distances, (0, 0), 1.5)
    if centre:
        salience *= np.outer(np.hanning(72), np.hanning(96))
    salience = (salience / np.percentile(salience, 95)).clip(0, 1) ** 2
    return cv2.resize(salience, photo.shape[1::-1])


def folders(predicted):
    """Each method's folder, which holds one folder for each dataset."""
    return sorted({each.folder.parent for each in predicted})


def quote(result, path):
    """Keep only the scores of a run, as if they had been copied from a paper."""
    with Path(path).open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(
            file, ["method", "dataset", "measure", "subset", "value", "source"], extrasaction="ignore"
        )
        writer.writeheader()
        for record in result.records():
            writer.writerow(record | {"value": f"{record['value']:.3f}", "source": "another run of the demo"})


def saliency_runs(datasets):
    models = {"FT": "FT", "HC": "HC", "GMR": "GMR", "RBD": "RBD", "ours": toy_model}
    maps = folders(saliency.predict_folder(datasets, models, "maps/main"))
    saliency.evaluate(datasets, maps, measures="sod").save("runs/main")

    rival = folders(saliency.predict_folder(datasets, {"Rival": "MSS"}, "maps/rival"))
    quote(saliency.evaluate(datasets, rival, measures="s_measure,max_f,mae"), "quoted-saliency.csv")

    models = {f"{name}_{seed}": partial(toy_model, seed=seed, **VARIANTS[name]) for name in VARIANTS for seed in SEEDS}
    maps = folders(saliency.predict_folder(datasets, models, "maps/ablation"))
    saliency.evaluate(datasets, maps, measures="sod").save("runs/ablation")


def video_run(videos):
    maps = folders(
        saliency.predict_folder(videos, {"FT": "FT", "HC": "HC", "RBD": "RBD", "ours": toy_model}, "maps/video")
    )
    saliency.evaluate(videos, maps, average="videos", measures="video").save("runs/video")


def hpatches_runs(patches, sequences):
    hpatches.evaluate(["mstd", "resz", "brief", "orb", "sift", "rootsift"], patches=patches, split="all").save(
        "runs/patches"
    )
    hpatches.evaluate_sequences(sequences, "rootsift,orb").save("runs/sequences")
    quote(hpatches.evaluate_sequences(sequences, "Rival A=sift,Rival B=orb", max_keypoints=200), "quoted-mma.csv")


if __name__ == "__main__":
    saliency_runs("demo/saliency/datasets")
    video_run("demo/saliency/videos")
    hpatches_runs("demo/hpatches/patches", "demo/hpatches/sequences")
