/* Mirrors some of this process's own memory. */
#include "corefile/base/sparse.h"
#include "corefile/live/mirror.h"
#include "tests/support/unit.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

static void count(void *counter)
{
    ++*(int *)counter;
}

static void check_mirror(bool on_disk)
{
    size_t page = sysconf(_SC_PAGESIZE);
    uint8_t *memory = mmap(NULL, 4 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    cf_addr start = (uintptr_t)memory;
    struct cf_mapping mapping = { start, start + 4 * page, .path = "", .readable = true, .writable = true };
    struct cf_remote remote = { getpid(), open("/proc/self/mem", O_RDONLY), -1, page };
    struct cf_mirror mirror;
    const char *directory;
    int file = on_disk ? cf_open_temporary(&directory) : -1;
    assert_int_equal(cf_mirror_init(&mirror, remote, &(struct cf_mappings){ { &mapping, 1 } }, file), CF_OK);

    struct cf_extent first_page = { start, start + page };
    struct cf_extents pages = { { &first_page, 1 } };
    memory[0] = memory[page] = 1;
    assert_int_equal(cf_mirror_reserve(&mirror, &pages), CF_OK);
    assert_int_equal(cf_mirror_copy(&mirror, &pages), CF_OK);
    memory[0] = memory[page] = 2;

    int late_reads = 0;
    struct cf_mem mem = { 8, false, mirror.regions.items, mirror.regions.len, cf_mirror_observer(&mirror) };
    uint64_t value;
    mirror.on_late_read = count;
    mirror.late_read_context = &late_reads;
    assert_true(cf_mem_uint(&mem, start, 1, &value) == CF_OK && value == 1 && late_reads == 0);
    assert_true(cf_mem_uint(&mem, start + page, 1, &value) == CF_OK && value == 2 && late_reads == 1);
    memory[page] = 3;
    assert_true(cf_mem_uint(&mem, start + page, 1, &value) == CF_OK && value == 2 && late_reads == 2);
    munmap(memory + 3 * page, page);
    assert_int_equal(cf_mem_uint(&mem, start + 3 * page, 1, &value), CF_UNMAPPED);

    cf_mirror_fini(&mirror);
    close(remote.memory);
    if (on_disk)
        close(file);
    munmap(memory, 3 * page);
}

static void copied_pages_stay_and_others_are_fetched(void **state)
{
    (void)state;
    check_mirror(false);
}

static void the_same_in_a_temporary_file(void **state)
{
    (void)state;
    check_mirror(true);
}

static void pages_that_vanished_are_missing_and_not_zeros(void **state)
{
    (void)state;
    size_t page = sysconf(_SC_PAGESIZE);
    uint8_t *memory = mmap(NULL, 4 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    cf_addr start = (uintptr_t)memory;
    struct cf_mapping mapping = { start, start + 4 * page, .path = "", .readable = true, .writable = true };
    struct cf_remote remote = { getpid(), open("/proc/self/mem", O_RDONLY), -1, page };
    struct cf_mirror mirror;
    assert_int_equal(cf_mirror_init(&mirror, remote, &(struct cf_mappings){ { &mapping, 1 } }, -1), CF_OK);

    struct cf_extent touched = { start, start + 3 * page };
    struct cf_extents resident = { { &touched, 1 } };
    memset(memory, 7, 3 * page);
    munmap(memory + page, page);
    uint64_t lost = 0;
    assert_false(cf_mirror_is_reaped(&mirror, &resident));
    assert_int_equal(cf_mirror_copy(&mirror, &resident), CF_OK);
    assert_int_equal(cf_mirror_drop_uncopied(&mirror, &resident, &lost), CF_OK);
    assert_int_equal(lost, page);

    struct cf_mem mem = { 8, false, mirror.regions.items, mirror.regions.len };
    uint64_t value;
    assert_int_equal(cf_mem_uint(&mem, start + page, 1, &value), CF_NOT_DUMPED);
    assert_true(cf_mem_uint(&mem, start + 2 * page, 1, &value) == CF_OK && value == 7);
    assert_true(cf_mem_uint(&mem, start + 3 * page, 1, &value) == CF_OK && value == 0);

    cf_mirror_fini(&mirror);
    close(remote.memory);
    munmap(memory, page);
    munmap(memory + 2 * page, 2 * page);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(copied_pages_stay_and_others_are_fetched),
        cmocka_unit_test(the_same_in_a_temporary_file),
        cmocka_unit_test(pages_that_vanished_are_missing_and_not_zeros),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
