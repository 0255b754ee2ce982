/* What the names of the runtime's files tell of a process. */
#pragma once

#include "analyzer/text/dump.h"

/* Sets the system and the CPU, where some frame is in a file that is only built for one. */
void goc_identify_dump(struct goc_dump *dump);
