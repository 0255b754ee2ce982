/* Ctrl-C, which cancels the question and spares the shell. */
#pragma once

#include <gocore/gocore.h>

void catch_interrupts(void);

/* Whose question an interrupt cancels; NULL for nobody's. */
void set_interrupted_target(gocore_target *target);

/* Between these two, an interrupt also drops the rest of what is being written to a terminal. */
void begin_answer(void);
void end_answer(void);

/* Whether there was one since the last call. */
bool take_interrupt(void);
