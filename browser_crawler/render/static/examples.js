// A page that a script draws is empty when it has loaded, so each example waits for the "Wait for" field, or for content.
const content = '"h1, h2, p, a, li, td, img, pre, canvas"';

export const examples = {
  "Whole page": `function main(splash, args)
  assert(splash:go(args.url))
  assert(splash:wait_for(args.wait_for or ${content}))
  assert(splash:wait(args.wait or 0))
  return {png = splash:png{render_all = true}, har = splash:har(), html = splash:html()}
end`,

  "List the links": `local treat = require("treat")

function main(splash, args)
  assert(splash:go(args.url))
  assert(splash:wait_for(args.wait_for or "a[href]"))
  assert(splash:wait(args.wait or 0))
  local links = treat.as_array{}
  for _, link in ipairs(splash:select_all("a[href]")) do
    links[#links + 1] = {text = link:text(), href = link:getAttribute("href")}
  end
  return links
end`,

  "Scroll to the end": `function main(splash, args)
  assert(splash:go(args.url))
  assert(splash:wait_for(args.wait_for or ${content}))
  local height
  for _ = 1, 10 do
    local now = splash:evaljs("document.documentElement.scrollHeight")
    if now == height then break end
    height = now
    splash:scroll_to{y = height}
    assert(splash:wait(args.wait or 0))
  end
  return {png = splash:png(), html = splash:html(), height = height}
end`,

  "Search a site": `function main(splash, args)
  local field = "input[type=search], input[type=text], input:not([type])"
  local function text() return splash:evaljs("document.body?.innerText.trim() ?? ''") end
  assert(splash:go(args.url))
  assert(splash:wait_for(field))
  local box, before = splash:select(field), text()
  assert(box:send_text("lua"))
  assert(box:send_keys("<Return>"))
  repeat assert(splash:wait(0.1)) until text() ~= before and text() ~= ""
  assert(splash:wait_for(args.wait_for or "body"))
  assert(splash:wait(args.wait or 0))
  return {png = splash:png(), url = splash:url()}
end`,

  "Block style sheets": `function main(splash, args)
  splash:on_request(function(request)
    if request.url:find(".css", 1, true) then request:abort() end
  end)
  assert(splash:go(args.url))
  assert(splash:wait_for(args.wait_for or ${content}))
  assert(splash:wait(args.wait or 0))
  return {png = splash:png(), har = splash:har()}
end`,
};
