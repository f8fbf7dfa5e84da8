"""Tables of scores, as people and programs save them."""

import datetime
import io

import openpyxl
import polars as pl
import pytest

from mastotherm import MastothermError, TableOptions, write_table
from mastotherm.io.scores import read_scores

CLEAN = """patient,label,probability,age,site,date
007,1,0.75,41.5,Porto,2020-01-02
José,0,0.25,,porto,2020-03-14
NA,1,0.5,60,Faro,
"""
COVARIATES = {
    "date": {"007": datetime.date(2020, 1, 2), "José": datetime.date(2020, 3, 14)},
    "age": {"007": 41.5, "NA": 60},
    "site": {"007": "Porto", "José": "Porto", "NA": "Faro"},
}
FRAME = pl.read_csv(CLEAN.encode(), schema_overrides={"patient": pl.String}, try_parse_dates=True)


def workbook():
    book = openpyxl.Workbook()
    for row in (["Run 3"], FRAME.columns, *FRAME.rows()):
        book.active.append(row)
    book.save(file := io.BytesIO())
    return file.getvalue()


def parquet():
    FRAME.with_row_index("__index_level_0__").with_columns(box=[1, 2]).write_parquet(
        file := io.BytesIO()
    )
    return file.getvalue()


def with_column(*cells, table=CLEAN):
    return "".join(f"{row},{cell}\n" for row, cell in zip(table.split(), cells, strict=True))


def scores(*cells):
    return CLEAN.replace("0.75", cells[0]).replace("0.25", cells[1]).replace("0.5", cells[2])


SPELLINGS = {
    "clean": CLEAN,
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "scikit-learn": CLEAN.replace("patient,label,probability", "patient_id,y_true,y_score"),
    "others": CLEAN.replace("patient,label,probability", "Subject,Target,y_pred"),
    "exam date": CLEAN.replace("date", "Exam date")
    .replace("2020-01-02", "2/1/2020 9:30")
    .replace("2020-03-14", "14/3/2020"),
    "words": CLEAN.replace(",1,", ",Malignant,").replace(",0,", ",benign,"),
    "floats and booleans": CLEAN.replace(",1,", ",1.0,").replace(",0,", ",False,"),
    "percent signs": scores("75%", "25 %", "50.0%"),
    "percentages": scores("75", "25", "50"),
    "index": "".join(f"{n},{row}\n" for n, row in zip(["", 0, 1, 2], CLEAN.split(), strict=True)),
    "index saved twice": with_column("Unnamed: 0", 0, 1, 2),
    "both classes": with_column("prob_0", 0.25, 0.75, 0.5).replace("probability", "prob_1"),
    "the label twice": with_column("diagnosis", "cancer", "normal", "cancer"),
    "hard predictions": with_column("y_pred", 1, 0, 0),
    "unknowns": CLEAN.replace(",,", ",?,").replace("Faro,", "Faro,NaT"),
    "total": CLEAN + "Total,2,1.5,,,\n",
    "workbook": workbook(),
    "Parquet": parquet(),
    "frame": FRAME,
}


@pytest.fixture
def read(tmp_path):
    def read_with(content, **options):
        if not isinstance(content, pl.DataFrame):
            data = content.encode() if isinstance(content, str) else content
            (content := tmp_path / "scores").write_bytes(data)
        return read_scores(content, TableOptions(**options))

    return read_with


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_each_spelling_gives_the_same_scores(read, spelling):
    table = read(SPELLINGS[spelling])
    assert (table.patients, table.labels.tolist()) == (["007", "José", "NA"], [1, 0, 1])
    assert (table.probabilities.tolist(), table.folds) == ([[0.75, 0.25, 0.5]], None)
    assert (table.covariates, table.left_out, table.rows) == (COVARIATES, {}, 3)


@pytest.mark.parametrize(
    ("content", "message", "options"),
    [
        (
            with_column("score", 0.1, 0.2, 0.3).replace("probability", "prob"),
            "any of 'prob', 'score'.*--probability-column",
            {"probability_column": "Prob"},
        ),
        (with_column("y_true", 0, 0, 0), "--diagnosis-column", {"diagnosis_column": "label"}),
        (CLEAN.replace("patient", "file"), "--patient-column", {"patient_column": "file"}),
        (CLEAN.replace(",1,", ",IDC,"), r"'IDC' \(line 2\).*--sick", {"sick": ("idc",)}),
        (CLEAN.replace("2020-03-14", "1/2/2020"), "--dates", {"dates": "day-first"}),
    ],
)
def test_an_ambiguity_names_the_option_that_settles_it(read, content, message, options):
    with pytest.raises(MastothermError, match=f"(?s){message}"):
        read(content)
    table = read(content, **options)
    assert (table.labels.tolist(), table.probabilities.tolist()) == ([1, 0, 1], [[0.75, 0.25, 0.5]])
    assert list(table.covariates) == list(COVARIATES)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (scores("2.5", "-1.2", "0.3"), r"line 2: 2\.5 .*logits"),
        (scores("0.7", "25", "0.3"), "line 3: 25 "),
        (scores("5", "2", "4"), "not from 0 to 1"),
        (scores("0.7", "low", "0.3"), "line 3: 'low'"),
        (scores("", "", ""), "no patient has a held-out probability"),
        ("patient,label,y_pred\nA,1,1\nB,0,0", "no column for the probability"),
        ("patient,label,prob_healthy\nA,1,0.1", "no column for the probability"),
        (CLEAN + "007,0,0.1", "007 has two diagnoses: '1' in line 2, and '0' in line 5"),
        (CLEAN + ",0,0.1", "line 5 has a score, but names no patient"),
        ("id,y,p,fold\nA,1,.5,0\nB,0,.5,0\nA,1,.5,1", r"A is in fold 0 \(line 2\) .* 1 \(line 4\)"),
        ("id,y,p,fold\nA,1,.5,1\nB,0,.5,", "line 3 has no fold"),
        (parquet()[:200], "damaged or cut off"),
    ],
    ids=lambda each: each[:20] if isinstance(each, str) else "bytes",
)
def test_a_table_that_could_be_misread_is_refused(read, content, message):
    with pytest.raises(MastothermError, match=f"(?s)scores: .*{message}"):
        read(content)


