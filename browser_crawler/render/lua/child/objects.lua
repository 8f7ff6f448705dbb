-- Tables that are more than tables: arrays, binary objects, headers, and proxies for the server's objects.
local host, threads = ...

local pack, unpack, lower, sub = table.pack, table.unpack, string.lower, string.sub
local checked, raise = threads.checked, threads.raise

local objects = { classes = {} }
local arrays = setmetatable({}, { __mode = "k" })
local binaries = setmetatable({}, { __mode = "k" })
local proxies = setmetatable({}, { __mode = "k" })
local metatables, functions, function_numbers = {}, {}, {}

function objects.array(value)
  arrays[value] = true
  return value
end

function objects.binary(data, content_type)
  local value = {}
  binaries[value] = { data, content_type }
  return value
end

local function spelling(value, name)
  if type(name) ~= "string" then return name end
  for key in next, value do
    if type(key) == "string" and lower(key) == lower(name) then return key end
  end
  return name
end

local ANY_CASE = {
  __index = function(value, name) return rawget(value, spelling(value, name)) end,
  __newindex = function(value, name, member) rawset(value, spelling(value, name), member) end,
}

function objects.any_case(value)
  return setmetatable(value, ANY_CASE)
end

function objects.proxy(kind, number)
  if kind == "function" then
    return function(...)
      local reply = checked(host.call(pack(number, "call", "call", ...)))
      return unpack(reply, 1, reply.n)
    end
  end
  local value = setmetatable({}, metatables[kind])
  proxies[value] = { kind = kind, number = number }
  return value
end

function objects.is_table(value)
  return type(value) == "table" and not proxies[value] and not binaries[value]
end

function objects.function_of(number)
  return functions[number]
end

function objects.describe(value)
  if type(value) == "function" then
    if not function_numbers[value] then
      functions[#functions + 1] = value
      function_numbers[value] = #functions
    end
    return "function", function_numbers[value]
  end
  if proxies[value] then return "proxy", proxies[value].kind, proxies[value].number end
  if binaries[value] then return "binary", unpack(binaries[value]) end
  if type(value) == "table" then return "table", arrays[value] end
  return type(value)
end

local function method(kind, name, send)
  return function(self, ...)
    local proxy = proxies[self]
    if not proxy or proxy.kind ~= kind then raise("call it with a colon: " .. kind .. ":" .. name .. "(...)") end
    local reply = checked(send(pack(proxy.number, "call", name, ...)))
    return unpack(reply, 1, reply.n)
  end
end

-- An element's method knows its element, so it can be called with a dot as well as with a colon.
local TAKES_A_NODE = { compareDocumentPosition = true, contains = true, isEqualNode = true, isSameNode = true }

local function bound(element, name, send)
  return function(...)
    local has_colon = rawequal((...), element) and not (TAKES_A_NODE[name] and select("#", ...) == 1)
    local reply = checked(send(pack(proxies[element].number, "call", name, select(has_colon and 2 or 1, ...))))
    return unpack(reply, 1, reply.n)
  end
end

local function is_public(name)
  return type(name) == "string" and sub(name, 1, 1) ~= "_"
end

local function define(kind, members)
  local class, senders = {}, {}
  for name, role in pairs(members) do
    if role ~= "attribute" then
      senders[name] = role == "suspends" and threads.suspend or host.call
      class[name] = method(kind, name, senders[name])
    end
  end
  objects.classes[kind] = class
  metatables[kind] = {
    __index = function(self, name)
      if not is_public(name) then return nil end
      if kind == "element" and senders[name] then return bound(self, name, senders[name]) end
      if class[name] ~= nil or not (members[name] or members["*"]) then return class[name] end
      return checked(host.call(pack(proxies[self].number, "get", name)))[1]
    end,
    __newindex = function(self, name, value)
      local theirs = is_public(name) and not class[name] and (members[name] or members["*"])
      if not (theirs and checked(host.call(pack(proxies[self].number, "set", name, value)))[1]) then
        rawset(self, name, value)
      end
    end,
  }
end

-- The function's results stay here, so that they need not be values that the server can hold.
local function keeping_results(with_timeout)
  return function(self, func, timeout)
    local results
    local function body() results = pack(func()) end
    local ok, reason = with_timeout(self, type(func) == "function" and body or func, timeout)
    if not ok then return nil, reason end
    return true, unpack(results, 1, results.n)
  end
end

function objects.define(kinds)
  for kind, members in pairs(kinds) do define(kind, members) end
  objects.classes.splash.with_timeout = keeping_results(objects.classes.splash.with_timeout)
end

return objects
