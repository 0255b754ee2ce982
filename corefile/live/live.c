#include "corefile/live/live.h"

#include "corefile/base/sparse.h"
#include "corefile/input/formats.h"
#include "corefile/input/open.h"
#include "corefile/live/cgroup.h"
#include "corefile/live/describe.h"
#include "corefile/live/mirror.h"
#include "corefile/os/notes.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

struct live {
    struct cf_process *process;
    struct cf_remote remote;
    uint64_t resident_size;
    const struct cf_capture *capture;
    bool held; /* by a tracer, which has read its threads */
    int copy;  /* the file that holds the mirror, or -1 */
    int root;
    int executable;
    struct cf_live_files files;
    struct cf_image *image;
    struct cf_survey survey;
    struct cf_mappings mappings;
    struct cf_mirror mirror;
};

static void close_live(void *back_end)
{
    struct live *live = back_end;
    cf_mirror_fini(&live->mirror);
    if (live->image != NULL)
        cf_image_close(live->image);
    const int descriptors[] = { live->remote.memory, live->remote.pagemap, live->copy, live->root, live->executable };
    for (size_t i = 0; i < CF_COUNT(descriptors); i++)
        if (descriptors[i] >= 0)
            close(descriptors[i]);
}

static int open_entry(int pid, const char *name, int flags)
{
    char path[48];
    snprintf(path, sizeof path, "/proc/%d/%s", pid, name);
    return open(path, flags | O_CLOEXEC);
}

static bool is_same_file(const char *a, const char *b)
{
    struct stat left;
    struct stat right;
    return stat(a, &left) == 0 && stat(b, &right) == 0 && left.st_dev == right.st_dev && left.st_ino == right.st_ino;
}

/* The links in /proc lead to the right files also in a container, and after the binary was replaced. */
static enum cf_status name_files(struct live *live)
{
    struct cf_arena *arena = &live->process->arena;
    char *name = CF_NEW(arena, char, PATH_MAX);
    const char *executable = cf_arena_printf(arena, "/proc/self/fd/%d", live->executable);
    const char *root = cf_arena_printf(arena, "/proc/self/fd/%d", live->root);
    const char *mounts = cf_arena_printf(arena, "/proc/%d/ns/mnt", live->remote.pid);
    if (name == NULL || executable == NULL || root == NULL || mounts == NULL)
        return CF_NO_MEMORY;
    bool is_named = readlink(executable, name, PATH_MAX - 1) > 0 && is_same_file(executable, name);
    bool is_ours = live->root < 0 || (is_same_file(root, "/") && is_same_file(mounts, "/proc/self/ns/mnt"));
    live->files = (struct cf_live_files){ is_named ? name : executable, is_ours ? NULL : root, is_named };
    return CF_OK;
}

static enum cf_status read_abi(struct live *live, struct cf_error *error)
{
    struct cf_process *process = live->process;
    struct cf_file *file;
    if (cf_file_open_regular(live->files.executable, NULL, &file) != CF_OK)
        return cf_explain_refusal((int)process->pid, errno, error);
    CF_TRY(cf_image_open(file, error, &live->image));
    const struct cf_arch *arch = live->image->arch;
    process->abi = cf_abi_of(&cf_linux, arch);
    process->code_mask = cf_arch_code_mask(arch);
    return process->abi != NULL ? CF_OK : cf_fail(error, CF_UNSUPPORTED, "gocore does not read linux/%s", arch->name);
}

static enum cf_status attach(struct live *live, int given_id, struct cf_error *error)
{
    struct cf_process *process = live->process;
    int thread = cf_living_thread(given_id);
    struct cf_bytes status = cf_read_pseudo_file(&process->arena, "/proc/%d/status", thread);
    int pid = status.size > 0 ? (int)cf_labelled_number(status, "Tgid:", 10) : given_id;
    thread = cf_living_thread(pid);
    live->copy = -1;
    live->root = open_entry(thread, "root", O_PATH);
    live->executable = open_entry(thread, "exe", O_PATH);
    live->remote = (struct cf_remote){ .pid = thread,
                                       .pagemap = open_entry(thread, "pagemap", O_RDONLY),
                                       .page_size = sysconf(_SC_PAGESIZE) };
    live->remote.memory = open_entry(thread, "mem", O_RDONLY);
    if (live->remote.memory < 0 || live->executable < 0)
        return cf_explain_refusal(pid, errno, error);
    live->resident_size = (cf_labelled_number(status, "RssAnon:", 10) + cf_labelled_number(status, "VmSwap:", 10))
                          << 10;
    struct cf_memory_limit limit = cf_memory_limit_of(thread);
    process->memory =
        (struct cf_memory_use){ cf_labelled_number(status, "VmRSS:", 10) << 10, limit.bytes, limit.is_cgroup };
    process->origin = CF_ORIGIN_LIVE;
    process->pid = pid;
    process->uptime = cf_process_uptime(&process->arena, pid);
    CF_TRY(name_files(live));
    return read_abi(live, error);
}

