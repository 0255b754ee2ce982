/* However many threads unpack a file, whole or damaged, they give the bytes that one gives. */
#include "corefile/base/sparse.h"
#include "corefile/input/open.h"
#include "corefile/input/pieces.h"
#include "tests/support/unit.h"

#include <lzma.h>
#include <stdio.h>
#include <unistd.h>
#include <zstd.h>

enum {
    SIZE = (42 << 20) + 12345,
    ROOM = 4 << 20
};

/* Where pieces end: not at pages, and one is larger than a thread's buffer. */
static const size_t ends[] = { 100001, 100002, 3 << 20, (37 << 20) + 1, 40 << 20, SIZE };

static uint8_t *plain;
static uint8_t packed[ROOM];

static int make_plain(void **state)
{
    (void)state;
    plain = calloc(1, SIZE);
    uint32_t random = 1;
    for (size_t i = 0; plain != NULL && i < SIZE; i += i % (1 << 18) < 3000 ? 1 : 9973) {
        random = random * 1664525 + 1013904223;
        plain[i] = random >> 24;
    }
    return plain == NULL;
}

static int free_plain(void **state)
{
    (void)state;
    free(plain);
    return 0;
}

static struct cf_bytes as_zstd(const size_t *first_end)
{
    size_t size = 0;
    for (size_t start = 0; start < SIZE; start = *first_end++)
        size += ZSTD_compress(packed + size, ROOM - size, plain + start, *first_end - start, 1);
    return (struct cf_bytes){ packed, size };
}

static struct cf_bytes as_xz(void)
{
    lzma_stream stream = LZMA_STREAM_INIT;
    assert_int_equal(lzma_easy_encoder(&stream, 0, LZMA_CHECK_CRC32), LZMA_OK);
    stream.next_in = plain;
    stream.next_out = packed;
    stream.avail_out = ROOM;
    for (size_t i = 0; i < CF_COUNT(ends); i++) {
        stream.avail_in = ends[i] - stream.total_in;
        assert_int_equal(lzma_code(&stream, ends[i] == SIZE ? LZMA_FINISH : LZMA_FULL_FLUSH), LZMA_STREAM_END);
    }
    struct cf_bytes bytes = { packed, stream.total_out };
    lzma_end(&stream);
    return bytes;
}

static size_t count_pieces(struct cf_bytes bytes)
{
    struct cf_arena arena = { 0 };
    struct cf_pieces pieces;
    size_t count = cf_split_pieces(bytes, &arena, &pieces) ? pieces.all.len : 1;
    cf_arena_fini(&arena);
    return count;
}

static struct cf_file *unpacked(struct cf_bytes bytes, size_t jobs)
{
    const char *directory;
    int fd = cf_open_temporary(&directory);
    assert_int_equal(write(fd, bytes.data, bytes.size), bytes.size);
    char path[32];
    snprintf(path, sizeof path, "/proc/self/fd/%d", fd);
    struct cf_file *file;
    struct cf_stream *stream;
    assert_int_equal(cf_file_open_or_stream(path, NULL, jobs, NULL, NULL, &file, &stream), CF_OK);
    close(fd);
    return file;
}

static void check(struct cf_bytes bytes, bool whole)
{
    struct cf_file *alone = unpacked(bytes, 1);
    struct cf_file *shared = unpacked(bytes, 3);
    assert_int_equal(alone->cut_short, !whole);
    assert_int_equal(shared->cut_short, !whole);
    assert_int_equal(shared->bytes.size, alone->bytes.size);
    assert_int_equal(memcmp(shared->bytes.data, alone->bytes.data, alone->bytes.size), 0);
    assert_true(!whole || (alone->bytes.size == SIZE && memcmp(alone->bytes.data, plain, SIZE) == 0));
    cf_file_close(alone);
    cf_file_close(shared);
}

static void one_frame(void **state)
{
    (void)state;
    struct cf_bytes bytes = as_zstd(&ends[CF_COUNT(ends) - 1]);
    assert_int_equal(count_pieces(bytes), 1);
    check(bytes, true);
    check(cf_bytes_slice(bytes, 0, bytes.size / 2), false);
}

static void frames_of_zstd(void **state)
{
    (void)state;
    struct cf_bytes bytes = as_zstd(ends);
    assert_int_equal(count_pieces(bytes), CF_COUNT(ends));
    check(bytes, true);
    check(cf_bytes_slice(bytes, 0, bytes.size - 1), false);
}

static void blocks_of_xz(void **state)
{
    (void)state;
    struct cf_bytes bytes = as_xz();
    assert_int_equal(count_pieces(bytes), CF_COUNT(ends));
    check(bytes, true);
    packed[bytes.size / 2] ^= 1;
    assert_int_equal(count_pieces(bytes), CF_COUNT(ends));
    check(bytes, false);
}

int main(void)
{
    const struct CMUnitTest tests[] = { cmocka_unit_test(one_frame), cmocka_unit_test(frames_of_zstd),
                                        cmocka_unit_test(blocks_of_xz) };
    return cmocka_run_group_tests(tests, make_plain, free_plain);
}
