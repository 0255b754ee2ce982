#include "analyzer/triage/inputs.h"

#include "analyzer/target/open.h"
#include "analyzer/text/encoding.h"
#include "analyzer/text/log.h"
#include "analyzer/text/scan.h"
#include "analyzer/triage/saved.h"
#include "corefile/input/formats.h"
#include "corefile/input/open.h"

#include <errno.h>
#include <fts.h>
#include <sys/stat.h>

static int compare_names(const FTSENT **a, const FTSENT **b)
{
    return strcmp((*a)->fts_name, (*b)->fts_name);
}

/* Links to files count, but links to directories are not followed. Pipes and devices count only when named. */
static bool is_wanted(const FTSENT *entry)
{
    struct stat linked;
    if (entry->fts_info == FTS_D || entry->fts_info == FTS_DP || entry->fts_info == FTS_DC)
        return false;
    if (entry->fts_level == FTS_ROOTLEVEL || entry->fts_errno != 0 || entry->fts_info == FTS_F)
        return true;
    return entry->fts_info == FTS_SL && (stat(entry->fts_path, &linked) != 0 || S_ISREG(linked.st_mode));
}

static enum cf_status add_input(struct cf_arena *arena, const char *path, int list_error,
                                struct goc_triage_inputs *inputs)
{
    struct goc_triage_input input = { cf_arena_copy(arena, path, strlen(path)) };
    if (list_error != 0)
        input.error = cf_arena_printf(arena, "cannot list it: %s", strerror(list_error));
    return input.path != NULL ? CF_PUSH(arena, &inputs->all, input) : CF_NO_MEMORY;
}

enum cf_status goc_list_inputs(struct cf_arena *arena, const char *path, struct goc_triage_inputs *inputs)
{
    char *roots[] = { (char *)path, NULL };
    FTS *tree =
        strcmp(path, "-") != 0 ? fts_open(roots, FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR, compare_names) : NULL;
    if (tree == NULL)
        return add_input(arena, path, 0, inputs);
    enum cf_status status = CF_OK;
    for (FTSENT *entry; status == CF_OK && (entry = fts_read(tree)) != NULL;) {
        if (entry->fts_level != FTS_ROOTLEVEL && entry->fts_name[0] == '.')
            fts_set(tree, entry, FTS_SKIP);
        else if (is_wanted(entry))
            status = add_input(arena, entry->fts_path, entry->fts_info == FTS_DNR ? entry->fts_errno : 0, inputs);
    }
    fts_close(tree);
    return status;
}

static enum cf_status write_failure(const char *path, const char *error, FILE *lines)
{
    return goc_write_record(&(struct goc_crash_record){ .core = path, .error = error }, false, lines);
}

static enum cf_status write_saved(void *lines, const struct goc_crash_record *record)
{
    return goc_write_record(record, false, lines);
}

/* Binaries often lie beside their cores. Only one that cannot be read is reported: it may be a damaged core. */
static enum cf_status skip_image(const char *path, struct cf_file *file, FILE *lines)
{
    struct cf_error error = { "" };
    struct cf_image *image;
    if (cf_image_open(file, &error, &image) != CF_OK)
        return write_failure(path, error.text, lines);
    cf_image_close(image);
    return CF_OK;
}

static enum cf_status examine_core(const char *path, struct cf_file *file, struct goc_target_options options,
                                   FILE *lines)
{
    struct cf_error error = { "" };
    options.core = file;
    struct goc_target *target;
    if (goc_target_open(&options, &error, &target) != CF_OK)
        return write_failure(path, error.text, lines);
    struct goc_crash_record record = goc_crash_record_of(target);
    record.core = path;
    enum cf_status status = goc_write_record(&record, false, lines);
    goc_target_close(target);
    return status;
}

struct text_input {
    const char *path;
    struct goc_target_options options;
    FILE *lines;
    size_t crashes;
    struct goc_dump *last_other; /* stands for a text without a crash */
};

