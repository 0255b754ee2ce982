#include "analyzer/target/modules.h"

#include "analyzer/binary/build_info.h"
#include "analyzer/target/match.h"
#include "analyzer/types/dwarf/index.h"
#include "corefile/base/limits.h"

/* A loaded file and the file on this machine that stands for it. */
struct choice {
    struct goc_loaded *loaded;
    struct goc_cached_file *cached; /* NULL if none was found */
    struct goc_fit fit;
};

struct loader {
    struct goc_target *target;
    struct goc_binary_cache *cache;
    bool force;
    struct choice current;  /* what the search is for */
    struct choice rejected; /* the first file at the process's own path that did not fit */
    CF_VEC(struct choice) chosen;
};

static const char *path_of(const struct goc_cached_file *cached)
{
    return cached->image->file->path;
}

static const char *name_of(const struct goc_loaded *loaded)
{
    return loaded->path != NULL ? loaded->path : "the program";
}

static bool take_candidate(void *context, const char *path, bool named)
{
    struct loader *loader = context;
    struct choice choice = { loader->current.loaded,
                             goc_cache_candidate(loader->cache, &loader->target->search, path) };
    if (choice.cached == NULL || !choice.cached->image->has_code)
        return false;
    choice.fit = goc_fit_file(loader->target, loader->cache, choice.cached, choice.loaded);
    if (choice.fit.match == GOC_MATCH_SAME || (choice.fit.match == GOC_MATCH_UNKNOWN && named)) {
        loader->current = choice;
        return true;
    }
    if (named && loader->rejected.cached == NULL)
        loader->rejected = choice;
    return false;
}

static enum cf_status accept_choice(struct loader *loader, struct choice choice)
{
    struct goc_target *target = loader->target;
    if (choice.fit.match == GOC_MATCH_DIFFERENT) {
        target->forced = true;
        cf_damage_remark(target->query->damage,
                         "--force: %s is not the core's binary, so names, lines and values may be wrong: %s",
                         path_of(choice.cached), choice.fit.reason);
    } else if (choice.fit.match == GOC_MATCH_UNKNOWN && choice.cached->binary != NULL) {
        cf_damage_remark(target->query->damage,
                         "the core holds nothing to check %s against; if it is another build, the report is wrong",
                         path_of(choice.cached));
    }
    choice.loaded->image = choice.cached->image;
    goc_loaded_place(choice.loaded, choice.cached->image, choice.fit.bias);
    return CF_PUSH(target->query->arena, &loader->chosen, choice);
}

static void warn_not_found(struct loader *loader, const struct goc_loaded *loaded)
{
    struct goc_target *target = loader->target;
    const char *remedy = loaded == target->loaded.executable
                             ? "pass the binary that ran, or use --sysroot or --binaries"
                             : "its Go code stays unnamed; use --sysroot or --binaries";
    if (loader->rejected.cached != NULL)
        cf_damage_missing(target->query->damage, "the binary is missing: %s is another build: %s; %s",
                          path_of(loader->rejected.cached), loader->rejected.fit.reason, remedy);
    else
        cf_damage_missing(target->query->damage, "the binary is missing: %s (%s) was not found; %s", name_of(loaded),
                          goc_build_ids_text(target->query->arena, &loaded->ids), remedy);
}

static enum cf_status find_file(struct loader *loader, struct goc_loaded *loaded, bool needed)
{
    loader->current = (struct choice){ loaded };
    loader->rejected = (struct choice){ 0 };
    if (goc_search_file(&loader->target->search, loaded, (struct goc_chooser){ take_candidate, loader }))
        return accept_choice(loader, loader->current);
    if (needed && loader->force && loader->rejected.cached != NULL && !loader->rejected.fit.impossible)
        return accept_choice(loader, loader->rejected);
    if (needed)
        warn_not_found(loader, loaded);
    return CF_OK;
}

/* The user's binary is the executable, unless its ID or its name shows it to be one of the libraries. */
static struct goc_loaded *role_of(const struct goc_loaded_files *files, const struct goc_cached_file *cached)
{
    CF_EACH (loaded, &files->all)
        if (goc_build_ids_match(&(*loaded)->ids, &cached->image->ids) == GOC_MATCH_SAME)
            return *loaded;
    CF_EACH (loaded, &files->all)
        if ((*loaded)->path != NULL && strcmp(cf_base_name((*loaded)->path), cf_base_name(path_of(cached))) == 0)
            return *loaded;
    return files->executable;
}

