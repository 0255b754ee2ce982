/* Which program and process a snapshot is of, and how it was taken. What is unknown is NULL or 0. */
#pragma once

#include "analyzer/binary/binary.h"
#include "corefile/os/process.h"

struct goc_strings {
    CF_VEC(const char *) all;
    bool known;
};

struct goc_identity {
    const char *os;
    const char *arch;
    const struct cf_abi *abi; /* set with GOC_HAS_THREADS */
    const char *program;      /* the base name of its file */
    const char *process_name; /* a process can choose it, so it is the program's data */
    int64_t pid;
    const char *command_line; /* as a shell would take it */
    struct goc_strings arguments;

    struct goc_build_info build;
    const char *go_build_id;
    const char *gnu_build_id;
    const char *binary_path;
    int64_t binary_modified;
    bool forced; /* the binary is not the core's, and --force was given */

    const char *core_path;
    enum cf_origin origin;
    bool may_be_emulated; /* it passes for the kernel's, but QEMU's user mode writes the same */
    int64_t time;
    int64_t pause; /* of a live process, in nanoseconds */
    struct cf_memory_use memory;
    const char *trigger; /* as in cf_process */
    uint64_t missing_bytes;
    uint64_t line;      /* of a text: where the dump starts */
    size_t crash_count; /* in the whole text */
    bool is_cut;        /* the text lacks the start or the end of the dump */
    bool shrunk;
    bool possibly_inconsistent;
};
