"""Tells whether this machine has a font for Chinese."""

from playwright.async_api import Page

# With no such font, two different characters are drawn as the same box.
_DRAWS_CHINESE = """() => new Set([..."这们"].map((character) => {
  const canvas = document.createElement("canvas");
  canvas.getContext("2d").fillText(character, 10, 20);
  return canvas.toDataURL();
})).size === 2"""


async def draws_chinese(page: Page) -> bool:
    return bool(await page.evaluate(_DRAWS_CHINESE))


async def shows_chinese_as_boxes(page: Page) -> bool:
    has_chinese = await page.evaluate(r"/\p{Script=Han}/u.test(document.body?.innerText ?? '')")
    return has_chinese and not await draws_chinese(page)
