"""The audit's error rates in simulation, and its time on large tables."""

import datetime
import logging
import os
import subprocess
import sys
import tempfile
import time
from collections import Counter
from itertools import count, islice
from pathlib import Path

import numpy as np
import polars as pl

import mastotherm
from mastotherm.synthetic import SyntheticCohort

START = datetime.date(2020, 1, 1)
SITES = np.array(["north", "south", "east"])
#: How far apart the classes lie in date, age and site, in standard deviations.
FLAWS = [(3, 0, 0), (0, 2.5, 0), (0, 0, 4), (2, 1.5, 0), (2, 1.5, 2), (5, 0, 0), (0, 1, 0)]
SIGNALS = (0, 0.4, 0.8, 1.5)


def recruits(labels, flaw, rng):
    """Invent patients whose covariates follow their diagnosis."""
    date, age, site = rng.normal(np.outer(flaw, labels - 0.5))
    return pl.DataFrame(
        {
            "label": labels,
            "date": [START + datetime.timedelta(round(120 * each)) for each in date],
            "age": (55 + 8 * age).round(),
            "site": SITES[np.searchsorted([-0.5, 0.5], site)],
        }
    )


def scored(patients, flaw, signal, rng):
    """Add a score that reads each flawed covariate, and so much of the disease."""
    covariates = [
        [(each - START).days / 120 for each in patients["date"]],
        (patients["age"] - 55) / 8,
        [SITES.tolist().index(each) - 1 for each in patients["site"]],
    ]
    odds = rng.normal(0.6 * np.sign(flaw) @ covariates + signal * patients["label"].to_numpy())
    return patients.with_columns(probability=1 / (1 + np.exp(-odds)))


def as_advised(advice, flaw, rng):
    """Recruit evenly within the advice's ranges. What it does not name stays as it was."""
    new = recruits(np.repeat([0, 1], [advice.healthy, advice.sick]), flaw, rng)
    for name, span in advice.like.items():
        if name.endswith("(exact)"):
            continue
        if name == "site":
            values = rng.choice(span or SITES, len(new))
        elif name == "age":
            values = rng.uniform(*map(float, span), len(new)).round()
        else:
            first, last = (datetime.date.fromisoformat(f"{month}-15") for month in span)
            values = [first + (last - first) * share for share in rng.random(len(new))]
        new = new.with_columns(pl.Series(name, values))
    return new


def audited(patients):
    table = patients.with_row_index("patient")
    return mastotherm.audit(table.with_columns(fold=pl.int_range(pl.len()).over("label") % 5))


def decided_after_recruiting(runs):
    """For so many cohorts that cannot tell: whether they can once the advice is followed."""

    def outcomes():
        for seed in count():
            rng = np.random.default_rng(seed)
            flaw, signal = FLAWS[seed % len(FLAWS)], SIGNALS[seed % len(SIGNALS)]
            labels = np.repeat([0, 1], rng.integers(15, 70, 2))
            first = scored(recruits(labels, flaw, rng), flaw, signal, rng)
            if (result := audited(first)).audit.verdict == "cannot_tell":
                more = scored(as_advised(result.advice.recruit, flaw, rng), flaw, signal, rng)
                yield audited(pl.concat([first, more])).audit.verdict != "cannot_tell"

    return list(islice(outcomes(), runs))


def audits_of_clean_cohorts(cohorts):
    """Each cohort has 40 other patients, half of them with a tumour."""
    for seed in range(cohorts):
        cohort = SyntheticCohort(
            patients=40, frontal_frames=1, side_views=False, shape=(120, 160), seed=seed
        )
        with tempfile.TemporaryDirectory() as name:
            mastotherm.write_cohort(cohort, folder := Path(name), marked=0, format="npy", jobs=1)
            study = mastotherm.Study(folder / "study", jobs=1)
            study.import_images(folder / "images", labels=folder / "diagnoses.csv")
            table = pl.read_csv(folder / "diagnoses.csv").select("patient", "diagnosis")
            # Which covariates are accused does not depend on the scores.
            yield mastotherm.audit(table.with_columns(probability=0.5), study=study, jobs=1).audit


def cost_of_audit(rows, folder):
    """Run the command on so many different patients, and return its seconds and its peak bytes."""
    rng = np.random.default_rng(0)
    table = scored(recruits(np.arange(rows) % 2, FLAWS[4], rng), FLAWS[4], 0.5, rng)
    table = table.with_row_index("patient").with_columns(
        fold=pl.col("patient") % 5, remark=pl.format("remark {}", "patient")
    )
    table.write_csv(path := folder / "scores.csv")
    started = time.perf_counter()
    command = [sys.executable, "-m", "mastotherm", "audit", path, "--out", folder / "audit"]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    assert status == 0
    return time.perf_counter() - started, 1024 * usage.ru_maxrss


def main():
    logging.disable()
    with tempfile.TemporaryDirectory() as folder:
        for rows in (10_000, 100_000):
            seconds, peak = cost_of_audit(rows, Path(folder))
            print(f"{rows:,} rows: {seconds:.1f} s, {peak / 1e6:.0f} MB")
    print(f"Decided after recruiting: {sum(decided_after_recruiting(200))} of 200")
    audits = list(audits_of_clean_cohorts(200))
    print(f"Clean cohorts called confounded: {sum(each.confounded for each in audits)} of 200")
    print("By:", dict(Counter(name for each in audits for name in each.confounders)))
    print(f"With a suspect: {sum(bool(each.suspects) for each in audits)}")
    print(f"The background's mean AUC: {np.mean([a.background.auc.value for a in audits]):.3f}")


if __name__ == "__main__":
    main()
