import pytest

from browser_crawler.config.filter import FilterRules
from browser_crawler.errors import UsageError
from browser_crawler.model.items import Item
from browser_crawler.tomlfile import check


def item(title="A title", url="https://example.org/", **fields):
    return Item("test", "1", title, url, **fields)


def test_blocked_words():
    rules = FilterRules(blocked_words=["NFT", "抽奖"])
    assert rules.rejects(item("Why nfts failed")) == "blocked word 'NFT'"
    assert rules.rejects(item(summary="评论区抽奖啦")) == "blocked word '抽奖'"
    assert rules.rejects(item("A guide to nftables")) is None


@pytest.mark.parametrize("written", ["example.com", "*.Example.com", "https://www.example.com/a/page"])
def test_blocked_domains(written):
    rules = FilterRules(blocked_domains=written)
    assert rules.rejects(item(url="http://EXAMPLE.com:8080/")) == "blocked domain example.com"
    assert rules.rejects(item(url="https://blog.example.com./x")) == "blocked domain example.com"
    assert rules.rejects(item(url="https://notexample.com/example.com")) is None
    assert rules.rejects(item(url="https://example.com.cn/")) is None


def test_minimum_score():
    rules = FilterRules(min_score=10)
    assert [rules.rejects(item(score=score)) for score in (0, 10, None)] == ["score 0 is below 10", None, None]


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ({"blocked_words": ["ok", " "]}, r"blocked_words\[2\]: is empty"),
        ({"blocked_words": "抽奖，推广"}, "several words"),
        ({"blocked_domains": "a.com, b.com"}, "should be one domain"),
    ],
)
def test_a_rule_that_could_never_match_is_refused(table, message):
    with pytest.raises(UsageError, match=message):
        check(FilterRules, table, "bc.toml")