static enum cf_status accept_given(struct loader *loader, struct goc_cached_file *cached, struct cf_error *error)
{
    struct goc_loaded_files *files = &loader->target->loaded;
    struct choice choice = { role_of(files, cached), cached };
    choice.fit = goc_fit_file(loader->target, loader->cache, cached, choice.loaded);
    if (choice.fit.match == GOC_MATCH_DIFFERENT && (!loader->force || choice.fit.impossible))
        return cf_fail(error, CF_INVALID, "%s is not the core's binary: %s; pass the binary that ran%s",
                       path_of(cached), choice.fit.reason, choice.fit.impossible ? "" : ", or --force");
    if (files->executable->end == 0)
        files->executable = choice.loaded;
    return accept_choice(loader, choice);
}

static bool has_go_library(const struct goc_loaded_files *files)
{
    CF_EACH (loaded, &files->all)
        if (*loaded != files->executable && ((*loaded)->ids.go[0] != '\0' || (*loaded)->image != NULL))
            return true;
    return false;
}

/* A library whose first page shows no Go build ID is left to the C unwinder, which opens it only if it must. */
static enum cf_status find_files(struct loader *loader)
{
    struct goc_target *target = loader->target;
    struct goc_loaded_files *files = &target->loaded;
    if (files->executable->image == NULL)
        CF_TRY(find_file(loader, files->executable, files->executable->ids.go[0] != '\0' || !has_go_library(files)));
    CF_TRY(goc_loaded_add_link_map(target->process, target->query->arena, files));
    CF_EACH (entry, &files->all) {
        struct goc_loaded *loaded = *entry;
        bool is_go = loaded->ids.go[0] != '\0';
        if (loaded == files->executable || loaded->image != NULL || (!is_go && loaded->has_header))
            continue;
        if (loader->chosen.len < CF_MAX_MODULES) {
            CF_TRY(find_file(loader, loaded, is_go));
        } else if (is_go) {
            cf_damage_missing(target->query->damage,
                              "the process has more than %d Go modules; the code of the rest stays unnamed",
                              CF_MAX_MODULES);
            break;
        }
    }
    return CF_OK;
}

/* The executable if it is Go; else a C program has loaded Go, and the first Go library chosen is its runtime. */
static const struct choice *runtime_file(const struct loader *loader)
{
    const struct goc_loaded *executable = loader->target->loaded.executable;
    const struct choice *runtime = NULL;
    CF_EACH (choice, &loader->chosen)
        if (choice->cached->binary != NULL && choice->cached->binary->build.go_version != NULL &&
            (runtime == NULL || choice->loaded == executable))
            runtime = choice;
    bool lost = executable->ids.go[0] != '\0' && runtime != NULL && runtime->loaded != executable;
    return lost ? NULL : runtime;
}

static enum cf_status add_module(struct goc_target *target, const struct choice *choice,
                                 struct goc_cached_file *debug_file)
{
    struct goc_cached_file *source = debug_file != NULL ? debug_file : choice->cached;
    CF_TRY(goc_cached_read_dwarf(source, &target->search, choice->loaded->path));
    if (source->dwarf_damaged)
        cf_damage_remark(target->query->damage,
                         "the DWARF of %s is damaged or larger than 4 GiB, so it is read as if stripped",
                         path_of(source));
    else if (source->dwarf == NULL && goc_has_debug_info(source->image) && debug_file != NULL)
        cf_damage_remark(target->query->damage, "%s has no usable debug information for Go code", path_of(source));
    choice->loaded->debug_image = debug_file != NULL ? debug_file->image : source->debug_image;
    choice->loaded->debug_sections = source->dwarf != NULL ? &source->dwarf->sections : NULL;
    CF_TRY(CF_PUSH(target->query->arena, &target->dwarf, source->dwarf));
    struct goc_module module = { .binary = choice->cached->binary, .bias = choice->fit.bias };
    return CF_PUSH(&target->program.arena, &target->program.modules, module);
}

