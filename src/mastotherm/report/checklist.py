"""The TRIPOD+AI checklist, with what an evaluation can answer.

The numbers and topics are those of Collins et al., BMJ 2024;385:e078378. The words are our own.
"""

from collections.abc import Mapping

import polars as pl

from mastotherm.core.errors import count
from mastotherm.evaluation.result import Evaluation
from mastotherm.report import wording
from mastotherm.report.commands import Command
from mastotherm.report.tables import Tables
from mastotherm.statistics.variables import Variable

ITEMS = {
    "Title and abstract": {
        "1": "A title that names the kind of study, the population and the outcome",
        "2": "An abstract, for which there is a separate checklist",
    },
    "Introduction": {
        "3a": "The clinical problem, earlier models, and why this one is needed",
        "3b": "Who would use the model, for whom, and at which step of care",
        "3c": "Inequalities in health that are known between groups of people",
        "4": "The aims: to develop a model, to evaluate one, or both",
    },
    "Methods": {
        "5a": "Where the data came from, why they were chosen, and whom they represent",
        "5b": "When the data were collected",
        "6a": "The kind of clinic, and how many centres took part and where",
        "6b": "Who could take part",
        "6c": "Treatments that patients had, and how the analysis dealt with them",
        "7": "How the data were prepared and checked, and whether alike for all groups",
        "8a": "What counts as sick, and how and when that was established",
        "8b": "Who made the diagnoses, if these needed judgement",
        "8c": "Whether the diagnoses were made blind",
        "9a": "How the candidate predictors were chosen",
        "9b": "What each predictor is, how and when it was measured, and whether blind",
        "9c": "Who measured the predictors, if these needed judgement",
        "10": "Why the number of patients is enough",
        "11": "What was done about missing data, and why any data were left out",
        "12a": "Which data served for training, and which for testing",
        "12b": "How predictors were scaled or transformed",
        "12c": "The kind of model and why, how it was built and tuned, and its internal validation",
        "12d": "How differences between centres or other clusters were dealt with",
        "12e": "The measures and plots of performance, and why these",
        "12f": "How the model was updated after its evaluation, as by recalibration",
        "12g": "How the evaluated predictions were computed",
        "13": "What was done about unequal classes, and any recalibration after that",
        "14": "What was done to make the model fair",
        "15": "What the model gives, and how any threshold was chosen",
        "16": "How the evaluation data differ from the development data",
        "17": "Ethical approval, and the patients' consent or its waiver",
    },
    "Open science": {
        "18a": "Who paid for the study, and their part in it",
        "18b": "The authors' competing interests",
        "18c": "Where the protocol is, if there is one",
        "18d": "Where the study is registered, if it is",
        "18e": "Whether and how others can get the data",
        "18f": "Whether and how others can get the code of the analysis",
    },
    "Patients and the public": {"19": "How patients or the public helped to shape the study"},
    "Results": {
        "20a": "How many patients reached each step, with and without the outcome",
        "20b": "The patients' characteristics, and how much is missing",
        "20c": "These characteristics beside those of the development data",
        "21": "The numbers of patients and of sick patients in each analysis",
        "22": "The whole model, so that others can use it, and any limits on its use",
        "23a": "Performance with confidence intervals, also in important subgroups",
        "23b": "How performance differs between centres or other clusters",
        "24": "The updated model and its performance, if there is one",
    },
    "Discussion": {
        "25": "What the results mean, also for fairness, beside earlier studies",
        "26": "The study's limits, and how they may bias the results",
        "27a": "What to do in practice when the input is poor or missing",
        "27b": "What users must do with the input, and what skills they need",
        "27c": "What research should come next",
    },
}

_DEVELOPMENT_ONLY = {"9a", "12a", "12b", "12c", "15", "22", "27a", "27b"}
#: Every other answer lacks something that only the author knows, such as a reason.
_COMPLETE = {"12a", "12g", "15", "20a", "23a"}


