"""report.html, as text and in a browser."""

import html
import json
import re
import shutil
import subprocess

import handmade
import numpy as np
import pytest

HOSTILE = ["</script><script>window.hacked=1</script>", '"><img src=x onerror=hacked=1>', "{{7*7}}"]

WATCH = """<head><script>
const errors = [];
addEventListener("error", (event) => errors.push(event.message), true);
addEventListener("securitypolicyviolation", (event) => errors.push(event.blockedURI));
</script>"""

PROBE = """<script>
const all = (selector) => [...document.querySelectorAll(selector)];
const texts = (selector) => all(selector).map((node) => node.textContent.trim());
const sorted = (heading) => {
  all("#bins th button").find((button) => button.textContent === heading).click();
  return texts("#bins td:first-child");
};
const seen = { errors, samples: texts("#input td:first-child"), heat: texts(".sample title") };
seen.orders = ["Genome size", "Genome size", "Reads"].map(sorted);
all("circle")[1].dispatchEvent(new MouseEvent("mouseover", { bubbles: true }));
seen.lit = all(".on").map((node) => node.textContent.slice(0, 6));
seen.hacked = "hacked" in window || all("img").length > 0;
addEventListener("load", () => (document.title = JSON.stringify(seen)));
</script></body>"""


def test_the_report_works_in_chromium(tmp_path):
    browser = next(filter(None, map(shutil.which, ("chromium", "chromium-browser"))), None)
    if not browser:
        pytest.skip("Chromium is not installed")
    sheet = handmade.sheet(tmp_path, dict.fromkeys(HOSTILE, 3))
    # As text, "10 Mb" < "2 Mb" < "900 kb".
    made = handmade.binning([0] * 5 + [1] * 3 + [2], genome_size=[2e6, 9e5, 1e7])
    handmade.result(made, samples=sheet).write(tmp_path / "out", labels_only=True)
    page = (tmp_path / "out/report.html").read_text(encoding="utf-8")
    probed = tmp_path / "probed.html"
    probed.write_text(page.replace("<head>", WATCH).replace("</body>", PROBE), encoding="utf-8")
    flags = ["--headless", "--no-sandbox", "--disable-gpu", f"--user-data-dir={tmp_path}/profile"]
    offline = ["--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND"]
    command = [browser, *flags, *offline, "--dump-dom", probed.as_uri()]
    dom = subprocess.run(command, capture_output=True, check=True, timeout=120).stdout.decode()
    assert json.loads(html.unescape(re.search("<title>(.*?)</title>", dom)[1])) == {
        "errors": [],
        "samples": HOSTILE,
        "heat": HOSTILE,
        "orders": [
            ["bin003", "bin001", "bin002"],
            ["bin002", "bin001", "bin003"],
            ["bin001", "bin002", "bin003"],
        ],
        "lit": ["bin002"] * 4,
        "hacked": False,
    }


@pytest.mark.parametrize("bins", [1, 2, 500])
def test_the_report_is_small_whole_and_offline(tmp_path, bins):
    sizes = np.geomspace(300, 1e7, bins)
    result = handmade.paired_result(tmp_path, [*range(bins), -1], genome_size=sizes, alone=1)
    result.write(tmp_path / "out", labels_only=True)
    page = (tmp_path / "out/report.html").read_text(encoding="utf-8")
    assert len(page) < 300_000
    assert page.count("<circle") == 2 * bins
    assert "no overlap with any other read" in page
    assert not re.search(r"\b(nan|inf)\b|https?:|src=|href=|url\(", page)
    for x, y in re.findall(r'cx="(.*?)" cy="(.*?)"', page):
        assert 0 < float(x) < 440 and 0 < float(y) < 320
