"""Plain Python for the games that use Floats, text, tables, keys and prompts. Each call plays once.

Like a simulation that a designer would write, these send no messages and build no text for prompts.
"""

import csv
import math
import random
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path


def read_table(name):
    with open(Path(__file__).with_name(name), newline="", encoding="utf-8") as file:
        return list(csv.reader(file))[1:]


GOODS = {
    name: (float(price), float(swing[:-1]) / 100, int(weight))
    for name, price, swing, weight in read_table("goods.csv")
}
PORTS = ["Amber", "Brine", "Coral", "Dusk", "Ember"]


def market():
    prices = {(port, name): usual for port in PORTS for name, (usual, _, _) in GOODS.items()}
    purse, debt, here = 200.0, 150.0, PORTS[0]
    for _ in range(60):
        bargain, best = None, 1.0
        for name, (usual, swing, _) in GOODS.items():
            price = prices[here, name]
            shock = random.randint(-100, 100) / 100 * swing
            prices[here, name] = price = max(1.0, price * (1 + shock) * (usual / price) ** 0.2)
            if price / usual < best:
                bargain, best = name, price / usual
        there = random.choice([port for port in PORTS if port != here])
        if bargain:
            cost = prices[here, bargain]
            crates = min(math.floor(purse / cost), 60 // GOODS[bargain][2])
            purse -= crates * cost
            if random.random() < 0.05:
                crates -= math.ceil(crates / 4)
            purse += crates * prices[there, bargain] * 0.96
        here = there
        debt *= 1.01
        if debt > 0 and purse > 3 * debt:
            purse, debt = purse - debt, 0
    return max(0, min(12, round((purse - debt) / 1000)))


RANKS = "23456789TJQKA"
CARDS = [rank + suit for suit in "SHDC" for rank in RANKS]


def hearts():
    def rank(card):
        return RANKS.index(card[0])

    def points(card):
        return 13 if card == "QS" else int(card[1] == "H")

    deck = random.sample(CARDS, 52)
    hands = [deck[i : i + 13] for i in range(0, 52, 13)]
    leader, taken, broken = deck.index("2C") // 13, [0] * 4, False
    while hands[0]:
        trick = []
        for i in range(4):
            seat = (leader + i) % 4
            hand = hands[seat]
            if trick:
                cards = [card for card in hand if card[1] == trick[0][1]] or hand
            elif "2C" in hand:
                cards = ["2C"]
            else:
                cards = [card for card in hand if broken or card[1] != "H"] or hand
            if seat == 0:
                card = random.choice(cards)
            elif trick and cards[0][1] != trick[0][1]:
                card = max(cards, key=lambda card: 20 * points(card) + rank(card))
            else:
                card = min(cards, key=rank)
            hand.remove(card)
            trick.append(card)
            broken = broken or card[1] == "H"
        winner = max((card for card in trick if card[1] == trick[0][1]), key=rank)
        leader = (leader + trick.index(winner)) % 4
        taken[leader] += sum(points(card) for card in trick)
    return 26 - taken[0] if 26 in taken else taken[0]


@dataclass
class Thief:
    skills: dict
    stress: int = 0
    harm: dict = field(default_factory=dict)

    def pool(self, skill):
        return max(1, 3 + self.skills.get(skill, 0) - len(self.harm) - self.stress // 3)


OBSTACLES = [("sneak", 4), ("sneak", 5), ("hack", 4), ("hack", 3), ("talk", 3), ("force", 6)]


def successes(dice):
    hits = 0
    while dice:
        face = random.randint(1, 10)
        hits += face >= 8
        dice -= face != 10
    return hits


def exploding(sides):
    face = random.randint(1, sides)
    return face + exploding(sides) if face == sides else face


def heist():
    crew = [
        Thief({"sneak": 4, "hack": 1}),
        Thief({"hack": 4, "talk": 2}),
        Thief({"force": 5, "sneak": 1}),
        Thief({"talk": 4, "sneak": 2, "hack": 2}),
    ]
    alarm = haul = 0
    for _ in range(12):
        skill, needs = random.choice(OBSTACLES)
        while needs > 0:
            thief = max(crew, key=lambda each: each.pool(skill))
            dice = thief.pool(skill)
            if thief.stress < 4:
                dice += 2
                thief.stress += 1
            hits = successes(dice)
            needs -= hits
            if hits == 0:
                alarm += exploding(4)
                thief.harm[random.choice(["winded", "shaken", "cut"])] = random.randint(1, 3)
            elif needs > 0:
                alarm += sum(random.randint(1, 6) == 6 for _ in range(3))
            if alarm >= 16:
                return (
                    "fled"
                    if sum(sorted(random.randint(1, 6) for _ in range(3))[1:]) >= 9
                    else "caught"
                )
        [prize] = random.choices([0, 10, "safe"], [4, 5, 2])
        haul += random.choices([10, 30, 80], [2, 3, 1])[0] if prize == "safe" else prize
        for thief in crew:
            thief.harm = {name: rounds - 1 for name, rounds in thief.harm.items() if rounds > 1}
    return "rich" if haul >= 150 else "paid"


TILES = "".join(
    letter * count
    for letter, count in zip(
        "abcdeghilmnoprstuwy",
        (9, 2, 2, 4, 12, 3, 2, 9, 4, 2, 6, 8, 2, 6, 4, 6, 4, 2, 2),
        strict=True,
    )
)
VALUES = {"b": 3, "c": 3, "d": 2, "g": 2, "h": 4, "m": 3, "p": 3, "w": 4, "y": 4}
DICTIONARY = """
at be do go he in it me no on or so to up us we age air and bed cat day dog ear eat hen ice law
man net oil one out pie red sea sun tea toy win bear coin dice gate gold hero iron lane mage note
rain road rune tide wand alien giant house magic ocean raise stone tower train dragon dungeon
monster
"""
WORDS = DICTIONARY.split()


def can_spell(word, counts):
    return all(word.count(letter) <= counts.get(letter, 0) for letter in word)


def words():
    bag, rack, played, score = random.sample(TILES, len(TILES)), [], ["start"], 0
    while bag:
        while len(rack) < 9 and bag:
            rack.append(bag.pop())
        counts, best, most = Counter(rack), None, 0
        for word in WORDS:
            if can_spell(word, counts) and word not in played:
                value = sum(VALUES.get(letter, 1) for letter in word) * (
                    2 if word[0] == played[-1][-1] else 1
                )
                if value > most:
                    best, most = word, value
        if not best:
            del rack[:3]
            continue
        for letter in best:
            rack.remove(letter)
        played.append(best)
        score += most
    return score // 10 * 10


@dataclass
class Club:
    name: str
    rating: float
    points: int = 0
    goal_difference: int = 0


CLUBS = [(name, float(rating)) for name, rating in read_table("clubs.csv")]


def goals(share):
    chance = max(0.05, min(0.95, share)) * 0.45
    return sum(random.random() < chance for _ in range(6))


def season():
    clubs, margins = [Club(name, rating) for name, rating in CLUBS], {}

    def play(home, away):
        share = 1 / (1 + 10 ** ((away.rating - home.rating - 60) / 400))
        edge = max(-2, min(2, margins.get((away.name, home.name), 0))) * -0.02
        margins[home.name, away.name] = margin = goals(share + edge) - goals(1 - share - edge)
        result = 1.0 if margin > 0 else 0.5 if margin == 0 else 0.0
        change = 24 * math.sqrt(max(1, abs(margin))) * (result - share)
        home.rating += change
        away.rating -= change
        home.points += 3 if margin > 0 else margin == 0
        away.points += 3 if margin < 0 else margin == 0
        home.goal_difference += margin
        away.goal_difference -= margin
        return margin

    def knockout(home, away):
        margin = play(home, away)
        return home if margin > 0 or (margin == 0 and random.random() < 0.5) else away

    for week in range(1, len(clubs)):
        for i, club in enumerate(clubs):
            play(club, clubs[(i + week) % len(clubs)])
    table = sorted(clubs, key=lambda club: (club.points, club.goal_difference), reverse=True)
    return knockout(knockout(table[0], table[3]), knockout(table[1], table[2])).name


@dataclass(eq=False)
class Brawler:
    name: str
    attack: int
    agility: int
    block: int
    health: int = 20
    ale: int = 1
    floored: bool = False
    grudges: dict = field(default_factory=dict)

    def strike(self, foe):
        natural = random.randint(1, 20)
        dodging = foe.agility > 2
        if dodging and random.randint(1, 20) + foe.agility > natural + self.attack:
            return 0
        damage = random.randint(1, 6) * (2 if natural == 20 else 1)
        return damage if dodging else max(1, damage - foe.block)

    def take_turn(self, others):
        if self.floored:
            self.floored = False
        elif self.health < 8 and self.ale:
            self.ale -= 1
            self.health += random.randint(1, 4) + random.randint(1, 4)
            self.agility -= 1
        else:
            foe = max(others, key=lambda other: self.grudges.get(other, 0))
            if not self.grudges.get(foe):
                foe = random.choice(others)
            damage = self.strike(foe)
            foe.health -= damage
            foe.grudges[self] = foe.grudges.get(self, 0) + damage
            foe.floored = foe.floored or damage >= 5
            if foe.health <= 0:
                self.ale, foe.ale = self.ale + foe.ale, 0


def tavern():
    crowd = [
        Brawler("Mira", 4, 5, 0),
        Brawler("Osric", 2, 0, 2),
        Brawler("Petra", 6, 3, 1),
        Brawler("Quill", 1, 7, 0, ale=2),
        Brawler("Rolf", 3, 1, 1, health=26),
    ]
    crowd.sort(key=lambda who: (random.randint(1, 20) + who.agility, random.random()), reverse=True)
    while len(crowd) > 1:
        for who in crowd:
            others = [other for other in crowd if other.health > 0 and other is not who]
            if who.health > 0 and others:
                who.take_turn(others)
        crowd = [who for who in crowd if who.health > 0]
    return crowd[0].name
