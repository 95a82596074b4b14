import csv
import re
import sys

import pytest

import facetui
from facetui.render.document import Table
from facetui.render.typeset import latex, markdown


@pytest.fixture
def results(sample_folder):
    options = {"by": "brightness:115", "quality": "sharpness", "degrade": "resolution:6,20"}
    return facetui.evaluate(sample_folder(), method="ssd,lbph", per_person=1, **options)


def test_each_plot_comes_with_its_data_and_each_table_in_two_forms(results, tmp_path):
    written = {path.relative_to(tmp_path).as_posix() for path in facetui.save_figures(results, tmp_path)}
    for plot in ("det", "roc", "cmc", "rank-1-by-brightness", "error-against-reject", "lbph/distances"):
        assert {f"{plot}.svg", f"{plot}.pdf", f"{plot}.csv"} <= written
    for table in (
        "summary",
        "tar-at-far",
        "by-brightness-ssd",
        "robustness-resolution",
        "ssd/operating-points",
    ):
        assert {f"{table}.tex", f"{table}.md"} <= written
    for marked in ("by-brightness-ssd.tex", "by-brightness-ssd.md", "rank-1-by-brightness.csv"):
        assert "too small to judge" in (tmp_path / marked).read_text()
    assert re.search(rb"/MediaBox \[ 0 0 234 ", (tmp_path / "det.pdf").read_bytes())  # 3.25 inches
    with (tmp_path / "rank-1-against-resolution.csv").open() as stream:
        rows = [list(row.values()) for row in csv.DictReader(stream) if row["series"] == "ssd"]
    plain, coarse, fine = (each.figures["rank1"] for each in results.results[:3])
    assert [(row[1], float(row[2])) for row in rows] == [("none", plain), ("20", fine), ("6", coarse)]


def test_a_second_run_replaces_its_own_files_but_not_the_users(sample_folder, tmp_path):
    folder, paper, notices = sample_folder(), tmp_path / "paper", []
    facetui.save_figures(facetui.evaluate(folder, method="ssd"), paper)
    for name in ("summary.tex", "det.pdf"):
        (paper / name).write_text("mine")
    facetui.save_figures(facetui.evaluate(folder, method="lbph"), paper, notice=notices.append)
    assert (paper / "summary.tex").read_text() == (paper / "det.pdf").read_text() == "mine" and len(
        notices
    ) == 2
    assert "lbph" in (paper / "summary.2.tex").read_text() and "lbph" in (paper / "summary.md").read_text()


def test_without_matplotlib_the_command_stops_before_it_works(command, monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    assert "facetui[figures]" in command("evaluate", "no such folder", "--figures", "paper").err


def test_users_text_stays_text():
    table = Table("a_b", ["name", ">rate"], [["[x] 5% & $y$ \\input{z} | <b>", "9.0% (1.0-20.0%)"]])
    assert (
        r"{[}x{]} 5\% \& \$y\$ \textbackslash{}input\{z\} "
        r"\textbar{} \textless{}b\textgreater{} & 9.0\% (1.0--20.0\%) \\" in latex(table)
    )
    assert r"| \[x\] 5% \& \$y\$ \\input{z} \| \<b\> | 9.0% (1.0-20.0%) |" in markdown(table)


def test_python_gets_figures_and_a_notebook_no_faces(results):
    [axes] = (figure := results.figure("roc")).axes
    curve = results.results[0].trials.rates.outline()
    assert axes.lines[0].get_xdata().tolist() == curve.fp_rate.tolist() and "<svg" in figure._repr_svg_()
    assert "TAR at FAR" in results._repr_html_() and "<img" not in results._repr_html_()
    with pytest.raises(facetui.FacetuiError, match=r"no plot 'pie'.*det"):
        results.figure("pie")


def test_the_report_opens_with_its_contents_and_the_comparison(results, tmp_path):
    facetui.save_report(results, tmp_path / "r.html")
    page = (tmp_path / "r.html").read_text()
    links = re.findall(r'<a href="#(part-\d+)">([^<]*)', page)
    assert links == re.findall(r'<a id="(part-\d+)"></a>\n<h2>([^<]*)', page)
    assert [title for _, title in links[:4]] == [
        "Summary",
        "By brightness",
        "Error against reject",
        "Robustness: resolution",
    ]
