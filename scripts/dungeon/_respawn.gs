// Keeps two rats in the cellar, and one ghoul anywhere in the world.
List rats = [each for (Character each in gsInPlace("cellar")) if ("" + each == "Rat")];
if (gsLength(rats) < 2) gsSpawn("Rat", "cellar");
if (!gsIsCharacter("Ghoul")) gsSpawn("Ghoul", "tunnel");
