#include "analyzer/target/open.h"

#include "analyzer/native/debuginfod.h"
#include "analyzer/runtime/access/open.h"
#include "analyzer/target/modules.h"
#include "analyzer/target/text.h"
#include "analyzer/text/log.h"
#include "analyzer/types/open.h"
#include "corefile/input/formats.h"
#include "corefile/input/open.h"

#include <errno.h>

/* The files that the user named. */
struct inputs {
    struct goc_binary_cache *cache;
    struct cf_file *core;
    struct cf_stream *stream; /* the rest of `core`, if that is a text that streams */
    struct goc_cached_file *binary;
    struct goc_cached_file *debug_file;
};

/* Sets `core`, with its `stream` if it has one, or `cached`, by what the file is. */
static enum cf_status open_input(struct goc_target *target, struct goc_binary_cache *cache, const char *path,
                                 struct cf_error *error, struct cf_file **core, struct cf_stream **stream,
                                 struct goc_cached_file **cached)
{
    *cached = goc_cache_find(cache, path);
    if (*cached != NULL)
        return CF_OK;
    struct cf_file *file;
    CF_TRY(cf_file_open_or_stream(path, target->progress.report != NULL ? &target->progress : NULL, target->query->jobs,
                                  goc_is_plain_text, error, &file, stream));
    /* What has no format that gocore knows of can only be a text. */
    if (cf_core_format_of(file->bytes) != NULL ||
        (file->bytes.size > 0 && cf_image_format_of(file->bytes) == NULL && cf_describe_foreign(file->bytes) == NULL)) {
        *core = file;
        return CF_OK;
    }
    struct cf_image *image;
    CF_TRY(cf_image_open(file, error, &image));
    if (image->kind == CF_IMAGE_OTHER) {
        const char *description = image->format->description;
        cf_image_close(image);
        return cf_fail(error, CF_INVALID, "%s is %s, but not a core, an executable or a library", path, description);
    }
    *cached = goc_cache_add(cache, image);
    return *cached != NULL ? CF_OK : CF_NO_MEMORY;
}

static enum cf_status open_argument(struct goc_target *target, struct inputs *inputs, const char *path,
                                    struct cf_error *error)
{
    struct cf_file *core = NULL;
    struct cf_stream *stream = NULL;
    struct goc_cached_file *cached;
    CF_TRY(open_input(target, inputs->cache, path, error, &core, &stream, &cached));
    if (cached != NULL && inputs->binary != NULL)
        return cf_fail(error, CF_INVALID, "%s is not a core file, and neither is %s; pass a core and its binary",
                       inputs->binary->image->file->path, path);
    if (cached != NULL) {
        inputs->binary = cached;
        return CF_OK;
    }
    if (inputs->core != NULL) {
        const char *stranger = cf_core_format_of(core->bytes) == NULL           ? path
                               : cf_core_format_of(inputs->core->bytes) == NULL ? target->core_path
                                                                                : NULL;
        cf_file_close(core);
        cf_stream_close(stream);
        if (stranger != NULL)
            return cf_fail(error, CF_INVALID,
                           "%s is not an ELF file; give a core or a text, and the executable that left it", stranger);
        return cf_fail(error, CF_INVALID,
                       "%s and %s are both cores; pass one core and its binary, or use gocore triage",
                       target->core_path, path);
    }
    inputs->core = core;
    inputs->stream = stream;
    target->core_path = cf_arena_copy(target->query->arena, path, strlen(path));
    return target->core_path != NULL ? CF_OK : CF_NO_MEMORY;
}

static enum cf_status open_inputs(struct goc_target *target, const struct goc_target_options *options,
                                  struct inputs *inputs, struct cf_error *error)
{
    for (size_t i = 0; i < CF_COUNT(options->paths); i++)
        if (options->paths[i] != NULL)
            CF_TRY(open_argument(target, inputs, options->paths[i], error));
    if (options->debug_file == NULL)
        return CF_OK;
    struct cf_file *core = NULL;
    struct cf_stream *stream = NULL;
    CF_TRY(open_input(target, inputs->cache, options->debug_file, error, &core, &stream, &inputs->debug_file));
    if (core == NULL)
        return CF_OK;
    const char *what = cf_core_format_of(core->bytes) != NULL ? "a core, not a debug file" : "not an ELF file";
    cf_file_close(core);
    cf_stream_close(stream);
    return cf_fail(error, CF_INVALID, "--debug-file: %s is %s", options->debug_file, what);
}

static enum cf_status open_process(struct goc_target *target, struct inputs *inputs, struct cf_error *error)
{
    if (target->process != NULL)
        return inputs->core == NULL ? CF_OK : cf_fail(error, CF_USAGE, "--pid takes the place of the core");
    if (inputs->core == NULL && inputs->binary != NULL)
        return cf_fail(error, CF_INVALID, "%s is not a core file but an executable or a library; pass its core too",
                       inputs->binary->image->file->path);
    if (inputs->core == NULL)
        return cf_fail(error, CF_USAGE, "no core was given");
    struct cf_file *core = inputs->core;
    inputs->core = NULL;
    return cf_core_open(core, target->query->damage, error, &target->process);
}

enum cf_status goc_check_directory(const char *option, const char *path, struct cf_error *error)
{
    struct stat info;
    if (path == NULL)
        return CF_OK;
    if (stat(path, &info) != 0)
        return cf_fail(error, CF_IO, "%s %s: %s", option, path, strerror(errno));
    return S_ISDIR(info.st_mode) ? CF_OK : cf_fail(error, CF_IO, "%s %s: not a directory", option, path);
}

