"""JavaScript, elements, events, forms, the mouse and the keyboard."""

from tests.render.lua.test_loading import picture
from tests.website import Answer

_FORM = """<form action=/sent method=post><input name=user value=old><input name=submit type=hidden value=s>
<input type=checkbox name=keep><input type=checkbox name=tag value=a checked><input type=checkbox name=tag value=b>
<input type=radio name=size value=s checked><input type=radio name=size value=l>
<select name=many multiple><option selected>1<option>2<option>3</select><button>Send</button></form><p>text</p>"""


def test_values_from_javascript(lua):
    cases = {
        "const a = 1.5; a": 1.5,
        "const a = '中'; a": "中",
        "undefined": None,
        "null": "",
        "({a: null, b: undefined, c() {}, d: [1, {}], e: document.body})": {"a": "", "d": [1, {}]},
        "[1, undefined]": None,
        "new Date(0)": "1970-01-01T00:00:00.000Z",
        "/a/": None,
        "Promise.resolve(1)": None,
        "document.forms": None,
        "document.body.dataset": None,
        "document.body.classList": ["a", "b"],
        "document.body.attributes": {"class": "a b", "style": "top: 1px"},
        "document.body.style": {"top": "1px"},
        "new DOMRect(1, 2, 3, 4)": {"left": 1, "top": 2, "width": 3, "height": 4, "right": 4, "bottom": 6},
        "1 / 0": float("inf"),
    }
    page = Answer("<body class='a b' style='top: 1px'>", headers={"Content-Security-Policy": "script-src 'none'"})
    body = "local all = {} for _, case in ipairs(args.cases) do all[case] = splash:evaljs(case) end return all"
    assert lua.on(page, body, cases=list(cases)) == {case: value for case, value in cases.items() if value is not None}


def test_javascript_errors(lua):
    info = lua.error("\nsplash:evaljs('throw new RangeError(\"far\")')")
    fields = "type", "line_number", "splash_method", "js_error_type", "js_error_message", "js_error"
    assert [info[name] for name in fields] == ["JS_ERROR", 2, "evaljs", "RangeError", "far", "RangeError: far"]
    info = lua.error("splash:jsfunc('function () { throw \"ABC\" }')()")
    assert (info["js_error_type"], info["js_error_message"]) == ("<custom JS error>", "ABC")
    lua.complaints(
        {
            "splash:evaljs('a = {}; a.a = a')": "Object is too deep or recursive",
            "splash:evaljs('a b')": "SyntaxError",
            "broken()": "SyntaxError",
            "splash:jsfunc('x => x')(print)": "function objects are not allowed",
            "splash:wait_for_resume('1')": "no main() function defined",
            "splash:wait_for_resume('function main() { throw 7 }')": "JavaScript error: 7",
            "error(select(2, splash:runjs('nope()')))": "JS error: ",
        },
        before="local broken = splash:jsfunc('function (')",
    )


def test_functions_take_and_give_elements(lua):
    assert lua.on(
        "<p>a</p><p>b</p>",
        """
        assert(splash:runjs('function twice(x) { return 2 * x }'))
        local all = splash:evaljs('document.querySelectorAll("p")')
        local next = splash:jsfunc('(table, none) => none === null && table.first.nextSibling')({first=all[1]}, nil)
        return splash:jsfunc('twice')(2), #all, next:text(), next.inner_id == all[2].inner_id,
          splash:jsfunc('Math.max')(1, 3)
    """,
    ) == [4, 2, "b", True, 3]


def test_wait_for_resume(lua):
    results = lua.on(
        "page",
        """
        local function run(code, timeout) return {splash:wait_for_resume('function main(splash) {' .. code .. '}',
          timeout)} end
        return run('splash.set("a", [1]); setTimeout(() => { splash.resume("v"); splash.resume(2) })'),
          run('splash.resume()'),
          run('splash.error("no")'), run('', 0.05), run('location = "/away"')""",
    )
    assert results[:3] == [{"1": {"a": [1], "value": "v"}}, {"1": {}}, {"2": "JavaScript error: no"}]
    assert results[3]["2"].startswith("JavaScript error: timed out")
    assert results[4]["2"].startswith("JavaScript error: canceled")


