"""What the reports and the terminal both say."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from mastotherm.core.errors import count, name_some
lazy from mastotherm.thermometry.table import MeasuredVisit

DISCLAIMER = (
    "Research software, not a diagnosis. Thermography is accepted only as an adjunct to "
    "mammography, and a low score does not rule out cancer."
)
NO_DIAGNOSIS = (
    "Research software, not a diagnosis. A difference in temperature has many harmless causes, and "
    "its absence does not rule out cancer."
)
SITES = {
    **{"whole": "Whole breast", "upper_outer": "Upper outer", "upper_inner": "Upper inner"},
    **{"lower_outer": "Lower outer", "lower_inner": "Lower inner", "nipple": "Nipple"},
    "spot": "Warmest spot",
}
SYNTHETIC = "SYNTHETIC DATA: this rests on invented patients, and says nothing about real ones."
PROBE_COLUMNS = (
    "Side: one-sided cancers with the correct side. Lesions: scores that a planted lesion raised. "
    "Flips: decisions that the worst change of camera flipped."
)
METRIC_NAMES = {
    "auc": "AUC",
    "accuracy": "Accuracy",
    "sensitivity": "Sensitivity",
    "specificity": "Specificity",
}
VERDICTS = {
    "clean": "No confounder found",
    "signal_survives": "Confounded, but a signal survives",
    "cannot_tell": "Confounded, and the cohort cannot tell",
    "explained_by_confounder": "Explained by a confounder",
}
UNCONFOUNDED = {
    **VERDICTS,
    "signal_survives": "A signal survives",
    "cannot_tell": "The cohort cannot tell",
    "explained_by_confounder": "No signal is left after matching",
}
UNITS = {"celsius": "°C", "grey": "grey levels"}
DECISIONS = {0: "not suspicious", 1: "suspicious"}
LABELS = {0: "healthy", 1: "sick"}


def verdict(audit: Mapping[str, Any]) -> str:
    """Return a verdict's title. Without a confounder, it rests on a suspect or on missing dates."""
    return (VERDICTS if audit["confounded"] else UNCONFOUNDED)[audit["verdict"]]


def degrees(value: float, unit: str | None, *, signed: bool = False) -> str:
    """Format a temperature or a grey level, without its unit.

    >>> degrees(-0.001, "celsius", signed=True), degrees(-12.26, "grey", signed=True)
    ('+0.00', '−12.3')
    """
    return f"{value:{'+' * signed}z.{2 if unit == 'celsius' else 1}f}".replace("-", "−")


def temperatures(visit: MeasuredVisit) -> str:
    """Sum up a visit's temperatures in a line."""
    own, unit = visit.temperatures, visit.temperatures.unit
    parts = [f"{side} {degrees(sites['whole'], unit)}" for side, sites in own.breasts.items()]
    if whole := own.differences.get("whole"):
        value, reach = degrees(whole.value, unit, signed=True), degrees(whole.uncertainty, unit)
        parts.append(f"difference {value} ± {reach}")
    place = "" if (rank := visit.percentile("whole")) is None else f" (percentile {rank})"
    figures = f"{', '.join(parts)} {UNITS[unit]}{place}" if unit else "not measured"
    return f"{figures}; {own.reason}" if own.reason else figures


def percent(share: float) -> str:
    """Format a share as a percentage, keeping the digits of a rare disease's prevalence.

    >>> percent(0.9), percent(0.0025)
    ('90 %', '0.25 %')
    """
    return f"{100 * share:.3g} %"


def share(value: float | None) -> str:
    """Write a share as a whole percentage, or a dash where there is none."""
    return "–" if value is None else f"{100 * value:.0f} %"


def score(value: float, threshold: float | None = None) -> str:
    """Format a score, without rounding it to 0, to 1 or to the threshold.

    >>> score(0.712), score(0.998), score(0.3641, threshold=0.3632)
    ('0.71', '> 0.99', '0.364')
    """
    if threshold is not None and round(value, 2) == round(threshold, 2):
        return f"{value:.3f}"
    return "< 0.01" if value < 0.005 else "> 0.99" if value >= 0.995 else f"{value:.2f}"


def upper_first(text: str) -> str:
    """Capitalise the first letter and, unlike `str.capitalize`, leave the rest as it is."""
    return text[:1].upper() + text[1:]


def interval(estimate: Mapping[str, float]) -> str:
    """Format an estimate with its confidence interval."""
    return f"{estimate['value']:.3f} ({estimate['low']:.3f}–{estimate['high']:.3f})"


def gain(estimate: Mapping[str, float]) -> str:
    """Format a signed difference with its confidence interval."""
    return f"{estimate['value']:+.3f} ({estimate['low']:+.3f} to {estimate['high']:+.3f})"


