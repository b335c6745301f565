"""The forms of a report. Pages are driven in headless Chromium."""

import csv
import json
import shutil
import subprocess
from xml.etree import ElementTree

import pytest
from concurrent_models import branches, twins
from conftest import ROOT
from graphs import chain, loop
from hard_models import Bench, token_samples, transformer
from playwright.sync_api import expect, sync_playwright
from systems import NO_STRIDES, cutting, device, system

import tac_opt as package

CLASSIFIER = ROOT / "examples/classifier_int8.tflite"
MARKUP = '</script><img src=x onerror="document.title=1">'
NAMES = [MARKUP, "=1+1", 'a,"b"\\N&lt;', "<!--<script>"]
NPU = system(device("NPU<b>", ["neg"]))


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium-headless-shell"))


@pytest.fixture
def page(browser):
    """Any error in a script, and any request for another file, fails the test."""
    own, faults = browser.new_page(), []
    own.on("pageerror", faults.append)
    own.on("console", lambda message: faults.append(message.text))
    own.on("request", lambda request: request.is_navigation_request() or faults.append(request.url))
    yield own
    own.close()
    assert faults == []


@pytest.fixture
def show(page, tac_opt, tmp_path):
    def open_report(model, config):
        plan = tac_opt.plan(model, config, "--report=page.html", "--simplify=off")
        page.goto((tmp_path / "page.html").as_uri())
        return plan

    return open_report


@pytest.fixture
def oddly_named(tmp_path):
    model = chain("neg", "abs", "neg", "abs")
    for tensor, name in zip(model.main.root.tensors[1:], NAMES, strict=True):
        tensor.name = name
    return model.save(tmp_path / "m.tflite")


def column(page, section, number):
    return page.locator(f"#{section} tbody td:nth-child({number})").all_text_contents()


def test_plan_page(page, show):
    plan = show(CLASSIFIER, "pixel4")
    [graph] = plan["subgraphs"]
    expect(page.locator("#verdict .figure")).to_have_text(f"{plan['total_us'] / 1e3:.2f} ms")
    expect(page.locator("#verdict")).to_contain_text("are estimates")
    drawn = page.locator("#timeline [role=img] g")
    kinds = set(drawn.evaluate_all("all => all.map(g => g.getAttribute('class'))"))
    assert kinds == {"compute", "conversion", "launch", "move"}
    # The spans lie end to end, and fill the axis.
    end = drawn.last.locator("rect").first.evaluate(
        "r => r.x.baseVal.value + r.width.baseVal.value"
    )
    assert end == pytest.approx(1080 - 76, abs=1)

    expect(page.locator("#partitions .node")).to_have_count(len(graph["partitions"]))
    page.locator("#partitions .node").nth(1).press("Enter")
    assert column(page, "opened", 2) == [op["name"] for op in graph["ops"] if op["partition"] == 1]
    page.locator("#partitions .node").nth(1).click()
    expect(page.locator("#opened")).to_be_empty()

    page.locator("#ops").get_by_role("button", name="Cost").click()
    assert column(page, "ops", 2)[0] == max(graph["ops"], key=lambda op: op["cost_us"])["name"]
    page.get_by_label("Search ops").fill("per AXIS")
    assert column(page, "ops", 2) == ["logits"]
    assert column(page, "fallbacks", 3) == [row["op"] for row in plan["fallbacks"]]


def test_the_page_gives_the_expected_snr_and_the_widened_ops(page, tac_opt, tmp_path):
    bench = Bench(tac_opt, transformer(), token_samples)
    plan = bench.plan("litert-cpu", "--quantize=int8", "--report=page.html")
    page.goto((tmp_path / "page.html").as_uri())
    expect(page.locator("#accuracy")).to_contain_text(f"SNR: {plan['expected_snr_db']:.1f} dB")
    assert column(page, "widened", 2) == [op["name"] for op in plan["widened"][:10]] != []


def test_the_page_of_tune_draws_the_frontier(page, tmp_path):
    source = transformer().save(tmp_path / "m.tflite")
    result = package.tune(source, token_samples(0), report=tmp_path / "page.html")
    page.goto((tmp_path / "page.html").as_uri())
    expect(page.locator("#frontier .point")).to_have_count(len(result.frontier))
    expect(page.locator("#frontier .chosen")).to_have_count(1)


def test_dark_mode(page, show):
    show(CLASSIFIER, "pixel4")
    background = "getComputedStyle(document.body).backgroundColor"
    assert page.evaluate(background) == "rgb(255, 255, 255)"
    page.emulate_media(color_scheme="dark")
    assert page.evaluate(background) == "rgb(21, 23, 28)"


