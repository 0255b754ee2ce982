/* The addresses of globals that compiled Go code mentions. It knows only the sequences that Go's assemblers emit. */
#pragma once

#include "analyzer/binary/program.h"

struct goc_operands {
    CF_VEC(cf_addr) addrs; /* ascending, each once */
};

/* `code` is a whole function that starts at `entry`. CF_UNSUPPORTED on a CPU that has no scanner. */
CF_MUST enum cf_status goc_operands_scan(const struct cf_arch *arch, struct cf_bytes code, cf_addr entry,
                                         struct goc_range within, struct cf_arena *arena, struct goc_operands *out);