enum cf_status cf_live_open(int64_t pid, struct cf_error *error, struct cf_process **out)
{
    struct cf_process *process = calloc(1, sizeof *process);
    struct live *live = process != NULL ? CF_NEW(&process->arena, struct live, 1) : NULL;
    if (live == NULL) {
        cf_process_close(process);
        return cf_fail(error, CF_NO_MEMORY, "out of memory");
    }
    live->process = process;
    process->back_end = live;
    process->close_back_end = close_live;
    enum cf_status status = attach(live, (int)CF_MIN(pid, INT_MAX), error);
    if (status == CF_OK)
        *out = process;
    else
        cf_process_close(process);
    return status;
}

static bool same_mappings(const struct cf_mappings *a, const struct cf_mappings *b)
{
    for (size_t i = 0; a->all.len == b->all.len && i < a->all.len; i++) {
        const struct cf_mapping *left = &a->all.items[i];
        const struct cf_mapping *right = &b->all.items[i];
        if (left->start != right->start || left->end != right->end || left->readable != right->readable ||
            left->writable != right->writable || left->no_dump != right->no_dump ||
            strcmp(left->path, right->path) != 0)
            return false;
    }
    return a->all.len == b->all.len && a->all.len > 0;
}

/* Keeps the mirror, with the room made in it, if the mappings are still the same. */
static enum cf_status lay_out(struct live *live)
{
    struct cf_arena *arena = &live->process->arena;
    struct cf_bytes text =
        cf_read_pseudo_file(arena, "/proc/%d/%s", live->remote.pid, live->capture->for_core_file ? "smaps" : "maps");
    struct cf_mappings mappings;
    CF_TRY(cf_parse_mappings(arena, text, &mappings));
    if (same_mappings(&mappings, &live->mappings))
        return CF_OK;
    live->mappings = mappings;
    cf_mirror_fini(&live->mirror);
    return cf_mirror_init(&live->mirror, live->remote, &mappings, live->copy);
}

static enum cf_status choose_pages(struct live *live, struct cf_extents *out)
{
    if (live->capture->everything)
        return cf_mirror_resident(&live->mirror, out);
    *out = live->capture->likely_pages != NULL ? *live->capture->likely_pages : (struct cf_extents){ 0 };
    return CF_OK;
}

/* Makes the process's address space, or makes it anew. */
static enum cf_status open_memory(struct live *live, bool fetches)
{
    struct cf_process *process = live->process;
    const struct cf_arch *arch = process->abi->arch;
    if (process->mem != NULL)
        cf_mem_close(process->mem);
    process->mem = NULL;
    CF_TRY(cf_mem_open(arch->word_size, arch->big_endian, live->mirror.regions.items, live->mirror.regions.len,
                       &process->mem));
    if (fetches)
        process->mem->observer = cf_mirror_observer(&live->mirror);
    cf_process_find_executable(process);
    return CF_OK;
}

/* The resident pages of each mapping that has few of them: globals, threads' stacks, an allocator's own records. */
static enum cf_status copy_small_mappings(struct live *live, const struct cf_extents *resident)
{
    enum {
        SMALL_SHARE = 8
    };
    uint64_t small = cf_extents_size(resident) / SMALL_SHARE;
    CF_EACH (mapping, &live->mappings.all) {
        struct cf_extents own = { 0 };
        for (struct cf_extent part = { .end = mapping->start }; part.end < mapping->end;) {
            part = cf_extents_first(resident, (struct cf_extent){ part.end, mapping->end });
            CF_TRY(part.start < part.end ? cf_extents_add(&live->process->arena, &own, part.start, part.end) : CF_OK);
        }
        CF_TRY(own.all.len > 0 && cf_extents_size(&own) <= small ? cf_mirror_copy(&live->mirror, &own) : CF_OK);
    }
    return CF_OK;
}

/* Two seconds after an OOM kill, the kernel takes the victim's pages, whoever holds it. */
static enum cf_status copy_against_time(struct live *live, const struct cf_extents *resident)
{
    struct cf_process *process = live->process;
    bool listed_all = !cf_mirror_is_reaped(&live->mirror, resident);
    CF_TRY(copy_small_mappings(live, resident));
    CF_TRY(open_memory(live, true));
    live->capture->copy_first(live->capture->context);
    CF_TRY(cf_mirror_copy(&live->mirror, resident));
    struct cf_extents all = { 0 };
    CF_TRY(cf_extents_add(&process->arena, &all, 0, UINT64_MAX));
    return cf_mirror_drop_uncopied(&live->mirror, listed_all ? resident : &all, &process->lost_bytes);
}

