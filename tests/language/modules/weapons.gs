const Integer SIDES = 8;
const List NAMES = ["axe", "bow"];
Integer _half(Integer n) { return n / 2; }
Integer average() { return _half(SIDES); }
gsFail("importing must not run this");
