"""The plots of an evaluation and of a comparison, as SVG text by name."""

import itertools
import textwrap
from collections.abc import Mapping, Sequence
from functools import partial

import numpy as np
import polars as pl
lazy from matplotlib.axes import Axes

from mastotherm.core.errors import count
from mastotherm.evaluation.assessment import Assessment
from mastotherm.evaluation.comparison import Comparison
from mastotherm.evaluation.result import Evaluation
from mastotherm.models.classifiers.trees import Branch
from mastotherm.models.patients import Patient
from mastotherm.report import wording
from mastotherm.report.drawing import (
    ACCENT,
    COLUMN,
    FAINT,
    HEALTHY,
    INK,
    MUTED,
    PAGE,
    SICK,
    label,
    svg,
)
from mastotherm.report.glossary import describe_column
from mastotherm.report.tables import Tables

Styles = Mapping[str, tuple[str, str]]  # the legend and the colour of each column of estimates

_MAX_COVARIATES = 12
_MAX_PERIODS = 40
_CLASSES = {0: HEALTHY, 1: SICK}


def assessment_figures(evaluation: Assessment, tables: Tables) -> dict[str, str]:
    """Draw the plots that any scores have, and return their SVG text by name."""
    render = partial(svg, synthetic=evaluation.cohort.synthetic)
    figures = {
        "roc": render(partial(_roc, tables["roc"], evaluation)),
        "scores": render(partial(_scores, evaluation.patients)),
        "calibration": render(partial(_calibration, tables["calibration"])),
        "decision": render(partial(_decision, tables["decision"])),
    }
    if len(tests := tables["audit"].head(_MAX_COVARIATES)):
        figures["audit"] = render(partial(_audit, tests, evaluation.metrics["auc"].value))
    if dated := [patient for patient in evaluation.held_out.patients if patient.date]:
        figures["dates"] = render(partial(_dates, dated))
    return figures


def tree_figures(evaluation: Evaluation) -> dict[str, str]:
    """Draw each view group's decision tree, if the method is one."""
    render = partial(svg, synthetic=evaluation.cohort.synthetic)
    return {
        tree_name(group): render(partial(_tree, tree), size=(PAGE, 0.7 + 0.5 * _leaves(tree)))
        for group, tree in evaluation.trees.items()
    }


def tree_name(group: str) -> str:
    """Return the name of the plot of a view group's decision tree."""
    return f"tree-{group.replace(' ', '-')}"


def comparison_figures(comparison: Comparison) -> dict[str, str]:
    """Draw a comparison's plots, and return their SVG text by name."""
    table = comparison.table
    synthetic = comparison.evaluations[0].cohort.synthetic
    render = partial(svg, synthetic=synthetic, size=(COLUMN, 1 + 0.28 * len(table)))
    return {
        "auc": render(partial(_aucs, table, comparison.matched_on)),
        "gain": render(partial(_gains, table)),
        "time": render(partial(_durations, table)),
    }


def _roc(curve: pl.DataFrame, result: Assessment, axes: Axes) -> None:
    false_positives, true_positives = 1 - curve["specificity"], curve["sensitivity"]
    axes.fill_between(false_positives, true_positives, color=ACCENT, alpha=0.07, linewidth=0)
    axes.plot(false_positives, true_positives, color=ACCENT, linewidth=2, label="the model")
    if not result.held_out.within:  # no one threshold would then lie on the curve
        rates = [result.patients.filter(label=n)["decision"].to_numpy().mean() for n in _CLASSES]
        axes.plot(*rates, "o", color=SICK, markeredgecolor="white", ms=7, label="its decisions")
    _unit_square(axes, "1 − specificity", "Sensitivity", diagonal="chance")
    axes.legend(loc="lower right")


def _calibration(curve: pl.DataFrame, axes: Axes) -> None:
    axes.vlines(curve["predicted"], curve["low"], curve["high"], color=ACCENT, alpha=0.35, lw=2)
    axes.plot(curve["predicted"], curve["observed"], "o-", color=ACCENT, label="the model")
    _unit_square(axes, "Mean score", "Share who are sick", diagonal="perfect")
    axes.legend(loc="upper left")


