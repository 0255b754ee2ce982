/* The runtime's own panic messages. Without the binary, only a list tells them from the program's data. */
#pragma once

/* As much of `message` as is the runtime's words: itself, a start of it, or NULL. */
const char *goc_runtime_words(const char *message);
