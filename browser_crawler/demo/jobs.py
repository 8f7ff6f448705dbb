"""The sample job board: made-up jobs, the same on every run."""

import random
from html import escape
from pathlib import Path

from browser_crawler.demo.server import Pages, SampleRequest, SampleResponse

BOARD_FILE = Path(__file__).with_name("sampleboard.toml")
_SITE, _PER_PAGE, _PER_KEYWORD = "https://jobs.example", 12, 20
# English, then Chinese; and what each adds to a month's pay, in thousands.
_ROLES = {
    "Python": (("Python Engineer", "Python 开发工程师"), ("Data Engineer, Python", "数据工程师（Python）"), 2),
    "Go": (("Go Engineer", "Go 后端工程师"), ("Platform Engineer, Go", "基础架构工程师（Go）"), 6),
    "React": (("React Developer", "React 前端工程师"), ("Full-stack Developer, React", "全栈工程师（React）"), 0),
}
_CITIES = (
    ("Beijing", "北京", 8),
    ("Shanghai", "上海", 7),
    ("Shenzhen", "深圳", 5),
    ("Hangzhou", "杭州", 4),
    ("Chengdu", "成都", 0),
)
_LEVELS = (("Junior ", "初级 ", "1-3", 8), ("", "", "3-5", 14), ("Senior ", "高级 ", "5-10", 24))
_COMPANIES = (
    ("Sample Cloud", "示例云"),
    ("Example Robotics", "样例机器人"),
    ("Placeholder Pay", "占位支付"),
    ("Mock Maps", "模拟地图"),
    ("Demo Games", "演示游戏"),
    ("Confidential", "某知名公司"),
)


def job_pages(chinese: bool) -> Pages:
    dice, pages = random.Random(1), {}
    cards: dict[str, list[tuple[str, str]]] = {keyword: [] for keyword in _ROLES}
    for number, keyword in enumerate([*_ROLES] * _PER_KEYWORD, 1):
        role, city, level = dice.choice(_ROLES[keyword][:2]), dice.choice(_CITIES), dice.choice(_LEVELS)
        title, company = f"{level[chinese]}{role[chinese]}", dice.choice(_COMPANIES)[chinese]
        low = level[3] + city[2] + _ROLES[keyword][2] + dice.randint(0, 3)
        salary = f"{low}-{round(low * 1.5)}k{dice.choice(('', '·13薪', '·14薪')) if chinese else ''}"
        salary = ("Negotiable", "面议")[chinese] if number % 17 == 0 else salary
        facts = f"<b class=company>{company}</b> <i class=city>{city[chinese]}</i> <b class=salary>{salary}</b>"
        card = f'<p class=job data-id={number}><a href="/job/{number}">{title}</a> {facts}</p>'
        cards[keyword].append((str(city[chinese]), card))
        about = f"<p class=experience>{level[2]}{(' years', '年')[chinese]}<p class=description>{title}, {company}."
        pages[f"{_SITE}/job/{number}"] = _page(title, "<p class=closed>Closed" if number % 29 == 0 else facts + about)

    def search(request: SampleRequest) -> SampleResponse:
        keyword, start = request.query.get("q", ""), (int(request.query.get("page", 1)) - 1) * _PER_PAGE
        found = [card for city, card in cards.get(keyword, []) if request.query.get("city", city) == city]
        return _page(escape(keyword), "".join(found[start : start + _PER_PAGE]) or "<p class=no-results>No jobs.")

    return {f"{_SITE}/search": search, **pages}


def _page(title: str, body: str) -> SampleResponse:
    return SampleResponse(f'<!doctype html><meta charset="utf-8"><title>Sample board</title><h1>{title}</h1>{body}')