def _unit_square(axes: Axes, across: str, up: str, *, diagonal: str) -> None:
    axes.plot((0, 1), (0, 1), ":", color=MUTED, linewidth=1, label=diagonal)
    axes.set(xlabel=across, ylabel=up, xlim=(-0.02, 1.02), ylim=(-0.02, 1.02))


def _decision(curve: pl.DataFrame, axes: Axes) -> None:
    at = curve["threshold"]
    axes.fill_between(at, curve["low"], curve["high"], color=ACCENT, alpha=0.12, linewidth=0)
    axes.plot(at, curve["net_benefit"], color=ACCENT, linewidth=2, label="refer by the model")
    axes.plot(at, curve["refer_all"], "--", color=MUTED, linewidth=1, label="refer all")
    axes.axhline(0, color=MUTED, linestyle=":", linewidth=1, label="refer none")
    top = 1.25 * max(0.05, *curve["high"], *curve["refer_all"])
    axes.set(xlabel="Threshold", ylabel="Net benefit", xlim=(0, 1), ylim=(-top / 6, top))
    axes.legend(loc="upper right")


def _scores(patients: pl.DataFrame, axes: Axes) -> None:
    classes = [patients.filter(label=each)["probability"].to_list() for each in _CLASSES]
    _mirrored_histogram(axes, classes, np.linspace(0, 1, 21).tolist())
    axes.set(xlabel="Held-out score", xlim=(0, 1))


def _dates(patients: Sequence[Patient], axes: Axes) -> None:
    """Draw exam dates in whole months or more, so that no patient's own date shows."""
    months = [
        [12 * p.date.year + p.date.month - 1 for p in patients if p.date and p.label == each]
        for each in _CLASSES
    ]
    first, end = min(months[0] + months[1]), max(months[0] + months[1]) + 1
    period = _round_months((end - first) / _MAX_PERIODS)
    edges = range(first - first % period, end + period, period)
    _mirrored_histogram(axes, months, edges)
    step = _round_months((edges[-1] - edges[0]) / 5)
    ticks = [month for month in range(edges[0], edges[-1] + 1) if month % step == 0]
    axes.set_xticks(ticks, [f"{t // 12}" + f"-{t % 12 + 1:02}" * (step < 12) for t in ticks])
    axes.set_xlabel(f"Date of the exam, in bars of {count(period, 'month')}")


def _round_months(least: float) -> int:
    return next((n for n in (1, 2, 3, 6) if n >= least), 12 * int(np.ceil(least / 12)))


def _mirrored_histogram(
    axes: Axes, classes: Sequence[Sequence[float]], edges: Sequence[float]
) -> None:
    """Draw the sick above the axis and the healthy below, so that neither hides the other."""
    for each, sign in ((1, 1), (0, -1)):
        heights = sign * np.histogram(classes[each], edges)[0]
        axes.stairs(heights, edges, fill=True, color=_CLASSES[each], label=wording.LABELS[each])
    axes.axhline(0, color=INK, linewidth=0.6)
    axes.locator_params(axis="y", integer=True, nbins=8, min_n_ticks=5)
    axes.yaxis.set_major_formatter(lambda patients, _: f"{abs(patients):.0f}")
    axes.set_ylabel("Patients")
    axes.figure.legend(loc="outside lower center", ncols=2)


def _audit(tests: pl.DataFrame, headline: float, axes: Axes) -> None:
    axes.axvline(headline, color=ACCENT, linestyle="--", linewidth=1, label="headline")
    series = {"auc": ("it alone", SICK), "matched_auc": ("the model, matched on it", ACCENT)}
    _auc_intervals(axes, tests, "covariate", series)


def _aucs(table: pl.DataFrame, matched_on: str | None, axes: Axes) -> None:
    matched = f"matched on {label(matched_on or '')}"
    series = {"auc": ("all patients", MUTED), "matched_auc": (matched, ACCENT)}
    _auc_intervals(axes, table, "method", series)


