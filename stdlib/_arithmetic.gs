// Works out text such as "(2+3)*1.5", which GPHUD's commands accept as an amount of damage.
// Each private function reads from `at` and gives [its value, where it stopped].

Integer truncated(String text) {
  if (gsIsANumber(text)) return text;
  List symbols = gsSplit(gsJoin(gsSplit(text, " "), ""), "") + "";
  List sum = _sum(symbols, 0);
  if (symbols[sum[1]] != "") _refuse(symbols);
  return sum[0];
}

void _refuse(List symbols) {
  gsFail("\"" + gsJoin(symbols, "") + "\" is not arithmetic.");
}

List _sum(List symbols, Integer at) {
  List left = _product(symbols, at);
  while (gsContains(["+", "-"], symbols[left[1]])) {
    List right = _product(symbols, left[1] + 1);
    left = [symbols[left[1]] == "+" ? left[0] + right[0] : left[0] - right[0], right[1]];
  }
  return left;
}

List _product(List symbols, Integer at) {
  List left = _term(symbols, at);
  while (gsContains(["*", "/"], symbols[left[1]])) {
    List right = _term(symbols, left[1] + 1);
    left = [symbols[left[1]] == "*" ? left[0] * right[0] : left[0] / right[0], right[1]];
  }
  return left;
}

List _term(List symbols, Integer at) {
  if (symbols[at] == "+") return _term(symbols, at + 1);
  if (symbols[at] == "-") {
    List negated = _term(symbols, at + 1);
    return [-negated[0], negated[1]];
  }
  if (symbols[at] == "(") {
    List inner = _sum(symbols, at + 1);
    if (symbols[inner[1]] != ")") _refuse(symbols);
    return [inner[0], inner[1] + 1];
  }
  String digits = "";
  while (symbols[at] != "" && gsContains("0123456789.", symbols[at])) {
    digits += symbols[at];
    at++;
  }
  if (digits == "") _refuse(symbols);
  return [gsFloat(digits), at];
}
