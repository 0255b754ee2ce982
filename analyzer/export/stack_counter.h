/* The crashing stack, as Go telemetry's crash monitor names it in a crash/crash counter. */
#pragma once

#include "analyzer/target/target.h"

struct goc_stack_counter {
    CF_VEC(const char *) lines; /* such as "main.parse:+3,+0x2b" */
};

/* In the question's arena. It has no lines for a text, or where the monitor would find no running goroutine. */
struct goc_stack_counter goc_stack_counter(struct goc_target *target);
