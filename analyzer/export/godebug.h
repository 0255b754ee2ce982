/*
 * The settings of GODEBUG that change what the runtime writes. They are taken from the build and from the environment
 * at the start, since a stripped binary does not say where the runtime keeps them.
 */
#pragma once

#include "analyzer/export/traceback.h"

/* Frames of a goroutine's stack in a profile. Both need `target->rt`. */
size_t goc_profile_depth(struct goc_target *target);

enum goc_label_style goc_label_style(struct goc_target *target);
