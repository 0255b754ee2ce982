#include "corefile/live/mirror.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/uio.h>
#include <unistd.h>

enum {
    PAGEMAP_BATCH = 2048,
    BUFFER_SIZE = 1 << 20,
    LEAST_DIRECT_WRITE = 128 << 10, /* smaller ones would each wait for the disk */
    MAX_RELOCATED = 1 << 30         /* a larger read-only mapping is a data file */
};

static const uint64_t PAGE_PRESENT = (uint64_t)1 << 63;
static const uint64_t PAGE_SWAPPED = (uint64_t)1 << 62;
static const uint64_t PAGE_OF_FILE = (uint64_t)1 << 61;

/* Adds the pages that the process has made its own. Without a page map, any may be. */
static enum cf_status add_private_pages(struct cf_mirror *mirror, cf_addr start, cf_addr end, struct cf_extents *out)
{
    size_t page = mirror->remote.page_size;
    uint64_t entries[PAGEMAP_BATCH];
    while (start < end) {
        size_t wanted = CF_MIN((end - start) / page, PAGEMAP_BATCH) * sizeof *entries;
        ssize_t got = pread(mirror->remote.pagemap, entries, wanted, (off_t)(start / page * sizeof *entries));
        if (got < (ssize_t)sizeof *entries)
            return cf_extents_add(&mirror->arena, out, start, end);
        for (size_t i = 0; i < got / sizeof *entries; i++, start += page)
            if ((entries[i] & (PAGE_PRESENT | PAGE_SWAPPED)) != 0 && (entries[i] & PAGE_OF_FILE) == 0)
                CF_TRY(cf_extents_add(&mirror->arena, out, start, start + page));
    }
    return CF_OK;
}

static bool is_device(const char *path)
{
    return cf_has_prefix(path, "/dev/") && !cf_has_prefix(path, "/dev/shm/") && strcmp(path, "/dev/zero") != 0;
}

/* The kernel's default choice for a core, less shared memory, where reading a page can create it. */
static uint64_t held_size(struct cf_mirror *mirror, const struct cf_mapping *mapping)
{
    uint64_t size = mapping->end - mapping->start;
    if (!mapping->readable || mapping->shared || mapping->no_dump || cf_has_prefix(mapping->path, "[vvar") ||
        strcmp(mapping->path, "[vsyscall]") == 0 || is_device(mapping->path))
        return 0;
    if (!cf_maps_file(mapping) || mapping->writable)
        return size;
    struct cf_extents relocated = { 0 };
    if (!mapping->executable && size <= MAX_RELOCATED &&
        add_private_pages(mirror, mapping->start, mapping->end, &relocated) == CF_OK && relocated.all.len > 0)
        return size;
    return mapping->offset == 0 ? mirror->remote.page_size : 0;
}

static enum cf_status add_regions(struct cf_mirror *mirror, const struct cf_mapping *mapping)
{
    uint64_t held = held_size(mirror, mapping);
    struct cf_region region = { .start = mapping->start,
                                .end = mapping->start + held,
                                .readable = mapping->readable,
                                .writable = mapping->writable,
                                .executable = mapping->executable };
    mirror->size += held;
    if (held > 0)
        CF_TRY(CF_PUSH(&mirror->arena, &mirror->regions, region));
    /* Elsewhere a page that was never touched is zeros. */
    if (held > 0 && (cf_maps_file(mapping) || !mapping->writable))
        CF_TRY(cf_extents_add(&mirror->arena, &mirror->filled, region.start, region.end));
    region.start = region.end;
    region.end = mapping->end;
    region.status = CF_NOT_DUMPED;
    return region.start < region.end ? CF_PUSH(&mirror->arena, &mirror->regions, region) : CF_OK;
}

static void *map_or_null(size_t size, int file)
{
    int flags = file >= 0 ? MAP_SHARED : MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;
    void *bytes = mmap(NULL, size, PROT_READ | PROT_WRITE, flags, file, 0);
    return bytes != MAP_FAILED ? bytes : NULL;
}

