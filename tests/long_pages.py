"""Pages that are hard to capture whole, and checks of their pictures."""

import io
import time

from PIL import Image

from tests.website import Answer

RED, GREEN, BLUE, WHITE = (255, 0, 0), (0, 255, 0), (0, 0, 255), (255, 255, 255)
START = "<!doctype html><style>body{margin:0} img{display:block;width:100px;height:100px}</style>"

# A banner as tall as the window, then five green squares that each load in another lazy way, 3,000 px apart.
_GAP = "<div style='height:2900px'></div>"
LAZY = f"""{START}<div style="position:fixed;top:0;right:0;width:50px;height:50px;background:blue"></div>
<div style="min-height:100vh;background:red"></div>
{_GAP}<img loading=lazy src=/green.png?native>
{_GAP}<img id=observed data-src=/green.png?observed>
{_GAP}<img id=debounced data-src=/green.png?debounced>
{_GAP}<div id=background style="width:100px;height:100px"></div>
{_GAP}<div style="content-visibility:auto;contain-intrinsic-size:100px"><img src=/green.png?skipped></div>
<script>
const once = (element, act) => new IntersectionObserver(([seen]) => seen.isIntersecting && act()).observe(element);
once(observed, () => observed.src = observed.dataset.src);
once(background, () => background.style.background = "url(/green.png?background)");
let timer;
onscroll = () => {{ clearTimeout(timer); timer = setTimeout(() => {{
  const {{top, bottom}} = debounced.getBoundingClientRect();
  if (top < innerHeight && bottom > 0) debounced.src = debounced.dataset.src }}, 100) }};
</script>"""

PANEL = f"""{START}<div style="position:fixed;inset:0;display:flex;flex-direction:column;overflow:hidden">
<header style="height:50px;background:blue"></header>
<main style="flex:1;overflow:auto"><div style="height:3000px"></div><img loading=lazy src=/green.png></main>
<footer style="height:50px;background:red"></footer></div>"""


def striped(height):
    """Each 1,000 px has a colour of its own."""
    return START + "".join(f"<div style='height:1000px;background:rgb({n},0,99)'></div>" for n in range(height // 1000))


def add_green_image(site):
    file = io.BytesIO()
    Image.new("RGB", (100, 100), GREEN).save(file, "PNG")

    def slowly(hit):
        time.sleep(0.1)
        return Answer(file.getvalue(), headers={"Content-Type": "image/png"})

    site["/green.png"] = slowly


def column(image, x=10):
    """The runs of one colour from top to bottom, as (colour, height)."""
    runs, pixels = [], image.crop((x, 0, x + 1, image.height)).convert("RGB")
    for y in range(image.height):
        colour = pixels.getpixel((0, y))
        if runs and runs[-1][0] == colour:
            runs[-1] = colour, runs[-1][1] + 1
        else:
            runs.append((colour, 1))
    return runs


def lazy_column(window):
    return [(RED, window), *[(WHITE, 2900), (GREEN, 100)] * 5]


PANEL_COLUMN = [(BLUE, 50), (WHITE, 3000), (GREEN, 100), (RED, 50)]
