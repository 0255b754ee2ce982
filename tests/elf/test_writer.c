/* Cores are written and read back. */
#include "corefile/elf/writer.h"
#include "corefile/input/formats.h"
#include "corefile/input/open.h"
#include "corefile/os/notes.h"
#include "tests/support/unit.h"

#include <elf.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    PAGE = 4096,
    BASE = 0x100000
};

struct fixture {
    char folder[32];
    char path[48];
    uint8_t memory[4 * PAGE];
    struct cf_process source;
    struct cf_extents pages;
    struct cf_damage damage;
    struct cf_process *read;
};

static int set_up(void **state)
{
    struct fixture *f = *state = calloc(1, sizeof *f);
    memset(f->memory, 7, sizeof f->memory);
    snprintf(f->folder, sizeof f->folder, "/tmp/gocore-test-XXXXXX");
    snprintf(f->path, sizeof f->path, "%s/core", mkdtemp(f->folder));
    return 0;
}

/* Fails if a draft was left behind. */
static int tear_down(void **state)
{
    struct fixture *f = *state;
    unlink(f->path);
    int status = rmdir(f->folder);
    cf_process_close(f->read);
    cf_mem_close(f->source.mem);
    cf_arena_fini(&f->source.arena);
    cf_damage_fini(&f->damage);
    free(f);
    return status;
}

static void write_core(struct fixture *f, const struct cf_abi *abi, const struct cf_region *regions, size_t count,
                       enum cf_core_kind kind)
{
    struct cf_output *output;
    f->source.abi = abi;
    assert_int_equal(cf_mem_open(abi->arch->word_size, abi->arch->big_endian, regions, count, &f->source.mem), CF_OK);
    assert_int_equal(cf_extents_add(&f->source.arena, &f->pages, BASE + PAGE, BASE + 2 * PAGE), CF_OK);
    assert_int_equal(cf_output_open(f->path, true, NULL, &output), CF_OK);
    assert_int_equal(cf_write_core(&f->source, &f->pages, kind, NULL, output, NULL), CF_OK);
    assert_int_not_equal(access(f->path, F_OK), 0);
    assert_int_equal(cf_output_commit(output, NULL), CF_OK);
}

static void read_core(struct fixture *f)
{
    struct cf_file *file;
    assert_int_equal(cf_file_open(f->path, NULL, NULL, &file), CF_OK);
    assert_int_equal(cf_core_open(file, &f->damage, NULL, &f->read), CF_OK);
}

static int byte_at(const struct fixture *f, cf_addr addr)
{
    uint8_t byte;
    enum cf_status status = cf_mem_read(f->read->mem, addr, &byte, 1);
    return status == CF_OK ? byte : -(int)status;
}

static void a_sparse_core_has_zeros_outside_its_pages(void **state)
{
    struct fixture *f = *state;
    struct cf_region region = { BASE, BASE + sizeof f->memory, .writable = true, .bytes = f->memory };
    write_core(f, cf_abi_of(&cf_linux, &cf_s390x), &region, 1, CF_CORE_SPARSE);
    read_core(f);
    assert_ptr_equal(f->read->abi->arch, &cf_s390x);
    assert_true(byte_at(f, BASE) == 0 && byte_at(f, BASE + PAGE) == 7 && byte_at(f, region.end - 1) == 0);
    struct stat status;
    assert_int_equal(stat(f->path, &status), 0);
    assert_int_equal(status.st_mode & 0777, 0600);
}

/* NetBSD trims zeros from segments, so its own rule would pass off what was left out as zeros. */
static void a_shrunk_core_invents_no_zeros(void **state)
{
    struct fixture *f = *state;
    struct cf_region region = { BASE, BASE + sizeof f->memory, .writable = true, .bytes = f->memory };
    struct cf_note note = { "NetBSD-CORE@1", 33, { f->memory, 68 } };
    assert_int_equal(cf_process_keep_header(&f->source, 0, 0), CF_OK);
    assert_int_equal(CF_PUSH(&f->source.arena, &f->source.notes->all, note), CF_OK);
    write_core(f, cf_abi_of(&cf_netbsd, &cf_arm), &region, 1, CF_CORE_SHRUNK);
    read_core(f);
    assert_true(f->read->shrunk && f->read->abi == f->source.abi && f->read->threads.len == 1);
    assert_int_equal(byte_at(f, BASE), -CF_NOT_DUMPED);
    assert_int_equal(byte_at(f, BASE + PAGE), 7);
    assert_int_equal(byte_at(f, BASE + 2 * PAGE), -CF_NOT_DUMPED);
    assert_int_equal(byte_at(f, region.end), -CF_UNMAPPED);
}

static void more_segments_than_the_header_can_count(void **state)
{
    enum {
        COUNT = 70000
    };
    struct fixture *f = *state;
    struct cf_region *regions = CF_NEW(&f->source.arena, struct cf_region, COUNT);
    for (cf_addr i = 0; i < COUNT - 1; i++)
        regions[i] = (struct cf_region){ 2 * i, 2 * i + 1, CF_NOT_DUMPED };
    regions[COUNT - 1] = (struct cf_region){ BASE, BASE + sizeof f->memory, .bytes = f->memory };
    write_core(f, cf_abi_of(&cf_linux, &cf_386), regions, COUNT, CF_CORE_SPARSE);
    read_core(f);
    assert_int_equal(f->read->mem->region_count, COUNT);
    assert_int_equal(byte_at(f, BASE + PAGE), 7);

    /* Linux puts the true count at the end of the file, where a cut takes it. */
    FILE *file = fopen(f->path, "r+");
    fseek(file, offsetof(Elf32_Ehdr, e_shoff), SEEK_SET);
    fputs("\xff\xff\xff\x7f", file);
    fclose(file);
    cf_process_close(f->read);
    read_core(f);
    assert_int_equal(f->read->mem->region_count, COUNT);
}

static void a_cut_core_keeps_what_survives(void **state)
{
    struct fixture *f = *state;
    struct cf_region region = { BASE, BASE + sizeof f->memory, .writable = true, .bytes = f->memory };
    write_core(f, cf_abi_of(&cf_linux, &cf_amd64), &region, 1, CF_CORE_SPARSE);
    assert_int_equal(truncate(f->path, 2 * PAGE + 1), 0);
    read_core(f);
    assert_int_equal(f->read->missing_bytes, 3 * PAGE - 1);
    assert_int_equal(byte_at(f, BASE + PAGE), 7);
    assert_int_equal(byte_at(f, BASE + PAGE + 1), -CF_TRUNCATED);
    assert_true(f->damage.partial);
}

static void a_discarded_output_leaves_nothing(void **state)
{
    struct fixture *f = *state;
    struct cf_output *output;
    assert_int_equal(cf_output_open(f->path, false, NULL, &output), CF_OK);
    fputs("half", output->stream);
    cf_output_discard(output);
    assert_int_not_equal(access(f->path, F_OK), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(a_sparse_core_has_zeros_outside_its_pages, set_up, tear_down),
        cmocka_unit_test_setup_teardown(a_shrunk_core_invents_no_zeros, set_up, tear_down),
        cmocka_unit_test_setup_teardown(more_segments_than_the_header_can_count, set_up, tear_down),
        cmocka_unit_test_setup_teardown(a_cut_core_keeps_what_survives, set_up, tear_down),
        cmocka_unit_test_setup_teardown(a_discarded_output_leaves_nothing, set_up, tear_down),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