static enum cf_status take(void *context, const struct cf_pause *pause)
{
    struct live *live = context;
    const struct cf_capture *capture = live->capture;
    struct cf_extents pages;
    live->process->time = time(NULL);
    CF_TRY(lay_out(live));
    CF_TRY(choose_pages(live, &pages));
    CF_TRY(live->held ? CF_OK : cf_describe_process(live->process, &live->survey, pause));
    CF_TRY(cf_describe_files(live->process, &live->mappings));
    CF_TRY(capture->everything && capture->copy_first != NULL ? copy_against_time(live, &pages)
                                                              : cf_mirror_copy(&live->mirror, &pages));
    CF_TRY(open_memory(live, !capture->everything));
    return capture->read != NULL ? capture->read(capture->context) : CF_OK;
}

enum cf_status cf_live_read_held(struct cf_process *process, const struct cf_pause *pause)
{
    struct live *live = process->back_end;
    live->held = true;
    CF_TRY(cf_survey_process(&process->arena, (int)process->pid, &live->survey));
    CF_TRY(cf_describe_process(process, &live->survey, pause));
    CF_EACH (thread, &process->threads)
        thread->state = 0; /* all were stopped */
    return CF_OK;
}

/* A copy must never be what makes the kernel kill something for want of memory. */
bool cf_live_needs_disk(const struct cf_process *process)
{
    return cf_live_resident_size(process) > cf_memory_limit_of(getpid()).spare / 2;
}

static enum cf_status open_copy(struct live *live)
{
    const char *directory = live->capture->directory;
    if (directory != NULL)
        live->copy = open(directory, O_TMPFILE | O_RDWR | O_EXCL | O_CLOEXEC, 0600);
    if (live->copy < 0)
        live->copy = cf_open_temporary(&directory);
    return live->copy >= 0 ? CF_OK : CF_IO;
}

static enum cf_status prepare_and_take(struct live *live, struct cf_error *error)
{
    struct cf_process *process = live->process;
    if (live->capture->everything && cf_live_needs_disk(process))
        CF_TRY(open_copy(live));
    if (live->held)
        return take(live, NULL);
    if (live->capture->pause) {
        struct cf_extents pages;
        CF_TRY(lay_out(live));
        CF_TRY(choose_pages(live, &pages));
        CF_TRY(cf_mirror_reserve(&live->mirror, &pages));
    }
    CF_TRY(cf_survey_process(&process->arena, (int)process->pid, &live->survey));
    return live->capture->pause ? cf_while_paused((int)process->pid, take, live, error, &process->pause)
                                : take(live, NULL);
}

enum cf_status cf_live_capture(struct cf_process *process, const struct cf_capture *capture, struct cf_error *error)
{
    struct live *live = process->back_end;
    live->capture = capture;
    process->possibly_inconsistent = !capture->pause && !live->held;
    error->text[0] = '\0';
    enum cf_status status = prepare_and_take(live, error);
    live->capture = NULL;
    if (status == CF_OK || error->text[0] != '\0')
        return status;
    if (status == CF_IO)
        return cf_fail(error, status,
                       "no room for a copy of process %d, in memory or on disk; set TMPDIR to a directory with room",
                       (int)process->pid);
    return cf_fail(error, status, "cannot read process %d: %s", (int)process->pid,
                   status == CF_NOT_FOUND ? "it has ended" : cf_status_text(status));
}

const struct cf_live_files *cf_live_files(const struct cf_process *process)
{
    return &((const struct live *)process->back_end)->files;
}

bool cf_live_has_section(const struct cf_process *process, const char *name)
{
    return cf_image_section(((const struct live *)process->back_end)->image, name) != NULL;
}

enum cf_status cf_live_copy(struct cf_process *process, const struct cf_extents *pages)
{
    return cf_mirror_copy(&((struct live *)process->back_end)->mirror, pages);
}

/* While it lives, reading address 0 is an error. */
bool cf_live_has_ended(const struct cf_process *process)
{
    uint8_t byte;
    return pread(((const struct live *)process->back_end)->remote.memory, &byte, 1, 0) == 0;
}

uint64_t cf_live_resident_size(const struct cf_process *process)
{
    return ((const struct live *)process->back_end)->resident_size;
}

const struct cf_extents *cf_live_copied_pages(struct cf_process *process)
{
    struct live *live = process->back_end;
    cf_extents_merge(&live->mirror.copied);
    return &live->mirror.copied;
}

void cf_live_watch_late_reads(struct cf_process *process, void (*report)(void *context), void *context)
{
    struct live *live = process->back_end;
    live->mirror.on_late_read = report;
    live->mirror.late_read_context = context;
}
