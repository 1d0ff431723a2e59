"""The page, in headless Chromium."""

import pyarrow.compute as pc
import pytest

from leade_ray.analysis.findings import findings
from leade_ray.analysis.report.build import write_report


def picture(page, canvas):
    return page.locator(canvas).evaluate("canvas => canvas.toDataURL()")


def seconds(page):
    return float(page.inner_text("#clock").split()[0])


def test_it_opens_at_the_violation_and_scrubs_and_plays(visit, store, written):
    page, first = visit(written.out), findings(store)[0]
    row = store.rows("scenarios", [first.best_id]).to_pylist()[0]
    assert page.inner_text("#sentence") == first.sentence and first.reason in page.inner_text("#reason")
    assert seconds(page) == pytest.approx(row["violation_t_s"], abs=0.051)
    canvases = ("#scene", "#speed-plot", "#gap-plot")
    before = [picture(page, canvas) for canvas in canvases]
    page.fill("#scrub", "1")
    assert seconds(page) == 1.0 and all(picture(page, one) != old for one, old in zip(canvases, before, strict=True))
    assert f"ego {store.trace(first.best_id)['speed_mps'][10].as_py():.1f} m/s" in page.inner_text("#cast")
    assert "step\n10" in page.inner_text("#values")
    page.click("#play")
    page.locator("#clock", has_not_text="1.0 /").wait_for()
    page.click("#play")
    assert seconds(page) > 1.0 and page.inner_text("#play") == "Play"
    page.locator("#events button").first.click()
    assert seconds(page) == 0.0


def test_types_are_linked_to_and_filtered(visit, store, written):
    found = findings(store)
    page = visit(written.out, f"#type={found[-1].violation_type}")
    assert f"Scenario {found[-1].best_id}," in page.inner_text("#facts")
    for number, finding in enumerate(found[:3]):
        page.locator("#types a").nth(number).click()
        page.locator("#facts", has_text=finding.violation_type).wait_for()
    page.fill("#type-filter", "Light RED")
    wanted = [one for one in found if "red light" in one.sentence + one.reason]
    assert 0 < page.locator("#types a:visible").count() == len(wanted) < len(found)
    page.click("[data-requirement=R2]")
    assert page.locator("#types a:visible").count() == sum("R2" in one.requirements for one in found)
    page.fill("#requirement-filter", "never")
    assert page.locator("#matrix tbody tr:visible").count() == 1


def test_markup_stays_text(visit, written, markup):
    page = visit(written.out)
    page.click("[data-requirement=R1]")
    page.locator("#sources", has_text="R1").wait_for()
    for place in ("#matrix", "#runs", "#values", "#logs", "#sources", "#source-filter"):
        assert markup in page.text_content(place), place
    assert page.locator("img").count() == 0 and page.title().endswith("leade-ray report")


@pytest.mark.parametrize(
    ("kept", "said"), [("none", "no scenario yet"), ("failed", "Every run failed"), ("harmless", "at fault in none of")]
)
def test_a_store_without_findings_says_why(kept, said, visit, writer_at, shards, tmp_path):
    with writer_at(tmp_path / "s") as writer:
        if kept == "failed":
            writer.write(shards[1])
        if kept == "harmless":
            writer.write(shards[0] | {"scenarios": shards[0]["scenarios"].filter(pc.field("passed"))})
    page = visit(write_report(tmp_path / "s", tmp_path / "r.html").out)
    assert said in page.inner_text("#findings")
    assert ("4 runs ValueError" in page.inner_text("#runs")) == (kept == "failed")
    assert (page.locator("#matrix .never").count() == 5) == (kept != "harmless")
