// Old Tom takes nothing but tails.
if (EVENT["item"] != "Tail") gsRefuse("Old Tom shakes his head. He wants rats' tails.");
