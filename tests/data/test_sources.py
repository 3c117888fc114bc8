import pickle

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
import scipy.sparse as sp
from permdag import Dataset, InputError
from permdag._io.readers import arrays
from permdag._util import cgroups, matrix, memory, run
from support.screens import GENES, assert_same, counts, frame, meanings, values

FRAME = frame()
X, LABELS = FRAME[GENES].to_numpy(), FRAME["target"].tolist()
PLAIN = Dataset(X, LABELS, names=GENES)


@pytest.fixture(autouse=True)
def small_blocks(monkeypatch):
    monkeypatch.setattr(matrix, "BLOCK", 256)
    monkeypatch.setattr(arrays, "_LAZY_BLOCK", 250)


@pytest.mark.parametrize(
    "convert",
    [
        np.asfortranarray,
        np.ndarray.tolist,
        np.ma.masked_invalid,
        lambda x: x.astype(">f8"),
        lambda x: x.astype(object),
        *(sp.csr_matrix, sp.csc_array, sp.coo_array, sp.lil_matrix),
    ],
)
@pytest.mark.parametrize("genes", [None, ["D", "A"]])
def test_every_kind_of_matrix_gives_the_same_data(convert, genes):
    data = Dataset(convert(X), LABELS, names=GENES, genes=genes)
    assert meanings(data) == meanings(PLAIN)
    np.testing.assert_array_equal(values(data), FRAME[genes or GENES])


def test_every_kind_of_dataframe_gives_the_same_data(tmp_path):
    FRAME.set_axis([f"c{k}" for k in FRAME.index]).to_parquet(tmp_path / "t.parquet")
    sparse = FRAME.astype(dict.fromkeys(GENES, pd.SparseDtype(float, 0)))
    typed = FRAME.convert_dtypes().astype({"target": "category"})
    for table in (FRAME, typed, sparse, pa.table(FRAME), tmp_path / "t.parquet"):
        assert_same(Dataset(table, "target"), PLAIN)
    assert_same(Dataset(FRAME, FRAME["target"]), PLAIN)
    assert_same(Dataset([FRAME[:50], pa.table(FRAME[50:])], "target"), PLAIN)
    polars = pytest.importorskip("polars").from_pandas(typed)
    assert_same(Dataset(polars, "target"), PLAIN)
    listed = polars.with_columns(polars["target"].cast(str).str.split("+"))
    assert_same(Dataset(listed, "target", genes=set(GENES)), PLAIN)
    assert_same(Dataset(polars.lazy(), polars["target"]), PLAIN)


def test_arrays_maps_and_csr_are_borrowed(tmp_path):
    np.save(tmp_path / "x.npy", X)
    assert isinstance(Dataset(tmp_path / "x.npy")._held.table, np.memmap)
    for table in (X, X[::2, ::-1], sp.csr_array(X)):
        assert Dataset(table)._held.table is table


def test_a_table_changed_in_place_is_noticed():
    table = X.copy()
    data = Dataset(table)
    table[:, 2] *= 2
    with pytest.raises(InputError, match="changed"):
        values(data)


def test_repeated_sparse_entries_are_summed_in_a_copy():
    table = sp.csr_array(([0.5, 1.0, 2.0], [1, 0, 1], [0, 3, 3, 3, 3]), shape=(4, 2))
    assert values(Dataset(table))[0].tolist() == [1, 2.5]
    assert table.indices.tolist() == [1, 0, 1]


@pytest.mark.parametrize("convert", [np.asarray, sp.csr_array])
def test_a_table_too_big_for_memory_moves_to_disk(convert, monkeypatch):
    monkeypatch.setattr(memory, "SMALL", 0)
    monkeypatch.setattr(memory, "available", lambda: 2000)
    data = Dataset(convert(X), transform="log")
    table = data._held.table
    assert isinstance(table.data if sp.issparse(table) else table, np.memmap)
    np.testing.assert_allclose(values(pickle.loads(pickle.dumps(data))), np.log(X))


def test_memory_limits_of_enclosing_control_groups_count(tmp_path):
    for folder, limit in {"job": "5000", "job/step": "max"}.items():
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "memory.max").write_text(limit)
        (tmp_path / folder / "memory.stat").write_text("anon 1000\nfile 3000\n")
    (tmp_path / "own").write_text("0::/job/step\n")
    assert memory._cgroup_headroom(tmp_path, tmp_path / "own") == 4000


@pytest.mark.parametrize(
    ("group", "files"),
    [
        ("0::/job/step", {"job/cpu.max": "150000 100000", "job/step/cpu.max": "max 100000"}),
        ("3:cpu,cpuacct:/", {"cpu/cpu.cfs_quota_us": "75000", "cpu/cpu.cfs_period_us": "50000"}),
    ],
)
def test_the_default_threads_keep_to_a_cpu_quota(group, files, tmp_path, monkeypatch):
    for name, text in (files | {"own": group}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text + "\n")
    assert cgroups.cpu_quota(tmp_path, tmp_path / "own") == 1.5
    monkeypatch.setattr(cgroups, "cpu_quota", lambda: 0.5)
    assert run.default_threads() == 1


def test_take_keeps_the_table_and_recounts():
    half = PLAIN.take(np.arange(120) < 60)
    assert [regime.rows for regime in half.regimes] == [30, 15, 15]
    assert half._held.table is X
    with pytest.raises(InputError, match="repeat"):
        PLAIN.take([0, 1, 2, 3, 3])