/* The page cache counts against the very limit for which the copy goes to disk. */
static enum cf_status prepare_file(struct cf_mirror *mirror)
{
    char path[40];
    snprintf(path, sizeof path, "/proc/self/fd/%d", mirror->file);
    if (ftruncate(mirror->file, 0) != 0 || ftruncate(mirror->file, (off_t)mirror->size) != 0)
        return CF_IO;
    mirror->direct_file = open(path, O_WRONLY | O_DIRECT | O_CLOEXEC);
    mirror->buffer = map_or_null(BUFFER_SIZE, -1);
    return mirror->buffer != NULL ? CF_OK : CF_NO_MEMORY;
}

enum cf_status cf_mirror_init(struct cf_mirror *mirror, struct cf_remote remote, const struct cf_mappings *mappings,
                              int file)
{
    *mirror = (struct cf_mirror){ .remote = remote, .file = file, .direct_file = -1 };
    pthread_mutex_init(&mirror->lock, NULL);
    CF_EACH (mapping, &mappings->all)
        CF_TRY(add_regions(mirror, mapping));
    if (mirror->size == 0)
        return CF_NOT_FOUND;
    CF_TRY(file >= 0 ? prepare_file(mirror) : CF_OK);
    mirror->bytes = map_or_null(mirror->size, mirror->file);
    mirror->present = map_or_null(mirror->size / remote.page_size, -1);
    if (mirror->bytes == NULL || mirror->present == NULL)
        return CF_NO_MEMORY;
    madvise(mirror->bytes, mirror->size, MADV_NOHUGEPAGE); /* scattered pages would each cost 2 MiB */
    const uint8_t *next = mirror->bytes;
    CF_EACH (region, &mirror->regions) {
        if (region->status == CF_OK) {
            region->bytes = next;
            next += region->end - region->start;
        }
    }
    return CF_OK;
}

void cf_mirror_fini(struct cf_mirror *mirror)
{
    if (mirror->remote.page_size == 0)
        return;
    if (mirror->bytes != NULL)
        munmap(mirror->bytes, mirror->size);
    if (mirror->present != NULL)
        munmap(mirror->present, mirror->size / mirror->remote.page_size);
    if (mirror->buffer != NULL)
        munmap(mirror->buffer, BUFFER_SIZE);
    if (mirror->direct_file >= 0)
        close(mirror->direct_file);
    pthread_mutex_destroy(&mirror->lock);
    cf_arena_fini(&mirror->arena);
    *mirror = (struct cf_mirror){ 0 };
}

static size_t offset_of(const struct cf_mirror *mirror, const struct cf_region *region, cf_addr addr)
{
    return (size_t)(region->bytes - mirror->bytes) + (addr - region->start);
}

/* 0 once the process is gone. The first call is twice as quick; the second works where a sandbox forbids that. */
static ssize_t read_remote(const struct cf_remote *remote, cf_addr addr, void *out, size_t size)
{
    struct iovec local = { out, size };
    struct iovec there = { (void *)(uintptr_t)addr, size };
    ssize_t got = process_vm_readv(remote->pid, &local, 1, &there, 1, 0);
    return got > 0 ? got : pread(remote->memory, out, size, (off_t)addr);
}

/* On a full disk this fails, where a write through the mapping would be a SIGBUS. */
static enum cf_status write_buffer(const struct cf_mirror *mirror, size_t offset, ssize_t size)
{
    if (size >= LEAST_DIRECT_WRITE && pwrite(mirror->direct_file, mirror->buffer, size, (off_t)offset) == size)
        return CF_OK;
    return pwrite(mirror->file, mirror->buffer, size, (off_t)offset) == size ? CF_OK : CF_IO;
}

enum page_state {
    PAGE_ABSENT,
    PAGE_COPIED,
    PAGE_LATE
};

/* Read-only memory is the same whenever it is read. */
static enum page_state state_if_fetched(const struct cf_mirror *mirror, const struct cf_region *region)
{
    return mirror->on_late_read != NULL && region->writable ? PAGE_LATE : PAGE_COPIED;
}

