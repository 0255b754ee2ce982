#include "analyzer/target/text.h"

#include "analyzer/runtime/access/open.h"
#include "analyzer/text/log.h"
#include "analyzer/types/open.h"

enum {
    MAX_CHECKED_CALLS = 64
};

static enum cf_status open_code(struct goc_target *target, struct goc_cached_file *binary)
{
    const struct cf_image *image = binary->image;
    const struct goc_pclntab *table = &target->binary->pclntab;
    struct cf_process *file = &target->file_image;
    file->abi = cf_abi_of(image->os != NULL ? image->os : &cf_linux, image->arch);
    if (file->abi == NULL)
        return CF_UNSUPPORTED;
    CF_TRY(cf_mem_open(table->word_size, table->big_endian, &(struct cf_region){ 0 }, 0, &file->mem));
    CF_TRY(cf_process_back_with(file, image, 0));
    CF_TRY(goc_cached_read_dwarf(binary, &target->search, image->file->path));
    CF_TRY(CF_PUSH(target->query->arena, &target->dwarf, binary->dwarf));
    CF_TRY(CF_PUSH(&target->program.arena, &target->program.modules, (struct goc_module){ target->binary }));
    CF_TRY(goc_types_open(&target->program, file->mem, file->abi, target->dwarf.items, &target->types));
    return goc_runtime_open(file, &target->program, NULL, target->types, target->query, NULL, &target->code);
}

/* A traceback prints the pc of a fault, and of any other call the one after it. */
static bool has_call(struct goc_program *program, const struct goc_call *call)
{
    struct goc_func func;
    if (!goc_func_named(program, call->location->symbol, &func))
        return false;
    for (cf_addr pc = func.entry + call->offset - 1; pc <= func.entry + call->offset && pc < func.end; pc++) {
        const struct goc_site *site = goc_site_at(program, pc);
        if (site != NULL && site->locations[site->depth - 1].line == call->location->line)
            return true;
    }
    return false;
}

/* A text has no build ID, but its offsets and lines change with almost any change of a function. */
static const struct goc_location *find_stranger(struct goc_program *program, const struct goc_goroutine_list *list)
{
    size_t checked = 0;
    CF_EACH (group, &list->groups) {
        /* A profile gives an inlined call the offset of its caller. */
        for (size_t i = 0; (*group)->members.items[0]->id != 0 && i < (*group)->stack->len; i++) {
            const struct goc_call *call = &(*group)->stack->calls[i];
            const struct goc_location *location = call->location;
            if (call->offset == 0 || call->system || location->native || location->wrapper ||
                strchr(location->symbol, '[') != NULL)
                continue;
            if (checked++ == MAX_CHECKED_CALLS)
                return NULL;
            if (!has_call(program, call))
                return location;
        }
    }
    return NULL;
}

enum cf_status goc_open_text_target(struct goc_target *target, struct goc_binary_cache *cache,
                                    struct goc_cached_file *binary, struct cf_error *error)
{
    struct goc_identity *identity = &target->text->dump->identity;
    identity->core_path = target->core_path;
    if (binary == NULL)
        return CF_OK;
    const struct cf_file *file = binary->image->file;
    target->binary = goc_cached_binary(cache, binary);
    if (target->binary == NULL)
        return cf_fail(error, CF_INVALID, "%s is no Go binary that gocore reads; a text needs none", file->path);
    identity->binary_path = target->binary_path = file->path;
    identity->binary_modified = file->modified;
    identity->program = cf_base_name(file->path);
    identity->build = target->binary->build;
    const struct goc_location *stranger = NULL;
    if (open_code(target, binary) != CF_OK)
        cf_damage_remark(target->query->damage, "the code of %s cannot be read, so it names no holders of locks",
                         file->path);
    else
        stranger = find_stranger(&target->program, &target->text->dump->goroutines);
    if (stranger != NULL)
        cf_damage_remark(target->query->damage,
                         "%s lacks the call in %s at line %d; unless that is a plugin's, another build wrote this "
                         "text, and the program and version shown may be wrong",
                         file->path, stranger->function, (int)stranger->line);
    return CF_OK;
}

enum cf_status goc_require_core(const struct goc_target *target, const char *what, struct cf_error *error)
{
    if (target->text == NULL)
        return CF_OK;
    return cf_fail(error, CF_UNSUPPORTED,
                   "%s needs a core, and %s is a text, which holds only stacks; to get one, run the program under "
                   "`gocore run`, or with GOTRACEBACK=crash and `ulimit -c unlimited`, or use `gocore dump --pid`",
                   what, target->core_path);
}
