-- The five workloads in Lua 5.4. Lists count from 1.

local function attack(dodge, natural, guard, damage, skill, agility, block)
  local target, text = "Bob", ""
  if dodge ~= 0 then
    if guard + agility > natural + skill then
      text = " swings at " .. target .. ", but misses!"
      damage = 0
    elseif natural == 20 then
      text = " swings mightily at " .. target
      damage = damage * 2
    else
      text = " swings at " .. target
    end
  else
    text = " strikes against " .. target .. "'s shield"
    if natural == 20 then
      damage = damage * 2
      text = " strikes mightily against " .. target .. "'s shield"
    end
    damage = damage - block
    if damage < 1 then damage = 1 end
  end
  if damage > 0 then text = text .. ", dealing " .. damage .. " points of damage" end
  return damage * 1000 + #text
end

local function all_attacks()
  local total = 0
  for dodge = 0, 1 do
    for natural = 1, 20 do
      for guard = 1, 20 do
        for damage = 1, 6 do total = total + attack(dodge, natural, guard, damage, 3, 2, 2) end
      end
    end
  end
  return total
end

local function churn(n, x)
  local total = 0
  for i = 0, n - 1 do
    x = (x * 75 + 74) % 65537
    if x % 3 == 0 then total = total + x // 700
    elseif x > 40000 then total = total - i % 11
    else total = total + 1 end
  end
  return total
end

local function fib(n)
  if n < 2 then return n end
  return fib(n - 1) + fib(n - 2)
end

local function shuffle(n, x)
  local xs = {}
  for i = 1, n do
    x = (x * 75 + 74) % 65537
    xs[i] = x
  end
  local before = table.move(xs, 1, n, 1, {})
  for i = 2, n do xs[i] = (xs[i] + xs[i - 1]) % 10007 end
  table.sort(xs)
  local total = 0
  for i = 1, n do total = (total * 31 + xs[i] + before[i]) % 1000003 end
  return total
end

-- Joining piece by piece is quadratic in Lua, so this does as Lua programs do.
local function build(n)
  local pieces = {}
  for i = 0, n - 1 do pieces[i + 1] = "hit " .. (i % 100) .. ";" end
  return #table.concat(pieces)
end

local fuel = 0
debug.sethook(function()
  fuel = fuel - 1000
  if fuel < 0 then error("out of fuel") end
end, "", 1000)

local function fuelled(workload, ...)
  local arguments = { ... }
  return function()
    fuel = 1000000000
    return workload(table.unpack(arguments))
  end
end

return {
  attack = fuelled(all_attacks),
  loop = fuelled(churn, 1000000, 12345),
  fib = fuelled(fib, 24),
  lists = fuelled(shuffle, 20000, 12345),
  strings = fuelled(build, 20000),
}
