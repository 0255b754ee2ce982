#include "analyzer/types/open.h"

#include "analyzer/types/descriptor_source.h"
#include "analyzer/types/dwarf/source.h"
#include "analyzer/types/table_source.h"

static enum cf_status add_sources(struct goc_types *types, const struct goc_program *program, const struct cf_mem *mem,
                                  const struct cf_os *os, struct goc_dwarf *const *dwarf)
{
    for (size_t i = 0; dwarf != NULL && i < program->modules.len; i++)
        if (dwarf[i] != NULL)
            CF_TRY(goc_add_dwarf_source(types, dwarf[i], &program->modules.items[i]));
    CF_TRY(goc_add_descriptor_source(types, program, mem));
    return goc_types_have_dwarf(types) ? CF_OK : goc_add_table_source(types, program, mem, os);
}

enum cf_status goc_types_open(const struct goc_program *program, const struct cf_mem *mem, const struct cf_abi *abi,
                              struct goc_dwarf *const *dwarf, struct goc_types **out)
{
    struct goc_types *types = goc_types_new(program);
    if (types == NULL)
        return CF_NO_MEMORY;
    enum cf_status status = add_sources(types, program, mem, abi != NULL ? abi->os : NULL, dwarf);
    if (status == CF_OK)
        *out = types;
    else
        goc_types_close(types);
    return status;
}