def test_autoload(lua, site):
    site["/"], site["/lib.js"] = "<script>seen = window.fromUrl && own</script>", "var fromUrl = '库'"
    assert lua("""
        assert(splash:autoload(args.url .. 'lib.js')) assert(splash:autoload{source='const own = fromUrl + 1'})
        splash:go(args.url) local seen = splash:evaljs('seen')
        splash:autoload_reset() splash:go(args.url)
        return seen, splash:evaljs('seen'), splash:autoload{url=args.url .. 'none'}""") == [
        "库1",
        None,
        None,
        "not_found_404",
    ]


def test_elements(lua):
    page = """<body style='margin:0'>
        <a id=a href=/x style='display:block;width:30px;height:20px'> <b>b</b> </a><i hidden></i>"""
    facts, info = lua.on(
        page,
        """
        local a, i = splash:select('#a'), splash:select('i')
        local info = a:info()
        a.node.title, a.style.color = 'set', 'red'
        a:appendChild(i:cloneNode()) a:setAttribute('data-x', 1)
        return require('treat').as_array{
          a:text(), a:visible(), i:visible(), a:focused(), a:styles().color, a.style.color, a:bounds().right, a.title,
          a.className or a.href or a.dataset or a:getAttribute('no') or splash:select('no') or i:png() or 'nil',
          a.lastChild.tagName, #a.childNodes, #a:getElementsByTagName('b'), a:contains(a:querySelector('b')),
          a.attributes['data-x'], #splash:select_all('no'), a.parentNode:isSameNode(splash:select('body')),
        }, info""",
    )
    assert facts == ["b", True, False, False, "rgb(255, 0, 0)", "red", 30, "set", "nil", "I", 4, 1, True, "1", 0, True]
    assert (info["nodeName"], info["html"], info["tag"][:3], info["width"], len(info)) == (
        "a",
        " <b>b</b> ",
        "<a ",
        30,
        10,
    )


def test_misused_and_lost_elements(lua, site):
    site["/"] = _FORM
    lua.complaints(
        {
            "form:fill('a')": "values is not a table",
            "form:form_values{values='x'}": "element:form_values values can only be 'auto', 'first' or 'list'",
            "form:addEventListener()": "event_name must be specified",
            "form:addEventListener('click', 1)": "handler is not a function",
            "form:addEventListener('click', print, 1)": "options must be a boolean or a table",
            "form.onclick = 1": "handler is not a function",
            "form.tagName = 'a'": "read-only",
            "form:mouse_click{x='a'}": "x coordinate must be a number",
            "assert(p:submit())": "not a form",
            "p:remove() assert(p:mouse_click() == false) assert(p:send_text('a'))": "no longer exists",
            "splash:go(args.url) assert(not form:exists()) form:text()": "Element no longer exists in DOM",
        },
        before="splash:go(args.url) local form, p = splash:select('form'), splash:select('p')",
    )


def test_forms(lua, site):
    site["/sent"] = "thanks"
    before, first, lists, value = lua.on(
        _FORM,
        """
        local form = splash:select('form')
        local before = form:form_values()
        assert(form:fill{user='新', keep=true, tag={'a', 'b'}, size='l', many={2, 3}})
        local first, lists = form:form_values{values='first'}, form:form_values('list')
        local _, value = splash:select('select'):field_value()
        assert(form:submit())
        repeat splash:wait(0.02) until splash:url():find('sent')
        return before, first, lists, value""",
    )
    assert before == {"user": "old", "submit": "s", "tag": ["a"], "size": "s", "many": ["1"]}
    assert (first["tag"], first["keep"], lists["user"], value) == ("a", True, ["新"], ["2", "3"])
    assert site.hits_on("/sent")[0].body == b"user=%E6%96%B0&submit=s&keep=on&tag=a&tag=b&size=l&many=2&many=3"


