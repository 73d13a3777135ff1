// A corpse that nobody searches rots away.
gsDestroy(CALLER);
