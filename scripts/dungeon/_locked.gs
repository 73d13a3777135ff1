// The door stops whoever tries it while it is locked. From inside the crypt it always opens.
if (EVENT["to"] == "crypt" && gsGetKV(CALLER, "Locked") == "1")
  gsRefuse("The iron door is locked. Touch it with a key in your bag.");
