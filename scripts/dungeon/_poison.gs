// One tick of poison.
import combat;

gsSayToChar(CALLER, "The poison burns.");
combat.hurt(CALLER, 1);