def _auc_intervals(axes: Axes, table: pl.DataFrame, names: str, series: Styles) -> None:
    _intervals(axes, table, names, series, reference=0.5)
    axes.set(xlabel="AUC (0.5 is chance)", xlim=(min(0.4, axes.get_xlim()[0]), 1.01))
    axes.figure.legend(loc="outside lower center", ncols=3, columnspacing=1, handletextpad=0.4)


def _gains(table: pl.DataFrame, axes: Axes) -> None:
    _intervals(axes, table, "method", {"auc_gain": ("gain", ACCENT)}, reference=0)
    axes.locator_params(axis="x", nbins=5)
    axes.set_xlabel(f"Gain in AUC over {label(table['method'][0])}")


def _durations(table: pl.DataFrame, axes: Axes) -> None:
    bars = axes.barh(range(len(table)), table["seconds"], 0.55, color=ACCENT)
    axes.bar_label(bars, fmt="%.1f s", padding=3, fontsize=7)
    axes.margins(x=0.18)
    axes.set_xlabel("Seconds for one repeat, on one core")
    _name_rows(axes, table["method"])


def _intervals(
    axes: Axes, table: pl.DataFrame, names: str, series: Styles, *, reference: float
) -> None:
    """Draw a forest plot."""
    shown = [column for column in series if table[column].count()]
    for number, column in enumerate(shown):
        known, (legend, colour) = table.with_row_index().drop_nulls(column), series[column]
        rows = known["index"].to_numpy() + 0.32 * (number - (len(shown) - 1) / 2)
        axes.hlines(rows, known[f"{column}_low"], known[f"{column}_high"], colour, linewidth=1.5)
        axes.plot(known[column], rows, "so"[number], color=colour, markersize=3.5, label=legend)
    for row in range(0, len(table), 2):
        axes.axhspan(row - 0.5, row + 0.5, color=FAINT, alpha=0.35, linewidth=0, zorder=0)
    axes.axvline(reference, color=MUTED, linestyle=":", linewidth=1)
    _name_rows(axes, table[names])


def _name_rows(axes: Axes, names: pl.Series) -> None:
    axes.set_yticks(range(len(names)), list(map(label, names)), color=INK, fontsize=7)
    axes.set_ylim(len(names) - 0.5, -0.5)
    axes.tick_params(axis="y", length=0)
    axes.spines["left"].set_visible(False)


def _tree(root: Branch, axes: Axes) -> None:
    """Draw a decision tree from left to right, with a row for each leaf."""
    rows = itertools.count()

    def place(node: Branch, depth: int) -> float:
        if node.at_most and node.above and node.feature:
            ends = {"no": place(node.at_most, depth + 1), "yes": place(node.above, depth + 1)}
            row, fork = sum(ends.values()) / 2, depth + 0.48
            for answer, end in ends.items():
                axes.plot((depth, fork, fork, depth + 1), (row, row, end, end), MUTED, lw=1)
                axes.text(fork + 0.01, end - 0.05, answer, color=MUTED, fontsize=7, va="bottom")
            question = textwrap.fill(describe_column(node.feature), 25)
            text, ink, fill = f"{question}\nabove {node.threshold:.3g}?", INK, "#f6f4f8"
        else:
            row, text = next(rows), f"{100 * node.sick_share:.0f} % sick"
            ink, fill = "white", _CLASSES[node.sick_share > 0.5]
        box = {"boxstyle": "round,pad=0.5", "facecolor": fill, "edgecolor": FAINT}
        axes.text(depth, row, text, color=ink, fontsize=7, ha="center", va="center", bbox=box)
        return row

    place(root, 0)
    axes.set(xlim=(-0.45, max(1, axes.get_xlim()[1]) + 0.1), ylim=(_leaves(root) - 0.4, -0.6))
    axes.set_axis_off()


def _leaves(node: Branch) -> int:
    return _leaves(node.at_most) + _leaves(node.above) if node.at_most and node.above else 1
