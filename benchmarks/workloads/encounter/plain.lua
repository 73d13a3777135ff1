-- plain.py in Lua 5.4: tables changed in place. The SRD 5.1 is credited in the README.

local random, min, max = math.random, math.min, math.max

local ATTACKS = {
  Longsword = {hit = 5, dice = 8, plus = 3},
  Shortsword = {hit = 5, dice = 6, plus = 3},
  Mace = {hit = 4, dice = 6, plus = 2},
  ["Fire Bolt"] = {hit = 5, dice = 10, plus = 0, ranged = true},
  Scimitar = {hit = 4, dice = 6, plus = 2},
  Shortbow = {hit = 4, dice = 6, plus = 2, ranged = true},
  ["Dirty Trip"] = {hit = 4, dice = 4, plus = 2, inflicts = "prone", save = "str", dc = 12},
}
local SHEETS = {
  Brena = {hp = 20, ac = 18, saves = {str = 5, dex = 1}, init = 1, attacks = {"Longsword"}},
  Pip = {hp = 15, ac = 14, saves = {dex = 5}, init = 3, attacks = {"Shortsword"}, sneak = 6},
  Oswin = {hp = 17, ac = 18, saves = {str = 2}, init = 0, attacks = {"Mace"}, spell = "Healing Word", slots = 3},
  Zara = {hp = 14, ac = 12, saves = {dex = 2}, init = 2, attacks = {"Fire Bolt"}, spell = "Burning Hands", slots = 3},
  Goblin = {hp = 7, ac = 15, saves = {dex = 2}, init = 2, attacks = {"Scimitar", "Shortbow"}},
  ["Goblin Boss"] = {hp = 21, ac = 17, saves = {dex = 2}, init = 2, attacks = {"Scimitar", "Dirty Trip"}, swings = 2},
}
local UP, DYING, ALIVE = {up = true}, {dying = true}, {up = true, dying = true, stable = true}
local log

local function tell(text, ...) log[#log + 1] = text:format(...) end

local function spawn(kind, name, side)
  local c = {name = name, side = side, state = "up", conditions = {}, slots = 0, swings = 1, passes = 0, fails = 0}
  for field, value in pairs(SHEETS[kind]) do c[field] = value end
  c.max = c.hp
  return c
end

local function named(everyone, side, states)
  local found = {}
  for _, c in ipairs(everyone) do
    if c.side == side and states[c.state] then found[#found + 1] = c end
  end
  return found
end

local function weakest(creatures)
  local best = creatures[1]
  for _, c in ipairs(creatures) do
    if c.hp < best.hp then best = c end
  end
  return best
end

local function saves(c, ability, dc)
  return c.state == "up" and random(20) + (c.saves[ability] or 0) >= dc
end

local function hurt(c, damage)
  local over = damage - c.hp
  c.hp = max(0, c.hp - damage)
  if c.hp == 0 then
    c.conditions = {}
    c.state = (c.side == "foe" or over >= c.max) and "dead" or "dying"
    tell("%s is %s.", c.name, c.state)
  end
end

local function heal(c, amount)
  c.hp, c.state, c.passes, c.fails = min(c.max, c.hp + amount), "up", 0, 0
  tell("%s heals to %d.", c.name, c.hp)
end

local function death_save(c)
  local roll = random(20)
  if roll == 20 then return heal(c, 1) end
  if roll >= 10 then c.passes = c.passes + 1 else c.fails = c.fails + (roll == 1 and 2 or 1) end
  tell("%s rolls a death save: %d (%d passed, %d failed).", c.name, roll, c.passes, c.fails)
  if c.fails >= 3 then
    c.state = "dead"
  elseif c.passes >= 3 then
    c.state, c.passes, c.fails = "stable", 0, 0
  end
end

local function attack(a, t, name)
  local weapon, prone = ATTACKS[name], t.conditions.prone
  local edge = (prone and not weapon.ranged and 1 or 0) - ((a.conditions.prone or prone and weapon.ranged) and 1 or 0)
  local natural = random(20)
  if edge ~= 0 then natural = (edge > 0 and max or min)(natural, random(20)) end
  local total = natural + weapon.hit
  if natural == 1 or natural < 20 and total < t.ac then
    return tell("%s misses %s with %s (%d vs %d).", a.name, t.name, name, total, t.ac)
  end
  local damage = weapon.plus
  for _ = 1, natural == 20 and 2 or 1 do
    damage = damage + random(weapon.dice)
    if a.sneak and edge >= 0 then damage = damage + random(a.sneak) end
  end
  tell("%s hits %s with %s for %d.", a.name, t.name, name, damage)
  hurt(t, damage)
  if weapon.inflicts and t.state == "up" and not saves(t, weapon.save, weapon.dc) then
    t.conditions[weapon.inflicts] = {rounds = 1}
    tell("%s is %s.", t.name, weapon.inflicts)
  end
end

local function hero_turn(everyone, me)
  local foes, spell = named(everyone, "foe", UP), me.slots > 0 and me.spell
  if spell == "Healing Word" and #named(everyone, "hero", DYING) > 0 then
    me.slots = me.slots - 1
    heal(weakest(named(everyone, "hero", ALIVE)), random(4) + 3)
  elseif spell == "Burning Hands" and #foes >= 3 then
    me.slots = me.slots - 1
    local damage = random(6) + random(6) + random(6)
    for i = 1, 3 do
      local taken = saves(foes[i], "dex", 13) and math.floor(damage / 2) or damage
      tell("%s takes %d.", foes[i].name, taken)
      hurt(foes[i], taken)
    end
  else
    attack(me, weakest(foes), me.attacks[1])
  end
end

local function turn(everyone, c)
  if c.side == "hero" then
    hero_turn(everyone, c)
  else
    for _ = 1, c.swings do
      local heroes = named(everyone, "hero", UP)
      if #heroes > 0 then attack(c, heroes[random(#heroes)], c.attacks[random(#c.attacks)]) end
    end
  end
  for name, condition in pairs(c.conditions) do
    condition.rounds = condition.rounds - 1
    if condition.rounds <= 0 then
      c.conditions[name] = nil
      tell("%s is no longer %s.", c.name, name)
    end
  end
end

local function encounter(goblins)
  log = {}
  local everyone, order = {}, {}
  for i, name in ipairs({"Brena", "Pip", "Oswin", "Zara"}) do everyone[i] = spawn(name, name, "hero") end
  for n = 1, goblins do everyone[#everyone + 1] = spawn("Goblin", "Goblin " .. n, "foe") end
  everyone[#everyone + 1] = spawn("Goblin Boss", "Grask", "foe")
  -- table.sort is not stable, so the place breaks ties.
  for i, c in ipairs(everyone) do order[i], c.score = c, (random(20) + c.init) * 1000 - i end
  table.sort(order, function(a, b) return a.score > b.score end)
  while #named(everyone, "hero", UP) > 0 and #named(everyone, "foe", UP) > 0 do
    for _, c in ipairs(order) do
      if #named(everyone, "foe", UP) == 0 then break end
      if c.state == "dying" then death_save(c) end
      if c.state == "up" then turn(everyone, c) end
    end
  end
  return #named(everyone, "foe", UP) > 0 and "TPK" or "victory"
end

local fuel = 1000000000
debug.sethook(function()
  fuel = fuel - 1000
  if fuel < 0 then error("out of fuel") end
end, "", 1000)

return function(seed)
  fuel = 1000000000
  math.randomseed(seed)
  return encounter(5)
end
