/* An executable, a library or a debug file, whatever its format. Addresses are those at link time. */
#pragma once

#include "corefile/base/vec.h"
#include "corefile/image/file.h"
#include "corefile/os/process.h"

/* A part of the file that is loaded into memory. */
struct cf_segment {
    cf_addr address;
    uint64_t memory_size;
    uint64_t offset;
    struct cf_bytes bytes; /* as much as the file holds */
    bool readable;
    bool writable;
    bool executable;
};

enum cf_compression {
    CF_COMPRESSION_NONE,
    CF_COMPRESSION_ZLIB,
    CF_COMPRESSION_ZSTD,
    CF_COMPRESSION_UNKNOWN
};

struct cf_section {
    const char *name;
    cf_addr address;
    struct cf_bytes bytes; /* as stored, after any compression header; none if the file does not hold them */
    enum cf_compression compression;
    uint64_t inflated_size; /* if it is compressed */
};

enum cf_symbol_kind {
    CF_SYMBOL_OTHER,
    CF_SYMBOL_CODE,
    CF_SYMBOL_DATA
};

struct cf_symbol {
    const char *name;
    cf_addr address;
    uint64_t size; /* 0 if unknown */
};

/* A position among an image's symbols of one kind. Start with only `kind` set. */
struct cf_symbol_walk {
    enum cf_symbol_kind kind;
    size_t table;
    size_t index;
};

enum {
    CF_BUILD_ID_SIZE = 160
};

/* Each is empty if absent. */
struct cf_build_ids {
    char go[CF_BUILD_ID_SIZE];
    char gnu[CF_BUILD_ID_SIZE]; /* in hex */
    char pe[CF_PE_ID_SIZE];     /* a time stamp, which Go leaves zero, and a size */
};

enum cf_image_kind {
    CF_IMAGE_OTHER, /* such as an object file */
    CF_IMAGE_EXECUTABLE,
    CF_IMAGE_LIBRARY /* also a static PIE, which looks the same */
};

struct cf_image {
    const struct cf_image_format *format;
    struct cf_file *file;
    const struct cf_arch *arch;
    const struct cf_os *os; /* NULL unless the headers name one */
    enum cf_image_kind kind;
    bool relocatable; /* it can be loaded at any address */
    bool has_code;    /* false for a separate debug file, which has its binary's IDs and headers */
    bool has_symbols; /* besides those for dynamic linking */
    cf_addr base;     /* of the file's first byte */
    cf_addr entry;
    cf_addr dynamic;               /* of the table for the dynamic loader; 0 if there is none */
    struct cf_bytes segment_table; /* in the file, whose start is loaded with it */
    struct cf_build_ids ids;
    CF_VEC(struct cf_segment) segments;
    CF_VEC(struct cf_section) sections; /* empty if their headers were removed */
    void *back_end;
    struct cf_arena arena; /* holds all of the above but the file */
};

/* What a back end provides. corefile/input/formats.c lists them. */
struct cf_image_format {
    const char *description; /* for messages: "an ELF file" */
    bool (*probe)(struct cf_bytes start);
    /* Fills in an image that has only its format and file. */
    enum cf_status (*read)(struct cf_image *image, struct cf_error *error);
    bool (*next_symbol)(const struct cf_image *image, struct cf_symbol_walk *walk, struct cf_symbol *out);
};

/* Takes over `file`, also on failure. */
CF_MUST enum cf_status cf_image_open_as(const struct cf_image_format *format, struct cf_file *file,
                                        struct cf_error *error, struct cf_image **out);
void cf_image_close(struct cf_image *image);

/* NULL if absent. */
const struct cf_section *cf_image_section(const struct cf_image *image, const char *name);

/* The file's bytes from an address to the end of their segment; none if it holds nothing there. */
struct cf_bytes cf_image_bytes_at(const struct cf_image *image, cf_addr address);

/* Steps through the symbols that the image defines, in no particular order. */
static inline bool cf_image_next_symbol(const struct cf_image *image, struct cf_symbol_walk *walk,
                                        struct cf_symbol *out)
{
    return image->format->next_symbol(image, walk, out);
}

/* Puts the image's read-only bytes behind the pages that a core omits. It must outlive the process. */
CF_MUST enum cf_status cf_process_back_with(struct cf_process *process, const struct cf_image *image, cf_addr bias);
