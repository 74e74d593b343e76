/* A module whose constructor calls back into the program, with the dynamic loader's lock held. */
void in_constructor(void);

__attribute__((constructor)) static void construct(void) { in_constructor(); }
