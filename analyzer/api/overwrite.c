#include "analyzer/api/overwrite.h"

#include "analyzer/api/option.h"
#include "analyzer/native/search.h"
#include "corefile/base/output.h"

#include <limits.h>

static bool is_source_file(const char *real_path)
{
    const char *dot = strrchr(cf_base_name(real_path), '.');
    return dot != NULL && goc_has_word("go s S c h cc cpp cxx hpp", dot + 1);
}

static bool is_program(const char *path)
{
    struct cf_image *image = goc_open_candidate(&(struct goc_search){ 0 }, path);
    if (image == NULL)
        return false;
    cf_image_close(image);
    return true;
}

enum cf_status goc_spare_programs(const char *option, const char *path, struct cf_error *error)
{
    char real_path[PATH_MAX];
    if (path == NULL || realpath(path, real_path) == NULL)
        return CF_OK;
    const char *kind = is_source_file(real_path) ? "source code"
                       : is_program(real_path)   ? "a program or a library"
                                                 : NULL;
    if (kind == NULL)
        return CF_OK;
    return cf_fail(error, CF_USAGE, "%s is %s, and may be one of the inputs; give %s another name", path, kind, option);
}

enum cf_status goc_spare_inputs(const gocore_options *options, const struct goc_target *target, struct cf_error *error)
{
    const char *output = options->output;
    if (output == NULL || strcmp(output, "-") == 0)
        return CF_OK;
    const char *const named[] = { target != NULL ? target->core_path : NULL,
                                  target != NULL ? target->binary_path : NULL, options->target.debug_file,
                                  options->base, options->telemetry_config };
    for (size_t i = 0; i < CF_COUNT(named); i++)
        CF_TRY(cf_output_spares(output, named[i], error));
    return goc_spare_programs("-o", output, error);
}
