import base64
import re
from xml.etree import ElementTree

import pytest
from helpers.scores import score_rows, write_rows

import evenface


def page_for(folder, rows):
    evenface.evaluate(scores=write_rows(folder, rows), report=folder / "audit.html")
    return (folder / "audit.html").read_text(encoding="utf-8")


def test_the_page_opens_with_findings_and_keeps_names_as_text(tmp_path):
    names = {"a": "<script>x</script>", "b": "$5^$ 東京", "c": "\x01"}
    page = page_for(tmp_path, score_rows().replace({"race": names}))
    assert page.index("It wrongly flags") < page.index("<img") < page.index("<table")
    assert "<script>" not in page and "&lt;script&gt;" in page
    assert all(link.startswith(("data:", "#")) for link in re.findall(r'(?:src|href)="([^"]*)"', page))
    plots = [base64.b64decode(svg) for svg in re.findall(r"svg\+xml;base64,([^\"]*)", page)]
    labels = {text for svg in plots for text in ElementTree.fromstring(svg).itertext()}
    assert {names["a"], names["b"], "False alarms (log scale)"} <= labels


@pytest.mark.parametrize(
    ("rows", "finding"),
    [
        ({"label": [0], "score": 0.5}, "no forged faces"),
        ({"label": 1, "score": [0.2, 0.9], "race": ["a", "b"]}, "no genuine faces"),
        ({"label": [0, 1], "score": [20, 90], "race": ["a", "b"]}, "neither probabilities nor logits"),
    ],
)
def test_a_set_that_lacks_figures_still_gets_its_page(tmp_path, rows, finding):
    assert finding in page_for(tmp_path, rows)
