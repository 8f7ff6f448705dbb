"""The words of pushes and alerts. Titles, dates and outcomes are worded as in the digest."""

from browser_crawler.digest.wording import Wording

# English, then Chinese.
PHRASES = {
    "watch": ("Watch list", "关注提醒"),
    "rest": ("The whole edition: {stories}", "查看本期全部 {stories}"),
    "rest_of_several": ("All {n} editions: {stories}", "查看这 {n} 期的全部 {stories}"),
    "failing": ("{source} is failing", "{source} 抓取失败"),
    "still_failing": ("{source} is still failing", "{source} 仍在失败"),
    "drifting": ("{source} gives less than usual", "{source} 抓到的内容比平时少"),
    "warnings": ("Crawls of {name} with a warning: {n}.", "{name} 已有 {n} 次抓取结果异常。"),
    "recovered": ("{source} works again", "{source} 已恢复"),
    "count": ("Failed crawls of {name} in a row: {n}.", "{name} 已连续 {n} 次抓取失败。"),
    "last_success": ("Last success: {time}.", "上次成功：{time}。"),
    "cause": ("Cause ({outcome}): {message}", "原因（{outcome}）：{message}"),
    "next": ("Next step: {commands}", "下一步：{commands}"),
    "or": (", or ", "，或 "),
    "withheld": (
        "The screenshot may show a logged-in page, so it was not sent. To see it: bc status --open",
        "截图可能包含登录后的页面，因此没有发送。查看截图：bc status --open",
    ),
    "elsewhere": (
        "The evidence is on {machine}. To see it, run there: bc status {name} --open",
        "现场记录保存在 {machine} 上。请在那台机器上运行：bc status {name} --open",
    ),
    "crawled": ("{name} was crawled at {time}.", "{name} 已于 {time} 抓取成功。"),
    "test": ("Test", "测试"),
    "test_text": ("The destination {name} works.", "推送目标 {name} 可以正常接收消息。"),
    "test_link": ("The digest", "查看日报"),
}


def phrase(words: Wording, name: str, /, **values: object) -> str:
    return PHRASES[name][words.chinese].format(**values)


def titled(words: Wording, subject: str) -> str:
    """Every title starts alike, so that one mail rule, or one robot's keyword, covers them all."""
    return f"{words.title} · {subject}"
