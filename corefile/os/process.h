/* A stopped process, from a core or from a running one: its memory, threads and files. */
#pragma once

#include "corefile/base/vec.h"
#include "corefile/mem/mem.h"
#include "corefile/os/ending.h"

struct cf_thread {
    int64_t id;
    const char *name; /* NULL if unknown */
    char state;       /* of a live thread, as `ps` shows it; else 0 */
    bool has_regs;
    struct cf_regs regs;
    cf_addr stack_end; /* of the stack that the system gave it; 0 if unknown */
    bool has_signal_sets;
    struct cf_sigset blocked;
    struct cf_sigset pending;
};

enum {
    CF_PE_ID_SIZE = 17
};

struct cf_mapped_file {
    cf_addr start;
    cf_addr end;
    uint64_t offset;
    const char *path;  /* without " (deleted)" */
    const char *pe_id; /* see cf_pe_id; NULL unless it is a module of Windows */
};

enum cf_origin {
    CF_ORIGIN_KERNEL,
    CF_ORIGIN_GCORE,
    CF_ORIGIN_DELVE,
    CF_ORIGIN_GOCORE,
    CF_ORIGIN_TEXT, /* never of a process: a text has none */
    CF_ORIGIN_MINIDUMP,
    CF_ORIGIN_LIVE
};

struct cf_process {
    const struct cf_abi *abi;
    struct cf_mem *mem;
    enum cf_origin origin;
    bool shrunk;                 /* only the pages that a report needs were kept */
    bool lacks_heap;             /* a minidump of only stacks and chosen pages */
    int64_t pid;                 /* 0 if unknown */
    int64_t time;                /* when the core was written, in Unix seconds; 0 if unknown */
    const char *name;            /* the kernel's short name of the program; NULL if unknown */
    const char *arguments;       /* the start of the command line; NULL if unknown */
    const char *executable_path; /* NULL if unknown */
    cf_addr entry;               /* from auxv, as are the next two; 0 if unknown */
    cf_addr program_headers;
    cf_addr vdso;
    uint64_t code_mask; /* the bits of a return address that are no pointer-authentication code */
    CF_VEC(struct cf_thread) threads;
    CF_VEC(struct cf_mapped_file) files;
    const struct cf_thread *signalled; /* NULL in a snapshot */
    struct cf_siginfo signal;          /* what killed it; number 0 in a snapshot */
    uint64_t missing_bytes;            /* cut from the end of the core */
    int64_t pause;                     /* for how long a live process was stopped, in nanoseconds */
    int64_t uptime;                    /* of a live process, in nanoseconds; else 0 */
    bool possibly_inconsistent;        /* it was read while it ran */
    struct cf_ending ending;
    struct cf_memory_use memory;
    struct cf_bytes proof; /* what the analyzer learnt from the memory that a shrunk core leaves out */
    const char *trigger;   /* why a supervisor took this core of a process that went on; else NULL */
    uint64_t lost_bytes;   /* of memory that the kernel took back before it could be copied */

    /* The rest is for the readers and the writer. */
    struct cf_notes *notes;       /* see notes.h; NULL where the source has none */
    cf_addr executable_path_addr; /* where the kernel put the path given to exec; 0 if unknown */
    int64_t signalled_id;         /* while notes are read: the thread that they name, or 0 for the first */
    bool os_guessed;              /* the notes are lost, so the executable decides */
    struct cf_file *file;         /* the core; NULL for a running process */
    void (*close_file)(struct cf_file *file);
    void *back_end;
    void (*close_back_end)(void *back_end);
    struct cf_arena arena;
};

void cf_process_close(struct cf_process *process);

/* Sets `signalled`, once the threads are known. Where a tracer saw how it ended, that gives the signal too. */
void cf_process_find_signalled(struct cf_process *process);
