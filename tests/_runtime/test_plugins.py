import pytest

from visgauge._runtime.plugins import named_methods


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("sift, ours=net:run,", [("", "sift"), ("ours", "net:run")]),
        ("ck/epoch=3.onnx", [("", "ck/epoch=3.onnx")]),
        ("Ours=ck/epoch=3.onnx,FT", [("Ours", "ck/epoch=3.onnx"), ("", "FT")]),
        ("FT,ck/lr=1,b=2/net.py:run,x=LC", [("", "FT"), ("", "ck/lr=1,b=2/net.py:run"), ("x", "LC")]),
        ("Ours=ck/lr=1,b=2,ck/lr=1,b=2", [("Ours", "ck/lr=1,b=2"), ("", "ck/lr=1,b=2")]),
        ("FT,x=ck", [("", "FT"), ("x", "ck")]),
    ],
)
def test_a_path_that_exists_is_never_split(tmp_path, monkeypatch, text, expected):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "ck/lr=1,b=2").mkdir(parents=True)
    (tmp_path / "ck/lr=1,b=2/net.py").touch()
    (tmp_path / "ck/epoch=3.onnx").touch()
    assert named_methods(text) == named_methods([text]) == expected
