/* The verdict on a process that exited or was killed, where a tracer has recorded that. */
#pragma once

#include "analyzer/snapshot/verdict.h"
#include "analyzer/target/target.h"

/* Leaves a verdict as it is if that already names a failure, of which the exit or signal was only the last step. */
CF_MUST enum cf_status goc_explain_ending(struct goc_target *target, struct goc_verdict *verdict);
