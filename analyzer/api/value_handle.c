#include "analyzer/api/value_handle.h"

#include "corefile/base/guard.h"

struct goc_value_storage *goc_keep_question(gocore_target *target, struct goc_value_storage *parent)
{
    struct goc_value_storage *storage = malloc(sizeof *storage);
    if (storage == NULL)
        return NULL;
    *storage = (struct goc_value_storage){ 1, parent };
    if (parent != NULL)
        parent->users++;
    cf_arena_adopt(&storage->arena, target->inner->query->arena);
    return storage;
}

void goc_release_storage(struct goc_value_storage *storage)
{
    while (storage != NULL && --storage->users == 0) {
        struct goc_value_storage *parent = storage->parent;
        cf_arena_fini(&storage->arena);
        free(storage);
        storage = parent;
    }
}

enum cf_status goc_new_value(gocore_target *target, struct goc_value_storage *storage, struct goc_value value,
                             gocore_value **out)
{
    gocore_value *handle = malloc(sizeof *handle);
    if (handle == NULL)
        return CF_NO_MEMORY;
    *handle = (gocore_value){ value, target, storage };
    if (storage != NULL)
        storage->users++;
    *out = handle;
    return CF_OK;
}

void gocore_value_free(gocore_value *value)
{
    if (value != NULL)
        goc_release_storage(value->storage);
    free(value);
}

enum cf_status goc_begin_value_question(gocore_target *target, struct cf_error *error)
{
    goc_begin_question(target->inner, goc_options_or_defaults(NULL));
    CF_TRY(cf_guard_check(target->inner, error));
    if (target->inner->rt == NULL)
        return cf_fail(error, CF_UNSUPPORTED,
                       "values need a core and its Go binary; `gocore analyze` says what is missing");
    return CF_OK;
}

gocore_code goc_conclude_code(enum cf_status status, const struct cf_error *cause, gocore_error *error)
{
    goc_conclude(status, cause, NULL, error);
    return gocore_last_code();
}
