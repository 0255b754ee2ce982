/* An ELF executable, library or debug file as an image. */
#pragma once

#include "corefile/image/image.h"

extern const struct cf_image_format cf_elf_image_format;

/* Adds the IDs among the notes of one segment. */
void cf_elf_build_ids(struct cf_bytes notes, bool big_endian, struct cf_build_ids *ids);
