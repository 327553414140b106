import pytest

from visgauge import InputError
from visgauge._files.spreadsheets import read_rows


def read(tmp_path, content):
    (tmp_path / "a.csv").write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_rows(tmp_path / "a.csv", ["image", "label"], ["dataset"])


@pytest.mark.parametrize(
    "text",
    [
        "image,label\n01,big\n2,café",
        '\ufeff"Image";"Label";\r\n01;big;\r\n;;\r\n2;cafe\u0301;\r\n',
        "My labels\n\nlabel\tremark\timage\nbig\tx\t01\nlabel\tremark\timage\ncafé\t\t2\n",
        'image, "label"\r01, "big"\r 2 , café \r',
    ],
)
def test_files_as_people_save_them_read_alike(tmp_path, text):
    assert [row.cells for row in read(tmp_path, text)] == [
        {"image": "01", "label": "big", "dataset": ""},
        {"image": "2", "label": "café", "dataset": ""},
    ]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("01,big\n", "needs a header line that names the columns image, label"),
        ("image,label\n", "no rows"),
        ("title\nimage,label\n1,big\n2,big,small\n", "line 4 has more cells"),
        ("image,label,label\n1,a,b\n", "two columns named label"),
        ("image,label,datasets\n1,a,b\n", "Did you mean 'dataset'"),
        ('image,label\n1,"big\n2,small\n', "quotation mark"),
        ("image,label\n1,big".encode("utf-16"), "not UTF-8"),
    ],
)
def test_what_is_ambiguous_is_refused(tmp_path, content, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, content)
