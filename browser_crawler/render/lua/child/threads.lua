-- The coroutines that run a script and its callbacks: their budget, and the script's line for an error of ours.
local host, budget = ...

local getinfo, pack, unpack, sub = debug.getinfo, table.pack, table.unpack, string.sub
local gethook, sethook = debug.gethook, debug.sethook
local create, resume, running, status, yield =
  coroutine.create, coroutine.resume, coroutine.running, coroutine.status, coroutine.yield

local OURS = getinfo(1, "S").source
local step = budget and 1000 or 0
local SUSPEND = {}

local threads, numbered = {}, {}
local started = setmetatable({}, { __mode = "k" })
-- `return splash:go(url)` takes the caller off the stack, so each coroutine's last tail call is noted as it is made.
local tail_calls = setmetatable({}, { __mode = "k" })

local function position()
  for level = 2, math.huge do
    local frame = getinfo(level, "Slt")
    if not frame then return "" end
    local caller = frame.source == OURS and frame.istailcall and tail_calls[running()]
    if caller then return getinfo(caller.func, "S").short_src .. ":" .. caller.currentline .. ": " end
    if frame.source ~= OURS and frame.currentline > 0 then return frame.short_src .. ":" .. frame.currentline .. ": " end
  end
end

local function hook(event)
  if event == "tail call" then
    tail_calls[running()] = getinfo(3, "fl")
  elseif event == "count" then
    budget = budget - select(3, gethook())
    if budget < 0 then host.overrun(position()) end
    -- Lua counts this hook's instructions too, and skips it if the count ends inside it. That evens out, unless a loop
    -- keeps in step with the count.
    step = 1000 + step * 75 % 1009
    sethook(hook, "c", step)
  end
end

-- Neither this nor anything that leads to it may be tail-called by our own code.
function threads.raise(message)
  error(position() .. message, 0)
end

function threads.checked(reply)
  if reply.fault then threads.raise(reply.fault) end
  return reply
end

function threads.suspend(request)
  if not started[running()] then threads.raise("this method can't be used in a coroutine that the script made") end
  local reply = yield(SUSPEND, request)
  return reply
end

function threads.compile(source, environment)
  -- Errors show only the start of a chunk's name, and Lua copies all of it for each position.
  local chunk, problem = load(source, sub(source, 1, 100), "t", environment)
  return chunk, problem
end

function threads.create(number, body)
  numbered[number] = create(body)
  sethook(numbered[number], hook, "c", step)
end

-- Takes the packed arguments, or later the reply. Gives "suspended", "returned" or "failed", and what goes with that.
function threads.resume(number, values)
  local thread, outcome = numbered[number], nil
  if started[thread] then
    outcome = pack(resume(thread, values))
  else
    started[thread] = true
    outcome = pack(resume(thread, unpack(values, 1, values.n)))
  end
  if outcome[2] == SUSPEND then return "suspended", outcome[3] end
  numbered[number] = nil
  if not outcome[1] then return "failed", tostring(outcome[2]) end
  if status(thread) ~= "dead" then return "failed", "attempt to yield from outside a coroutine" end
  return "returned", pack(unpack(outcome, 2, outcome.n))
end

return threads
