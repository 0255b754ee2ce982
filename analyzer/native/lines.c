#include "analyzer/native/lines.h"

#include "corefile/base/limits.h"

#include <dwarf.h>

struct calls {
    Dwarf_Die dies[CF_MAX_NESTING]; /* outermost first */
    size_t len;
};

static bool find_calls(Dwarf_Die *parent, cf_addr pc, int depth, struct calls *calls)
{
    Dwarf_Die die;
    if (depth == CF_MAX_NESTING || dwarf_child(parent, &die) != 0)
        return false;
    do {
        int tag = dwarf_tag(&die);
        bool is_call = tag == DW_TAG_subprogram || tag == DW_TAG_inlined_subroutine;
        if (tag == DW_TAG_namespace && find_calls(&die, pc, depth + 1, calls))
            return true;
        if ((is_call || tag == DW_TAG_lexical_block) && dwarf_haspc(&die, pc) > 0) {
            if (is_call)
                calls->dies[calls->len++] = die;
            find_calls(&die, pc, depth + 1, calls);
            return true;
        }
    } while (dwarf_siblingof(&die, &die) == 0);
    return false;
}

static const char *string_of(Dwarf_Die *die, unsigned name)
{
    Dwarf_Attribute attribute;
    return dwarf_formstring(dwarf_attr_integrate(die, name, &attribute));
}

static Dwarf_Word number_of(Dwarf_Die *die, unsigned name)
{
    Dwarf_Attribute attribute;
    Dwarf_Word value;
    return dwarf_formudata(dwarf_attr(die, name, &attribute), &value) == 0 ? value : 0;
}

/* C++ needs its mangled name, which holds the class. In C a linkage name is only an internal alias. */
static const char *function_name(Dwarf_Die *die)
{
    const char *linkage = string_of(die, DW_AT_linkage_name);
    return linkage != NULL && cf_has_prefix(linkage, "_Z") ? linkage : string_of(die, DW_AT_name);
}

static const char *full_path(struct cf_arena *arena, Dwarf_Die *unit, const char *file)
{
    const char *directory = string_of(unit, DW_AT_comp_dir);
    if (file == NULL || file[0] == '/' || directory == NULL || directory[0] != '/')
        return file;
    return cf_arena_printf(arena, "%s/%s", directory, file);
}

size_t goc_object_locations(struct goc_native *native, struct goc_object *object, cf_addr pc, struct goc_location *out)
{
    Dwarf_Die unit;
    if (!goc_object_unit_at(native, object, pc, &unit))
        return 0;
    struct calls calls = { .len = 0 };
    find_calls(&unit, pc - object->bias, 0, &calls);

    Dwarf_Files *files = NULL;
    if (dwarf_getsrcfiles(&unit, &files, NULL) != 0)
        files = NULL;
    Dwarf_Line *row = dwarf_getsrc_die(&unit, pc - object->bias);
    const char *file = dwarf_linesrc(row, NULL, NULL);
    int line = 0;
    dwarf_lineno(row, &line);

    size_t count = CF_MAX(calls.len, (size_t)1);
    for (size_t i = 0; i < count; i++) {
        out[i] = (struct goc_location){ .file = full_path(&native->arena, &unit, file), .line = line };
        if (calls.len == 0)
            break;
        Dwarf_Die *call = &calls.dies[calls.len - 1 - i];
        out[i].symbol = function_name(call);
        file = dwarf_filesrc(files, number_of(call, DW_AT_call_file), NULL, NULL);
        line = (int)number_of(call, DW_AT_call_line);
    }
    return count;
}
