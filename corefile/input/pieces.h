/* Finds the parts of a compressed file that can be decoded apart: zstd's frames, and the blocks of xz. */
#pragma once

#include "corefile/base/bytes.h"
#include "corefile/base/vec.h"

struct cf_piece {
    struct cf_bytes bytes;
    uint64_t unpacked_size; /* 0 if the codec itself sees where the piece ends */
};

struct cf_pieces {
    struct cf_bytes header; /* that the codec needs before each */
    CF_VEC(struct cf_piece) all;
};

/* False unless the whole file is made of two or more. */
bool cf_split_pieces(struct cf_bytes file, struct cf_arena *arena, struct cf_pieces *out);