def test_handlers_run_during_dispatch(lua):
    page = "<p onclick='bubbled = true'><input type=checkbox></p><script>bubbled = false</script>"
    assert lua.on(
        page,
        """
        local box, log = splash:select('input'), {}
        local function stop(event)
          log[#log + 1] = event.type .. ' ' .. event.target.tagName .. ' ' .. tostring(event.isTrusted)
          event:preventDefault() event:stopPropagation()
          html = splash:html() .. splash:url()
          error('hidden')
        end
        box:addEventListener('click', stop, {capture=true})
        box:click()
        local at_once = #log
        box:removeEventListener('click', stop, true)
        box.onclick = stop
        assert(box:mouse_click())
        splash:runjs('debugger')
        local stopped = {select(2, box:field_value()), splash:evaljs('bubbled')}
        box.onclick = nil
        box:addEventListener('change', function() splash:wait(0) changed = true end)
        box:click()
        repeat splash:wait(0.01) until changed
        return html and at_once, log, stopped, splash:evaljs('bubbled')
    """,
    ) == [1, {"1": "click INPUT false", "2": "click INPUT true"}, {"1": False, "2": False}, True]


def test_the_mouse(lua):
    page = """<body style='margin:0'><div style='margin-top:2000px;width:40px;height:20px'></div><script>log = []
        for (const type of ['mousemove', 'mousedown', 'mouseup', 'click'])
          addEventListener(type, (e) => e.isTrusted && log.push(`${type} ${e.pageX},${e.pageY}`))</script>"""
    early, log = lua.on(
        page,
        """
        splash:mouse_hover(1, 2) splash:mouse_press{x=3, y=4} splash:mouse_release(3, 4)
        local early = splash:evaljs('log.length')
        splash:wait(0)
        assert(splash:select('div'):mouse_click()) assert(splash:select('div'):mouse_click{x=1, y=2})
        return early, splash:evaljs('log')""",
    )
    assert (early, log[:4]) == (0, ["mousemove 1,2", "mousedown 3,4", "mouseup 3,4", "click 3,4"])
    assert [line for line in log[4:] if "click" in line] == ["click 20,2010", "click 1,2002"]


def test_the_keyboard(lua, site):
    site["/sent"] = "thanks"
    lua.on(
        "<form action=/sent><input name=a><input name=b><button>Go</button></form>",
        """
        assert(splash:select('input'):send_text('Hi, 中文 <Tab>'))
        splash:send_keys('<Tab> a c <Left> b <End> <Space> xy <Backspace> <Return>')
        repeat splash:wait(0.02) until splash:url():find('sent')""",
    )
    assert site.hits_on("/sent")[0].query == {"a": "Hi, 中文 <Tab>", "b": "abc x"}


def test_pictures_of_elements(lua):
    page = """<body style='margin:50px;background:blue'><div style='height:1500px;width:20px;background:lime'></div>
        <p style='width:40px;height:20px;background:red'>"""
    *shots, scroll = lua.on(
        page,
        """local p = splash:select('p')
        return p:png(), p:png{pad={1, 0, 0, 0}}, splash:select('div'):png(), p:jpeg{width=100, pad=5},
          splash.scroll_position.y""",
    )
    plain, padded, tall, scaled = map(picture, shots)
    assert (plain.getcolors(), tall.getcolors()) == ([(800, (255, 0, 0))], [(30000, (0, 255, 0))])
    assert (padded.size, padded.getpixel((0, 0)), scaled.size, scroll) == ((41, 20), (0, 0, 255), (100, 60), 0)


def test_no_input_is_lost_while_handlers_run(lua):
    page = "<input><script>setInterval(() => { debugger }, 1)</script>"
    body = """local box, log = splash:select('input'), ''
        for _, name in ipairs{'mousedown', 'mouseup', 'click', 'keydown'} do
          box:addEventListener(name, function(event)
            log = log .. (event.key or event.type) .. ' '
            if event.key == 'b' then event:preventDefault() end
            if event.key == 'c' then splash:send_text('d') end
          end)
        end
        assert(box:send_text('abc'))
        repeat splash:wait(0.01) until select(2, box:field_value()):find('d')
        return log, select(2, box:field_value())"""
    assert lua.on(page, body) == ["mousedown mouseup click a b c d ", "acd"]


def test_every_kind_of_function_is_global(lua):
    policy = "script-src 'none'; require-trusted-types-for 'script'"
    script = """for _ = 1, 2 do assert(splash:runjs('const c = 1; async function a() {}; function* g() {}')) end
        return splash:evaljs('[typeof a, typeof g, typeof c]')"""
    page = f'<meta http-equiv="Content-Security-Policy" content="{policy}">'
    assert lua.on(page, script) == ["function", "function", "undefined"]
