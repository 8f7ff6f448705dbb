"""Keeping recruiters' names and contacts out of what is stored."""

import json
import re
from collections.abc import Iterable, Mapping
from typing import Any

REMOVED = "[…]"
_PERSONAL_FIELD = re.compile(
    r"recruiter|contact|phone|mobile|e_?mail|wechat|weixin|whatsapp|avatar|manager|author|publisher|poster"
    r"|boss_?(?:name|title)|(?:^|[^a-z])(?:hr|hrname|tel|qq|boss)(?:$|[^a-z])"
    r"|联系|电话|手机|邮箱|微信|招聘者|招聘人$|猎头",
    re.IGNORECASE,
)
# Fields about a person, and words in them, that name nobody. Cutting them out would damage the job's own text.
_NO_NAME_FIELD = re.compile(r"title|role|position|city|company|^(?:is|has)_|职位|职务", re.IGNORECASE)
_NO_NAME = re.compile(
    r"h ?r(?:bp|[gmd])?|recruiter|c[eto]o|yes|no|true|false|\d{1,4}"
    r"|(?:hr|招聘|人事|人力资源|猎头|行政)*(?:者|专员|顾问|助理|总?经理|主管|总监)?",
    re.IGNORECASE,
)
_SURNAMES = (
    "王李张刘陈杨黄赵吴周徐孙马朱胡郭何林罗郑梁谢宋唐许韩冯邓曹彭曾肖田董袁潘蒋蔡余杜叶程苏魏吕"
    "丁沈姚卢姜崔钟谭陆汪范廖贾夏韦邹孟熊秦邱尹薛闫段雷侯史陶黎贺顾毛郝龚邵钱严戴莫孔汤某"
)
# Every repeat is bounded, so that the time taken grows with the text and no faster.
_CONTACTS = re.compile(
    rf"""(?P<innocent>(?:编号|(?i:\b(?:job\ id|ref)))[:：#\ ]{{0,2}}\d{{1,20}}|\+\d{{1,5}}00-\d{{1,5}}00(?![\d-]))
    | [A-Za-z0-9][A-Za-z0-9._%+-]{{0,63}}(?:[@＠]|\ ?[\[(]at[\])]\ ?)
        [A-Za-z0-9-]{{1,63}}(?:\.[A-Za-z0-9-]{{1,63}}){{0,5}}\.[A-Za-z]{{2,24}}
    | (?<![\dA-Za-z])(?:\+?86[ -]?)?[1１][3-9３-９]\d[ -]?\d{{4}}[ -]?\d{{4}}(?!\d)
    | (?<![\d.,-])[(（]?0\d{{2,3}}[)） -]{{1,2}}\d{{3,4}}[ -]?\d{{4}}(?!\d)
    | (?<![\w+])\+\d{{1,3}}(?:[ .()-]{{0,2}}\d){{8,12}}(?!\d)
    | (?<![\d-])(?:\(\d{{3}}\)\ ?|\d{{3}}[-.])\d{{3}}[-.]\d{{4}}(?![\d-])
    | (?:电话|手机|座机|(?i:\b(?:tel|phone|mobile|whatsapp)))号?码?\ ?[:：]\ ?\+?\d(?:[ ()-]{{0,2}}\d){{6,14}}
    | (?:加?微信|(?<![A-Za-z])(?i:wechat|weixin|vx|wx|qq|telegram))
        (?:号|\ ?(?i:id))?\ ?(?:[:：]|(?<=号)|(?<=加微信))\ ?@?[A-Za-z0-9_-]{{5,30}}
    | (?:微信|(?<![A-Za-z])(?i:wechat|vx|wx))\ [A-Za-z][A-Za-z_-]{{0,20}}\d{{3}}[A-Za-z0-9_-]{{0,20}}
    | (?<![A-Za-z])(?i:qq)\ ?\d{{5,12}}
    | (?:联系人|招聘者|招聘负责人|招聘顾问|猎头顾问|(?<![A-Za-z])HR)\ ?[:：]\ ?
        (?:[\u4e00-\u9fff]{{2,4}}|[A-Z][a-z]{{1,20}})
    | (?i:\b(?:recruiter|contact(?:\ person)?|hiring\ manager)):\ ?[A-Z][a-z]{{1,20}}(?:\ [A-Z][a-z]{{1,20}}){{1,2}}
    | [{_SURNAMES}](?:先生|女士|小姐)
    | (?<=联系)[{_SURNAMES}](?:经理|老师|总监|主管)
    """,
    re.VERBOSE,
)
# Names, numbers and addresses of things, in which a run of digits or a 先生 is no contact.
_LEFT_ALONE = re.compile(r"company|published|expires|reference|id|url|.*(?:_id|Id|_code|Code)")
_ADDRESS = re.compile(r"https?://[!-~]+")
_JSON_PAIR = re.compile(r'("\w{1,40}": ?")(?:[^"\\]|\\.){1,200}(?=")')


