// A merchant sails for 60 days, and trades goods whose prices drift. How many thousands does she end with?
record Good { Float price; Float swing; Integer weight; }
const Map<Good> GOODS = gsTable("goods.csv");
const List<String> PORTS = ["Amber", "Brine", "Coral", "Dusk", "Ember"];
const Integer HOLD = 60;
const Float TAX = 0.04;

// A price moves at random, and is pulled back towards the usual one.
Float drift(Float price, Good good) {
  Float shock = gsRand(-100, 100) / 100.0 * good.swing;
  return gsMax(1.0, price * (1 + shock) * gsPow(good.price / price, 0.2));
}

Map<Float> prices = {};
for (String port in PORTS) {
  for (String name in GOODS) prices[$"{port}/{name}"] = GOODS[name].price;
}

Float purse = 200.0;
Float debt = 150.0;
String here = PORTS[0];
for (Integer day = 1; day <= 60; day++) {
  for (String name in GOODS) prices[$"{here}/{name}"] = drift(prices[$"{here}/{name}"], GOODS[name]);

  String bargain = "";
  Float best = 1.0;
  for (String name in GOODS) {
    Float ratio = prices[$"{here}/{name}"] / GOODS[name].price;
    if (ratio < best) {
      best = ratio;
      bargain = name;
    }
  }

  String next = gsPick([port for (String port in PORTS) if (port != here)]);
  if (bargain != "") {
    Float cost = prices[$"{here}/{bargain}"];
    Integer crates = gsMin(gsFloor(purse / cost), HOLD / GOODS[bargain].weight);
    purse -= crates * cost;
    if (gsChance(0.05)) {
      crates -= gsCeil(crates / 4.0);
      gsSayToChar(CALLER, $"Day {day}: pirates take a quarter of your {bargain}.");
    }
    purse += crates * prices[$"{next}/{bargain}"] * (1 - TAX);
  }
  here = next;

  debt *= 1.01;
  if (debt > 0 && purse > 3 * debt) {
    purse -= debt;
    debt = 0;
    gsSayToChar(CALLER, $"The loan is paid, and {gsFixed(purse, 2)} is left.");
  }
}
return gsClamp(gsRound((purse - debt) / 1000), 0, 12);
