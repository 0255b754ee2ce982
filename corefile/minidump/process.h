/* A Windows minidump as a process. */
#pragma once

#include "corefile/image/core_format.h"

extern const struct cf_core_format cf_minidump_format;
