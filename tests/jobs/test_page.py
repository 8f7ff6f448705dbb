from playwright.async_api import async_playwright

from browser_crawler.browser.find import find_chromium
from browser_crawler.jobs.report import write_page
from browser_crawler.store.database import writing
from tests.jobs.test_openings import NOW, store


async def test_the_page_filters_sorts_and_counts_every_job_and_survives_back(workspace, database, site):
    site["/job"] = "<h1>A job</h1>"
    with writing():
        store("a0", day=-20, title="Oldest <b>", company='"上海"<i>', salary="90k", remote=True)
        store("a1", title="Best", city="上海-浦东新区", salary="60万/年", url=site.url("/job"))
        store("b1", title="Best", city="Shanghai, China")
        store("a2", title="Intern", city="上海市", salary="30-40k")
        store("a3", title="Internal Tools", city="Shanghai", salary="$600k")
        store("a4", title="Low", city="上海", salary="39k")
        for number in range(5, 520):
            store(f"a{number}", city=f"Town{number % 20}", salary="¥20k" if number % 5 else None)
            if number < 10:
                store(f"c{number}", city=f"Village{number}", salary="¥20k")
    address, errors = write_page(workspace, NOW).as_uri(), []

    async with async_playwright() as playwright:
        browser = await playwright.chromium.launch(executable_path=find_chromium(None, headed=False))
        page = await browser.new_page(viewport={"width": 360, "height": 700})
        page.on("pageerror", errors.append)
        titles, count = page.locator(".job > a").all_inner_texts, page.locator("#count").inner_text
        await page.goto(address)
        assert await count() == "525 of 525 jobs" and len(await titles()) == 500
        assert await page.evaluate("document.documentElement.scrollWidth <= innerWidth")
        pay = await page.inner_text("#pay")
        assert "103 of 525 jobs" in pay and "Only the 12 cities with the most jobs are shown, of 23." in pay
        await page.click("#more")
        assert len(await titles()) == 525

        await page.fill("#search", "oldest")
        assert await titles() == ["Oldest <b>"]
        await page.click("#clear")
        await page.select_option("[name=city]", "Shanghai")
        await page.select_option("[name=sort]", "pay")
        assert await titles() == ["Best", "Intern", "Low", "Internal Tools"]
        await page.fill("[name=pay]", "40k")
        assert await count() == "2 of 525 jobs · pay in CNY only"
        best = page.locator(".job").first
        assert "CNY 50k a month" in await best.inner_text() and await best.locator("a").count() == 2

        await page.click("text=Best")
        await page.wait_for_url(site.url("/job"))
        await page.go_back()
        assert await titles() == ["Best", "Intern"] and await page.input_value("[name=pay]") == "40k"
        await page.fill("[name=without]", "intern")
        assert await titles() == ["Best"]
        await page.select_option("[name=currency]", "USD")
        assert await titles() == ["Internal Tools"]

        await page.click("#clear")
        await page.check("[name=remote]")
        await page.select_option("[name=company]", '"上海"<i>')
        await page.reload()
        assert await titles() == ["Oldest <b>"]
        await page.check("[name=new]")
        assert await page.is_visible("#no-match") and not errors
        await browser.close()
