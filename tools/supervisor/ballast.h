/*
 * Memory that the supervisor holds only to give it up. When a cgroup is at its limit, nothing in it can get a page
 * until the victim's memory is gone, and that is the memory to be copied.
 */
#pragma once

#include <stddef.h>

struct ballast {
    void *bytes;
    size_t size;
};

/* Holds none unless this process is in a cgroup with a limit. */
struct ballast take_ballast(void);
void drop_ballast(struct ballast *ballast);
