"""Cases as Excel saves them: a workbook, its plain CSV, and Unicode text."""

import csv
import io
import zipfile
from datetime import date

import openpyxl
import pytest

from ratchet import InputError
from ratchet.project import read_cases
from support import shop

HEADER = ["message", "expected"]
ROWS = [HEADER, ["Où est mon café?\nIt\u2019s £5 \u2013 “déjà payé”", "€1,000"], ["007", "não"]]


def _sheet(rows, **dialect):
    csv.writer(text := io.StringIO(), **dialect).writerows(rows)
    return text.getvalue()


def _workbook(rows):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    return book


@pytest.fixture
def read(tmp_path):
    def saved_and_read(content, name="cases.xlsx"):
        path = tmp_path / name
        path.write_bytes(content) if isinstance(content, bytes) else content.save(path)
        return [(t["vars"]["message"], t["assert"][0]["value"]) for t in read_cases(path)]

    return saved_and_read


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("cases.xlsx", _workbook([["Cases of", date(2026, 1, 2)], [], *ROWS, [None, " "]])),
        ("plain.csv", _sheet(ROWS).encode("cp1252")),
        ("unicode.txt", _sheet(ROWS, delimiter="\t").encode("utf-16")),
        ("big-endian.csv", ("\ufeff" + _sheet(ROWS)).encode("utf-16-be")),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_each_way_to_save_gives_the_text_that_was_typed(read, name, content):
    assert read(content, name) == [tuple(row) for row in ROWS[1:]]


@pytest.mark.parametrize(
    "text",
    ["Größe ändern", "¿Dónde está? 1º año", "Perché è così?", "Søren på Ærø", "½ price, 20ºC, m²"],
)
def test_western_text_in_a_plain_csv_is_read(read, text):
    assert read(_sheet([HEADER, [text, "a"]]).encode("cp1252"), "a.csv") == [(text, "a")]


@pytest.mark.parametrize(
    "content",
    [
        "Przesyłka nie dotarła".encode("cp1250"),
        "Děkuji".encode("cp1250"),
        "Siparişim nerede?".encode("cp1254"),
        "Где мой заказ?".encode("cp1251"),
        "注文はどこですか".encode("cp932"),
        "A café".encode("mac_roman"),
        "I don\u2019t know".encode("mac_roman"),
        "It\u2019s ".encode() + "£5".encode("cp1252"),
    ],
)
def test_another_code_page_is_refused_rather_than_garbled(read, content):
    with pytest.raises(InputError, match=r"line 3: .* not name its encoding.* CSV UTF-8"):
        read(b"message,expected\r\nHi,a\r\n" + content + b",b\r\n", "a.csv")


def test_unicode_text_that_is_cut_short_is_refused(read):
    with pytest.raises(InputError, match="damaged"):
        read(_sheet(ROWS).encode("utf-16")[:-1], "a.txt")


def _with_cell(value, form="General"):
    book = _workbook([HEADER, ["Hi", value]])
    book.active["B2"].number_format = form
    return book


@pytest.mark.parametrize(
    ("value", "form", "shown"),
    [
        (7.0, "General", "7"),
        (0.1 + 0.2, "General", "0.3"),
        (123456789012345, "General", "123456789012345"),
        (7, "000", "007"),
        (-2.665, "0.00", "-2.67"),
        (1000, "#,##0", "1,000"),
        (0.15, "0%", "15%"),
        (180, '"$"#,##0.00_);[Red]\\("$"#,##0.00\\)', "$180.00"),
        (5, "[$£-809]#,##0.00", "£5.00"),
        (True, "General", "TRUE"),
        (date(2026, 1, 2), "yyyy\\-mm\\-dd", "2026-01-02"),
        ("a_x000D_\nb", "General", "a\nb"),
    ],
)
def test_a_cell_is_read_as_it_is_shown(read, value, form, shown):
    assert read(_with_cell(value, form)) == [("Hi", shown)]


@pytest.mark.parametrize(
    ("value", "form", "cause"),
    [
        (date(2026, 1, 2), "d-mmm", "has the format 'd-mmm'"),  # What Excel makes of 1-2.
        (0.5, "# ?/?", "has the format"),
        (-5, "0;(0)", "has the format"),
        (4111111111111110, "General", "has more digits"),
        ("#N/A", "General", "holds the error #N/A"),
        ("=1+1", "General", "is a formula that was never calculated"),
    ],
)
def test_a_cell_whose_text_is_unclear_is_named(read, value, form, cause):
    with pytest.raises(InputError, match=f"sheet 'Sheet': cell B2 {cause}"):
        read(_with_cell(value, form))


def test_a_formula_is_read_as_excel_calculated_it(read):
    _workbook([[*HEADER, "forbidden"], ["Hi", "=1+1", '=""']]).save(written := io.BytesIO())
    with zipfile.ZipFile(written) as old, zipfile.ZipFile(calculated := io.BytesIO(), "w") as new:
        for name in old.namelist():
            part = old.read(name).replace(b"<f>1+1</f>", b"<f>1+1</f><v>2</v>")
            new.writestr(name, part.replace(b'r="C2"', b'r="C2" t="str"'))
    assert read(calculated.getvalue()) == [("Hi", "2")]


def test_every_sheet_counts_unless_it_is_hidden_and_a_merged_cell_serves_each_row(read):
    book = _workbook([HEADER, ["a", "yes"], ["b"]])
    book.active.merge_cells("B2:B3")
    book.active["XFD1000000"].number_format = "0"
    book.create_sheet("Empty")
    book.create_sheet("Read me", 0).append(["Add a row for each case."])
    more = book.create_sheet("More")
    more.append(["Expected", "Message"])
    more.append(["no", "c"])
    (notes := book.create_sheet("Notes")).append(["Ask Ann", "first"])
    with pytest.raises(InputError, match=r"sheet 'Notes' has no header.* Hide the sheet"):
        read(book)
    notes.sheet_state = "hidden"
    assert read(book) == [("a", "yes"), ("b", "yes"), ("c", "no")]


def test_a_project_on_a_workbook_is_gated(project):
    project.write("shop/support.py", shop.AGENT)
    project.write("shop/support.md", shop.PROMPT)
    _workbook(csv.reader(io.StringIO(shop.CASES))).save(project.path / "cases.xlsx")
    project.report(
        *("init", "evals", "--agent", "shop.support:answer"),
        *("--instructions", "shop/support.md", "--cases", "cases.xlsx"),
    )
    shop.commit(project)
    project.write("shop/support.md", "Delivery is free.\n")
    _workbook(csv.reader(io.StringIO(f"{shop.CASES}hi,Hi,Hi"))).save(project.path / "cases.xlsx")
    done = project.ratchet("gate", "-c", "evals/promptfooconfig.yaml", "--base-ref", "HEAD")
    assert done.returncode == 1, done.stdout + done.stderr
