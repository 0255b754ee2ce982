/* An ELF file of any class and byte order: an executable, a library, a debug file or a core. */
#pragma once

#include "corefile/arch/arch.h"
#include "corefile/base/vec.h"
#include "corefile/image/file.h"
#include "corefile/os/notes.h"

enum {
    CF_PF_CUT = 1 << 21 /* in a shrunk core: its source had lost this segment */
};

struct cf_elf_segment {
    uint32_t type;  /* PT_* */
    uint32_t flags; /* PF_* */
    cf_addr address;
    uint64_t memory_size;
    uint64_t offset;
    uint64_t file_size;
};

struct cf_elf_section {
    const char *name;
    uint32_t type;  /* SHT_* */
    uint64_t flags; /* SHF_* */
    cf_addr address;
    uint64_t size;
    uint32_t link;
    struct cf_bytes bytes; /* as stored; none if the file does not hold them */
};

struct cf_elf {
    const struct cf_file *file;
    const struct cf_arch *arch;
    uint16_t type; /* ET_* */
    uint8_t os_abi;
    uint32_t flags;
    cf_addr entry;
    uint64_t declared_size; /* the least that the file should hold, by its headers */
    CF_VEC(struct cf_elf_segment) segments;
    CF_VEC(struct cf_elf_section) sections; /* empty if the section headers were removed */
};

bool cf_is_elf(struct cf_bytes start);

/* Reads the headers, with the tables in `arena`. Refuses an unknown CPU by name. */
CF_MUST enum cf_status cf_elf_read(const struct cf_file *file, struct cf_arena *arena, struct cf_error *error,
                                   struct cf_elf *out);

/* The `declared_size` of a file that starts with these bytes; 0 if it cannot be opened. */
uint64_t cf_elf_declared_size(struct cf_bytes start);

const struct cf_elf_section *cf_elf_section(const struct cf_elf *elf, const char *name);

/* As much of the segment as the file holds. */
struct cf_bytes cf_elf_segment_bytes(const struct cf_elf *elf, const struct cf_elf_segment *segment);

/* The contents of the first such note, from segments or sections; none if absent. */
struct cf_bytes cf_elf_note(const struct cf_elf *elf, const char *owner, uint32_t type);
