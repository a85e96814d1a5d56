import json
import re
from unittest.mock import ANY

import pytest

from ratchet import InputError
from ratchet.project import read_cases

CLEAN = 'id,message,expected,critical\nbig,"Is 1,000; or\nmore free?","1,000",yes\nno,007,no,\n'
_RECORDS = [
    {"id": "big", "message": "Is 1,000; or\nmore free?", "expected": "1,000", "critical": True},
    {"id": "no", "message": "007", "expected": "no"},
]
SAVED = {
    "excel.csv": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "semicolons.csv": '\ufeffID;Message;EXPECTED;Critical\r\n;;;\r\nbig;"Is 1,000; or\nmore free?";'
    "1,000;TRUE\r\n\r\nno;007;no;\r\n;;;\r\n",
    "titled.CSV": "sep=,\nSupport cases,,,\n\n" + CLEAN,
    "tabs.tsv": 'Case ID\tMessage \tExpected answer\tcritical\t\nbig\t"Is 1,000; or\nmore free?"'
    "\t1,000\tx\t\nno\t007\tno\n",
    "typed.csv": 'id, message, expected, critical\nbig, "Is 1,000; or\nmore free?", "1,000", Y\n'
    "no, 007, no,",
    "cases.yaml": '\ufeffcases:\r\n- {ID: big, Message: "Is 1,000; or\\nmore free?", '
    'expected: "1,000", critical: yes}\r\n- {id: no, message: 007, expected: no}\r\n',
    "cases.jsonl": "\ufeff" + "\r\n\r\n".join(map(json.dumps, _RECORDS)),
    "cases.json": json.dumps({"tests": _RECORDS}),
}


@pytest.fixture
def read(project):
    return lambda name, text: read_cases(project.write(name, text))


def _checks(test):
    return [(check["type"], check.get("value")) for check in test["assert"]]


def test_a_clean_sheet(read):
    big, small = read("clean.csv", CLEAN)
    given = {"message": "Is 1,000; or\nmore free?"}
    assert big["metadata"] == {"id": "big", "critical": True, "input": given}
    assert small["metadata"] == {"id": "no", "input": {"message": "007"}}
    assert (_checks(big), _checks(small)) == (
        [("icontains", "1,000"), ("regex", ANY)],
        [("icontains", "no")],
    )


@pytest.mark.parametrize("name", SAVED)
def test_it_reads_the_same_however_it_was_saved(read, name):
    assert read(name, SAVED[name]) == read("clean.csv", CLEAN)


def test_each_kind_of_check(read):
    [test] = read(
        "cases.csv",
        "q,expected,expected,Must not contain 2,equals,regex,__expected1,__expected2\n"
        "Hi,a,javascript: b,c,file://d.txt,e+,levenshtein(3): f,is-json\n",
    )
    assert _checks(test) == [
        *(("icontains", "a"), ("icontains", "javascript: b"), ("not-icontains", "c")),
        *(("regex", r"^file://d\.txt$"), ("regex", "e+"), ("levenshtein", "f"), ("is-json", None)),
    ]
    assert test["assert"][5]["threshold"] == 3


def test_promptfoos_own_shape_is_kept_and_a_misplaced_assert_is_no_input(read):
    sound, misplaced = read(
        "cases.yaml",
        """
        - vars: {orderIds: [1, 2], paid: 10.50}
          metadata: {split: Held out}
          assert: [{type: latency, threshold: 100}]
        - vars: {message: Hi, assert: [{type: contains, value: secret}]}
        """,
    )
    given = {"orderIds": [1, 2], "paid": "10.50"}
    assert sound["metadata"] == {"split": "holdout", "input": given}
    assert sound["vars"]["orderIds"] == "[1, 2]"  # As a list, it would make two cases.
    assert sound["assert"][0]["threshold"] == 100
    assert (misplaced["assert"], misplaced["metadata"]["input"]) == ([], {"message": "Hi"})


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("a.csv", "message,expected\nHi,1,000\n", "line 2: '000' is in a column without a name"),
        ("a.csv", 'message,expected\nHi,a\n"Oh,b\nHo,c\n', "line 3: a quote is not closed"),
        ("a.csv", "id,q,expected\n1,a,b\nTotal: 1\n", "line 3: the case has no input"),
        ("a.csv", "Hi,there\n", "no header row"),
        ("a.csv", "message,expected\n,\n", "has no cases"),
        ("a.csv", "id,q,expected\n1,a,b\n1,c,d\n", "line 3: the id '1' is taken"),
        ("a.csv", "q,Q,expected\na,b,c\n", "two columns named 'q'"),
        ("a.csv", "q,expected,split\na,b,holdot\n", "split is 'holdot'"),
        ("a.csv", "q,expected,critical\na,b,high\n", "critical is 'high'"),
        ("a.csv", "q,__expected\na,contians: b\n", "is not a check"),
        ("a.csv", "q,expected,expected tone\na,b,c\n", "'expected_tone' is no check"),
        ("a.yaml", "{defaultTest: {assert: []}, tests: [{q: a}]}", "`defaultTest` would go unused"),
        ("a.yaml", "{cases: [{q: a}], more: [{q: b}]}", "`more` would go unused"),
        ("a.jsonl", '{"q": "a"}\n{"q":\n', "line 2 is not JSON"),
        ("a.yaml", "- {q: a, q: b}", "q is given twice"),
        ("a.yaml", "- Hi", "case 1: a case must have named fields"),
        ("a.yaml", "- {expected: a}", "has no input"),
        ("a.xlsx", "q,expected\na,b\n", "is no .xlsx workbook"),
        ("a.ods", "", "Save them as .xlsx, CSV"),
    ],
)
def test_what_cannot_be_read_is_refused_with_its_place(read, name, text, cause):
    with pytest.raises(InputError, match=cause):
        read(name, text)


def test_no_column_that_asks_for_something_becomes_an_input(read):
    [test] = read(
        "a.csv",
        "q,must not include,Forbidden words,must-pass,holdout,__threshold\na,b,c,yes,x,0.5\n",
    )
    assert test["metadata"] == {"critical": True, "split": "holdout", "input": {"q": "a"}}
    assert (_checks(test), test["threshold"]) == (
        [("not-icontains", "b"), ("not-icontains", "c")],
        0.5,
    )


@pytest.mark.parametrize(
    ("expected", "right", "wrong"),
    [
        ("7", ["7", "It is 7.", "$7.00", "6, 7, 8"], ["17", "70", "7.5", "7.05", "0.7", "7,000"]),
        ("30 Days", ["in 30 days"], ["130 days"]),
    ],
)
def test_an_expected_number_is_not_found_inside_another(read, expected, right, wrong):
    [test] = read("a.csv", f"q,expected\na,{expected}\n")
    assert [
        reply for reply in right + wrong if re.search(test["assert"][1]["value"], reply)
    ] == right
