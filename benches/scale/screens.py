"""Changes, rankings, programmes, predictions and the report, on screens of counts."""

from functools import lru_cache, partial

import numpy as np
import pandas as pd
import permdag
import scipy.sparse as sp

from benches.scale.case import Case, command, screen

#: A quarter of the genes are perturbed, so the table of changes grows a hundredfold.
GENES = 150


def made(genes, seed):
    return screen(genes, seed, interventions=genes // 4, counts=True, programmes=3, hubs=True)


def annotated(genes, seed):
    import anndata

    simulated, names = made(genes, seed), np.array([*(f"G{k}" for k in range(genes)), "control"])
    cells = pd.DataFrame({"target": pd.Categorical(names[simulated.targets])}).rename(index=str)
    return anndata.AnnData(sp.csr_matrix(simulated.data), cells, pd.DataFrame(index=names[:-1]))


def dataset(genes, seed):
    return permdag.Dataset(annotated(genes, seed), "target")


def logged(genes, seed):
    return permdag.Dataset(annotated(genes, seed), "target", counts=False, transform="log1p")


@lru_cache(maxsize=2)
def _learned(genes, seed):
    return permdag.learn(dataset(genes, seed))


def fit(genes, seed):
    """Saved and loaded, so that it has nothing cached."""
    _learned(genes, seed).save("fit.permdag")
    return permdag.load("fit.permdag")


def changes(genes, seed):
    return permdag.observed_changes(dataset(genes, seed))


def with_anndata(genes, seed):
    return partial(fit(genes, seed).to_anndata, annotated(genes, seed))


def with_data(genes, seed):
    return partial(fit(genes, seed).to_html, "report.html", dataset(genes, seed))


def on(make, call):
    return lambda genes, seed: partial(call, make(genes, seed))


def on_files(line):
    def prepare(genes, seed):
        annotated(genes, seed).write_h5ad("screen.h5ad")
        _learned(genes, seed).save("fit.permdag")
        return command(*line.replace("DATA", "screen.h5ad --targets target").split())

    return prepare


QUADRATIC = {
    "observed_changes, counts": on(dataset, permdag.observed_changes),
    "observed_changes, ranks": on(logged, partial(permdag.observed_changes, test="rank")),
    "changes.significant": on(changes, lambda found: found.significant()),
    "changes.report": on(changes, lambda found: found.report()),
    "changes.summary": on(changes, lambda found: found.summary()),
    "changes.to_csv": on(changes, lambda found: found.to_csv("changes.csv")),
    "changes.volcano": on(changes, lambda found: found.volcano(found.causes[0], save="v.png")),
    "learn, counts": on(dataset, permdag.learn),
    "predict_changes, all": on(fit, lambda f: permdag.predict_changes(f, list(f.variables))),
    "Fit.to_html": with_data,
    "permdag changes": on_files("changes DATA --out changes.csv --report report.csv"),
    "permdag report": on_files("report DATA --fit fit.permdag --no-validate --out report.html"),
}
LINEAR = {
    "predict_changes, one": on(fit, lambda f: permdag.predict_changes(f, "G1")),
    "Fit.ranking": on(fit, lambda f: f.ranking().to_frame()),
    "Fit.programmes": on(fit, lambda f: f.programmes.to_frame()),
    "Fit.report": on(fit, lambda f: f.report().to_frame()),
    "Fit.summary": on(fit, lambda f: f.summary()),
    "Fit.to_anndata": with_anndata,
    "next_targets, network": on(fit, permdag.next_targets),
    "permdag predict": on_files("predict fit.permdag G1 G2,G3 --out predicted.csv"),
    "permdag export": on_files("export fit.permdag --out edges.csv --programmes programmes.csv"),
    "permdag plot": on_files("plot fit.permdag graph.png"),
}
CASES = [
    *(Case(name, prepare, GENES, needed=100) for name, prepare in QUADRATIC.items()),
    *(Case(name, prepare, GENES) for name, prepare in LINEAR.items()),
]
