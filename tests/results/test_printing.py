import csv
import io
import json
from dataclasses import replace

import pytest

from tests.results.test_storage import saliency_result
from tests.saliency.samples import sample
from visgauge import saliency
from visgauge.report import render


def test_json_and_csv_hold_the_same_unrounded_records():
    result = saliency_result()
    records = json.loads(render(result, "json"))
    value = result.scores()["mae"]
    keys = {"method": "ours", "dataset": "dataset", "protocol": "modern", "measure": "mae", "subset": "all"}
    assert records[0] == keys | {"value": value, "count": 2}
    rows = list(csv.DictReader(io.StringIO(render(result, "csv"))))
    assert rows == [{key: str(cell) for key, cell in record.items()} for record in records]


@pytest.mark.parametrize("format", ["table", "markdown", "latex"])
def test_a_table_says_what_it_shows(format):
    result = saliency_result()
    text = render(result, format)
    for part in ("2 images", "modern protocol", "Max F", "Adaptive E", f"{result.scores()['max_f']:.4f}"):
        assert part in text


@pytest.mark.parametrize(
    ("format", "name", "shown"),
    [
        ("csv", '=HYPERLINK("x")', '"\'=HYPERLINK(""x"")"'),
        ("csv", "+SIFT", "'+SIFT"),
        ("markdown", "a|b_*c* <img> [d](e)", r"a\|b\_\*c\* \<img\> \[d\](e)"),
        ("latex", r"[a]_b & 5% \input{x}", r"{[}a{]}\_b \& 5\% \textbackslash{}input\{x\}"),
        ("table", "a\nb\x1b[31m\udcff", r"a\nb\x1b[31m\udcff"),
    ],
)
def test_names_stay_text(format, name, shown):
    assert shown in render(saliency_result(name), format)


def test_a_result_in_a_notebook():
    result = saliency_result("</script><script>")
    assert f"<td>{result.scores()['max_f']:.4f}</td>" in result._repr_html_()
    assert "<script" not in result._repr_html_()
    pytest.importorskip("pandas")
    assert result.to_pandas().to_dict("records") == result.records()


@pytest.mark.parametrize(("format", "sign"), [("table", "±"), ("markdown", "±"), ("latex", r"$\pm$")])
def test_a_mean_over_repeats_prints_with_its_deviation(format, sign):
    result = saliency_result()
    scores = [replace(score, details={"deviation": 0.0123}) for score in result.entry().scores]
    text = render(replace(result, entries=[replace(result.entry(), scores=scores)]), format)
    assert f"{result.scores()['mae']:.4f} {sign} 0.0123" in text
    assert "Deviation" not in text


def test_a_heading_is_escaped_too():
    meter = saliency.Meter(measures="j_and_f")
    meter.update(*sample())
    assert r"J\&F" in render(meter.result(), "latex")
