"""A table is read as its author sees it, and no row is lost."""

import zipfile
from pathlib import Path

import openpyxl
import pytest

from mastotherm import MastothermError, TableOptions
from mastotherm.io.cohort.diagnoses import read_entries, row_label

OPTIONS = TableOptions()


def read(path):
    entries = read_entries(path, OPTIONS)
    return [(e.patient, row_label(e, OPTIONS), *e.covariates.values()) for e in entries]


def xlsx(folder, *, title="diagnosis"):
    book = openpyxl.Workbook()
    book.active.title, book.active.sheet_state = "old", "hidden"
    for row in [("patient", "diagnosis"), ("P1", "healthy")]:
        book.active.append(row)
    sheet = book.active = book.create_sheet("new")
    rows = [("patient", title, "site"), (), ("P1", "sick", "A"), ("P2", None, "B")]
    for row in [(), *rows, ("P3", "healthy")]:
        sheet.append([None, *row])
    for cells in ("C4:C5", "D5:D6", "B2:B3"):
        sheet.merge_cells(cells)
    sheet.row_dimensions[6].hidden = True
    book.save(path := folder / "table.xlsx")
    return path


def ods(folder):
    def cell(text, rows=1):
        return (
            f'<table:table-cell table:number-rows-spanned="{rows}" office:value-type="string">'
            f"<text:p>{text}</text:p></table:table-cell>"
        )

    def row(*cells, more=""):
        gap = '<table:table-cell table:number-columns-repeated="2"/>'
        return f"<table:table-row {more}>{gap}{''.join(cells)}</table:table-row>"

    covered, urn = "<table:covered-table-cell/>", "urn:oasis:names:tc:opendocument:xmlns"
    spaces = " ".join(f'xmlns:{n}="{urn}:{n}:1.0"' for n in ("office", "table", "text", "style"))
    content = f"""<office:document-content {spaces}><office:automatic-styles>
    <style:style style:name="gone" style:family="table">
    <style:table-properties table:display="false"/></style:style></office:automatic-styles>
    <office:body><office:spreadsheet><table:table table:name="old" table:style-name="gone">
    {row(cell("patient"), cell("diagnosis"))}{row(cell("P1"), cell("healthy"))}</table:table>
    <table:table table:name="new">{row(more='table:number-rows-repeated="2"')}
    {row(cell("patient"), cell("diagnosis"), cell("site"))}
    {row(cell("P1"), cell("sick", 2), cell("A"))}{row(cell("P2"), covered, cell("B", 2))}
    {row(cell("P3"), cell("healthy"), covered, more='table:visibility="filter"')}
    </table:table></office:spreadsheet></office:body></office:document-content>"""
    with zipfile.ZipFile(path := folder / "table.ods", "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest/>")
        archive.writestr("content.xml", content)
    return path


def xls(_):
    """The same two sheets, written once with xlwt."""
    return Path(__file__).with_name("merged.xls")


@pytest.mark.parametrize("workbook", [xlsx, ods, xls])
def test_hidden_sheets_merged_cells_and_hidden_rows(tmp_path, workbook, caplog):
    assert read(workbook(tmp_path)) == [("P1", 1, "A"), ("P2", 1, "B"), ("P3", 0, "B")]
    assert "hidden or filtered out in the sheet 'new' are read too: 6." in caplog.text


def test_a_hidden_sheet_never_stands_in_for_a_visible_one(tmp_path):
    with pytest.raises(MastothermError, match=r"(?s)hidden sheet 'old'.*--diagnosis-column"):
        read(path := xlsx(tmp_path, title="biopsy"))
    assert len(read_entries(path, TableOptions(diagnosis_column="biopsy"))) == 3


@pytest.mark.parametrize("separator", [",", ";", "\t"])
@pytest.mark.parametrize(
    "later",
    [
        "P2,sick,small\nP3,sick,\n",
        'P2,sick\nP3,sick,"small"\n',
        'P2,sick,\nP3,sick,5"\n',
        "P2,sick,small\n" * 20_000,
    ],
    ids=["to the end", "to a quoted cell", "to an inch mark", "past the limit of a cell"],
)
def test_a_quote_that_is_never_closed(tmp_path, later, separator):
    text = f'patient,diagnosis,note\nP0,sick,"a\nb"\nP1,healthy,"big\n{later}'
    (path := tmp_path / "table.csv").write_text(text.replace(",", separator))
    with pytest.raises(MastothermError, match="line 4 opens a quote"):
        read(path)
    path.write_text(text.replace('"big', "big").replace(",", separator))
    assert read(path)[:2] == [("P0", 1, "a\nb"), ("P1", 0, "big")]


def test_one_healthy_breast_is_no_diagnosis(tmp_path, caplog):
    rows = "P1,unknown,healthy\nP2,healthy,\nP3,unknown,sick\nP4,healthy,healthy"
    (path := tmp_path / "table.csv").write_text(f"patient,left,right\n{rows}")
    assert read(path) == [("P1", None), ("P2", None), ("P3", 1), ("P4", 0)]
    assert "the other is unknown: P1, P2." in caplog.text
