hp -= 2;
String note = "hit";
log += hp;
return hp * 10;