/* Copies the path, which may be NULL. */
static enum cf_status keep_directory(struct goc_target *target, const char *option, const char *path,
                                     struct cf_error *error, const char **out)
{
    if (path == NULL)
        return CF_OK;
    CF_TRY(goc_check_directory(option, path, error));
    *out = cf_arena_copy(target->query->arena, path, strlen(path));
    return *out != NULL ? CF_OK : CF_NO_MEMORY;
}

static enum cf_status plan_search(struct goc_target *target, const struct goc_target_options *options,
                                  struct goc_binary_cache *cache, struct cf_error *error)
{
    const char *obstacle = options->debuginfod ? goc_debuginfod_obstacle() : NULL;
    if (obstacle != NULL)
        cf_damage_remark(target->query->damage, "--debuginfod has no effect: %s", obstacle);
    target->search.debuginfod = options->debuginfod && obstacle == NULL;
    target->search.index = &cache->index;
    CF_TRY(keep_directory(target, "--sysroot", options->sysroot, error, &target->search.sysroot));
    return keep_directory(target, "--binaries", options->binaries, error, &target->search.binaries);
}

static enum cf_status open_runtime(struct goc_target *target)
{
    const struct cf_process *process = target->process;
    if (target->program.modules.len == 0)
        return CF_OK;
    struct cf_error cause = { "" };
    enum cf_status status =
        goc_types_open(&target->program, process->mem, process->abi, target->dwarf.items, &target->types);
    if (status == CF_OK)
        status = goc_runtime_open(process, &target->program, target->native, target->types, target->query, &cause,
                                  &target->rt);
    if (status == CF_OK || status == CF_NO_MEMORY)
        return status;
    cf_damage_missing(target->query->damage, "the Go runtime cannot be read, so only threads are reported: %s",
                      cause.text[0] != '\0' ? cause.text : cf_status_text(status));
    return CF_OK;
}

static enum cf_status start_recording(struct goc_target *target)
{
    target->recorder = CF_NEW(target->query->arena, struct cf_recorder, 1);
    if (target->recorder == NULL)
        return CF_NO_MEMORY;
    cf_recorder_init(target->recorder, target->process->mem);
    return CF_OK;
}

static enum cf_status open_parts(struct goc_target *target, const struct goc_target_options *options,
                                 struct inputs *inputs, struct cf_error *error)
{
    if (inputs->cache == NULL) {
        CF_TRY(goc_binary_cache_open(&target->own_cache));
        inputs->cache = target->own_cache;
    }
    CF_TRY(plan_search(target, options, inputs->cache, error));
    CF_TRY(open_inputs(target, options, inputs, error));
    if (target->process == NULL && inputs->core != NULL && cf_core_format_of(inputs->core->bytes) == NULL)
        CF_TRY(goc_log_open(inputs->core, inputs->stream, target->query->damage, error, &target->text));
    if (target->text != NULL)
        return goc_open_text_target(target, inputs->cache, inputs->binary, error);
    CF_TRY(open_process(target, inputs, error));
    CF_TRY(options->records_pages ? start_recording(target) : CF_OK);
    target->search.core_path = target->core_path;
    target->search.members = target->process->file != NULL ? target->process->file->members : NULL;
    CF_TRY(goc_loaded_list(target->process, target->query->arena, &target->loaded));
    if (target->loaded.executable->path == NULL)
        target->loaded.executable->path = target->process->name;
    CF_TRY(goc_load_modules(target, options->force, inputs->cache, inputs->binary, inputs->debug_file, error));
    CF_TRY(goc_native_open(target->process, &target->loaded, &target->search, target->query, &target->native));
    return open_runtime(target);
}

enum cf_status goc_target_open(const struct goc_target_options *options, struct cf_error *error,
                               struct goc_target **out)
{
    struct goc_target *target = calloc(1, sizeof *target);
    if (target == NULL) {
        cf_file_close(options->core);
        goc_log_close(options->text);
        return cf_fail(error, CF_NO_MEMORY, "out of memory");
    }
    target->query = &target->own_query;
    goc_query_init(target->query);
    target->query->jobs = target->jobs = (size_t)options->jobs;
    target->core_path = options->core != NULL ? options->core->path : NULL;
    target->process = options->process;
    target->text = options->text;
    target->progress = options->progress;
    target->program.wrapper_id = -1;

    struct inputs inputs = { .cache = options->cache, .core = options->core };
    struct cf_error cause = { "" };
    enum cf_status status = open_parts(target, options, &inputs, &cause);
    cf_file_close(inputs.core);
    cf_stream_close(inputs.stream);
    if (status != CF_OK) {
        if (options->process != NULL)
            target->process = NULL;
        goc_target_close(target);
        return cf_fail(error, status, "%s", cause.text[0] != '\0' ? cause.text : cf_status_text(status));
    }
    *out = target;
    return CF_OK;
}

void goc_target_close(struct goc_target *target)
{
    if (target == NULL)
        return;
    if (target->rt != NULL)
        goc_runtime_close(target->rt);
    goc_runtime_close(target->code);
    if (target->types != NULL)
        goc_types_close(target->types);
    goc_log_close(target->text);
    goc_native_close(target->native);
    goc_program_fini(&target->program);
    if (target->process != NULL)
        cf_process_close(target->process);
    if (target->recorder != NULL)
        cf_recorder_fini(target->recorder);
    cf_mem_close(target->file_image.mem);
    goc_binary_cache_close(target->own_cache);
    goc_query_fini(target->query);
    free(target);
}
