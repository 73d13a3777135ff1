// The poison has run out, or has been cured.
gsSayToChar(CALLER, "The poison leaves your blood.");
