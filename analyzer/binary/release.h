/* What differs between Go releases and cannot be seen from types. Only release.c compares versions. */
#pragma once

#include "analyzer/binary/build_info.h"

enum {
    GOC_OLDEST_MINOR = 18
};

struct goc_release {
    int minor; /* 26 for go1.26.3. For choosing tables, not for conditions: add a flag instead. */
    int patch;
    bool malloc_headers;
    bool swiss_maps;
    bool traceback_shows_both_ends; /* of a deep stack; before, only the innermost frames */
    bool traceback_shows_addresses; /* of a goroutine's g and m, and of a fault in C */
    bool scaled_mutex_records;      /* the sampling rate is applied as they are made, not as they are written */
    bool profiles_hide_internals;   /* internal/runtime/ is cut from allocation stacks, as runtime is */
    int profile_depth;              /* frames of a goroutine's stack in a profile */
    bool settable_profile_depth;    /* by GODEBUG=profstackdepth */
    bool traceback_labels;          /* GODEBUG=tracebacklabels can add pprof labels to a goroutine's header */
    bool labels_after_state;        /* they are on by default, follow the brackets, and are quoted only if need be */
    int trace_version;              /* 22 for "go 1.22 trace"; 0 if traces have no generations */
    bool generic_methods;
    bool closures_named_by_caller; /* that of an inlined function has only the name of the one it was inlined into */
    bool label_list;               /* pprof labels are a sorted slice; before, a map */
    bool green_tea;
    bool direct_flag_in_tflag; /* the direct-interface bit is in a descriptor's tflag, not in its kind */
    bool doubled_field_offsets;
    bool register_arguments;
    bool adjacent_defer_slots; /* the closures of open-coded defers form an array; before, each had its own offset */
    bool prints_short_floats;  /* print(1.5) gives 1.5, not +1.500000e+000 */
    bool converts_to_arrays;   /* from slices; the message of a failed conversion says so */
    bool prefixes_nil_panic;   /* that of panic(nil) starts with "runtime error: " */
    bool gc_programs; /* large types hold a program that makes their pointer mask; later it is built on demand */
    bool relative_limit_headroom; /* the pacer stays 3% below a memory limit, not just 1 MiB */
};

/* CF_UNSUPPORTED if the version cannot be read or is older than GOC_OLDEST_MINOR. */
CF_MUST enum cf_status goc_release_of(const struct goc_build_info *build, struct goc_release *out);

/* Whether `release` is of a later series than `other`. Patches do not count. */
bool goc_release_is_newer(const struct goc_release *release, const struct goc_release *other);

/* Whether GOEXPERIMENT leaves `name` on, given the release's default. */
bool goc_experiment(const struct goc_build_info *build, const char *name, bool by_default);