static enum cf_status examine_dump(struct text_input *input, struct goc_dump *dump)
{
    struct goc_target *target;
    if (dump->verdict.unexplained ||
        (dump->kind == GOC_DUMP_CRASH && dump->goroutines.len == 0 && dump->verdict.stack == NULL)) {
        enum cf_status status =
            write_failure(input->path, dump->damage.warnings.items[dump->damage.warnings.len - 1].text, input->lines);
        goc_dump_close(dump);
        return status;
    }
    input->options.text = goc_log_of_dump(dump);
    CF_TRY(input->options.text != NULL ? goc_target_open(&input->options, NULL, &target) : CF_NO_MEMORY);
    struct goc_crash_record record = goc_crash_record_of(target);
    record.core = input->path;
    enum cf_status status = goc_write_record(&record, false, input->lines);
    goc_target_close(target);
    return status;
}

static enum cf_status take_dump(void *context, struct goc_dump *dump)
{
    struct text_input *input = context;
    if (dump->kind >= GOC_DUMP_RACE) {
        input->crashes++;
        return examine_dump(input, dump);
    }
    goc_dump_close(input->last_other);
    input->last_other = dump;
    return CF_OK;
}

/* A saved report may quote a traceback, so it is told by its keys, in whatever order a tool has left them. */
static bool is_saved_report(struct cf_bytes bytes)
{
    struct cf_arena arena = { 0 };
    const char *start = goc_decode_text(&arena, cf_bytes_slice(bytes, 0, CF_MIN(bytes.size, (size_t)CF_STREAM_CHUNK)));
    start = start != NULL ? start + strspn(start, " \t\r\n") : "";
    const char *key = start + strspn(start, "{[ \t\r\n");
    const char *value = key;
    bool has_version = goc_take(&value, "\"schema\"") && goc_is_digit(value[strspn(value, ": ")]);
    bool is_saved = key > start && *key == '"' && (has_version || strstr(key, "\"signature_parts\"") != NULL);
    cf_arena_fini(&arena);
    return is_saved;
}

/* What may hold saved reports is read whole. */
static bool can_stream(struct cf_bytes start)
{
    static const char schema[] = "\"schema\"";
    return goc_is_plain_text(start) && !is_saved_report(start) &&
           memmem(start.data, start.size, schema, strlen(schema)) == NULL;
}

static enum cf_status examine_text(const char *path, struct cf_file *file, struct cf_stream *stream,
                                   const struct goc_target_options *options, FILE *lines)
{
    struct text_input input = { path, *options, lines };
    enum cf_status status = is_saved_report(file->bytes)
                                ? CF_NOT_FOUND
                                : goc_read_dumps(file, stream, &(struct goc_dump_sink){ take_dump, &input }, NULL);
    if (status == CF_NOT_FOUND)
        status = goc_load_saved(path, file, &(struct goc_record_sink){ write_saved, lines });
    if (status == CF_OK && input.crashes == 0 && input.last_other != NULL)
        status = examine_dump(&input, input.last_other);
    else
        goc_dump_close(input.last_other);
    if (status == CF_OK && (stream != NULL ? stream->cut_short : file->cut_short))
        status = write_failure(path, "the compressed text is cut short or damaged, so its end is missing", lines);
    cf_file_close(file);
    return status;
}

enum cf_status goc_examine_input(const struct goc_triage_input *input, const struct goc_target_options *options,
                                 FILE *lines)
{
    struct cf_error error = { "" };
    struct cf_file *file;
    struct cf_stream *stream;
    if (input->error != NULL ||
        cf_file_open_or_stream(input->path, NULL, 1, can_stream, &error, &file, &stream) != CF_OK)
        return write_failure(input->path, input->error != NULL ? input->error : error.text, lines);
    if (cf_core_format_of(file->bytes) != NULL)
        return examine_core(input->path, file, *options, lines);
    if (cf_image_format_of(file->bytes) != NULL)
        return skip_image(input->path, file, lines);
    enum cf_status status = examine_text(input->path, file, stream, options, lines);
    cf_stream_close(stream);
    return status;
}
