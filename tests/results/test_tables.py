import os
import pickle

import numpy as np
import pandas as pd
import pytest
from permdag import InputError, learn, simulate
from permdag._io.files import atomic
from permdag._util.tables import Table

TABLE = Table({"gene": ["=1+1", "<b>", 'a,"b"', "é"], "weight": np.array([-0.1, 2, 1e-30, 1 / 3])})


@pytest.mark.parametrize("name", ["t.csv", "t.tsv", "t.csv.gz"])
def test_csv_keeps_numbers_exact_and_formulas_as_text(name, tmp_path):
    TABLE.to_csv(tmp_path / name)
    read = pd.read_csv(tmp_path / name, sep="\t" if "tsv" in name else ",", dtype=str)
    assert read["gene"].tolist() == ["'=1+1", "<b>", 'a,"b"', "é"]
    assert list(map(float, read["weight"])) == TABLE.columns["weight"].tolist()


def test_printing_is_short_and_escaped():
    assert "&lt;b&gt;" in TABLE.html()
    assert TABLE.text(1).splitlines() == ["gene  weight", "=1+1    -0.1", "... and 3 more"]
    assert "\x1b" not in Table({"gene": ["\x1b[2J"]}).text()


def test_dataframes_of_each_library():
    assert TABLE.to_frame().equals(TABLE.to_frame("pyarrow").to_pandas())
    assert Table({"gene": [1, "a"]}).to_frame("pyarrow")["gene"].to_pylist() == ["1", "a"]


def test_a_failed_write_leaves_the_old_file(tmp_path):
    (path := tmp_path / "old").write_text("old")
    with pytest.raises(KeyboardInterrupt), atomic(path) as file:
        file.write("new")
        raise KeyboardInterrupt
    assert path.read_text() == "old"
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.skipif(os.name != "posix", reason="needs modes and links")
def test_writing_keeps_links_and_permissions(tmp_path):
    (path := tmp_path / "old").touch(0o600)
    (link := tmp_path / "link").symlink_to(path)
    with atomic(link) as file:
        file.write("new")
    assert (path.read_text(), path.stat().st_mode & 0o777) == ("new", 0o600)


def test_a_missing_folder_is_named(tmp_path):
    with pytest.raises(InputError, match="no folder"):
        TABLE.to_csv(tmp_path / "absent" / "t.csv")


def test_tables_and_results_index_like_dataframes():
    assert TABLE[TABLE["weight"] > 1]["gene"].tolist() == ["<b>"]
    assert TABLE.set_index("gene").loc["é", "weight"] == TABLE.weight.iloc[3] == 1 / 3
    assert list(TABLE) == ["gene", "weight"] and TABLE.shape == (4, 2)
    assert pickle.loads(pickle.dumps(TABLE)).head(1).equals(TABLE[:1])
    fit = learn(simulate(6).dataset())
    assert fit[["source", "weight"]].equals(fit.to_frame()[["source", "weight"]])
    with pytest.raises(TypeError, match="to_frame"):
        list(fit)


def test_a_long_table_is_written_like_a_short_one(tmp_path, monkeypatch):
    names = ["=1+1", 'a,"b"', "x\ry", None, 7]
    table = Table(
        {"name": names, "z": np.array([0.1, np.nan, np.inf, 1e-300, 2]), "on": [True] * 5}
    )
    table.to_csv(tmp_path / "short.csv")
    monkeypatch.setattr("permdag._util.tables._BLOCK_CELLS", 2)
    monkeypatch.setattr("permdag._util.tables._LEAST_ROWS", 2)
    table.to_csv(tmp_path / "long.csv")
    short, long = (pd.read_csv(tmp_path / name) for name in ("short.csv", "long.csv"))
    pd.testing.assert_frame_equal(long, short)
    assert long.name[0] == "'=1+1"
