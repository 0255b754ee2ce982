#include "analyzer/runtime/access/open.h"

#include "analyzer/runtime/access/cpu.h"
#include "analyzer/runtime/access/locate.h"
#include "analyzer/runtime/access/modules.h"

static enum cf_status read_program(struct goc_runtime *rt, struct cf_error *error)
{
    struct goc_program *program = rt->program;
    const struct goc_binary *binary = program->modules.items[0].binary;
    if (rt->cpu == NULL)
        return cf_fail(error, CF_UNSUPPORTED, "gocore reads only the threads and registers of %s cores",
                       rt->arch->name);
    if (goc_release_of(&binary->build, &rt->release) != CF_OK)
        return cf_fail(error, CF_UNSUPPORTED, "gocore reads Go 1.%d and later", GOC_OLDEST_MINOR);

    int64_t wrapper_id;
    bool known = goc_constant(rt, "internal/abi.FuncIDWrapper|runtime.funcID_wrapper", &wrapper_id) == CF_OK;
    program->wrapper_id = known ? (int)wrapper_id : -1;
    program->generic_methods = rt->release.generic_methods;

    CF_EACH (module, &program->modules) {
        enum cf_status status = goc_module_read(rt, module);
        const char *path = module->binary->image->file->path;
        if (status != CF_OK && module == program->modules.items)
            return cf_fail(error, status,
                           "cannot find the Go runtime's module data in %s (%s), so its goroutines are unknown", path,
                           binary->build.go_version);
        if (status != CF_OK)
            cf_damage_missing(rt->query->damage, "cannot find the module data of %s, so its functions are unknown",
                              path);
    }
    goc_remark_on_stripping(rt);
    return CF_OK;
}

enum cf_status goc_runtime_open(const struct cf_process *process, struct goc_program *program,
                                struct goc_native *native, struct goc_types *types, struct goc_query *query,
                                struct cf_error *error, struct goc_runtime **out)
{
    struct goc_func func;
    if (!goc_func_named(program, "runtime.gopark", &func) && goc_func_named(program, "main.main", &func))
        return cf_fail(error, CF_UNSUPPORTED,
                       "it is in a shared library, and -linkshared is not supported; build without it, or give "
                       "gocore the text of the traceback");
    struct goc_runtime *rt = malloc(sizeof *rt);
    if (rt == NULL)
        return cf_fail(error, CF_NO_MEMORY, "out of memory");
    *rt = (struct goc_runtime){
        .process = process,
        .mem = process->mem,
        .arch = process->abi->arch,
        .cpu = goc_cpu_of(process->abi->arch),
        .program = program,
        .native = native,
        .types = types,
        .query = query,
    };
    enum cf_status status = read_program(rt, error);
    if (status == CF_OK)
        *out = rt;
    else
        goc_runtime_close(rt);
    return status;
}

void goc_runtime_close(struct goc_runtime *rt)
{
    free(rt);
}
