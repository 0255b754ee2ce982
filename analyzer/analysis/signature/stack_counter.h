/* The crashing stack, as Go telemetry's crash monitor names it in a crash/crash counter. */
#pragma once

#include "analyzer/snapshot/verdict.h"

struct goc_stack_counter {
    CF_VEC(const char *) lines; /* such as "main.parse:+3,+0x2b"; none if no goroutine is at fault */
};

struct goc_stack_counter goc_stack_counter(struct cf_arena *arena, const struct goc_verdict *verdict);