/* Gives the file that --debug-file belongs to. */
static enum cf_status check_debug_file(struct loader *loader, const struct goc_cached_file *debug_file,
                                       struct cf_error *error, const struct choice **owner)
{
    struct goc_target *target = loader->target;
    if (!goc_has_debug_info(debug_file->image))
        return cf_fail(error, CF_INVALID,
                       "%s has no debug information; make one with objcopy --only-keep-debug from the "
                       "binary before it is stripped",
                       path_of(debug_file));
    CF_EACH (choice, &loader->chosen)
        if (goc_build_ids_match(&choice->cached->image->ids, &debug_file->image->ids) == GOC_MATCH_SAME)
            *owner = choice;
    if (*owner == NULL ||
        goc_build_ids_match(&(*owner)->cached->image->ids, &debug_file->image->ids) != GOC_MATCH_DIFFERENT)
        return CF_OK;
    const char *reason = goc_explain_ids(target->query->arena, &(*owner)->cached->image->ids, &debug_file->image->ids);
    if (reason == NULL)
        return CF_NO_MEMORY;
    if (!loader->force)
        return cf_fail(error, CF_INVALID, "%s is not this binary's debug file: %s; leave it out, or use --force",
                       path_of(debug_file), reason);
    target->forced = true;
    cf_damage_remark(target->query->damage, "--force: %s is not this binary's debug file, so values may be wrong: %s",
                     path_of(debug_file), reason);
    return CF_OK;
}

static const char *id_or_null(const char *id)
{
    return id[0] != '\0' ? id : NULL;
}

/* The IDs are the process's own where it has kept them. */
static void describe_binary(struct goc_target *target, const struct choice *choice)
{
    const struct goc_loaded *loaded = choice != NULL ? choice->loaded : target->loaded.executable;
    const struct cf_build_ids *ids = choice == NULL || loaded->has_header ? &loaded->ids : &choice->cached->image->ids;
    target->go_build_id = id_or_null(ids->go);
    target->gnu_build_id = id_or_null(ids->gnu);
    if (choice != NULL)
        target->binary_path = path_of(choice->cached);
}

/* The version and revision help to find the binary that is missing. */
static enum cf_status read_build_from_core(struct goc_target *target)
{
    const struct goc_loaded *executable = target->loaded.executable;
    enum cf_status status = goc_build_info_find(target->process->mem, executable->start, executable->end,
                                                target->query->arena, &target->core_build);
    return status == CF_NOT_FOUND ? CF_OK : status;
}

static enum cf_status add_modules(struct loader *loader, struct goc_cached_file *debug_file, struct cf_error *error)
{
    struct goc_target *target = loader->target;
    const struct choice *runtime = runtime_file(loader);
    const struct choice *shown = runtime;
    CF_EACH (choice, &loader->chosen) {
        if (runtime == NULL && choice->loaded == target->loaded.executable)
            shown = choice;
        bool is_go = choice->cached->binary_status != CF_NOT_FOUND || choice->cached->image->ids.go[0] != '\0';
        if (choice->cached->binary == NULL && (is_go || (choice == shown && !has_go_library(&target->loaded))))
            cf_damage_missing(target->query->damage, "%s", choice->cached->binary_error);
    }
    describe_binary(target, shown);

    const struct choice *debugged = shown;
    if (debug_file != NULL)
        CF_TRY(check_debug_file(loader, debug_file, error, &debugged));
    if (debug_file != NULL && debugged != NULL)
        debugged->loaded->debug_image = debug_file->image;
    if (runtime == NULL)
        return read_build_from_core(target);
    target->binary = runtime->cached->binary;
    CF_TRY(add_module(target, runtime, debugged == runtime ? debug_file : NULL));
    CF_EACH (choice, &loader->chosen)
        if (choice != runtime && choice->cached->binary != NULL)
            CF_TRY(add_module(target, choice, debugged == choice ? debug_file : NULL));
    return CF_OK;
}

enum cf_status goc_load_modules(struct goc_target *target, bool force, struct goc_binary_cache *cache,
                                struct goc_cached_file *given, struct goc_cached_file *debug_file,
                                struct cf_error *error)
{
    struct loader loader = { target, cache, force };
    if (given != NULL && given->image->has_code)
        CF_TRY(accept_given(&loader, given, error));
    else if (debug_file == NULL)
        debug_file = given;
    CF_TRY(find_files(&loader));
    CF_EACH (choice, &loader.chosen)
        CF_TRY(cf_process_back_with(target->process, choice->cached->image, choice->fit.bias));
    CF_TRY(add_modules(&loader, debug_file, error));
    if (target->binary == NULL && !target->query->damage->partial)
        cf_damage_missing(target->query->damage,
                          "no Go code was found in this process, so only its threads are reported");
    return CF_OK;
}