def design(settings: Mapping[str, Any]) -> str:
    """Say how patients were held out."""
    split, repeats = settings["split"], int(settings["repeats"])
    if split == "external":
        return "external validation of a saved model"
    if split == "given":
        folds = f" from {settings['folds']:,} folds" * (settings["folds"] > 1)
        return f"scores of another program{folds}" + f" × {repeats}" * (repeats > 1)
    if split == "saved folds" and settings["folds"] == 1:
        return "a saved split into training and test patients"
    if split and split != "saved folds":
        folds = settings["folds"]
        return f"split by {split}" + (
            f" into {folds}" if folds > 1 else ", testing the latest third"
        )
    return (
        f"{settings['folds']}-fold cross-validation"
        + f" × {repeats}" * (repeats > 1)
        + " with saved folds" * bool(split)
    )


def among(match: Mapping[str, Any]) -> str:
    """Format a matched AUC, with the numbers of pairs and patients behind it."""
    figure = interval(match["auc"]) if match["auc"] else "too few"
    pairs = count(match["pairs"], "pair")
    return f"{figure}; {pairs} of {match['sick']:,} sick and {match['healthy']:,} healthy"


def matched(check: Mapping[str, Any]) -> str:
    """Say which covariate was matched on, and give the matched AUC."""
    return f"matched on {check['name']}: {among(check['matched'])}"


def permutation(test: Mapping[str, float]) -> str:
    """Say what the permutation test found, and what that means."""
    meaning = "rules out luck, not confounding" if test["p"] <= 0.05 else "does not rule out luck"
    meaning += "; it takes 19 shuffles to reach 0.05" * (test["shuffles"] < 19)
    return (
        f"With the diagnoses shuffled {test['shuffles']:,} times, the mean AUC is "
        f"{test['mean_auc']:.3f}: p = {test['p']:.2g}. That {meaning}."
    )


def unfamiliar(patients: int) -> str:
    """Say how many patients are missing from the figures because the model declined them."""
    return f"The figures lack {count(patients, 'patient')} declined as unlike the training images."


def confounded_by(confounders: Iterable[str]) -> str:
    """Warn that a higher AUC may come from these confounders."""
    return f"Confounded by {name_some(confounders)}: a higher AUC may only read these better."


def best_of(methods: int) -> str:
    """Warn that the best of several methods has an optimistic score."""
    return f"The best of {methods} methods looks better than it is. Confirm it on other patients."


def groups_apart(metrics: Mapping[str, Any]) -> list[str]:
    """Return a sentence for each view group that does not vote, with its own AUC."""
    return [
        f"The {group} views do not vote, as many patients lack them. On their own: "
        + (f"AUC {interval(own['auc'])}." if own else "too few patients for a figure.")
        for group, own in metrics.get("groups_apart", {}).items()
    ]


def side(metrics: Mapping[str, Any]) -> str:
    """Say how often the side was right, beside the baseline. Empty where that is not known."""
    if not (rate := metrics.get("side")):
        return ""
    baseline = metrics.get("warmer_side")
    cancers = count(rate["patients"], "one-sided cancer")
    evidence = ", which no confounder of patients can explain" * (rate["low"] > 0.5)
    return f"It names the correct side in {interval(rate)} of {cancers}{evidence}." + (
        f" Naming the warmer breast is correct in {interval(baseline)}." if baseline else ""
    )


def notes(metrics: Mapping[str, Any]) -> Iterator[str]:
    """Say what must be known to read the figures: who was selected, and who is compared."""
    settings = metrics["settings"]
    if where := settings.get("where"):
        yield f"Only patients for whom this holds: {where}"
    if protocol := settings.get("protocol"):
        yield f"Only images of the {protocol} protocol."
    if within := settings.get("within"):
        yield (
            f"AUCs compare only patients of the same {within}, because each {within} was scored "
            "by another classifier."
        )
        if (paired := metrics.get("paired")) and paired < sum(metrics["patients"].values()):
            yield f"They rest on the {paired:,} patients whose {within} has both classes."
    if shift := metrics.get("calibration"):
        yield (
            f"Calibration here: intercept {gain(shift['intercept'])} and slope "
            f"{interval(shift['slope'])}, where 0 and 1 are right."
        ) + (
            " The probabilities do not fit this cohort. `mastotherm recalibrate MODEL STUDY --out "
            "NEW` fits them, and a new threshold."
        ) * shift["shifted"]


def comparator(test: Mapping[str, Any]) -> str:
    """Say what the thermogram adds to another test."""
    name, who = test["name"], f"{test['healthy']:,} healthy and {test['sick']:,} sick patients"
    if not (added := test["gain"]):
        return f"{name} is known for only {who}, which is too few to compare."
    outcome = "adds to it" if added["low"] > 0 else "is not shown to add to it"
    return (
        f"In {who}, {name} alone has AUC {interval(test['alone'])}, the thermogram "
        f"{interval(test['thermogram'])}, and both {interval(test['both'])}. The thermogram "
        f"{outcome}: {gain(added)}."
    )


def failed_probes(methods: Sequence[Mapping[str, Any]]) -> list[str]:
    """Name the probes that each compared method failed."""
    failing = (each for each in methods if each["failed_probes"])
    return [f"{each['method']} failed these probes: {each['failed_probes']}." for each in failing]


def probes(metrics: Mapping[str, Any]) -> str:
    """Say what a model responds to."""
    found = metrics.get("probes")
    return found["sentence"] if found else "The model was not probed, so it may follow the camera."
