/* Names that the libraries use inside, and a program may too. */
int spawn_thread, mutator_attach;
