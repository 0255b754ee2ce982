#include "analyzer/extract/identity.h"

#include "analyzer/runtime/access/globals.h"
#include "analyzer/runtime/access/value.h"
#include "analyzer/runtime/data/strings.h"
#include "corefile/base/text.h"

enum {
    MAX_STRINGS = 1 << 14
};

/* A global []string, whole or not at all. */
static struct goc_strings read_strings(struct goc_runtime *rt, const char *global)
{
    struct goc_strings out = { 0 };
    if (rt == NULL)
        return out;
    struct goc_value place = goc_global(rt, global);
    struct goc_slice slice;
    if (place.status != CF_OK || goc_read_slice(place, &slice) != CF_OK || slice.len > MAX_STRINGS)
        return out;
    for (uint64_t i = 0; i < slice.len; i++) {
        const char *text;
        if (goc_read_string(goc_string_at(rt, slice.data + i * 2 * rt->arch->word_size), &text) != CF_OK ||
            CF_PUSH(rt->query->arena, &out.all, text) != CF_OK)
            return (struct goc_strings){ 0 };
    }
    out.known = true;
    return out;
}

static void append_quoted(struct cf_text *text, const char *word)
{
    bool quoted = *word == '\0' || strpbrk(word, " \t\n'\"\\$`&|;<>()*?[]{}#~!") != NULL;
    cf_text_append(text, "'", quoted);
    for (; *word != '\0'; word++)
        cf_text_append(text, *word == '\'' ? "'\\''" : word, *word == '\'' ? 4 : 1);
    cf_text_append(text, "'", quoted);
}

/* As a shell would take it. Without a runtime, only the start that the kernel noted is known. */
static const char *command_line(struct goc_target *target, const struct goc_strings *arguments)
{
    if (arguments->all.len == 0)
        return target->process->arguments;
    struct cf_text text = cf_text_begin(target->query->arena);
    CF_EACH (argument, &arguments->all) {
        cf_text_append(&text, " ", text.len > 0);
        append_quoted(&text, *argument);
    }
    return cf_text_finish(&text);
}

const struct goc_identity *goc_read_identity(struct goc_target *target)
{
    const struct cf_process *process = target->process;
    const char *path = process->executable_path != NULL ? process->executable_path : target->binary_path;
    struct goc_strings arguments = read_strings(target->rt, "runtime.argslice");
    struct goc_identity identity = {
        .os = process->abi->os->name,
        .arch = process->abi->arch->name,
        .abi = process->abi,
        .program = path != NULL ? cf_base_name(path) : NULL,
        .process_name = process->name,
        .pid = process->pid,
        .command_line = command_line(target, &arguments),
        .arguments = arguments,
        .build = target->binary != NULL ? target->binary->build : target->core_build,
        .go_build_id = target->go_build_id,
        .gnu_build_id = target->gnu_build_id,
        .binary_path = target->binary_path,
        .binary_modified = target->binary != NULL ? target->binary->image->file->modified : 0,
        .forced = target->forced,
        .core_path = target->core_path,
        .origin = process->origin,
        /* Linux has recorded the signal's code since 3.7. */
        .may_be_emulated = process->origin == CF_ORIGIN_KERNEL && strcmp(process->abi->os->name, "linux") == 0 &&
                           process->signal.number != 0 && !process->signal.has_code,
        .time = process->time,
        .pause = process->pause,
        .memory = process->memory,
        .trigger = process->trigger,
        .missing_bytes = process->missing_bytes,
        .shrunk = process->shrunk,
        .possibly_inconsistent = process->possibly_inconsistent,
    };
    return cf_arena_copy(target->query->arena, &identity, sizeof identity);
}

struct goc_strings goc_read_environment(struct goc_target *target)
{
    return read_strings(target->rt, "runtime.envs");
}
