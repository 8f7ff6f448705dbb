from browser_crawler.store.models import Run
from tests.notify.services import Telegram, configure, push
from tests.notify.test_alerts import PICTURE, crawl


def test_an_alert_names_the_machine_that_has_the_evidence(workspace, site, database):
    service = Telegram(site)
    home = configure(workspace, service.table())
    crawl(home, times=3, picture=PICTURE)
    Run.update(machine="box").execute()
    home.failures.rename(home.data / "moved")
    assert push(home) == [] and not service.pictures
    assert "The evidence is on box. To see it, run there: bc status v2ex --open" in service.text


def test_a_logged_in_page_stays_private_where_the_login_is_not(workspace, site, database):
    service = Telegram(site)
    home = configure(workspace, service.table())
    crawl(home, times=3, picture=PICTURE)
    (next(home.failures.iterdir()) / "report.json").write_text('{"logged_in": true}')
    assert push(home) == [] and not service.pictures and "may show a logged-in page" in service.text
