/* An ELF file of any class and byte order: an executable, a library, a debug file or a core. */
#pragma once

#include "corefile/arch/arch.h"
#include "corefile/base/vec.h"
#include "corefile/elf/file.h"
#include "corefile/os/notes.h"

struct cf_segment {
    uint32_t type;  /* PT_* */
    uint32_t flags; /* PF_* */
    cf_addr address;
    uint64_t memory_size;
    uint64_t offset;
    uint64_t file_size;
};

struct cf_section {
    const char *name;
    uint32_t type;  /* SHT_* */
    uint64_t flags; /* SHF_* */
    cf_addr address;
    uint64_t size;
    struct cf_bytes bytes; /* as stored; none if the file does not hold them */
};

struct cf_elf {
    struct cf_file *file;
    const struct cf_arch *arch;
    uint16_t type; /* ET_* */
    uint8_t os_abi;
    uint32_t flags;
    cf_addr entry;
    uint64_t declared_size; /* the least that the file should hold, by its headers */
    CF_VEC(struct cf_segment) segments;
    CF_VEC(struct cf_section) sections; /* empty if the section headers were removed */
    struct cf_arena arena;
};

/* Takes over `file`, also on failure. Refuses an unknown CPU by name. */
CF_MUST enum cf_status cf_elf_open(struct cf_file *file, struct cf_error *error, struct cf_elf **out);
void cf_elf_close(struct cf_elf *elf);

/* The `declared_size` of a file that starts with these bytes; 0 if it cannot be opened. */
uint64_t cf_elf_declared_size(struct cf_bytes start);

const struct cf_section *cf_elf_section(const struct cf_elf *elf, const char *name);

/* As much of the segment as the file holds. */
struct cf_bytes cf_elf_segment_bytes(const struct cf_elf *elf, const struct cf_segment *segment);

/* The file's bytes from a link-time address to the end of their segment; none if it holds nothing there. */
struct cf_bytes cf_elf_bytes_at(const struct cf_elf *elf, cf_addr address);

/* The contents of the first such note, from segments or sections; none if absent. */
struct cf_bytes cf_elf_note(const struct cf_elf *elf, const char *owner, uint32_t type);
