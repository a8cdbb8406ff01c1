import pytest

from edge.calibration.lab import read_sieve_results
from edge.errors import ConfigError


def read(tmp_path, text, encoding="utf-8"):
    path = tmp_path / "lab.csv"
    path.write_bytes(text.encode(encoding))
    return read_sieve_results(path)


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("Sieve (mm),Passing (%)\n31.5,20.5\n250,60\n1000,100\n", "utf-8"),
        ("sieve_mm,passing\n1000,1\n250,0.6\n31.5,0.205", "utf-8-sig"),
        (
            "Sieve analysis, dp-014;\r\n;\r\nSIEVE MM;PASSING %\r\n1.000;100\r\n\r\n250;60,0\r\n"
            "31,5;20,5\r\nPan;0\r\n;\r\n",
            "cp1252",
        ),
        ("Size;Passing\n(cm);(%)\n3,15;20,5\n25;60\n100;100\n", "utf-8"),
        ('Size,% finer\n"1,000",100%\n250 mm, 60%\n31.5,20.5%\n', "utf-8"),
        ("Size (µm)\tPassing\n31500\t20.5\n250000\t60\n1000000\t100\n", "utf-16"),
        ("Size (µm);Passing\n31500;20,5\n250000;60\n1000000;100\n", "cp1252"),
        (
            "Size [cm];Retained (kg);Passing\n100;0;100\n25;40;60\n3,15;39,5;20,5\nTotal;100;\n",
            "ascii",
        ),
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(tmp_path, text, encoding):
    (curve,) = read(tmp_path, text, encoding).values()
    assert curve.size == pytest.approx([31.5, 250, 1000])
    assert curve.share == pytest.approx([0.205, 0.6, 1])


@pytest.mark.parametrize(
    "text",
    [
        "Sieve;A;B\n10;20;30\n50;-;55\n100;90;95\n",
        "Sample;Sieve;Passing\nA;10;20\n;100;90\nB;10;30\nB;50;55\nB;100;95\n",
    ],
)
def test_samples_stand_side_by_side_or_under_one_another(tmp_path, text):
    shares = {name: curve.share.tolist() for name, curve in read(tmp_path, text).items()}
    assert shares == {"A": [0.2, 0.9], "B": [0.3, 0.55, 0.95]}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "no header"),
        ("10;20\n100;90\n", "no header"),
        ("Sieve;Retained %\n10;80\n100;10\n", "no column gives"),
        ("Sieve;A\n10;80\n100;10\n", "lines 2 and 3.*not retained"),
        ("Sieve;A\n10;20\n10;30\n", "two results"),
        ("Sieve;A\n10;20\n100;190\n", "line 3.*more than 100%"),
        ("Sieve;A\n10;20\n100;9O\n", "line 3: '9O' is not a number"),
        ("Sieve;A\n10;20\n1.000;90\n", "line 3.*thousands or decimals"),
        ("Sieve,A\n10,20\n31,5,60\n", "line 3 has more cells"),
        ("Sieve;A\n#REF!;20\n100;90\n", "line 2: '#REF!' is not a number"),
        ("Sieve;A;a\n10;20;20\n", "same name"),
        ("Sieve (mesh);A\n10;20\n", "mesh numbers"),
        pytest.param("x" * 1_000_001, "over 1 MB", id="huge"),
    ],
)
def test_a_doubtful_table_is_refused_with_the_cause(tmp_path, text, cause):
    with pytest.raises(ConfigError, match=cause):
        read(tmp_path, text)
