"""An evaluation's settings as a paragraph for a paper."""

from collections.abc import Iterator, Mapping
from dataclasses import asdict
from typing import Any

from mastotherm.core.errors import count
from mastotherm.core.types import DRAWN
from mastotherm.evaluation.external import EXTERNAL
from mastotherm.evaluation.result import Evaluation
from mastotherm.models.classifiers.base import Classifier
from mastotherm.models.method import INNER_FOLDS, Method
from mastotherm.models.patients import is_paired
from mastotherm.regions.patches import RADIUS
from mastotherm.report.wording import percent

_FEATURE_SETS = {
    "paper": "eight texture families (FOS, NGTDM, SFM, FDTA, FPS, GLSZM, LBP and DWT, with "
    "{levels} grey levels) of the patch and four filtered versions of it, after Pechkova et al. "
    "(doi:10.54820/entrenova-2024-0042)",
    "thermal": "thermal biomarkers (quadrants, hot spots, vessels, the areola and, in frontal "
    "views, left–right differences)",
    "moments": "temperature histograms and Hu's moment invariants",
    "hog": "histograms of oriented gradients",
}
_VISITS = {"earliest": "earliest usable visit", "latest": "latest usable visit", "all": "visits"}


def methods_paragraph(evaluation: Evaluation) -> str:
    """Describe the patients, features, classifier, validation and statistics in one paragraph."""
    facts, method = evaluation.summary(), evaluation.method
    return " ".join(
        [
            *_patients(facts),
            *_features(method, facts["settings"]),
            *_learning(method),
            _validation(facts),
            *_statistics(facts),
        ]
    )


def _patients(facts: Mapping[str, Any]) -> Iterator[str]:
    settings, classes = facts["settings"], facts["patients"]
    yield (
        f"We scored {count(facts['images'], 'thermogram')} "
        f"({', '.join(settings['voting_groups'])}) of {sum(classes.values()):,} "
        f"{'synthetic ' * facts['synthetic']}patients ({classes['healthy']:,} healthy, "
        f"{classes['sick']:,} sick), from each patient's {_VISITS[settings['visits']]}."
    )
    if settings["circles"] == DRAWN:
        yield "Each breast was marked with a circle that a person had drawn or accepted."
        return
    dice = ", ".join(f"{value:.2f} {group}" for group, value in facts["locator_dice"].items())
    yield (
        "For every patient, each breast was marked with a circle by an automatic locator that saw "
        "no diagnosis" + f" (Dice against held-out drawn circles: {dice})" * bool(dice) + "."
    )


def _features(method: Method, settings: Mapping[str, Any]) -> Iterator[str]:
    size = 2 * RADIUS
    yield (
        f"The skin within it was resampled to a patch of {size} × {size} pixels, and mirrored to "
        "one orientation."
    )
    if method.classifier.takes_pixels:
        return
    paired = any(is_paired(group) for group in settings["voting_groups"])
    features = count(len(method.feature_set.breast_names(paired=paired)), "feature")
    sets = "; ".join(map(_feature_set, settings["features"]))
    yield f"Each breast{' of a frontal image' * paired} gave {features}: {sets}."
    if paired and method.symmetric:
        yield "The two breasts' features entered as their mean and their absolute difference."
    elif paired:
        yield "The left and the right breast's features entered side by side."


def _feature_set(settings: Mapping[str, Any]) -> str:
    if known := _FEATURE_SETS.get(settings["name"]):
        return known.format_map(settings)
    chosen = ", ".join(f"{key} {value}" for key, value in settings.items() if key != "name")
    return str(settings["name"]) + f" ({chosen})" * bool(chosen)


def _learning(method: Method) -> Iterator[str]:
    yield (
        f"Images were scored by {_describe(method.classifier)}, fitted for each view group, "
        "with a patient's images sharing one patient's weight."
    )
    if method.select:
        yield (
            f"Only the {method.select} features whose means differed most between the training "
            "classes entered it."
        )
    if method.balance_on:
        yield (
            f"Training patients had overlap weights, to balance {', '.join(method.balance_on)} "
            "between the classes."
        )
    if method.augment:
        copies = "1 perturbed copy" if method.augment == 1 else f"{method.augment} perturbed copies"
        yield (
            f"Each training image was joined by {copies} (jittered circles, rotation, a "
            "temperature offset, noise and mirroring)."
        )
    yield "A patient's score was the mean over her images, each view group weighing the same."
    if not method.calibrated:
        yield (
            "It was not calibrated. The majority of her images, each suspicious above 0.5, "
            "decided, and a tie went by that mean."
        )
        return
    draft = method.classifier.draft()
    yield (
        "It was calibrated by Platt's method, on held-out scores from an inner cross-validation "
        f"of the training patients (up to {INNER_FOLDS} folds"
        + f", with {_describe(draft)}" * (draft != method.classifier)
        + ")."
    )
    yield (
        f"The threshold was set on those scores for a sensitivity of {percent(method.sensitivity)}."
        if method.sensitivity
        else "The threshold was the share of sick training patients, which weighs sensitivity "
        "and specificity equally."
    )


def _describe(classifier: Classifier) -> str:
    """Return the classifier's description, or its name: a user's own class may have none."""
    return getattr(classifier, "description", classifier.name).format_map(asdict(classifier))


def _validation(facts: Mapping[str, Any]) -> str:
    split, folds, repeats = (facts["settings"][key] for key in ("split", "folds", "repeats"))
    if split == EXTERNAL:
        return (
            "The model had been trained on another study and was applied unchanged (external "
            "validation); patients with an image in its training set were left out."
        )
    saved = split == "saved folds"
    if folds == 1:
        tested = "by a saved split" if saved else f"as the latest third by {split}"
        design = (
            f"These patients were held out {tested}, and {facts['trained_only']:,} others "
            "trained the model"
        )
    elif split and not saved:
        design = f"Patients were split by {split} into {folds} groups, each held out in turn"
    else:
        design = (
            f"We used {folds}-fold cross-validation by patient, "
            + ("with folds read from a file" if saved else "stratified by diagnosis")
            + f", repeated {repeats} times with the figures averaged" * (repeats > 1)
        )
    return f"{design}; all fitting to diagnoses used the training patients only."


def _statistics(facts: Mapping[str, Any]) -> Iterator[str]:
    yield (
        "The 95 % intervals count patients: Newcombe's for the AUC, Wilson's for proportions, and "
        "from Jeffreys' posteriors for the predictive values, which assume a prevalence of "
        f"{percent(facts['prevalence'])}."
    )
    if facts["settings"]["folds"] > 1:
        yield "Those of the AUC and of proportions were widened for the dependence between folds."
    yield (
        "Each recorded covariate of the patients and their exams was tested against the "
        "diagnosis, with Holm's adjustment; for any that predicted it, the AUC was computed again "
        "among sick–healthy pairs matched on it."
    )
    if test := facts["permutation"]:
        yield f"A permutation test shuffled the diagnoses {count(test['shuffles'], 'time')}."
    settings = facts["settings"]
    versions = ", ".join(f"{name} {version}" for name, version in settings["versions"].items())
    seed = "the model was trained with seed" if settings["split"] == EXTERNAL else "the seed was"
    yield f"The software was {versions}; {seed} {settings['seed']}."
