#include "analyzer/types/type.h"

const struct goc_type goc_unknown_type = { .name = "?" };
