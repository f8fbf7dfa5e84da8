"""What the reports and the terminal both say."""

from collections.abc import Mapping
from typing import Any

DISCLAIMER = (
    "Research software, not a diagnosis. Thermography is accepted only as an adjunct to "
    "mammography, and a low score does not rule out cancer."
)
SYNTHETIC = "SYNTHETIC DATA: this rests on invented patients, and says nothing about real ones."
METRIC_NAMES = {
    "auc": "AUC",
    "accuracy": "Accuracy",
    "sensitivity": "Sensitivity",
    "specificity": "Specificity",
}
UNITS = {"celsius": "°C", "grey": "grey levels"}
DECISIONS = {0: "not suspicious", 1: "suspicious"}


def interval(estimate: Mapping[str, float]) -> str:
    return f"{estimate['value']:.3f} ({estimate['low']:.3f}–{estimate['high']:.3f})"


def date_warning(metrics: Mapping[str, Any]) -> str | None:
    """From ``metrics.json``: a caution if the date tells the classes apart better than chance."""
    date = metrics["date_alone_auc"]
    if not date or date["low"] <= 0.5:
        return None
    rivalry = ", more than the images do" if date["value"] > metrics["auc"]["value"] else ""
    return (
        f"The exam date alone scores AUC {interval(date)}{rivalry}. Sick and healthy patients "
        "were examined at different times, so the classifier may have learnt the time and not "
        "the disease."
    )


def groups_apart(metrics: Mapping[str, Any]) -> list[str]:
    return [
        f"The {group} views do not vote, as many patients lack them. On their own: "
        + (f"AUC {interval(own['auc'])}." if own else "too few patients for a figure.")
        for group, own in metrics["groups_apart"].items()
    ]
