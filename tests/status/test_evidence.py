from browser_crawler.browser.evidence import PageCapture
from browser_crawler.files import MEGABYTE
from browser_crawler.status.evidence import prune_evidence, traces_folder
from tests.status.history import NOW, evidence

DAY = 24 * 60


def test_old_evidence_goes_but_each_sources_latest_stays(workspace):
    kept = [evidence(workspace, source, days * DAY) for source, days in (("a", 13), ("a", 1), ("a-b", 90), ("c", 50))]
    evidence(workspace, "a", 15 * DAY)
    kept[-1] = [evidence(workspace, "c", 50 * DAY) for _ in range(10)][-1]
    kept.append(workspace.failures / "my notes")
    kept[-1].mkdir()
    traces = traces_folder(workspace)
    traces.mkdir()
    for year in (2001, 2002):
        (traces / f"{year}-01-01-000000-a.zip").touch()
    prune_evidence(workspace, NOW)
    assert set(workspace.failures.iterdir()) == set(kept)
    assert [path.name for path in traces.iterdir()] == ["2002-01-01-000000-a.zip"]


def test_the_oldest_go_until_the_rest_fits(workspace):
    workspace.settings_file.write_text('[evidence]\nmax_mb = 1\nkeep = "30d"\n')
    picture = PageCapture(screenshot=bytes(MEGABYTE * 3 // 10))
    only = evidence(workspace, "b", 9, picture)
    folders = [evidence(workspace, "a", minutes, picture) for minutes in (5, 4, 3, 2)]
    prune_evidence(workspace, NOW)
    assert set(workspace.failures.iterdir()) == {only, *folders[2:]}