def test_rows_for_images_are_pooled_and_gaps_are_named(read, caplog):
    table = read(
        "image,patient,label,prob,fold,side,y_pred,room,site\n"
        "a,A,1,0.25,0,left,0,20,x\nb,A,1,0.5,0.0,right,0,21,y\nc,A,1,0.75,0,left,1,25,y\n"
        "d,B,0,1e-120,1,left,0,22,x\ne,B,0,NaN,1,right,,22,x\nf,C,,0.5,1\ng,D,1,,1\n"
    )
    assert (table.patients, table.probabilities.tolist()) == (["A", "B"], [[0.5, 1e-120]])
    assert (table.folds.tolist(), table.decisions, table.sides) == ([[1, 2]], None, [None, None])
    assert table.covariates == {"room": {"A": 22, "B": 22}, "site": {"A": "y", "B": "x"}}
    assert table.left_out == {
        "C": "she has no diagnosis (line 7).",
        "D": "she has no probability (line 8).",
    }
    assert "line 6 (B)" in caplog.text


@pytest.mark.parametrize("column", ["split", "fold"])
def test_training_rows_are_left_out_and_a_patient_in_both_is_a_leak(read, column):
    table = read(f"patient,label,prob,{column}\nA,1,0.9,train\nB,1,0.5,test")
    assert (table.patients, table.left_out) == (["B"], {"A": "she only trained the classifier."})
    with pytest.raises(MastothermError, match=r"A trained the classifier \(line 2\)"):
        read(f"patient,label,prob,{column}\nA,1,0.9,train\nA,1,0.5,test")


def test_each_folds_training_rows_are_no_leak(read):
    rows = "A,1,0.9,1,train\nB,0,0.2,1,val\nA,1,0.6,2,val\nB,0,0.1,2,train"
    assert read(f"patient,label,prob,fold,split\n{rows}").probabilities.tolist() == [[0.2, 0.6]]


def test_ids_that_look_alike_get_a_warning(read, caplog):
    table = read("patient,label,prob,view,status\nP1,1,0.9,front,in\np1,1,0.5,side,out")
    assert (table.patients, list(table.covariates)) == (["P1", "p1"], ["view", "status"])
    assert "different patients: P1 and p1" in caplog.text


def test_a_threshold_decides_on_the_pooled_score(read):
    table = read("patient,label,score,threshold\nA,1,0.1,0.3\nA,1,0.6,0.3\nB,0,0.3,0.3")
    assert table.decisions.tolist() == [[1, 0]]


def test_a_side_that_may_be_the_truth_is_not_credited_to_the_model(read):
    assert read(with_column("side", "left", "", "right")).sides == [None] * 3
    assert read(with_column("predicted_side", "L", "", "R")).sides == ["left", None, "right"]
    assert list(read(with_column("affected side", "L", "", "R")).covariates) == list(COVARIATES)


def test_a_role_makes_a_covariate_of_any_column(read, caplog):
    content = with_column("Score", 5, 1, 4)
    assert "Score" not in read(content).covariates
    assert "--comparator" in caplog.text
    table = read(content, comparator=("score",), ignore=("SITE",))
    assert table.roles == {"Score": "comparator", "site": "ignore"}
    assert table.covariates["Score"] == {"007": 5, "José": 1, "NA": 4}


@pytest.mark.parametrize("name", ["folds.csv", "folds.parquet"])
def test_our_own_folds_are_read_as_they_are(tmp_path, name):
    patients = ["=1+1", "'-2", "0012", "12"]
    written = {
        "patient": [*patients * 2, "trains"],
        "label": [1, 0, 1, 0] * 2 + [None],
        "repeat": [1] * 4 + [2] * 4 + [1],
        "fold": [2, 2, 3, 3, 3, 2, 2, 3, 0],
        "probability": [n / 9 for n in range(8)] + [None],
        "threshold": [0.5] * 8 + [None],
        "decision": [1, 0, 0, 0, 0, 1, 1, 1, None],  # a vote need not follow the mean
        "side": ["left", None, "right", "left"] + ["right"] * 4 + [None],
    }
    write_table(pl.DataFrame(written), tmp_path / name)
    table = read_scores(tmp_path / name, TableOptions())
    assert (table.patients, table.sides, table.covariates) == (patients, written["side"][:4], {})
    found = {"fold": table.folds, "probability": table.probabilities, "decision": table.decisions}
    for column, values in found.items():
        assert values.tolist() == [written[column][:4], written[column][4:8]]
    assert table.left_out == {"trains": "she only trained the classifier."}


def test_a_patient_who_misses_a_repeat_is_left_out(read):
    table = read("patient,label,prob,repeat\nA,1,0.5,1\nB,0,0.5,1\nA,1,0.25,2")
    assert table.probabilities.tolist() == [[0.5], [0.25]]
    assert table.left_out == {"B": "she has no score in repeat '2'."}
