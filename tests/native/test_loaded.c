/* What a core does not hold of a file's headers or of the loader's list is unknown, not zero. */
#include "analyzer/native/loaded.h"
#include "tests/support/unit.h"

#include <elf.h>

enum {
    START = 0x400000,
    PAGE = 4096,
    DYNAMIC = 0x200,
    R_DEBUG = 0x300,
    LINKS = 0x400,
    NAME = 0x800,
    LINK_SIZE = 32,
    LIBRARY = 0x7000000,
    MAX_LOADED = 16384,
};

struct fixture {
    uint8_t bytes[PAGE + (MAX_LOADED + 1) * LINK_SIZE];
    struct cf_process process;
    struct goc_loaded_files files;
};

static void set(struct fixture *f, size_t offset, size_t width, uint64_t value)
{
    cf_encode_uint(f->bytes + offset, width, false, value);
}

static void set_link(struct fixture *f, size_t offset, size_t number, cf_addr next)
{
    set(f, offset, 8, LIBRARY + number * PAGE);
    set(f, offset + 8, 8, START + NAME);
    set(f, offset + 16, 8, LIBRARY + number * PAGE + DYNAMIC);
    set(f, offset + 24, 8, next);
}

/* An executable with a dynamic section, whose list of libraries starts at `first_link`. */
static struct fixture *executable(size_t first_link)
{
    struct fixture *f = calloc(1, sizeof *f);
    const size_t table = sizeof(Elf64_Ehdr);
    memcpy(f->bytes, ELFMAG, sizeof ELFMAG);
    set(f, offsetof(Elf64_Ehdr, e_phoff), 8, table);
    set(f, offsetof(Elf64_Ehdr, e_phnum), 2, 2);
    for (size_t i = 0; i < 2; i++) {
        set(f, table + i * sizeof(Elf64_Phdr), 4, i == 0 ? PT_LOAD : PT_DYNAMIC);
        set(f, table + i * sizeof(Elf64_Phdr) + offsetof(Elf64_Phdr, p_vaddr), 8, START + i * DYNAMIC);
    }
    set(f, DYNAMIC, 8, DT_DEBUG);
    set(f, DYNAMIC + 8, 8, START + R_DEBUG);
    set(f, R_DEBUG + 8, 8, START + first_link);
    memcpy(f->bytes + NAME, "libc.so", sizeof "libc.so");
    return f;
}

static void list(struct fixture *f, size_t size)
{
    struct cf_region region = { START, START + size, CF_OK, .readable = true, .executable = true, .bytes = f->bytes };
    f->process.entry = START;
    assert_int_equal(cf_mem_open(8, false, &region, 1, &f->process.mem), CF_OK);
    assert_int_equal(goc_loaded_list(&f->process, &f->process.arena, &f->files), CF_OK);
    assert_int_equal(goc_loaded_add_link_map(&f->process, &f->process.arena, &f->files), CF_OK);
}

static void finish(struct fixture *f)
{
    cf_mem_close(f->process.mem);
    cf_arena_fini(&f->process.arena);
    free(f);
}

static void program_headers_outside_the_core_are_no_header(void **state)
{
    (void)state;
    struct fixture *f = executable(LINKS);
    set(f, offsetof(Elf64_Ehdr, e_phoff), 8, 2 * PAGE);
    list(f, PAGE);
    assert_int_equal(f->files.executable->start, START);
    assert_false(f->files.executable->has_header);
    finish(f);
}

static void too_many_program_headers_are_no_header(void **state)
{
    (void)state;
    struct fixture *f = executable(LINKS);
    set(f, offsetof(Elf64_Ehdr, e_phnum), 2, 257);
    list(f, sizeof f->bytes);
    assert_false(f->files.executable->has_header);
    finish(f);
}

static void a_link_that_is_cut_off_is_no_library(void **state)
{
    (void)state;
    struct fixture *f = executable(LINKS);
    set_link(f, LINKS, 0, START + PAGE - LINK_SIZE / 2);
    set_link(f, PAGE - LINK_SIZE / 2, 1, 0);
    list(f, PAGE);
    assert_int_equal(f->files.all.len, 2);
    assert_string_equal(goc_loaded_at(&f->files, LIBRARY)->path, "libc.so");
    finish(f);
}

static void libraries_past_the_limit_are_left_out(void **state)
{
    (void)state;
    struct fixture *f = executable(PAGE);
    for (size_t i = 0; i <= MAX_LOADED; i++)
        set_link(f, PAGE + i * LINK_SIZE, i, i < MAX_LOADED ? START + PAGE + (i + 1) * LINK_SIZE : 0);
    list(f, sizeof f->bytes);
    assert_non_null(goc_loaded_at(&f->files, LIBRARY + (MAX_LOADED - 1) * PAGE));
    assert_null(goc_loaded_at(&f->files, LIBRARY + MAX_LOADED * PAGE));
    finish(f);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(program_headers_outside_the_core_are_no_header),
        cmocka_unit_test(too_many_program_headers_are_no_header),
        cmocka_unit_test(a_link_that_is_cut_off_is_no_library),
        cmocka_unit_test(libraries_past_the_limit_are_left_out),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
