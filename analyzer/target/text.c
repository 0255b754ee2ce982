#include "analyzer/target/text.h"

#include "analyzer/text/log.h"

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
