#include "corefile/live/live.h"

#include "corefile/input/formats.h"
#include "corefile/input/open.h"
#include "corefile/live/describe.h"
#include "corefile/live/mirror.h"
#include "corefile/os/notes.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

struct live {
    struct cf_process *process;
    struct cf_remote remote;
    uint64_t resident_size;
    const struct cf_capture *capture;
    bool on_disk;
    struct cf_survey survey;
    struct cf_mappings mappings;
    struct cf_mirror mirror;
};

static void close_live(void *back_end)
{
    struct live *live = back_end;
    cf_mirror_fini(&live->mirror);
    if (live->remote.memory >= 0)
        close(live->remote.memory);
    if (live->remote.pagemap >= 0)
        close(live->remote.pagemap);
}

static int open_entry(int pid, const char *name)
{
    char path[48];
    snprintf(path, sizeof path, "/proc/%d/%s", pid, name);
    return open(path, O_RDONLY | O_CLOEXEC);
}

static enum cf_status read_abi(struct cf_process *process, int pid, struct cf_error *error)
{
    char path[48];
    snprintf(path, sizeof path, "/proc/%d/exe", pid);
    struct cf_file *file;
    struct cf_image *image;
    if (cf_file_open_regular(path, NULL, &file) != CF_OK)
        return cf_explain_refusal(pid, errno, error);
    CF_TRY(cf_image_open(file, error, &image));
    process->abi = cf_abi_of(&cf_linux, image->arch);
    process->code_mask = cf_arch_code_mask(image->arch);
    if (process->abi == NULL)
        cf_fail(error, CF_UNSUPPORTED, "gocore does not read linux/%s", image->arch->name);
    cf_image_close(image);
    return process->abi != NULL ? CF_OK : CF_UNSUPPORTED;
}

static enum cf_status attach(struct live *live, int given_id, struct cf_error *error)
{
    struct cf_process *process = live->process;
    struct cf_bytes status = cf_read_pseudo_file(&process->arena, "/proc/%d/status", given_id);
    int pid = status.size > 0 ? (int)cf_labelled_number(status, "Tgid:", 10) : given_id;
    live->remote =
        (struct cf_remote){ .pid = pid, .pagemap = open_entry(pid, "pagemap"), .page_size = sysconf(_SC_PAGESIZE) };
    live->remote.memory = open_entry(pid, "mem");
    if (live->remote.memory < 0)
        return cf_explain_refusal(pid, errno, error);
    live->resident_size = (cf_labelled_number(status, "RssAnon:", 10) + cf_labelled_number(status, "VmSwap:", 10))
                          << 10;
    process->origin = CF_ORIGIN_LIVE;
    process->pid = pid;
    process->uptime = cf_process_uptime(&process->arena, pid);
    return read_abi(process, pid, error);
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
    return cf_mirror_init(&live->mirror, live->remote, &mappings, live->on_disk);
}

static enum cf_status choose_pages(struct live *live, struct cf_extents *out)
{
    if (live->capture->everything)
        return cf_mirror_resident(&live->mirror, out);
    *out = live->capture->likely_pages != NULL ? *live->capture->likely_pages : (struct cf_extents){ 0 };
    return CF_OK;
}

static enum cf_status take(void *context, const struct cf_pause *pause)
{
    struct live *live = context;
    struct cf_process *process = live->process;
    const struct cf_arch *arch = process->abi->arch;
    struct cf_extents pages;
    process->time = time(NULL);
    CF_TRY(lay_out(live));
    CF_TRY(choose_pages(live, &pages));
    CF_TRY(cf_mirror_copy(&live->mirror, &pages));
    CF_TRY(cf_describe_process(process, &live->survey, &live->mappings, pause));
    CF_TRY(cf_mem_open(arch->word_size, arch->big_endian, live->mirror.regions.items, live->mirror.regions.len,
                       &process->mem));
    if (!live->capture->everything)
        process->mem->observer = cf_mirror_observer(&live->mirror);
    cf_process_find_executable(process);
    return live->capture->read != NULL ? live->capture->read(live->capture->context) : CF_OK;
}

static enum cf_status prepare_and_take(struct live *live, struct cf_error *error)
{
    struct cf_process *process = live->process;
    if (live->capture->pause) {
        struct cf_extents pages;
        CF_TRY(lay_out(live));
        CF_TRY(choose_pages(live, &pages));
        CF_TRY(cf_mirror_reserve(&live->mirror, &pages));
    }
    CF_TRY(cf_survey_process(&process->arena, live->remote.pid, &live->survey));
    return live->capture->pause ? cf_while_paused(live->remote.pid, take, live, error, &process->pause)
                                : take(live, NULL);
}

enum cf_status cf_live_capture(struct cf_process *process, const struct cf_capture *capture, struct cf_error *error)
{
    struct live *live = process->back_end;
    live->capture = capture;
    /* A copy must never be what makes the kernel kill something for want of memory. */
    live->on_disk = capture->everything && live->resident_size > cf_available_memory(&process->arena) / 2;
    process->possibly_inconsistent = !capture->pause;
    error->text[0] = '\0';
    enum cf_status status = prepare_and_take(live, error);
    live->capture = NULL;
    if (status == CF_OK || error->text[0] != '\0')
        return status;
    if (status == CF_IO)
        return cf_fail(error, status,
                       "no room for a copy of process %d, in memory or on disk; set TMPDIR to a directory with room",
                       live->remote.pid);
    return cf_fail(error, status, "cannot read process %d: %s", live->remote.pid,
                   status == CF_NOT_FOUND ? "it has ended" : cf_status_text(status));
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