/* CF_UNMAPPED if some page could not be read. */
static enum cf_status fetch(struct cf_mirror *mirror, const struct cf_region *region, struct cf_extent pages)
{
    size_t page = mirror->remote.page_size;
    enum cf_status status = CF_OK;
    for (cf_addr at = pages.start; at < pages.end;) {
        size_t offset = offset_of(mirror, region, at);
        ssize_t got = mirror->file < 0
                          ? read_remote(&mirror->remote, at, mirror->bytes + offset, pages.end - at)
                          : read_remote(&mirror->remote, at, mirror->buffer, CF_MIN(pages.end - at, BUFFER_SIZE));
        if (got == 0)
            return CF_NOT_FOUND;
        if (got < (ssize_t)page) {
            status = CF_UNMAPPED;
            at += page;
            continue;
        }
        CF_TRY(mirror->file >= 0 ? write_buffer(mirror, offset, got) : CF_OK);
        for (size_t i = 0; i < got / page; i++)
            __atomic_store_n(&mirror->present[offset / page + i], state_if_fetched(mirror, region), __ATOMIC_RELEASE);
        CF_TRY(cf_extents_add(&mirror->arena, &mirror->copied, at, at + got / page * page));
        at += got / page * page;
    }
    return status;
}

static enum page_state state_of(const struct cf_mirror *mirror, const struct cf_region *region, cf_addr addr)
{
    return __atomic_load_n(&mirror->present[offset_of(mirror, region, addr) / mirror->remote.page_size],
                           __ATOMIC_ACQUIRE);
}

/* The end of the run of pages from `start` on that are all absent, or all not. */
static cf_addr end_of_run(const struct cf_mirror *mirror, const struct cf_region *region, cf_addr start, cf_addr limit)
{
    bool absent = state_of(mirror, region, start) == PAGE_ABSENT;
    while (start < limit && (state_of(mirror, region, start) == PAGE_ABSENT) == absent)
        start += mirror->remote.page_size;
    return start;
}

static enum cf_status fetch_missing(struct cf_mirror *mirror, const struct cf_region *region, cf_addr start,
                                    cf_addr limit)
{
    if (state_of(mirror, region, start) != PAGE_ABSENT)
        return CF_OK;
    enum cf_status status =
        fetch(mirror, region, (struct cf_extent){ start, end_of_run(mirror, region, start, limit) });
    return status == CF_NOT_FOUND ? CF_UNMAPPED : status;
}

static enum cf_status touch(void *context, const struct cf_region *region, cf_addr addr, size_t size)
{
    struct cf_mirror *mirror = context;
    size_t page = mirror->remote.page_size;
    for (cf_addr at = addr & ~(cf_addr)(page - 1); !region->from_file && at < addr + size; at += page) {
        if (state_of(mirror, region, at) == PAGE_COPIED)
            continue;
        pthread_mutex_lock(&mirror->lock);
        if (state_if_fetched(mirror, region) == PAGE_LATE)
            mirror->on_late_read(mirror->late_read_context);
        enum cf_status status = fetch_missing(mirror, region, at, addr + size);
        pthread_mutex_unlock(&mirror->lock);
        CF_TRY(status);
    }
    return CF_OK;
}

struct cf_mem_observer cf_mirror_observer(struct cf_mirror *mirror)
{
    return (struct cf_mem_observer){ touch, mirror };
}

enum cf_status cf_mirror_resident(struct cf_mirror *mirror, struct cf_extents *out)
{
    *out = (struct cf_extents){ 0 };
    CF_EACH (region, &mirror->regions) {
        struct cf_extent whole = { region->start, region->end };
        if (cf_extents_first(&mirror->filled, whole).start == whole.start)
            CF_TRY(cf_extents_add(&mirror->arena, out, whole.start, whole.end));
        else if (region->status == CF_OK)
            CF_TRY(add_private_pages(mirror, whole.start, whole.end, out));
    }
    return CF_OK;
}

