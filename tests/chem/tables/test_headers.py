import openpyxl
import pytest

from chem.tables import MissingColumnError, read_table
from graphpred import InputError

COLUMNS = {"id": ("name",), "smiles": ("inchi",)}
CLEAN = [["007", "CCO"], ["b c", "CCN"]]


def read(path):
    return read_table(path, COLUMNS, ["id", "smiles"])[["id", "smiles"]]


@pytest.mark.parametrize(
    "text",
    [
        "id,smiles\n007,CCO\nb c,CCN\n",
        "ID;SMILES\r\n007;CCO\r\nb c;CCN",
        'Name\t"Smiles"\n"007"\tCCO\n b c \tCCN\n',
        "sep=;\nid;smiles\n007;CCO\nb c;CCN\n",
        "My list, from May\n\n,\nid, smiles\n007, CCO\n,\n\nb c, CCN\n,\n",
        "\n" * 80 + "smiles|id\nCCO|007\nCCN|b c\n",
        "smiles id\nCCO 007\nCCN b c\n",
        "id,smiles,\n007,CCO,\nb c,CCN,,\n",
        "id,smiles,note\n007,CCO\nid,smiles,note\nb c,CCN,x\n",
        "name,id,smiles\nx,007,CCO\ny,b c,CCN\n",
    ],
)
def test_a_table_is_the_same_however_it_was_typed(tmp_path, text):
    (tmp_path / "t.csv").write_text(text)
    assert read(tmp_path / "t.csv").values.tolist() == CLEAN


@pytest.mark.parametrize("end", ["", ","])
def test_an_unquoted_inchi_keeps_its_commas(tmp_path, end):
    inchi = "InChI=1S/C2H4O2/c1-2(3)4/h1H3,(H,3,4)"
    rows = ["id,inchi,count", f"a,{inchi},3", f'b,"{inchi}",4', f"c,{inchi},"]
    (tmp_path / "t.csv").write_text("".join(f"{row}{end}\n" for row in rows))
    table = read_table(tmp_path / "t.csv", COLUMNS, ["smiles"])
    assert table.values.tolist() == [["a", inchi, "3"], ["b", inchi, "4"], ["c", inchi, ""]]


def test_a_row_with_too_many_cells_is_reported(tmp_path, caplog):
    (tmp_path / "t.csv").write_text("id,smiles\n1,2-diol,OCCO\nb,CCN\n")
    assert read(tmp_path / "t.csv").index.tolist() == [3]
    assert "line 2: left out" in caplog.text


def test_a_quote_that_swallows_rows_is_reported(tmp_path, caplog):
    (tmp_path / "t.csv").write_text('id,smiles\n"a,CCO\nb,CCN\n')
    read(tmp_path / "t.csv")
    assert "lines 2 to 3" in caplog.text


def test_a_workbook_with_a_cover_sheet_and_formatted_ids(tmp_path, caplog):
    book = openpyxl.Workbook()
    book.active.append(["Read me"])
    sheet = book.create_sheet("data")
    for row in [["A title"], [], ["ID", "SMILES"], [7, "CCO"], [], ["b c", "CCN"]]:
        sheet.append(row)
    sheet["A4"].number_format = "000"
    book.save(tmp_path / "t.xlsx")
    assert read(tmp_path / "t.xlsx").values.tolist() == CLEAN
    assert "read the sheet 'data'" in caplog.text


@pytest.mark.parametrize(
    ("name", "text", "error", "cause"),
    [
        ("t.csv", "a,b\n1,2\n", MissingColumnError, "names 'id' and 'smiles'"),
        ("t.csv", "", MissingColumnError, "is empty"),
        ("t.xlsx", "id,smiles\n", InputError, "of another format"),
        ("t.xls", "", InputError, "as .xlsx or CSV"),
    ],
)
def test_a_refusal_names_its_cause(tmp_path, name, text, error, cause):
    (tmp_path / name).write_text(text)
    with pytest.raises(error, match=cause):
        read(tmp_path / name)
