"""Plots, as SVG text."""

import io
from typing import TYPE_CHECKING

import numpy as np

from mastotherm.evaluation.result import Evaluation

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_ACCENT, _SICK, _HEALTHY, _MUTED = "#7a1f6b", "#d4541e", "#2a6f97", "#9a9aa3"


def roc(evaluation: Evaluation) -> str:
    from sklearn.metrics import roc_curve  # slow to import, and scoring does not need it

    patients, metrics = evaluation.patients, evaluation.metrics
    false_alarms, hits, _ = roc_curve(patients["label"], patients["probability"])
    axes = _axes("1 − specificity", "Sensitivity", evaluation)
    axes.plot((0, 1), (0, 1), color=_MUTED, linestyle=":", label="chance")
    axes.plot(
        false_alarms, hits, color=_ACCENT, linewidth=2, label=f"AUC {metrics['auc'].value:.3f}"
    )
    vote = (1 - metrics["specificity"].value, metrics["sensitivity"].value)
    axes.plot(*vote, "o", color=_SICK, label="the vote")
    axes.legend(loc="lower right", frameon=False)
    return _svg(axes)


def probabilities(evaluation: Evaluation) -> str:
    classes = [evaluation.patients.filter(label=label)["probability"] for label in (0, 1)]
    axes = _axes("Probability, out of fold", "Patients", evaluation)
    bins = np.linspace(0, 1, 11).tolist()
    axes.hist(classes, bins, color=(_HEALTHY, _SICK), label=["healthy", "sick"])
    axes.locator_params(axis="y", integer=True)
    axes.legend(frameon=False)
    return _svg(axes)


def _axes(across: str, up: str, evaluation: Evaluation) -> "Axes":
    from matplotlib.figure import Figure  # slow to import, and scoring does not need it

    axes = Figure(figsize=(4.4, 3.9), layout="constrained").add_subplot(xlabel=across, ylabel=up)
    axes.spines[["top", "right"]].set_visible(False)
    if evaluation.cohort.synthetic:
        axes.set_title("synthetic data", loc="right", color=_MUTED, fontsize=9)
    return axes


def _svg(axes: "Axes") -> str:
    from matplotlib import rc_context

    figure, text = axes.get_figure(root=True), io.StringIO()
    assert figure
    unsigned = dict.fromkeys(("Creator", "Date", "Format", "Type"))
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": axes.get_xlabel()}):
        figure.savefig(text, format="svg", metadata=unsigned, transparent=True)
    return text.getvalue()[text.getvalue().index("<svg") :]
