"""Telling two women's pictures from the frames of one visit."""

from dataclasses import replace
from itertools import combinations

import pytest

import mastotherm
from mastotherm.core.types import View
from mastotherm.quality.duplicates import group_by_body


def frontal_scans(folder):
    exams = mastotherm.read_exams(folder, jobs=1)
    return {e.patient: [i.scan for i in e.images if i.view == View.FRONTAL] for e in exams}


def test_each_woman_s_frames_are_one_group(cohort_folder):
    women = list(frontal_scans(cohort_folder / "images").values())
    firsts, seconds = zip(*women, strict=True)
    assert group_by_body(firsts + seconds) == [[n, n + len(women)] for n in range(len(women))]
    assert group_by_body([firsts[0], replace(firsts[1], breast_signature=b"")]) == [[0]]


@pytest.mark.slow
def test_real_women_are_told_apart(data):
    scans = [own[0] for own in frontal_scans(data / "dmr-ir/frontal").values() if own]
    merged = [len(group_by_body(pair)) == 1 for pair in combinations(scans, 2)]
    assert sum(merged) < len(merged) / 1000