def test_large_plan_draws_little_and_searches_all(page, show, tmp_path):
    kinds = (["neg"] * 40 + ["abs"] * 20) * 100
    show(chain(*kinds).save(tmp_path / "m.tflite"), NPU)
    assert page.evaluate("document.querySelectorAll('*').length") < 5000
    expect(page.locator("#ops .count")).to_have_text("100 of 6,000 rows")
    page.locator("#ops .more").click()
    expect(page.locator("#ops tbody tr")).to_have_count(600)
    page.get_by_label("Search ops").fill("abs5999")
    assert column(page, "ops", 2) == ["abs5999"]


def test_each_subgraph_can_be_shown(page, show, tmp_path):
    plan = show(loop().save(tmp_path / "m.tflite"), cutting(["neg", "square", "mul"]))
    page.get_by_label("Subgraph", exact=True).select_option(index=2)
    expect(page.locator("#partitions .node")).to_have_count(len(plan["subgraphs"][2]["partitions"]))


def test_plan_of_no_ops(page, show, tmp_path):
    show(chain().save(tmp_path / "m.tflite"), "pixel4")
    assert "NaN" not in page.locator("main").inner_html()


def test_names_stay_text_on_a_page(page, show, oddly_named):
    show(oddly_named, NPU)
    assert column(page, "ops", 2) == NAMES
    expect(page.locator("img, b")).to_have_count(0)


def test_names_stay_text_in_the_other_forms(tac_opt, tmp_path, oddly_named):
    plan = tac_opt.plan(oddly_named, NPU, "--report=p.csv", "--report=p.dot", "--overlay=o.json")
    ops = plan["subgraphs"][0]["ops"]
    rows = list(csv.DictReader((tmp_path / "p.csv").read_text().splitlines()))
    assert [row["name"] for row in rows] == [MARKUP, "'=1+1", *NAMES[2:]]
    assert [(r["device"], float(r["cost_us"])) for r in rows] == [
        (o["device"], o["cost_us"]) for o in ops
    ]

    drawing = subprocess.run(
        ["dot", "-Tsvg", "p.dot"], cwd=tmp_path, capture_output=True, check=True
    )
    elements = list(ElementTree.fromstring(drawing.stdout).iter())
    assert set(NAMES) <= {element.text for element in elements}
    assert sum(element.get("class") == "edge" for element in elements) == 3

    results = json.loads((tmp_path / "o.json").read_text())["results"]
    assert {name: own["value"] for name, own in results.items()} == {
        o["name"]: o["device"] for o in ops
    }
    assert len({own["bgColor"] for own in results.values()}) == 2


@pytest.mark.parametrize(
    ("kind", "flags", "marks"),
    [
        ("compare", {"config": ["pixel4", "coral"]}, ".bar"),
        ("sweep", {"vary": "devices.DSP.cost_model.launch_us", "values": [1, 100, 1e5]}, ".change"),
        ("what-if", {}, ".bar"),
        ("robustness", {"percent": 80}, ".bar"),
    ],
)
def test_study_page_in_a_notebook(page, tmp_path, kind, flags, marks):
    (tmp_path / "c.json").write_text(json.dumps(NO_STRIDES))
    result = package.study(kind, [CLASSIFIER, MARKUP], **{"config": tmp_path / "c.json"} | flags)
    page.set_content(result._repr_html_())
    frame = page.frame_locator("iframe")
    expect(frame.locator("h1")).to_have_text(result.title)
    expect(frame.locator(f"#plot {marks}").first).to_be_visible()
    expect(frame.locator("#rows tbody tr")).to_have_count(len(result.rows))
    expect(frame.get_by_role("cell", name=MARKUP, exact=True).first).to_be_visible()


def test_the_page_draws_live_memory_and_lists_the_tensors_at_the_peak(show, page, oddly_named):
    plan = show(oddly_named, NPU)
    expect(page.locator("#memory .live")).to_have_count(4)
    expect(page.locator("#memory")).to_contain_text(f"The peak is {plan['peak_bytes']:,} bytes.")
    assert column(page, "memory", 1) == [MARKUP, "x"]


@pytest.mark.parametrize("is_concurrent", [False, True])
def test_the_timeline_shows_overlap(show, page, tmp_path, is_concurrent):
    show(branches(3).save(tmp_path / "m.tflite"), twins(concurrent=is_concurrent))
    boxes = [mark.bounding_box() for mark in page.locator("#timeline .scroll .compute").all()]
    overlaps = any(a["y"] != b["y"] and abs(a["x"] - b["x"]) < 20 for a in boxes for b in boxes)
    assert (len(boxes), overlaps) == (8, is_concurrent)
    assert ("Devices work at once" in page.inner_text("#verdict")) == is_concurrent
