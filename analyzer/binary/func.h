/* The functions of one loaded Go binary, as its line table describes them. */
#pragma once

#include "analyzer/binary/binary.h"

struct goc_range {
    cf_addr start;
    cf_addr end;
};

static inline bool goc_range_has(struct goc_range range, cf_addr addr)
{
    return addr >= range.start && addr < range.end;
}

/* Code from `offset` in the line table on is at `address`. */
struct goc_text_part {
    uint64_t offset;
    cf_addr address;
};

/* A binary as loaded: the program, or a plugin. Opening the runtime fills in all after `bias`, from moduledata. */
struct goc_module {
    const struct goc_binary *binary;
    cf_addr bias;
    cf_addr moduledata;
    struct goc_range text;
    struct goc_range types; /* type descriptors */
    struct goc_range data;
    struct goc_range bss;
    struct goc_range noptr_data;
    struct goc_range noptr_bss;
    cf_addr func_data;                       /* what funcdata offsets count from */
    cf_addr read_only;                       /* and those of the masks of stack objects */
    CF_VEC(struct goc_text_part) text_parts; /* empty if the code is in one piece */
};

enum goc_func_flag {
    GOC_FUNC_TOP_FRAME = 1,
    GOC_FUNC_WRITES_SP = 2,
    GOC_FUNC_ASSEMBLY = 4
};

/* Indexes that all supported releases share. */
enum goc_pcdata {
    GOC_PCDATA_UNSAFE_POINT,
    GOC_PCDATA_STACK_MAP,
    GOC_PCDATA_INLINE_TREE,
    GOC_PCDATA_ARG_LIVE
};
enum goc_funcdata {
    GOC_FUNCDATA_ARG_POINTERS,
    GOC_FUNCDATA_LOCAL_POINTERS,
    GOC_FUNCDATA_STACK_OBJECTS,
    GOC_FUNCDATA_INLINE_TREE,
    GOC_FUNCDATA_OPEN_DEFERS,
    GOC_FUNCDATA_ARG_INFO,
    GOC_FUNCDATA_ARG_LIVE,
    GOC_FUNCDATA_WRAP_INFO,
};

struct goc_func {
    const struct goc_module *module;
    const char *name; /* as linked, with type arguments */
    cf_addr entry;
    cf_addr end;
    int32_t args_size;
    uint32_t defer_return; /* offset of the call to deferreturn, or 0 */
    int32_t start_line;    /* 0 before Go 1.20 */
    uint8_t id;
    uint8_t flags;
    uint32_t sp_table;
    uint32_t file_table;
    uint32_t line_table;
    uint32_t unit;
    struct cf_bytes pcdata;
    struct cf_bytes funcdata;
};

/* Whose package a function is in, as the build information tells. */
enum goc_author {
    GOC_AUTHOR_UNKNOWN,
    GOC_AUTHOR_GO,
    GOC_AUTHOR_PROGRAM, /* or one of its dependencies */
};

/* One source-level call. */
struct goc_location {
    const char *function; /* as Go's traceback spells it; NULL if unknown */
    const char *symbol;   /* as linked */
    const char *file;     /* NULL if unknown */
    const char *library;  /* for C: the base name of its file */
    cf_addr pc;           /* an instruction that has this very location; for a caller, the mark that inlining left */
    int32_t line;         /* 0 if unknown */
    int32_t start_line;
    bool inlined; /* into the next location */
    bool wrapper;
    bool native; /* not Go */
    enum goc_author author;
};

/* A call that the compiler inlined. */
struct goc_inlined_call {
    const char *name;
    cf_addr parent_pc; /* an instruction that has the position of the call */
    int32_t start_line;
    uint8_t id;
};

/* `index` runs up to the module's pclntab.func_count, in address order. */
bool goc_func_by_index(const struct goc_module *module, size_t index, struct goc_func *out);
bool goc_module_func_at(const struct goc_module *module, cf_addr pc, struct goc_func *out);
/* The table of names from that function's on, unchecked; no bytes if it lies outside. */
struct cf_bytes goc_func_name_start(const struct goc_module *module, size_t index);

/* These give -1 where the table is absent or damaged. */
int32_t goc_func_sp_delta(const struct goc_func *func, cf_addr pc);
int32_t goc_func_pcdata(const struct goc_func *func, enum goc_pcdata table, cf_addr pc);

/* The bytes from the start of that data to the end of its segment, in the binary's file; none if absent. */
struct cf_bytes goc_func_funcdata(const struct goc_func *func, enum goc_funcdata index);

/* Sets the file and line of `out`, as far as they are known. */
void goc_func_position(const struct goc_func *func, cf_addr pc, struct goc_location *out);

/* The innermost inlined call at `pc`, if there is one. */
bool goc_func_inlined_call(const struct goc_func *func, cf_addr pc, struct goc_inlined_call *out);
