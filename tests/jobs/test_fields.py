import json
from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from browser_crawler.config.jobs import parse_since
from browser_crawler.config.workspace import Workspace
from browser_crawler.errors import UsageError
from browser_crawler.jobs.answers import Condition, NoAnswer, conditions_of, links_of, verdict_of
from browser_crawler.model.job import file_name
from browser_crawler.model.recruiters import without_people
from browser_crawler.model.salary import parse_salary
from browser_crawler.sources.schema_org import parse_loose_json

quick = settings(max_examples=60, derandomize=True, deadline=None, database=None)
SALARIES = {
    "15-30k·14薪": (15000, 30000, "month", 14, "CNY"),
    "15-25K": (15000, 25000, "month", None, None),
    "１５－３０Ｋ": (15000, 30000, "month", None, None),
    "4.5k-6k": (4500, 6000, "month", None, None),
    "200-300元/天": (200, 300, "day", None, "CNY"),
    "50元/时": (50, 50, "hour", None, "CNY"),
    "8千-1.2万": (8000, 12000, "month", None, "CNY"),
    "8000-1.2万": (8000, 12000, "month", None, "CNY"),
    "1.5-2万·13薪": (15000, 20000, "month", 13, "CNY"),
    "30-50万": (300000, 500000, "year", None, "CNY"),
    "年薪8万": (80000, 80000, "year", None, "CNY"),
    "6000-8000元/月": (6000, 8000, "month", None, "CNY"),
    "20k以上": (20000, None, "month", None, None),
    "$120,000 - $150,000 a year": (120000, 150000, "year", None, "USD"),
    "£45k to £55k": (45000, 55000, "year", None, "GBP"),
    "60.000 € – 75.000 €": (60000, 75000, "year", None, "EUR"),
    "up to $32.50/hr": (None, 32.5, "hour", None, "USD"),
    "CHF 90000.0-110000.0 per year": (90000, 110000, "year", None, "CHF"),
    "USD 50000+ per year": (50000, None, "year", None, "USD"),
    "CHF up to 9000 per month": (None, 9000, "month", None, "CHF"),
    "15k+·14薪": (15000, None, "month", 14, "CNY"),
    "5万及以上": (50000, None, "month", None, "CNY"),
    "3千及以下": (None, 3000, "month", None, "CNY"),
    "5000元/月以上": (5000, None, "month", None, "CNY"),
    "200元/天起": (200, None, "day", None, "CNY"),
    "4天/周 200元/天": (200, 200, "day", None, "CNY"),
    "20-30万年薪": (200000, 300000, "year", None, "CNY"),
    "8-15万": (80000, 150000, "year", None, "CNY"),
    "€3500": (3500, 3500, None, None, "EUR"),
    "25-40万·14薪": (250000, 400000, "year", 14, "CNY"),
    "80-110k·15薪": (80000, 110000, "month", 15, "CNY"),
    "RMB 300,000 - 450,000": (300000, 450000, "year", None, "CNY"),
    "RMB 300k-450k": (300000, 450000, "year", None, "CNY"),
    "1万5-2万": (15000, 20000, "month", None, "CNY"),
    "做5休2 6000元": (6000, 6000, "month", None, "CNY"),
    "餐补500元，底薪8000元": (8000, 8000, "month", None, "CNY"),
    "$1.2M": (1200000, 1200000, "year", None, "USD"),
    "$900k - $1.125 million": (900000, 1125000, "year", None, "USD"),
    "Up to £65,000 + 10% bonus": (None, 65000, "year", None, "GBP"),
    "$60,000 + 401k": (60000, 60000, "year", None, "USD"),
    "Base + bonus: $120k": (120000, 120000, "year", None, "USD"),
    "每月15号发薪 8000元": (8000, 8000, "month", None, "CNY"),
    "$401k": (401000, 401000, "year", None, "USD"),
    "401(k) match, $90k-$110k": (90000, 110000, "year", None, "USD"),
    "$5,000 sign-on bonus, $32/hr": (32, 32, "hour", None, "USD"),
    "between $50k and $70k": (50000, 70000, "year", None, "USD"),
    "£30k + bonus": (30000, 30000, "year", None, "GBP"),
    "£60k + $10k in stock": (60000, 60000, "year", None, "GBP"),
    "₹12,00,000 - ₹18,00,000 a year": (1200000, 1800000, "year", None, "INR"),
    "12-18 LPA": (1200000, 1800000, "year", None, "INR"),
    "$25/hr - $30/hr": (25, 30, "hour", None, "USD"),
    **dict.fromkeys(["Competitive + 401k", "DOE, 401K match", "Competitive + £5k bonus", "403(b)"], (None,) * 5),
    **dict.fromkeys(["面议+餐补500元", "Competitive, signing bonus of $10,000", "Summer 2026 intern"], (None,) * 5),
    **dict.fromkeys(["面议", "面议·13薪", "面议 2025届", "Competitive, 25 days off", "30-15k", "0"], (None,) * 5),
}


