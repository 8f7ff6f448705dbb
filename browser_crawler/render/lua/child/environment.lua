-- What a script can see. Gives its table of globals.
local host, threads, objects, sandboxed, allowed_modules, seed = ...

local pack, unpack = table.pack, table.unpack

python, package.loaded.python = nil, nil
math.randomseed(seed) -- C's generator outlives a Lua state.

function print(...)
  local words = pack(...)
  for index = 1, words.n do words[index] = tostring(words[index]) end
  host.call(pack(0, "print", table.concat(words, "\t", 1, words.n)))
end

local function library(name, functions)
  local module = {}
  for _, key in ipairs(functions) do
    module[key] = function(...)
      local reply = threads.checked(host.library(name .. "." .. key, pack(...)))
      return unpack(reply, 1, reply.n)
    end
  end
  package.loaded[name], allowed_modules[name] = module, true
  return module
end

library("json", { "encode", "decode" })
library("base64", { "encode", "decode" })
local treat = library("treat", { "as_binary", "as_string" })
package.loaded.splash = objects.classes.splash

function treat.as_array(value)
  if not objects.is_table(value) then threads.raise("treat.as_array argument must be a table") end
  return (objects.array(value))
end

function treat.as_case_insensitive(value)
  if not objects.is_table(value) then threads.raise("treat.as_case_insensitive argument must be a table") end
  local copy = objects.any_case({})
  for key, member in pairs(value) do copy[key] = member end
  return copy
end

-- A module is known by its name, so that no error shows where its file is.
local function find_module(name)
  local source = host.module(name)
  if not source then return "" end
  local chunk, problem = load(source, "=" .. name, "t")
  return chunk or error(problem, 0)
end

if not sandboxed then
  table.insert(package.searchers, 2, find_module)
  return _G
end
package.searchers = { find_module }

local function only(source, names)
  local chosen = {}
  for name in string.gmatch(names, "%S+") do chosen[name] = source[name] end
  return chosen
end

local globals = only(_G, "assert error ipairs next pairs pcall print select tonumber tostring type xpcall")
globals.string = only(string, "byte char find format len lower reverse sub upper")
globals.table = only(table, "concat insert pack remove unpack")
globals.os = only(os, "clock difftime time")
globals.math = {}
for name, member in pairs(math) do globals.math[name] = member end

function globals.require(name)
  local found = allowed_modules[name] and (package.loaded[name] or host.module(name))
  if not found then threads.raise("module '" .. tostring(name) .. "' not found") end
  return (require(name))
end

-- Strings have one set of methods for everybody. The rest of it is there for modules, whose names start with "=".
getmetatable("").__index = setmetatable(globals.string, {
  __index = function(_, name)
    local caller = debug.getinfo(2, "S")
    if caller.what ~= "C" and string.sub(caller.source, 1, 1) == "=" then return string[name] end
  end,
})

return globals
