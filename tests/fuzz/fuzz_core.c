/* A file as a core: wrappers, ELF headers and notes, minidump streams, the address space and signal frames. */
#include "corefile/input/formats.h"
#include "corefile/input/open.h"
#include "tests/fuzz/fuzz.h"

#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

static void read_stacks(struct cf_process *process)
{
    for (size_t i = 0; i < CF_MIN(process->mem->region_count, 16); i++) {
        const struct cf_region *region = &process->mem->regions[i];
        struct cf_signal_frame frame;
        char text[300];
        if (i > 0 && region[-1].end > region->start)
            abort();
        if (cf_signal_frame_at(process->abi, process->mem, region->start, &frame) == CF_OK && frame.info.number == 0)
            abort();
        if (cf_mem_c_string(process->mem, region->end - 8, text, sizeof text) == CF_OK && strlen(text) >= sizeof text)
            abort();
    }
}

static struct cf_image *open_as_image(const uint8_t *data, size_t size)
{
    struct cf_file *file = cf_file_of_bytes("image", (struct cf_bytes){ data, size });
    struct cf_image *image;
    if (file == NULL || cf_image_open(file, NULL, &image) != CF_OK)
        return NULL;
    struct cf_symbol symbol;
    for (struct cf_symbol_walk walk = { CF_SYMBOL_CODE }; cf_image_next_symbol(image, &walk, &symbol);)
        if (strlen(symbol.name) >= size)
            abort();
    return image;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char path[40];
    int fd = memfd_create("core", 0);
    snprintf(path, sizeof path, "/proc/self/fd/%d", fd);
    /* An old file is not watched for growth. */
    const struct timespec long_ago[2] = { { 1 }, { 1 } };
    struct cf_file *file;
    struct cf_process *process;
    struct cf_damage damage = { 0 };
    struct cf_image *image = open_as_image(data, size);
    if (write(fd, data, size) == (ssize_t)size && futimens(fd, long_ago) == 0 &&
        cf_file_open(path, NULL, NULL, &file) == CF_OK && cf_core_open(file, &damage, NULL, &process) == CF_OK) {
        if (image == NULL || cf_process_back_with(process, image, 0x1000) == CF_OK)
            read_stacks(process);
        cf_process_close(process);
    }
    cf_image_close(image);
    cf_damage_fini(&damage);
    close(fd);
    return 0;
}
