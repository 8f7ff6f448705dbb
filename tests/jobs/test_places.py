import random
from types import SimpleNamespace

import pytest

from browser_crawler.model.job import cities_of, is_remote, job_of, place_texts
from browser_crawler.model.job_changes import is_worth_sending
from browser_crawler.model.places import cities_in, is_within
from browser_crawler.model.salary import MinSalary

SPELLINGS = {
    "北京": "北京|北京市|北京市朝阳区|北京（朝阳）|北京·海淀区·中关村|北京 朝阳|中国北京"
    "|Beijing, China|BEIJING|CN-Beijing"
    "|Chaoyang District, Beijing|Beijing Shi, China|China - Beijing|Beijing China|北京, 朝阳区|Hybrid - Beijing",
    "深圳": "广东-深圳|广东省深圳市南山区|广东深圳|深圳南山区"
    "|Shenzhen, Guangdong, China|中国-广东-深圳|广东 深圳|Shenzhen, GD",
    "上海": "上海-中山公园|上海南京路|China, Shanghai|上海-浦东新区|Shanghai, Shanghai, China",
    "广州": "Guangdong-Guangzhou|Guangzhou Tianhe|Guangzhou-Guangdong|广州/天河区",
    "西安": "Xi'an, Shaanxi|Xian|Xi’an|陕西西安",
    "长春": "吉林-长春|吉林省长春市",
    "吉林": "吉林市|吉林省吉林市",
    "南宁": "广西壮族自治区南宁市",
    "香港": "Hong Kong|Hong Kong SAR, China|中国香港|香港特别行政区",
    "泰安": "泰安|泰安市泰山区|山东-泰安",
    "New York": "New York, NY|NYC|New York, New York, United States|纽约|美国-纽约"
    "|US-NY-New York|New York City (Hybrid)",
    "Buffalo": "Buffalo, New York, United States|Buffalo, NY 14201",
    "Washington DC": "Washington, D.C.|Washington DC|Washington, District of Columbia, United States",
    "Seattle": "Seattle, Washington|Seattle WA|Greater Seattle Area",
    "Santa Clara": "US, CA, Santa Clara",
    "Munich": "München|Munich, BY, Germany|慕尼黑",
    "London": "London, England, United Kingdom|London, UK|伦敦|London Office|London or Remote",
    "London, ON": "London, Ontario|London, ON, Canada",
    "Cambridge, MA": "Cambridge, MA|Cambridge, Massachusetts, USA",
    "Cambridge, GB": "Cambridge, UK|Cambridge, England",
    "Winston-Salem": "Winston-Salem, NC",
    "北京+上海": "北京/上海|北京、上海|北京，上海|Beijing; Shanghai|Beijing or Shanghai|北京 上海",
    "Boston+New York": "Boston, MA; New York, NY|Boston, New York",
    "": "Remote|Remote (US)|US, AR, Remote|Remote - Canada|North America|2 Locations|广东省|全国|远程|Remote job",
}


@pytest.mark.parametrize("city", SPELLINGS)
def test_all_spellings_give_one_city(city):
    found = {text: "+".join(each.name for each in cities_in(text)) for text in SPELLINGS[city].split("|")}
    assert found == dict.fromkeys(found, city)


def test_a_filter_takes_a_city_or_any_other_part_of_a_place():
    inside = [
        ("上海-浦东新区", "浦东"),
        ("Leeds, UK", "united kingdom"),
        ("Remote (US)", "remote"),
        ("北京", "beijing"),
    ]
    outside = [("上海南京路", "南京"), ("New York", "York"), ("London, Ontario", "London"), ("Leeds", "-")]
    assert all(is_within(*pair) for pair in [*inside, ("Cambridge, MA", "Cambridge")])
    assert not any(is_within(*pair) for pair in outside)


def test_any_text_is_a_place_within_itself():
    dice, bits = random.Random(1), [*"北京市省区-·,;/()（） ", "广东", "吉林", "Remote", "CA", "New York", "7"]
    for _ in range(2000):
        text = "".join(dice.choices(bits, k=dice.randint(1, 7)))
        assert is_within(text, text) and all(city.key for city in cities_in(text)), text


def test_a_province_is_no_city_also_in_a_job_stored_earlier():
    record = {"id": "1", "title": "厨师", "url": "https://jobs.example/1"}
    new = job_of(SimpleNamespace(name="a", currency=None), record | {"city": "广东-深圳-南山区"}).fields
    old = record | {"status": "open", "city": "广东", "district": "深圳-南山区"}
    assert (new["city"], new["district"]) == ("深圳", "南山区")
    assert place_texts(new) == place_texts(old) == ["广东-深圳-南山区"] and cities_of(new) == cities_of(old)
    assert not is_worth_sending(old, new, upgraded=True)
    assert is_worth_sending(old, new | {"city": "广州", "location": "广州"}, upgraded=True)


def test_a_title_may_say_remote():
    titles = ["Cook (Remote)", "Cook - Remote, US", "厨师（可远程）", "Remote Sensing Engineer", "经理（远程医疗）"]
    assert [is_remote({"title": title}) for title in titles] == [True, True, True, False, False]


def test_a_minimum_salary_takes_a_period_and_a_currency():
    read = {
        MinSalary(20000): ["20k", "20000", "20,000", "２０Ｋ", "2w", "20k/month", "20000.0"],
        MinSalary(150000, "year"): ["150k/year", "150K / yr", "150k per year", "150k yearly"],
        MinSalary(150000, "year", "USD"): ["$150k", "150k USD/year", "usd150k/y", "150k/year USD", "US$150,000 a year"],
        MinSalary(300000, "year", "CNY"): ["30万/年", "年薪30万", "30万"],
        MinSalary(25000, "month", "CNY"): ["2.5万", "¥25k", "25000元/月", "25k RMB"],
        MinSalary(32.5, "hour", "EUR"): ["€32.50/hour"],
        MinSalary(9000, "month", "CHF"): ["CHF 9000 per month"],
    }
    for expected, texts in read.items():
        assert {text: MinSalary.parse(text) for text in texts} == dict.fromkeys(texts, expected)
    for text in ("", "lots", "-5", "20-30k", "20k/fortnight", "150k UDS", "$150k EUR", "9" * 300):
        with pytest.raises(ValueError, match="150k/year"):
            MinSalary.parse(text)
