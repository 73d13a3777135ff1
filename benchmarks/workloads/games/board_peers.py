"""Plain Python for the games of Integers, Lists and records. Each call plays once."""

import random


def d(sides, count=1):
    return sum(random.randint(1, sides) for _ in range(count))


def shuffled(items):
    items = list(items)
    random.shuffle(items)
    return items


def dominion():
    worth = {"Copper": 1, "Silver": 2, "Gold": 3}
    supply = {"Province": 8, "Duchy": 8, "Gold": 30, "Silver": 40, "Smithy": 1}
    decks, discards, score = [[], []], [["Copper"] * 7 + ["Estate"] * 3 for _ in range(2)], [3, 3]

    def draw(seat, n):
        cards = []
        for _ in range(n):
            if not decks[seat]:
                decks[seat], discards[seat] = shuffled(discards[seat]), []
            if decks[seat]:
                cards.append(decks[seat].pop())
        return cards

    seat = 0
    while supply["Province"]:
        hand = draw(seat, 5)
        if "Smithy" in hand:
            hand += draw(seat, 3)
        coins = sum(worth.get(card, 0) for card in hand)
        buy = (
            "Province"
            if coins >= 8
            else "Duchy"
            if coins >= 5 and supply["Province"] <= 4 and supply["Duchy"]
            else "Gold"
            if coins >= 6
            else "Smithy"
            if coins >= 4 and seat == 0 and supply["Smithy"]
            else "Silver"
            if coins >= 3
            else None
        )
        if buy and supply[buy]:
            supply[buy] -= 1
            hand.append(buy)
            score[seat] += {"Province": 6, "Duchy": 3}.get(buy, 0)
        discards[seat] += hand
        seat = 1 - seat
    return "smithy" if score[0] > score[1] else "money" if score[0] < score[1] else "tie"


def property_game():
    cash, place, owner, houses, playing = [800] * 3, [0] * 3, {}, [0] * 40, {0, 1, 2}
    for turn in range(180):
        me = turn % 3
        if me not in playing:
            continue
        for go in range(3):
            a, b = random.randint(1, 6), random.randint(1, 6)
            laps, at = divmod(place[me] + a + b, 40)
            if at == 30 or (a == b and go == 2):
                place[me], cash[me] = 10, cash[me] - 50
                break
            place[me], price = at, 60 + 8 * at
            cash[me] += 200 * laps
            if at % 5 == 0:
                if at % 10:
                    cash[me] += random.choice([-100, -50, 25, 100])
            elif at not in owner:
                if cash[me] >= price + 100:
                    cash[me], owner[at], houses[at] = cash[me] - price, me, 0
            elif owner[at] != me:
                rent = price // 4 * (1, 3, 6, 10)[houses[at]]
                cash[me] -= rent
                cash[owner[at]] += rent
            elif houses[at] < 3 and cash[me] >= 200:
                cash[me] -= 100
                houses[at] += 1
            if a != b or cash[me] < 0:
                break
        if cash[me] < 0:
            playing.remove(me)
            owner = {at: who for at, who in owner.items() if who != me}
            if len(playing) == 1:
                break
    return cash.index(max(cash)) + 1


class Minion:
    def __init__(self, attack, health, taunt=False, shield=False, poison=False, token=0):
        self.attack, self.health, self.taunt, self.shield = attack, health, taunt, shield
        self.poison, self.token, self.ready = poison, token, True


def battlegrounds():
    M = Minion
    mechs = [
        M(6, 3, shield=True),
        M(4, 4, token=2),
        M(5, 6),
        M(3, 7, shield=True),
        M(7, 5, token=3),
        M(2, 9, True),
        M(3, 4, True, True),
    ]
    beasts = [
        M(1, 2, poison=True),
        M(8, 6),
        M(4, 5, token=4),
        M(5, 5, token=1),
        M(6, 9),
        M(3, 8, True, token=2),
        M(4, 7),
    ]
    us, them = shuffled([mechs, beasts])
    while us and them:
        if not any(m.ready for m in us):
            for m in us:
                m.ready = True
        a, b = next(m for m in us if m.ready), random.choice([m for m in them if m.taunt] or them)
        a.ready = False
        for by, target, board in ((a, b, them), (b, a, us)):
            if target.shield:
                target.shield = False
                continue
            target.health -= target.health if by.poison else by.attack
            if target.health <= 0:
                at = board.index(target)
                board[at : at + 1] = [M(target.token, target.token)] if target.token else []
        us, them = them, us
    return "mechs" if mechs else "beasts" if beasts else "tie"


def roguelike():
    bestiary = [
        (5, 1, 1, 4, 0, 2),
        (9, 3, 1, 6, 0, 4),
        (15, 4, 1, 8, 1, 7),
        (26, 6, 2, 6, 0, 12),
        (40, 8, 2, 8, 2, 20),
    ]
    hp, full, level, xp, potions, weapon = 30, 30, 1, 0, 2, 0
    for floor in range(1, 11):
        for _ in range(5):
            room = d(10)
            if room <= 5:
                foe, attack, count, sides, plus, reward = bestiary[
                    max(0, min(4, floor // 2 - random.randint(0, 1)))
                ]
                while foe > 0:
                    if hp * 3 <= full and potions:
                        potions, hp = potions - 1, min(full, hp + d(6, 4) + 6)
                    elif d(20) + level >= 7 + attack:
                        foe -= d(8) + 2 + weapon
                    if foe > 0 and d(20) + attack >= 15:
                        hp -= d(sides, count) + plus
                        if hp <= 0:
                            return floor
                xp += reward
                if xp >= 10 * level:
                    xp, level, full, hp = 0, level + 1, full + 6, hp + 6
            elif room == 6 and d(20) < 12:
                hp -= d(6) + floor
                if hp <= 0:
                    return floor
            elif room in (7, 8):
                potions += 1
            elif room == 9:
                weapon = max(weapon, d(floor))
        hp = min(full, hp + 10)
    return 11


def outbreak():
    cubes, deck = [0] * 24, shuffled(range(24))
    discard = [deck.pop() for _ in range(6)]
    for city, n in zip(discard, (3, 3, 2, 2, 1, 1), strict=True):
        cubes[city] = n

    def infect(city, n):
        todo, burst = [(city, n)], set()
        while todo:
            city, n = todo.pop()
            if city not in burst and cubes[city] + n > 3:
                burst.add(city)
                todo += [((city + step) % 24, 1) for step in (1, -1, 6, -6)]
            cubes[city] = min(3, cubes[city] + n)
        return len(burst)

    epidemics, outbreaks = {5 * pile + random.randrange(5) for pile in range(4)}, 0
    for turn in range(20):
        worst = cubes.index(max(cubes))
        cubes[worst] = max(0, cubes[worst] - 2)
        if turn in epidemics and deck:
            discard.append(deck.pop(0))
            outbreaks += infect(discard[-1], 3)
            deck, discard = deck + shuffled(discard), []
        for _ in range(min(2, len(deck))):
            discard.append(deck.pop())
            outbreaks += infect(discard[-1], 1)
        if outbreaks >= 8:
            return 8
    return outbreaks


def beggar():
    deck = shuffled([1, 2, 3, 4] * 4 + [0] * 36)
    mine, theirs, pile, owed, played = deck[:26], deck[26:], [], 0, 0
    while mine and played < 1000:
        pile.append(mine.pop(0))
        played += 1
        if pile[-1] or not owed:
            owed, mine, theirs = pile[-1], theirs, mine
        else:
            owed -= 1
            if not owed:
                mine, theirs, pile = theirs + pile, mine, []
    return played // 100 * 100