@pytest.mark.parametrize("text", SALARIES)
def test_a_salary_becomes_numbers_and_keeps_its_text(text):
    read = parse_salary(text)
    assert (
        tuple(read.get(f"salary_{part}") for part in ("min", "max", "period", "months", "currency")) == SALARIES[text]
    )
    assert read["salary"] == text


PERIODS = {
    "hour": "$25 an hour, paid weekly|Hourly rate: $40|£12.50 p/h|£15ph|时薪：25元|30元/小时 每周3天|$18 hourly + tips",
    "day": "£450 per day|Day rate £500|£400 pd|日薪300|200元一天|200元每天包吃住"
    "|200元/天周末双休|每周4天，150元/天|200元日结",
    "week": "$1,500 weekly|$2,000/wk + annual bonus|周薪2000元|£600 pw",
    "month": "20-30k + annual bonus|15-25k 每年调薪|15-25k每年调薪|20-30K 每周双休|8000元每周双休"
    "|20-30K/周末双休|15k/年终奖"
    "|每年调薪 15-25k|15k，年薪 30万|20k 每天8小时|20k 每周 5 天|月薪12万|6000-8000元 可日结|20-30k, 15 days a year off"
    "|€4,000 gross per month|£2,500 pcm|HK$30,000 monthly|20-30k annual leave|Monthly salary: SGD 6,000|10-15万/月",
    "year": "$60k paid monthly|$90k + monthly allowance|£45,000 weekly socials|$80k, 4 days a week"
    "|£30,000 p.a."
    "|8万/年|8万每年|年薪（税前）：8万|年包9万|18,000 EUR annually|Annual salary of up to €18,000"
    "|CHF 90'000 (per annum)"
    "|$70k/Monday to Friday|30-50万 每月团建|400万円/年|15k yearly salary|年收入约8万|$120k - $150k, daily lunch",
}


@pytest.mark.parametrize(("text", "period"), [(text, name) for name in PERIODS for text in PERIODS[name].split("|")])
def test_a_period_counts_only_where_it_qualifies_the_amount(text, period):
    assert parse_salary(text).get("salary_period") == period


def test_a_salary_in_a_private_font_is_unknown():
    assert parse_salary("\ue032\ue036-\ue033\ue036K·13薪") == {}


@quick
@given(st.text("0123456789kK万千元/天月年-~·薪$., 以上up to٣") | st.text())
def test_any_salary_is_read_in_order_or_not_at_all(text):
    read = parse_salary(text)
    assert 0 <= read.get("salary_min", 0) <= read.get("salary_max", float("inf"))


@pytest.mark.parametrize(
    "contact",
    [
        *("13812345678", "+86 138-1234-5678", "010-87654321", "+44 20 7946 0958", "(415) 555-0132", "电话：87654321"),
        *("lei.wang@example.com", "微信：wl_2024", "加微信wl2024x", "QQ 12345678", "联系人：王小雷", "陈女士"),
        *("Recruiter: Pat Example", "雷小王", "微信 wl2024x"),
    ],
)
def test_a_contact_is_cut_out(contact):
    record = {
        "recruiter": "雷小王",
        "hr_phone": "1",
        "description": f"写代码。{contact}，谢谢",
        "more": [{"email": "a"}],
    }
    assert without_people(record) == {"description": "写代码。[…]，谢谢", "more": [{}]}


def test_what_only_looks_like_a_contact_stays():
    text = "微信小程序、QQ音乐，9:00-18:30，2024-07-03 到岗，10000-15000元，@Autowired，react@18.2，ISO 9001:2015"
    assert without_people({"description": text, "company": "茶先生"}) == {"description": text, "company": "茶先生"}


