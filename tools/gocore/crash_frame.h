/* Where the shell and an editor start. */
#pragma once

#include <gocore/gocore.h>

/* The index of the frame at fault. False unless `goroutine` crashed, and has that frame. */
bool find_crash_frame(gocore_target *target, const gocore_goroutine *goroutine, size_t *index);
