"""A benchmark that the package does not know gets all of a report."""

import numpy as np
import pytest

import visgauge
from tests.report.samples import rows
from visgauge.results import Dataset, Entry, Groups, Heading, Result


class Depth(visgauge.Benchmark):
    name = "depth"
    title = "Depth estimation"

    def groups(self, result, dataset):
        return Groups.of("room", dataset.per_item["room"])


def run(method, error):
    errors = error * np.random.default_rng(0).uniform(0.5, 1.5, 40)
    rooms = {"room": np.repeat(list("abcdefghij"), 4)}
    dataset = Dataset("Rooms", "Rooms", None, "", [f"frame {index}" for index in range(40)], per_item=rooms)
    entry = Entry(method, "Rooms", None, [], curves={"by-range": error * np.arange(5)}, per_item={"error": errors})
    measures = {"error": Heading("Relative error", higher_is_better=False)}
    return Depth().summarise(Result("depth", "plain", {}, "frame", measures, {"Rooms": dataset}, [entry], [], {}))


def test_tables_intervals_figures_and_the_page(tmp_path):
    visgauge.register(Depth())
    run("good", 0.1).save(tmp_path / "good")
    run("bad", 0.3).save(tmp_path / "bad")
    visgauge.write_report([tmp_path / "good", tmp_path / "bad"], tmp_path / "out")
    mean = run("good", 0.1).scores()["error"]
    assert rf"good & \textbf{{{mean:.3f}}}" in (tmp_path / "out/depth-Rooms-table.tex").read_text()
    good, _ = rows(tmp_path / "out/depth-scores.csv")
    assert float(good["low"]) < mean < float(good["high"])
    [pair] = rows(tmp_path / "out/depth-comparisons.csv")
    assert pair["rooms"] == "10"
    assert float(pair["corrected_p"]) < 0.05
    assert (tmp_path / "out/depth-Rooms-by-range.pdf").exists()
    assert "Depth estimation: Rooms" in (tmp_path / "out/report.html").read_text()


def test_a_subset_by_the_name_of_a_group():
    visgauge.register(Depth())
    whole = run("good", 0.1)
    assert visgauge.subset(whole, "b").scores()["error"] == pytest.approx(whole.entry().per_item["error"][4:8].mean())