def test_ids_addresses_pay_and_a_recruiters_role_are_not_cut_out():
    job = {
        "title": "HR 招聘专员",
        "job_id": "13912345678",
        "apply": "https://example.com/apply/13912345678",
        "salary": "base +15000-20000",
        "description": "职位编号：15012345678。负责招聘，向 HR 和技术总监汇报, no travel",
    }
    assert without_people(job | {"recruiter": "HR", "hr": "招聘", "boss_title": "技术总监", "is_manager": "no"}) == job


def test_a_name_that_comes_with_a_role_is_cut_out_of_the_title_too():
    job = {"recruiter": "雷小王 · HR经理", "title": "Go（找HR雷小王）", "description": "请联系张经理"}
    assert without_people(job) == {"title": "Go（找HR[…]）", "description": "请联系[…]"}


def test_since_takes_three_forms_in_the_users_zone():
    zone, now = ZoneInfo("Asia/Shanghai"), datetime(2024, 7, 9, 17, tzinfo=UTC)
    assert parse_since("2024-07-03 19:31", now, zone) == datetime(2024, 7, 3, 19, 31, tzinfo=zone)
    assert parse_since("2024-07-03", now, zone) == datetime(2024, 7, 3, tzinfo=zone)
    assert parse_since("3", now, zone) == datetime(2024, 7, 7, tzinfo=zone)
    for text in ("", "-3", "3d", "3.5", "20240703", "2024-02-30", "2024-07-03 25:00", "07/03/2024", "yesterday"):
        with pytest.raises(ValueError, match="should be a time"):
            parse_since(text, now, zone)


@quick
@given(st.text(min_size=1), st.text(min_size=1))
def test_file_names_are_safe_and_distinct(one, other):
    names = [file_name("board", "job", key) for key in (one, other)]
    assert (names[0] == names[1]) == (one == other)
    assert set(names[0]) <= set("abcdefghijklmnopqrstuvwxyz0123456789_-") and len(names[0]) < 50


@quick
@given(st.dictionaries(st.text("ab"), st.text("ab \n中\\", max_size=9).map(lambda text: f'x"{text}y'), min_size=1))
def test_json_with_bare_quotes_is_mended(table):
    loose = json.dumps(table, ensure_ascii=False).replace('x\\"', 'x"').replace("\\n", "\n")
    assert parse_loose_json(f"//<![CDATA[\n{loose[:-1]},}}\n//]]>") == table


@pytest.mark.parametrize("reply", [1, "1", True, {"code": "200", "data": 1}, {"result": 1}, {"data": {"exist": "1"}}])
def test_a_yes_may_take_many_shapes(reply):
    assert verdict_of(reply, (0, 1)) == 1


@pytest.mark.parametrize(
    "reply",
    [None, [], 2, -1, "ok", {"code": 1}, {"code": 200}, {"code": 500, "data": 1}, {"success": False, "data": 1}],
)
def test_a_doubtful_answer_is_none(reply):
    with pytest.raises(NoAnswer):
        verdict_of(reply, (0, 1))


def test_conditions_and_links_in_several_shapes():
    both = [Condition("Go", "北京"), Condition("Go", "上海")]
    assert conditions_of({"code": 200, "data": {"keywords": ["Go"], "cities": ["北京", "上海"]}}) == both
    assert conditions_of({"data": {"list": [{"key": "Go", "city": "北京"}, "Rust"]}}) == [both[0], Condition("Rust")]
    assert conditions_of({"code": 200, "data": None}) == conditions_of({"code": 200}) == []
    page = links_of({"code": 200, "hasNext": "true", "data": [{"jobId": 5, "link": "file:///etc/passwd"}]})
    assert (page.links, page.last_id, page.has_next) == ([("5", None)], "5", True)
    assert not links_of({"code": 200, "data": {"list": None, "hasNext": False}}).has_next
    with pytest.raises(NoAnswer, match="hasNext"):
        links_of({"data": [{"id": 1, "url": "http://example.com/"}]})


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ('[jobs]\nkeywords = "Go，Rust"', "several names"),
        ('[jobs]\nsince = "3d"', "jobs.since: should be a time"),
        ('[jobs.backend]\nurl = "example.com"', "url should be an address"),
        ('[jobs.backend]\njob = "save"', "only a path"),
        ('[jobs.backend]\njob = "http://example.com/save"', "go together"),
        ('[jobs.sweep]\nsuffix = "../x"', "letters, digits"),
    ],
)
def test_bad_settings_are_explained(workspace, text, complaint):
    workspace.settings_file.write_text(text, "utf-8")
    with pytest.raises(UsageError, match=complaint):
        _ = Workspace(workspace.home).settings