def checklist(
    evaluation: Evaluation, tables: Tables, methods: Mapping[str, str], command: Command
) -> pl.DataFrame:
    """Return a row for each item. ``methods`` holds the parts of the methods paragraph."""
    answers = _of_methods(evaluation, methods, command) | _of_results(evaluation, tables)
    is_external = evaluation.design["split"] == "external"

    def filled(item: str) -> tuple[str, str | None]:
        if is_external and item in _DEVELOPMENT_ONLY:
            return "not applicable", "This run developed no model."
        if answer := answers.get(item, "").strip():
            return "answered" if item in _COMPLETE else "partly answered", answer
        return "for the author", None

    rows = [
        (section, item, topic, *filled(item))
        for section, items in ITEMS.items()
        for item, topic in items.items()
    ]
    columns = ("section", "item", "topic", "status", "answer")
    return pl.DataFrame(rows, dict.fromkeys(columns, str), orient="row")


def _of_methods(
    evaluation: Evaluation, methods: Mapping[str, str], command: Command
) -> dict[str, str]:
    design = wording.design(evaluation.settings)
    return {
        "4": f"The design of this run: {design}.",
        "5a": wording.SYNTHETIC * evaluation.cohort.synthetic,
        "5b": _period(evaluation),
        "6b": methods["patients"],
        "7": f"The same automatic checks ran on every image. {methods['regions']}",
        "9a": methods["features"],
        "9b": f"{methods['regions']} {methods['features']}",
        "12a": methods["validation"],
        "12b": methods["features"],
        "12c": f"{methods['classifier']} {methods['validation']}",
        "12d": methods["clusters"],
        "12e": "The report gives the AUC, accuracy, sensitivity, specificity, predictive values "
        f"and the Brier score, with ROC, calibration and decision curves. {methods['statistics']}",
        "12f": "This run did not change a model after evaluating it.",
        "12g": f"{methods['software']} "
        + (f"The command was: {command.line}" if command.line else "It ran from a Python script."),
        "13": f"{methods['classifier']} {methods['output']}",
        "15": methods["output"],
        "18f": methods["software"],
    }


def _of_results(evaluation: Evaluation, tables: Tables) -> dict[str, str]:
    flow = "; ".join(
        f"{patients:,} {step}" + (f" ({detail})" if detail else "")
        for step, detail, patients in tables["flow"].rows()
    )
    figures = "; ".join(
        f"{row['description']} {wording.interval(row)}" for row in tables["metrics"].to_dicts()
    )
    facts, left_out = evaluation.summary(), len(tables["left_out"])
    subgroups = "Subgroups are in tables/subgroups.csv." * bool(len(tables["subgroups"]))
    sharing = (
        "No model file can hold the authors' own code, so their script must be shared."
        if evaluation.method.foreign_steps
        else "`mastotherm train` saves a model as one file."
    )
    return {
        "10": "{healthy:,} healthy and {sick:,} sick patients were scored.".format(
            **evaluation.classes
        ),
        "11": f"The run left out {count(left_out, 'patient')}"
        + (", and tables/left_out.csv says why." if left_out else "."),
        "14": subgroups,
        "20a": f"Patients: {flow}.",
        "20b": "See the baseline table, tables/cohort.csv." * bool(len(tables["cohort"])),
        "21": f"Patients: {flow}. Each one's fold is in folds.csv.",
        "22": f"The settings are in metrics.json. {sharing}",
        "23a": f"With 95 % intervals: {figures}. {subgroups or 'There is no table of subgroups.'}",
        "26": f"{facts['audit']['sentence']} {wording.probes(facts)}",
        "27a": "An image that fails a serious check is set aside. A visit that cannot be scored "
        "gets the reason in place of a score.",
    }


def _period(evaluation: Evaluation) -> str:
    dates = Variable([patient.date for patient in evaluation.held_out.patients])
    if not dates.is_date:
        return ""
    # The first and the last date are two patients' own, so an anonymous run gives only years.
    first, last = (m[:4] if evaluation.anonymous else m for m in dates.percentiles(0, 100))
    known = count(int(dates.known.sum()), "scored patient")
    return f"The exams date from {first} to {last}, among the {known} with a known date."
