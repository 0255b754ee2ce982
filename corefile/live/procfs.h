/* What Linux's /proc says about a process. */
#pragma once

#include "corefile/base/bytes.h"
#include "corefile/base/vec.h"

struct cf_mapping {
    cf_addr start;
    cf_addr end;
    uint64_t offset;
    const char *path; /* a file, a name in brackets, or empty */
    bool readable;
    bool writable;
    bool executable;
    bool shared;
    bool no_dump; /* marked with MADV_DONTDUMP, or a device's; known only from smaps */
};

static inline bool cf_maps_file(const struct cf_mapping *mapping)
{
    return mapping->path[0] == '/';
}

struct cf_mappings {
    CF_VEC(struct cf_mapping) all;
};

struct cf_task {
    int id;
    int own_id; /* in the process's pid namespace */
    char state; /* R, S, D, T, t or Z */
    const char *name;
    uint64_t pending;
    uint64_t blocked;
};

struct cf_task_ids {
    CF_VEC(int) all;
};

/* A whole file, with a NUL after it. On failure its data is NULL, and errno says why. */
struct cf_bytes cf_read_pseudo_file(struct cf_arena *arena, const char *format, ...) CF_PRINTF(2, 3);

/* The last number on the line of `text` that starts with `label`; 0 if there is none. */
uint64_t cf_labelled_number(struct cf_bytes text, const char *label, int base);

/* Takes the text of maps or smaps. */
CF_MUST enum cf_status cf_parse_mappings(struct cf_arena *arena, struct cf_bytes text, struct cf_mappings *out);

/* These give CF_NOT_FOUND for what has ended. */
CF_MUST enum cf_status cf_list_tasks(struct cf_arena *arena, int pid, struct cf_task_ids *out);
CF_MUST enum cf_status cf_read_task(struct cf_arena *arena, int pid, int id, struct cf_task *out);

/* In nanoseconds; 0 if unknown. */
int64_t cf_process_uptime(struct cf_arena *arena, int pid);

/* A field of /proc/PID/stat from the third on, by its number in proc(5); 0 if unknown. */
int64_t cf_stat_field(struct cf_bytes stat, int number);

/* A thread through which /proc shows the memory and files of `pid`: itself, unless the main thread has exited. */
int cf_living_thread(int pid);

/* Explains why `pid` cannot be opened or traced; `cause` is an errno value. */
enum cf_status cf_explain_refusal(int pid, int cause, struct cf_error *error);
