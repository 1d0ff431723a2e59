import base64
import csv
import io
import shutil
from pathlib import Path

import numpy as np
from PIL import Image

from leade_ray import open_store
from leade_ray.perception.report.pictures import stored_examples
from tests.analysis.report.conftest import MARKUP, browser  # noqa: F401
from tests.perception.beacons import write_sweep
from tests.perception.test_lidar import own


def opened(browser, name):  # noqa: F811
    page, trouble = browser.new_page(viewport={"width": 420, "height": 800}), []
    page.on("console", lambda message: trouble.append(message.text))
    page.on("request", lambda request: request.url.startswith(("data:", "file:")) or trouble.append(request.url))
    page.goto(Path(name).absolute().as_uri())
    assert not trouble and page.evaluate("document.documentElement.scrollWidth") <= 420
    return page


def test_the_page_shows_the_errors_and_needs_no_frames(leade, browser, tmp_path):  # noqa: F811
    name = MARKUP.replace("/", "")
    write_sweep(tmp_path / f"frames/{name}.bin", [(10, 5), (20, 8), (15, -6)])
    leade("lidar", "frames", "--out", "s", *own("Beacons", blind_to_the_right="true"), "--operator", "mirror")
    shutil.rmtree("frames")
    assert leade("report", "s", "--csv", "s.csv", "--json").json["examples"] == 1
    page = opened(browser, "s-report.html")
    assert page.locator("#summary b").all_inner_texts() == ["1", "3", "33.3%", "0"]
    assert name in page.inner_text(".example summary") and not page.locator("img").count()
    before, after = page.locator(".panels svg").all()
    assert [before.locator(".lost").count(), after.locator(".missing").count(), after.locator(".new").count()] == [
        2,
        2,
        1,
    ]
    assert [(row["operator"], row["lost"]) for row in csv.DictReader(Path("s.csv").read_text().split())] == [
        ("mirror", "2")
    ]


def test_boxes_are_drawn_over_their_points(leade, tmp_path):
    write_sweep(tmp_path / "frames/a.bin", [(10, 5), (20, 8), (15, -6)])
    leade("lidar", "frames", "--out", "s", *own("Beacons", blind_to_the_right="true"), "--operator", "rotate=90")
    (example,) = stored_examples(open_store("s"))
    for panel in example.panels:
        image = np.asarray(Image.open(io.BytesIO(base64.b64decode(panel.png))))
        shown = [mark for mark in panel.marks if min(mark.x, mark.y) > 2 and max(mark.x, mark.y) < len(image)]
        assert len(shown) >= 4 and all(
            image[int(m.y) - 1 : int(m.y) + 2, int(m.x) - 1 : int(m.x) + 2].any() for m in shown
        )
    ahead_left = next(mark for mark in example.panels[0].marks if mark.kind != "label")
    assert ahead_left.x < example.panels[0].sensor[0] and ahead_left.y < example.panels[0].sensor[1]


def test_the_cooperative_page_compares_guidance_with_chance(leade, browser, campaign):  # noqa: F811
    words = ["--frames", 4, "--operator", "channel_loss=1", "--operator", "misalignment=2", "--fusion", "feature"]
    (kept,) = leade("v2x", campaign, "--out", "s", *words, "--json").json["selection"]
    leade("report", "s")
    page = opened(browser, "s-report.html")
    assert page.locator("#guidance td").all_inner_texts()[:4] == ["feature", "2", "8", str(kept["guided_errors"])]
    assert page.locator(".example").first.locator("svg").count() == 3 and page.locator(".missing").count()