@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        (X[:, 0], {}, "rows .cells. and columns"),
        (X[:3], {}, "Too few rows"),
        (X[:0], {}, "empty"),
        (X + 1j, {}, "real numbers"),
        ({"a": 1}, {}, "Cannot read this dict"),
        ("absent.csv", {}, "no file absent.csv"),
        (X, {"targets": LABELS[1:]}, "119 entries, but the table has 120"),
        (X, {"targets": "target"}, "no such annotations"),
        (X, {"names": ["A"]}, "1 names for 4"),
        (X, {"control": -1}, "needs targets"),
        (X, {"layer": "counts"}, "AnnData only"),
        (FRAME, {}, "'target' holds labels"),
        (FRAME, {"targets": "tagret"}, "nearest are 'target'"),
        (FRAME, {"targets": "target", "genes": ["A", "E"]}, "no variable 'E'"),
        (FRAME.assign(B=["<0.1", *X[1:, 1]]), {"targets": "target"}, "'B' has '<0.1' in row 0"),
        (PLAIN, {"transform": "log"}, "already made"),
    ],
)
def test_bad_tables_are_named(table, options, message):
    with pytest.raises(InputError, match=message):
        Dataset(table, **options)


@pytest.fixture
def adata():
    anndata = pytest.importorskip("anndata")
    obs = pd.DataFrame({"gene": LABELS}, index=[f"cell{k}" for k in range(120)])
    var = pd.DataFrame(
        {"symbol": [*GENES, "E", "E"], "variable": [True, False, True, False, False, True]},
        index=[f"ENSG{k:011}.2" for k in range(6)],
    )
    return anndata.AnnData(counts(), obs, var, layers={"scaled": counts() / 3})


@pytest.mark.parametrize("convert", [np.asarray, sp.csr_matrix, sp.csc_matrix])
@pytest.mark.filterwarnings("ignore")
def test_anndata_is_read_alike_wherever_it_is(adata, convert, tmp_path):
    import anndata

    adata.X = convert(adata.X)
    adata.write_h5ad(tmp_path / "a.h5ad")
    adata.write_zarr(tmp_path / "a.zarr")
    backed = anndata.read_h5ad(tmp_path / "a.h5ad", backed="r")
    names = [*GENES, "other", "E (ENSG00000000005.2)"]
    expected = Dataset(
        counts()[:, [0, 2, 5]], LABELS, names=names[:3:2] + names[5:], depth=counts().sum(axis=1)
    )
    for table in (adata, adata[:], backed, tmp_path / "a.h5ad", str(tmp_path / "a.zarr")):
        assert_same(Dataset(table, "gene", gene_symbols="symbol", genes="variable"), expected)
        scaled = Dataset(table, "gene", gene_symbols="symbol", layer="scaled")
        np.testing.assert_array_equal(values(scaled), counts() / 3)


def test_symbols_and_identifiers_both_name_a_gene(adata):
    with pytest.raises(InputError, match="gene_symbols='symbol'"):
        Dataset(adata, "gene")
    data = Dataset(adata, ["NT", "ENSG00000000001", "B"] * 40, gene_symbols="symbol")
    assert [regime.targets for regime in data.regimes] == [(), (1,)]
    with pytest.raises(InputError, match="Choose from X, scaled"):
        Dataset(adata, layer="counts")


def test_a_series_in_another_order_is_refused():
    table = frame()
    shuffled = table.sample(frac=1, random_state=0)
    for option, column in (("targets", "target"), ("covariates", "A"), ("depth", "A")):
        with pytest.raises(InputError, match=f"{option} has the table's index in another order"):
            Dataset(table[["B", "C"]].round(), counts=True, **{option: shuffled[column]})


def test_genes_may_be_marked_with_ones():
    assert Dataset(frame(), "target", genes=[1, 0, 1, 1]).names == ("A", "C", "D")


def test_parquet_is_read_in_strips(tmp_path, monkeypatch):
    frame().to_parquet(tmp_path / "table.parquet", row_group_size=50)
    monkeypatch.setattr("permdag._io.readers.parquet._STRIP", 360)
    assert_same(Dataset(tmp_path / "table.parquet", "target"), Dataset(frame(), "target"))


def test_a_sparse_file_may_hold_the_depth(tmp_path):
    anndata = pytest.importorskip("anndata")
    cells = anndata.AnnData(sp.csr_matrix(counts()))
    cells.obs["total"] = 100 + np.arange(120) % 7
    cells.write_h5ad(tmp_path / "cells.h5ad")
    assert_same(Dataset(tmp_path / "cells.h5ad", depth="total"), Dataset(cells, depth="total"))


@pytest.mark.parametrize("genes", [["A", "C"], [True, False, True]])
def test_row_numbers_are_no_part_of_a_cells_depth(tmp_path, genes):
    table = pd.DataFrame(np.random.default_rng(0).poisson(5, (60, 3)), columns=list("ABC"))
    table.assign(cell=range(1, 61), target="control").to_csv(tmp_path / "screen.csv")
    plain = Dataset(table, genes=genes, counts=True)
    assert_same(Dataset(tmp_path / "screen.csv", "target", genes=genes, counts=True), plain)


def test_all_genes_that_are_missing_are_named():
    with pytest.raises(InputError, match=r"2 names in genes= are not variables: x, y\."):
        Dataset(X, LABELS, names=GENES, genes=["x", GENES[0], "y"])


def test_normalised_anndata_draws_a_warning():
    data = pytest.importorskip("anndata").AnnData(np.log1p(np.abs(X)))
    with pytest.warns(UserWarning, match="not raw counts.*layer="):
        Dataset(data)


@pytest.mark.parametrize("density", [0.02, 0.5, 1])
def test_adjacent_sparse_columns_equal_dense_ones(density):
    rng = np.random.default_rng(0)
    table = rng.normal(size=(200, 20)) * (rng.random((200, 20)) < density)
    data = Dataset(sp.csr_array(table), counts=False)
    for columns in range(20), range(1), range(19, 20), range(3, 9):
        assert np.array_equal(data.columns(list(columns)), table[:, columns])