def without_people(record: Mapping[str, Any]) -> dict[str, Any]:
    """Drops the fields that are about a person, and cuts contacts, and the names in those fields, out of the others."""
    scrubbed: dict[str, Any] = _scrubbed(record, _names_in(record))
    return scrubbed


def _names_in(record: Mapping[str, Any]) -> list[str]:
    names = []
    for field, value in record.items():
        if isinstance(value, str) and _PERSONAL_FIELD.search(field) and not _NO_NAME_FIELD.search(field):
            # A name often comes with a role: `张三 · HR经理`, `Pat Example, Talent Partner`.
            parts = map(str.strip, re.split(r"[·|,，(（)）]|(?<=[\u4e00-\u9fff]) | (?=[\u4e00-\u9fff])", value))
            if name := next((part for part in parts if len(part) > 1 and not _NO_NAME.fullmatch(part)), None):
                names += [value, name]
    return names


def _scrubbed(value: Any, names: list[str]) -> Any:
    if isinstance(value, Mapping):
        return {
            key: part if _LEFT_ALONE.fullmatch(key) and isinstance(part, str) else _scrubbed(part, names)
            for key, part in value.items()
            if not _PERSONAL_FIELD.search(key)
        }
    if isinstance(value, list):
        return [_scrubbed(part, names) for part in value]
    return _cut_out(value, names) if isinstance(value, str) and not _ADDRESS.fullmatch(value) else value


def _cut_out(text: str, names: list[str]) -> str:
    for name in names:
        whole_word = rf"(?<![A-Za-z]){re.escape(name)}(?![A-Za-z])"
        text = re.sub(whole_word, REMOVED, text) if name.isascii() else text.replace(name, REMOVED)
    return _CONTACTS.sub(lambda found: found["innocent"] or REMOVED, text)


def reply_without_people(text: str, records: Iterable[Mapping[str, Any]]) -> str:
    """Returns a board's reply without its recruiters, for use as evidence.

    It keeps its structure, so that selectors can be repaired.
    """
    names = list(dict.fromkeys(name for record in records for name in _names_in(record)))
    try:
        return json.dumps(_blanked(json.loads(text), names, is_personal=False), ensure_ascii=False)
    except (ValueError, RecursionError):
        blanked = _JSON_PAIR.sub(lambda pair: pair[1] + REMOVED if _PERSONAL_FIELD.search(pair[1]) else pair[0], text)
        return _cut_out(blanked, names)


def _blanked(value: Any, names: list[str], *, is_personal: bool) -> Any:
    if isinstance(value, dict):
        return {
            key: _blanked(part, names, is_personal=is_personal or bool(_PERSONAL_FIELD.search(key)))
            for key, part in value.items()
        }
    if isinstance(value, list):
        return [_blanked(part, names, is_personal=is_personal) for part in value]
    return REMOVED if is_personal and type(value) in (str, int) else _scrubbed(value, names)
