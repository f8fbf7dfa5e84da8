from dataclasses import replace

import mastotherm
from mastotherm.synthetic.demo import Demo
from tests.conftest import QUICK, import_cohort

MARKUP = "<script>" + "x" * 9000


def test_every_result_has_a_short_repr_and_a_rich_one(study, model_file):
    exams, model = study.exams(), mastotherm.Model.load(model_file)
    file, method = exams[0].images[0].path, replace(QUICK, name=MARKUP)
    imported, prediction = import_cohort(study, study.folder / "cohort"), model.predict(exams)
    comparison = study.compare([method, QUICK], folds=4, repeats=1)
    evaluation, measured = comparison.evaluations[0], mastotherm.measure(file)
    marked = [method, evaluation, comparison, replace(exams[0], patient=MARKUP)]
    marked += [replace(model, method=method), replace(prediction, method=method)]
    rich = [
        *(*marked, study, imported, measured, measured.visits[0], prediction.exams[0]),
        *(mastotherm.audit(evaluation.patients), mastotherm.read_thermogram(file)),
        *(evaluation.audit, evaluation.cohort, evaluation.held_out, evaluation.cohort.patients[0]),
    ]
    demo = Demo(imported=imported, evaluation=evaluation, prediction=prediction, truth={})
    plain = [
        *(demo, mastotherm.inspect(file), exams[0].images[0]),
        *(model.locator, model.distribution, model.training_hashes, evaluation.probes),
        *(evaluation.advice, evaluation.metrics, prediction.exams[0].measurements[0]),
    ]
    assert [type(each) for each in (*rich, *plain) if len(repr(each)) > 5000] == []
    assert all("<table" in each._repr_html_() for each in rich)
    for each in marked:
        assert "&lt;script&gt;" in each._repr_html_()
        assert "<script>" not in each._repr_html_()
    assert f"AUC: {evaluation.metrics['auc'].value:.2f}" in repr(evaluation)
    assert "none yet" in mastotherm.Study(study.folder / "absent")._repr_html_()
