#include "analyzer/target/text.h"

#include "analyzer/runtime/access/open.h"
#include "analyzer/text/log.h"
#include "analyzer/types/open.h"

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
    if (open_code(target, binary) != CF_OK)
        cf_damage_remark(target->query->damage, "the code of %s cannot be read, so it names no holders of locks",
                         file->path);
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
