import pytest

from tests.report.samples import five
from visgauge import InputError, write_report


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    five().save((folder := tmp_path_factory.mktemp("paper")) / "run")
    return folder


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("qouted = []", "Unknown key 'qouted'. Did you mean 'quoted'"),
        ("[tables.main]\nmesures = []", r"\[tables.main\]: Unknown key 'mesures'. Did you mean 'measures'"),
        ("[tables.main]\nmeasures = ['maxf']", "Did you mean 'max_f'"),
        ("[tables.main]\nmeasures = ['mean_dice']", "no run has mean_dice"),
        ("[tables.main]\nmeasures = ['polyp']", "no run has mean_dice"),
        ("[tables.main]\nmeasures = []", r"\[tables.main\].*length >= 1"),
        ("[tables.main]\nmethods = ['Amulett']", "Did you mean 'Amulet'"),
        ("[tables.main]\nmethods = ['DSS', 'DSS']", "named twice"),
        ("[tables.main]\ndatasets = ['ECCSD']", "Did you mean 'ECSSD'"),
        ("[tables.main]\nsubsets = ['easy']", "Unknown subset 'easy'"),
        ("[tables.main]\ndecimals = '3'", r"\[tables.main\].*decimals"),
        ("[tables.main]\nkind = 'rank'", "Did you mean 'ranks'"),
        ("[tables.'../main']", "only letters"),
        ("[tables.main]\n[tables.Main]", "letter case"),
        ("[figures.a]\nkind = 'rock'", "Did you mean 'roc'"),
        ("[figures.a]", "needs a kind"),
        ("[figures.pr]\ny_range = [1, 0.5]", "from low to high"),
        ("[figures.pr]\ny_range = [0, inf]", "y_range"),
        ("[methods.DSS]\nlatex = 'D~\\cite{d'", "brace without its partner"),
        ("[methods.Ours]", "Did you mean 'ours'"),
        ("[methods.Ours]\nseeds = ['ours', 'DS']", "Did you mean 'DSS'"),
        ("[methods.DSS]\nseeds = ['ours', 'Amulet']", "not among its seeds"),
        ("[methods.X]\nseeds = ['ours', 'ours']", "named twice"),
        ('[methods.DSS]\nlatex = "\\textbf{D}"', "single quotes"),
        ('[methods.DSS]\nlatex = "D~\\cite{d}"', "single quotes"),
        ("[datasets.DUTS]", "Did you mean 'DUTS-TE'"),
        ("[measures.sm]", "Unknown measure"),
    ],
)
def test_a_slip_is_an_error_that_says_where(folder, tmp_path, text, message):
    (folder / "paper.toml").write_text(f'runs = ["run"]\n{text}')
    with pytest.raises(InputError, match=message):
        write_report(folder / "paper.toml", tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_a_run_is_a_folder(tmp_path):
    with pytest.raises(InputError, match="folders in quotes, not 3"):
        write_report({"runs": [3]}, tmp_path)


def test_paths_are_relative_to_the_file_which_may_come_from_windows(folder, tmp_path, monkeypatch):
    (folder / "windows.toml").write_bytes('\ufeffruns = ["run"]\r\n[tables.main]\r\ncaption = "Café"\r\n'.encode())
    monkeypatch.chdir(tmp_path)
    write_report(folder / "windows.toml", "out")
    assert "Café" in (tmp_path / "out/main.md").read_text("utf-8")


def test_with_several_benchmarks_a_table_is_of_the_one_that_fits(root, tmp_path):
    runs = [root / "run", root / "patches"]
    write_report({"runs": runs, "tables": {"a": {"measures": ["matching_map"]}}, "figures": {"tasks": {}}}, tmp_path)
    assert "Matching mAP" in (tmp_path / "a.md").read_text()
    with pytest.raises(InputError, match="benchmark = one of 'saliency', 'hpatches'"):
        write_report({"runs": runs, "tables": {"a": {}}}, tmp_path)
