"""Prefect's real UI, in a real browser."""

from tests.browser import browser_tab


def test_the_ui_shows_each_feature_its_progress_and_what_failed(lab, prefect_server):
    with browser_tab(viewport={"width": 1280, "height": 1000}) as tab:
        (lab.corpus() / "clips" / "3.bin").write_bytes(b"BROKEN")
        features = {"letters": None, "doubled": None, "octets": None}
        features["the-voice"] = {"extractor": "octets"}
        lab.extract(lab.study("my-study", features=features), status=1)

        fetched = []
        tab.on("request", lambda request: fetched.append(request.url))
        tab.set_default_timeout(60_000)
        tab.goto(f"{prefect_server.address}/runs")
        tab.get_by_role("link", name="my-study").first.wait_for()
        tab.get_by_role("link", name="the-voice").first.click()
        tab.get_by_role("tab", name="Artifacts").click()
        tab.get_by_text("19 computed, 0 reused, 0 empty, 1 failed").first.wait_for()
        tab.get_by_text("the-voice: 20 of 20 clips").wait_for()
        tab.get_by_text("the-voice: clips without rows").click()
        tab.get_by_text("3.bin is not a recording").first.wait_for()
    assert all(url.startswith((prefect_server.address, "data:", "blob:")) for url in fetched)