static enum cf_status each_part(struct cf_mirror *mirror, const struct cf_extents *pages,
                                enum cf_status (*visit)(struct cf_mirror *mirror, const struct cf_region *region,
                                                        struct cf_extent part))
{
    CF_EACH (region, &mirror->regions) {
        for (cf_addr at = region->start; region->status == CF_OK && at < region->end;) {
            struct cf_extent part = cf_extents_first(pages, (struct cf_extent){ at, region->end });
            enum cf_status status = part.start < part.end ? visit(mirror, region, part) : CF_OK;
            if (status != CF_UNMAPPED)
                CF_TRY(status);
            at = part.end;
        }
    }
    return CF_OK;
}

static enum cf_status reserve(struct cf_mirror *mirror, const struct cf_region *region, struct cf_extent part)
{
    size_t offset = offset_of(mirror, region, part.start);
    for (size_t at = 0; mirror->file < 0 && at < part.end - part.start; at += mirror->remote.page_size)
        mirror->bytes[offset + at] = 0;
    return CF_OK;
}

enum cf_status cf_mirror_reserve(struct cf_mirror *mirror, const struct cf_extents *pages)
{
    return each_part(mirror, pages, reserve);
}

static enum cf_status fetch_absent(struct cf_mirror *mirror, const struct cf_region *region, struct cf_extent part)
{
    for (cf_addr at = part.start, end; at < part.end; at = end) {
        end = end_of_run(mirror, region, at, part.end);
        enum cf_status status =
            state_of(mirror, region, at) == PAGE_ABSENT ? fetch(mirror, region, (struct cf_extent){ at, end }) : CF_OK;
        if (status != CF_UNMAPPED)
            CF_TRY(status);
    }
    return CF_OK;
}

enum cf_status cf_mirror_copy(struct cf_mirror *mirror, const struct cf_extents *pages)
{
    return each_part(mirror, pages, fetch_absent);
}

/* From then on, a page that was never touched no longer reads as zeros. */
bool cf_mirror_is_reaped(struct cf_mirror *mirror, const struct cf_extents *resident)
{
    CF_EACH (region, &mirror->regions) {
        struct cf_extent first = cf_extents_first(resident, (struct cf_extent){ region->start, region->end });
        cf_addr untouched = first.start > region->start ? region->start : first.end;
        uint8_t byte;
        if (region->status == CF_OK && untouched < region->end)
            return read_remote(&mirror->remote, untouched, &byte, 1) != 1;
    }
    return false;
}

/* The part of `region` from `start` to `end`. */
static struct cf_region part_of(const struct cf_region *region, cf_addr start, cf_addr end, bool held)
{
    struct cf_region part = *region;
    part.start = start;
    part.end = end;
    part.status = held ? region->status : CF_NOT_DUMPED;
    part.bytes = part.status == CF_OK ? region->bytes + (start - region->start) : NULL;
    return part;
}

enum cf_status cf_mirror_drop_uncopied(struct cf_mirror *mirror, const struct cf_extents *pages, uint64_t *size)
{
    __typeof__(mirror->regions) split = { 0 };
    CF_EACH (region, &mirror->regions) {
        cf_addr kept = region->start;
        for (cf_addr at = kept, end; region->status == CF_OK && at < region->end; at = end) {
            struct cf_extent part = cf_extents_first(pages, (struct cf_extent){ at, region->end });
            end = part.start < part.end ? end_of_run(mirror, region, part.start, part.end) : part.end;
            if (part.start == part.end || state_of(mirror, region, part.start) != PAGE_ABSENT)
                continue;
            if (kept < part.start)
                CF_TRY(CF_PUSH(&mirror->arena, &split, part_of(region, kept, part.start, true)));
            CF_TRY(CF_PUSH(&mirror->arena, &split, part_of(region, part.start, end, false)));
            *size += end - part.start;
            kept = end;
        }
        if (kept < region->end)
            CF_TRY(CF_PUSH(&mirror->arena, &split, part_of(region, kept, region->end, true)));
    }
    mirror->regions = split;
    return CF_OK;
}
