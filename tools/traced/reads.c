/*
 * Logs which bytes of its input files the command reads, to the file that GOCORE_READS names. A line is
 * "READER OFFSET SIZE PATH", where READER stands for the call stack. The linker puts these functions in front of the
 * real ones.
 */
#include "analyzer/binary/program.h"
#include "corefile/input/formats.h"
#include "corefile/mem/mem.h"

#include <execinfo.h>
#include <inttypes.h>
#include <stdio.h>

enum {
    MAX_FILES = 64,
    READER_DEPTH = 7,
    RECORD_SIZE = 48, /* about that of a function's record in the line table, and of the start of each of its tables */
};

static const struct cf_file *files[MAX_FILES];
static size_t file_count;
static FILE *output;

static void log_bytes(uint64_t reader, const void *bytes, size_t size)
{
    for (size_t i = 0; output != NULL && i < file_count; i++) {
        uintptr_t offset = (uintptr_t)bytes - (uintptr_t)files[i]->bytes.data;
        if (size > 0 && cf_fits(offset, size, files[i]->bytes.size))
            fprintf(output, "%" PRIx64 " %" PRIuPTR " %zu %s\n", reader, offset, size, files[i]->path);
    }
}

static void log_read(const struct cf_mem *mem, cf_addr addr, size_t size)
{
    const struct cf_region *region = cf_mem_region(mem, addr);
    if (region == NULL || region->status != CF_OK)
        return;
    void *stack[READER_DEPTH];
    uint64_t reader = 0;
    for (int depth = backtrace(stack, READER_DEPTH); depth-- > 0;)
        reader = cf_hash_mix(reader, (uintptr_t)stack[depth]);
    log_bytes(reader, region->bytes + (addr - region->start), size);
}

/* A copy, because the file may be closed before the last read of another. */
static void remember(const struct cf_file *file)
{
    static struct cf_arena arena;
    struct cf_file copy = { cf_arena_copy(&arena, file->path, strlen(file->path)), file->bytes };
    const char *path = getenv("GOCORE_READS");
    /* By line, because triage's workers end without flushing. */
    if (output == NULL && path != NULL && (output = fopen(path, "w")) != NULL)
        setvbuf(output, NULL, _IOLBF, 0);
    if (file_count < MAX_FILES && copy.path != NULL && (files[file_count] = cf_arena_copy(&arena, &copy, sizeof copy)))
        file_count++;
}

#define WRAP(result, name, parameters)                                                                                 \
    result __real_##name parameters;                                                                                   \
    result __wrap_##name parameters;                                                                                   \
    result __wrap_##name parameters

/* The largest region is read without a call, so this and cf_mem_underlay leave none. */
WRAP(enum cf_status, cf_core_open,
     (struct cf_file * file, struct cf_damage *damage, struct cf_error *error, struct cf_process **out))
{
    remember(file);
    CF_TRY(__real_cf_core_open(file, damage, error, out));
    (*out)->mem->largest = (struct cf_region){ 0 };
    return CF_OK;
}

WRAP(enum cf_status, cf_image_open, (struct cf_file * file, struct cf_error *error, struct cf_image **out))
{
    if (file->mapping != NULL)
        remember(file);
    return __real_cf_image_open(file, error, out);
}

WRAP(enum cf_status, cf_mem_underlay, (struct cf_mem * mem, struct cf_region region))
{
    enum cf_status status = __real_cf_mem_underlay(mem, region);
    mem->largest = (struct cf_region){ 0 };
    return status;
}

WRAP(enum cf_status, cf_mem_view_any, (const struct cf_mem *mem, cf_addr addr, size_t size, const uint8_t **out))
{
    log_read(mem, addr, size);
    return __real_cf_mem_view_any(mem, addr, size, out);
}

WRAP(enum cf_status, cf_mem_read, (const struct cf_mem *mem, cf_addr addr, void *out, size_t size))
{
    log_read(mem, addr, size);
    return __real_cf_mem_read(mem, addr, out, size);
}

WRAP(enum cf_status, cf_mem_uint, (const struct cf_mem *mem, cf_addr addr, size_t width, uint64_t *out))
{
    log_read(mem, addr, width);
    return __real_cf_mem_uint(mem, addr, width, out);
}

/* The line table is read straight from the file, so these are the parts of it that belong to the function. */
static void log_function(const struct goc_func *func, cf_addr pc)
{
    const struct goc_binary *binary = func->module->binary;
    const struct cf_bytes tables = binary->pclntab.pc_tables;
    const uint8_t *const parts[] = {
        (const uint8_t *)func->name,
        func->pcdata.data != NULL ? func->pcdata.data - RECORD_SIZE : NULL,
        func->pcdata.data,
        cf_bytes_slice(tables, func->sp_table, 0).data,
        cf_bytes_slice(tables, func->file_table, 0).data,
        cf_bytes_slice(tables, func->line_table, 0).data,
        cf_image_bytes_at(binary->image, pc - func->module->bias).data,
    };
    for (size_t i = 0; i < CF_COUNT(parts); i++)
        log_bytes(i, parts[i], RECORD_SIZE);
    for (int i = 0; i <= GOC_FUNCDATA_WRAP_INFO; i++)
        log_bytes(CF_COUNT(parts) + i, goc_func_funcdata(func, i).data, RECORD_SIZE);
}

WRAP(const struct goc_site *, goc_site_at, (struct goc_program * program, cf_addr pc))
{
    const struct goc_site *site = __real_goc_site_at(program, pc);
    if (site != NULL && site->func.module != NULL)
        log_function(&site->func, pc);
    return site;
}
