"""Going back from a fit to its data and its options, to learn again in the same way."""

from typing import Any

import numpy as np

from permdag._util.run import running
from permdag.data import Dataset
from permdag.errors import InputError
from permdag.model.fit import Fit


def check_same(fit: Fit, data: Dataset, threads: int | None = None) -> None:
    """Refuse other data than the fit's. A forgotten option would mix two analyses."""
    if data.names != fit.variables:
        differing = "variables"
    elif {regime.label for regime in data.regimes[1:]} != set(fit.targets):
        differing = "interventions"
    elif (np.abs(_control_means(data, threads) - fit.means) > 1e-4 * np.sqrt(fit.variances)).any():
        differing = "values"
    else:
        return
    raise InputError(
        f"The {differing} in these data are not those that the fit was learned from. Give the "
        "table with the same options as for learning."
    )


def _control_means(data: Dataset, threads: int | None) -> np.ndarray:
    with running(threads) as run:
        # A Dataset of its own, so that moments which are formed here are freed again.
        moments = (data if data.has_moments else Dataset(data)).core_within([], run)
        return np.asarray(moments.mean_over([0], run) if data.regimes[0].rows else moments.mean)


def options_of(fit: Fit) -> dict[str, Any]:
    """The fit's options for `learn`, but the seed. Prior knowledge is saved by position."""

    def labelled(positions: Any) -> Any:
        return (
            fit.variables[positions] if isinstance(positions, int) else [*map(labelled, positions)]
        )

    settings = {name: value for name, value in fit.settings.items() if name != "seed"}
    for name in settings.keys() & {"forbidden", "required", "tiers", "regulators"}:
        settings[name] = labelled(settings[name])
    return settings | {"method": fit.method}
