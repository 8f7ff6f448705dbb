"""Reads a headline: the terms that say what it is about, its version numbers, and whether it is an offer."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from functools import lru_cache
from itertools import chain, filterfalse

_HAN = "\u3400-\u9fff"
_TERM = re.compile(rf"[{_HAN}]+|\d+(?:\.\d+)+|[^\W_{_HAN}]+(?:\+\+|#(?!\d))?")
_NOISE = re.compile(r"<[^>]*(?:=[^>]*>?|/[a-z]+>)|https?://\S+|&#?\w+;|['’](?:s|t|re|ve|ll|d|m)\b|(?<=\d),(?=\d{3})")
_INNER_WORD = re.compile(r"(?<=[\w,] )[A-Za-z][A-Za-z\d]+")
_FILLER = """a about after again against all almost already also am amid an and another any are aren around as at back
be because been before being between both but by can could did didn do does doesn doing don down during each even ever
every few for from get gets getting got had has have having he her here him his how i if in into is isn it its just
let like ll may me might more most much must my no nor not now of off on once one only or other our out over own per
really s same she should since so some still such than that the their them then there these they this those though
through to too under until up upon us use used uses using very via vs was way we were what when where whether which
while who whose why will with within without won would yet you your hn ask html htm php www pdf index amp"""
FILLER = frozenset(_FILLER.split())
# Words that headlines on any subject use. A small day has too few headlines to show that by itself.
_USUAL = """add ai announce announcement app arrive article available best better big blog bring build built business
call come coming company could day debut first finally free future give go going good great guide help introduce
introducing know largest last latest launch learn live look made make making month need new news next official open
part people plan post release released report reportedly reveal review said say see set show source start story take
tech tell thing think time today tool top try unveil update user version want watch week work world write year
agent data developer end feature idea million billion model power project software system went wrong
如何 什么 为什 怎么 看待 评价 哪些 一个 可以 没有 大家 有没 现在 自己 我们 你们 这个 还是 不是 就是 发布 正式 推出
宣布 上线 中国 公司 全球 如果
融资 亿元 首发 完成 万元 美元 比赛 这场 赛季 是否 影响 值得
关注 意味 原因 推荐 分享 请教 求助 使用 实现 问题 为何 可能"""
# Names that are in the news every day, for several events at once.
_EVERYDAY_NAMES = """amazon amd android anthropic apple chatgpt china claude copilot gemini github google intel iphone
linux llm meta microsoft musk nvidia openai samsung tesla trump windows
谷歌 苹果 微软 华为 小米 腾讯 阿里 字节 美国 模型"""
_HAN_FILLER = re.compile("[的了吗呢吧啊]")

_AMOUNT = r"(?!\d|\.\d|\s?(?:%|[bmk]\b|bn\b|billion|million|trillion|percent|[万亿元倍]))"
_DOTTED = re.compile(rf"(?<![\d.$€£¥])\d+(?:\.\d+)+{_AMOUNT}")
_NUMBERED = re.compile(rf"([a-z][a-z+#]*|第)[ -]?[v#]?(\d+(?:\.\d+)*|(?<= )(?:i{{1,3}}|iv)\b){_AMOUNT}")

_PRICE = r"[$€£]\d[\d,.]*(?![\d,.]*\s?(?:[bmk]\b|bn\b|billion|million|trillion))"
_OFFER = re.compile(
    rf"""(?:\d\s?%|\d\spercent|{_PRICE}|\bhalf)\soff\b | \bsave\s(?:up\sto\s|over\s|nearly\s)?(?:{_PRICE}|big\b)
    | \bsave\s(?:up\sto\s)?\d+\s?(?:%|percent)\s(?:on|off)\s(?:this|these|a|an|the|select)\b
    | (?<!dead\s)\bgiveaways?\b | \b(?:we(?:'re|\sare)|i'm)\sgiving\saway\b | \bsweepstakes\b
    | \b(?:enter|chance)\sto\swin\b
    | \b(?:promo|coupon|discount|referral)\scodes?\b | \bcoupons\b | \blifetime\s(?:subscription|license|deal)\b
    | \b(?:best|top|daily|today's|early|friday|monday|prime\sday|holiday|weekend)\s(?:[\w'-]+\s){{0,3}}deals\b
    | \b(?:black\sfriday|cyber\smonday|prime\sday|flash)\s(?:deal|sale)\b | \bdeal\s(?:alert|of\sthe\s(?:day|week))
    | ^\W*(?:deals?|sponsored|ad|promoted|promotion)\s?[:\]|)] | [\[(](?:sponsored|ad)[\])] | \bsponsored\spost\b
    | \b(?:lowest|best)(?:[\s-]ever)?\sprice\b | \b(?:record|all-time)[\s-]low\s(?:price|of\s{_PRICE})
    | \bon\ssale\sfor\b | \b(?:is|are)\s(?:back\s|still\s)?on\ssale\b | \b(?:down|drops?)\sto\s(?:just|only)\s{_PRICE}
    | \b(?:is|are)\s(?:back\s)?down\sto\s{_PRICE} | \b(?:grab|get|snag)\b.{{0,80}}\bfor\s(?:just|only)\s{_PRICE}
    | \bnow\s(?:just|only)\s{_PRICE} | \bmarked\sdown\b | \bdiscounted\s(?:by|to)\s | {_PRICE}\sdiscount\b
    | \bfree\s(?:to\s(?:claim|keep)|for\sa\slimited\stime) | \(worth\s{_PRICE} | {_PRICE}\svalue\b
    | \b(?:is|are)\s(?:just|only)\s{_PRICE}\s(?:right\snow|today) | \bcheaper\sthan\sever\b | \bnew\slow\sprice\b
    | ^get\s.{{0,40}}\bmonths?\sof\s.{{0,40}}\sfor\s{_PRICE} | ^win\san?\sfree\b | \bsale\b.{{0,40}}\bdiscounts\b
    | 全场.{{0,4}}折 | 留(?:邮箱|下邮箱)[即就]?送 | 福利.{{0,6}}送
    | 抽奖(?!系统|程序|组件|功能|算法|转盘|页面)
    | [送赠]码|[送发领抽赠].{{0,10}}(?:兑换|激活|邀请)码|(?:优惠|折扣|促销)码
    | (?<!无)限免|清库存|限时免费|限时优惠|限时特
    | (?:领|送|发)取?优惠券|领券|券后|到手价|包邮(?!区)|(?<!历)史低
    | 好价(?![格值])|特惠|薅羊毛|盖楼
    | 免费送|免费领|福利(?:来了|放送|帖)|送福利|粉丝福利
    | (?:留言|评论|回帖|回复|注册|转发)区?[即就]?[送抽领] | (?<![推配发输传运])[送抽]\s?\d+\s?[个份名位台枚张本]
    | (?<![推配发输传运])送.{{0,8}}(?:会员|额度|永久)
    | [\[【](?:推广|广告|福利|赞助|优惠|赠送)[\]】] | 直降\s?\d | 立减\s?\d""",
    re.VERBOSE,
)
# Each of the above holds one of these, which take a tenth of the time to look for.
_MAYBE_OFFER = re.compile(
    r"off|save|giv|sweepstakes|win|code|coupon|lifetime|deal|sale|sponsored|promot|ad\s?[:\]|)]|price|marked|discount"
    r"|free|清库存|推广|[$€£抽送赠码限券价邮低惠薅楼领福告赞降减]"
)


def plain(text: str) -> str:
    """Returns the text in lower case and one width, without markup, addresses and the endings of contractions."""
    return _NOISE.sub("", unicodedata.normalize("NFKC", text).casefold())


@lru_cache(maxsize=50_000)
def stem(word: str) -> str:
    """Cuts an English word's ending, so that `prices`, `priced` and `pricing` are one term."""
    if len(word) < 4 or not word.isascii() or not word.isalpha():
        return "tv" if word == "tvs" else word
    word = re.sub(r"ie[sd]$", "y", word)
    word = re.sub(r"(?<![su])s$", "", word)
    word = re.sub(r"(?<=...)(?:ing|ed)$|(?<=.{5})(?:ion|ly|er)$", "", word)
    return re.sub(r"(?<=...)e$|(?<=..([^aeiou]))\1$", "", word)[:8]


USUAL = frozenset(map(stem, _USUAL.split()))
EVERYDAY_NAMES = frozenset(map(stem, _EVERYDAY_NAMES.split()))


def is_chinese(term: str) -> bool:
    return "\u3400" <= term[0] <= "\u9fff"


def words_of(text: str) -> list[str]:
    """Splits plain text into words, numbers and runs of Chinese characters."""
    return _TERM.findall(text if text.isascii() else _HAN_FILLER.sub(" ", text))


def terms_of(text: str) -> list[str]:
    """Returns the terms of plain text, in order: word stems, and each pair of neighbouring Chinese characters."""
    return list(chain.from_iterable(map(_terms_of_word, words_of(text))))


@lru_cache(maxsize=50_000)
def _terms_of_word(word: str) -> tuple[str, ...]:
    if is_chinese(word):
        return tuple(word[at : at + 2] for at in range(len(word) - 1))
    return () if word in FILLER else (stem(word),)


def names_and_words(texts: Iterable[str]) -> tuple[set[str], set[str]]:
    """Returns the stems that the texts mostly write as names, and those that they mostly write in lower case."""
    spelled = [_INNER_WORD.findall(text) for text in texts if text]
    balance: Counter[str] = Counter()
    for word, times in Counter(filter(str.islower, chain.from_iterable(spelled))).items():
        balance[stem(word)] -= times
    for found, times in Counter(tuple(words) for words in spelled if not all(map(str.islower, words))).items():
        # In A Title Written Like This, a first capital says nothing.
        capitals_count = any(word.islower() and len(word) > 4 and word not in FILLER for word in found)
        for word in filterfalse(str.islower, found):
            if capitals_count or not word.istitle():
                balance[stem(word.lower())] += times
    return {term for term, n in balance.items() if n > 0} - USUAL, {term for term, n in balance.items() if n < 0}


def versions_of(title: str) -> dict[str, set[str]]:
    """Returns a plain title's numbers by the word before them. Those with a dot are also under the empty word."""
    found: dict[str, set[str]] = {}
    for name, number in [*_NUMBERED.findall(title), *(("", each) for each in _DOTTED.findall(title))]:
        if name not in FILLER:
            found.setdefault(name, set()).add(re.sub(r"(?:\.0)+$", "", number))
    return found


def is_offer(title: str) -> bool:
    """Tells whether a title is that of a deal, a giveaway or a promotion."""
    text = unicodedata.normalize("NFKC", title).casefold().replace("’", "'")
    return bool(_MAYBE_OFFER.search(text) and _OFFER.search(text))
