/* Reads the variables of one function from its DWARF entry. */
#include "analyzer/types/dwarf/pieces.h"
#include "analyzer/types/dwarf/source.h"
#include "corefile/base/limits.h"

struct reader {
    struct goc_dwarf_source *source;
    const struct goc_site *site;
    cf_addr pc; /* at link time */
    Dwarf_Die function;
    struct goc_location_lists lists;
    struct cf_arena *arena;
    struct goc_scope *scope;
};

struct position {
    size_t call;
    unsigned block;
    bool in_scope;
};

static enum cf_status find_function(struct goc_types *types, const struct goc_func *func,
                                    struct goc_dwarf_source **source, Dwarf_Die *out)
{
    *source = goc_dwarf_source_of(types, func->module);
    if (*source == NULL ||
        !goc_dwarf_find_function((*source)->dwarf, func->name, func->entry - func->module->bias, out))
        return CF_NOT_FOUND;
    return CF_OK;
}

static void open_lists(struct reader *reader)
{
    struct goc_dwarf *dwarf = reader->source->dwarf;
    Dwarf_Half version = 0;
    Dwarf_Die unit;
    if (dwarf_cu_info(reader->function.cu, &version, NULL, &unit, NULL, NULL, NULL, NULL) != 0)
        return;
    struct cf_bytes addresses = goc_debug_section(&dwarf->sections, GOC_DEBUG_ADDR);
    Dwarf_Attribute attribute;
    Dwarf_Word first = 0;
    (void)dwarf_formudata(dwarf_attr(&unit, DW_AT_addr_base, &attribute), &first);
    reader->lists = (struct goc_location_lists){
        .addresses = cf_bytes_slice(addresses, first, addresses.size - first),
        .version = version,
        .word_size = dwarf->arch->word_size,
        .big_endian = dwarf->arch->big_endian,
    };
    (void)dwarf_lowpc(&unit, &reader->lists.base);
}

static struct cf_bytes expression_of(struct reader *reader, Dwarf_Die *die, cf_addr pc, bool *fixed)
{
    Dwarf_Attribute attribute;
    Dwarf_Block block;
    Dwarf_Word offset = 0;
    if (dwarf_attr(die, DW_AT_location, &attribute) == NULL)
        return (struct cf_bytes){ 0 };
    *fixed = dwarf_formblock(&attribute, &block) == 0;
    if (*fixed)
        return (struct cf_bytes){ block.data, block.length };
    if (dwarf_formudata(&attribute, &offset) != 0)
        return (struct cf_bytes){ 0 };
    if (reader->lists.version == 0)
        open_lists(reader);
    enum goc_debug_section section = reader->lists.version >= 5 ? GOC_DEBUG_LOCLISTS : GOC_DEBUG_LOC;
    struct goc_debug_sections *sections = &reader->source->dwarf->sections;
    reader->lists.lists = goc_debug_section_to(sections, section, offset);
    if (!goc_location_list_ends(&reader->lists, offset))
        reader->lists.lists = goc_debug_section(sections, section);
    return goc_location_at(&reader->lists, offset, pc);
}

/* Inlined code, and the plain copy of a function that is also inlined, keep names and types in an abstract entry. */
static Dwarf_Die declaration_of(Dwarf_Die *die)
{
    Dwarf_Die origin;
    return goc_die_ref(die, DW_AT_abstract_origin, &origin) ? origin : *die;
}

static int dict_index_of(Dwarf_Die *declaration)
{
    Dwarf_Die type;
    if (!goc_die_ref(declaration, DW_AT_type, &type) || !dwarf_hasattr(&type, GOC_AT_DICT_INDEX))
        return -1;
    return (int)(goc_die_uint(&type, GOC_AT_DICT_INDEX) & INT16_MAX);
}

static enum goc_variable_role role_of(Dwarf_Die *declaration)
{
    if (dwarf_tag(declaration) != DW_TAG_formal_parameter)
        return GOC_ROLE_LOCAL;
    return goc_die_flag(declaration, DW_AT_variable_parameter) ? GOC_ROLE_RESULT : GOC_ROLE_ARGUMENT;
}

/* During a call, a list names the register that the call destroys. It names the slot from the return address on. */
static void find_spills(struct reader *reader, Dwarf_Die *die, struct goc_expression *now)
{
    bool fixed = false;
    struct goc_expression later;
    if (goc_decode_expression(expression_of(reader, die, reader->pc + 1, &fixed), &later) != CF_OK ||
        later.count != now->count)
        return;
    for (size_t i = 0; i < now->count; i++) {
        now->pieces[i].spilled =
            now->pieces[i].storage == GOC_IN_REGISTER && later.present[i] && later.pieces[i].storage == GOC_IN_FRAME;
        now->pieces[i].slot = later.pieces[i].where;
    }
}

/* A local that the compiler keeps in memory can have a list too, which starts where the variable is defined. */
static bool stays_in_one_slot(const struct reader *reader, Dwarf_Die *die, const struct goc_expression *now)
{
    if (now->count != 1 || now->pieces[0].size != 0 || now->pieces[0].storage != GOC_IN_FRAME)
        return false;
    struct goc_expression other;
    struct goc_location_walk walk = goc_location_begin(&reader->lists, goc_die_uint(die, DW_AT_location));
    while (goc_location_next(&walk)) {
        if (goc_decode_expression(walk.code, &other) != CF_OK || other.count != 1 ||
            other.pieces[0].storage != GOC_IN_FRAME || other.pieces[0].where != now->pieces[0].where)
            return false;
    }
    return true;
}

static enum cf_status read_variable(struct reader *reader, Dwarf_Die *die, struct position position)
{
    Dwarf_Die declaration = declaration_of(die);
    struct goc_variable variable = {
        .name = goc_die_name(&declaration),
        .type = goc_dwarf_type_at(reader->source, &declaration, DW_AT_type),
        .role = role_of(&declaration),
        .call = position.call,
        .line = (int32_t)(goc_die_uint(&declaration, DW_AT_decl_line) & INT32_MAX),
        .block = position.block,
        .dict_index = dict_index_of(&declaration),
        .in_scope = position.in_scope,
    };
    if (variable.name == NULL)
        return CF_OK;
    struct goc_expression expression;
    if (goc_decode_expression(expression_of(reader, die, reader->pc, &variable.fixed), &expression) != CF_OK)
        expression.count = 0;
    if (!variable.fixed && variable.role == GOC_ROLE_LOCAL && variable.type->size > reader->lists.word_size)
        variable.fixed = stays_in_one_slot(reader, die, &expression);
    if (expression.count > 0 && !variable.fixed)
        find_spills(reader, die, &expression);
    if (variable.name[0] == '&' && variable.type->kind == GOC_KIND_POINTER) {
        variable.name++;
        variable.type = goc_type_parts(variable.type)->elem;
        variable.boxed = true;
    } else if (expression.count > 0 && expression.dereferenced) {
        variable.boxed = variable.fixed = true;
    }
    CF_TRY(goc_assign_pieces(&variable, &expression, reader->source->dwarf->arch->word_size, reader->arena));
    variable.doubtful = variable.doubtful && reader->scope->optimized; /* only the optimizer drops parts */
    if (!variable.in_scope && variable.piece_count == 0)
        return CF_OK;
    return CF_PUSH(reader->arena, &reader->scope->variables, variable);
}

/* The line table and DWARF each record inlining; a call counts only where they agree. */
static bool enter_call(const struct reader *reader, Dwarf_Die *die, struct position *position)
{
    Dwarf_Die declaration = declaration_of(die);
    const char *name = goc_die_name(&declaration);
    for (size_t call = position->call; name != NULL && call-- > 0;) {
        const char *symbol = reader->site->locations[call].symbol;
        if (symbol != NULL && strncmp(symbol, name, strcspn(name, "[") + 1) == 0) {
            position->call = call;
            return true;
        }
    }
    return false;
}

/* An inlined copy can leave out a variable of which nothing is left. */
static enum cf_status add_omitted(struct reader *reader, Dwarf_Die *call, struct position position, size_t first)
{
    Dwarf_Die declaration = declaration_of(call);
    Dwarf_Die die;
    for (int end = dwarf_child(&declaration, &die); end == 0; end = dwarf_siblingof(&die, &die)) {
        const char *name = goc_die_name(&die);
        size_t i = first;
        while (i < reader->scope->variables.len && name != NULL &&
               reader->scope->variables.items[i].name != name + (*name == '&'))
            i++;
        if (i == reader->scope->variables.len && dwarf_tag(&die) == DW_TAG_formal_parameter)
            CF_TRY(read_variable(reader, &die, position));
    }
    return CF_OK;
}

static enum cf_status read_children(struct reader *reader, Dwarf_Die *parent, struct position position)
{
    if (position.block > CF_MAX_NESTING)
        return CF_OK;
    Dwarf_Die die;
    for (int end = dwarf_child(parent, &die); end == 0; end = dwarf_siblingof(&die, &die)) {
        int tag = dwarf_tag(&die);
        if (tag == DW_TAG_variable || tag == DW_TAG_formal_parameter) {
            CF_TRY(read_variable(reader, &die, position));
        } else if (tag == DW_TAG_lexical_block || tag == DW_TAG_inlined_subroutine) {
            struct position inner = { position.call, position.block + 1, position.in_scope };
            inner.in_scope = inner.in_scope && goc_dwarf_covers(reader->source->dwarf, &die, reader->pc) &&
                             (tag == DW_TAG_lexical_block || enter_call(reader, &die, &inner));
            size_t first = reader->scope->variables.len;
            CF_TRY(read_children(reader, &die, inner));
            if (inner.in_scope && tag == DW_TAG_inlined_subroutine)
                CF_TRY(add_omitted(reader, &die, inner, first));
        }
    }
    return CF_OK;
}

static bool is_optimized(Dwarf_Die *function)
{
    Dwarf_Die unit;
    Dwarf_Attribute attribute;
    const char *producer =
        dwarf_formstring(dwarf_attr(dwarf_diecu(function, &unit, NULL, NULL), DW_AT_producer, &attribute));
    return producer == NULL || strstr(producer, " -N") == NULL;
}

enum cf_status goc_read_scope(struct goc_types *types, const struct goc_site *site, struct cf_arena *arena,
                              struct goc_scope *out)
{
    struct reader reader = { .site = site, .arena = arena, .scope = out };
    CF_TRY(find_function(types, &site->func, &reader.source, &reader.function));
    out->optimized = is_optimized(&reader.function);
    reader.pc = site->pc - site->func.module->bias;
    return read_children(&reader, &reader.function, (struct position){ .call = site->depth - 1, .in_scope = true });
}

enum cf_status goc_read_closure(struct goc_types *types, const struct goc_func *func, struct cf_arena *arena,
                                struct goc_type *out)
{
    struct goc_dwarf_source *source = NULL;
    Dwarf_Die function;
    CF_TRY(find_function(types, func, &source, &function));
    CF_VEC(struct goc_field) fields = { 0 };
    uint64_t size = 0;
    Dwarf_Die die;
    for (int end = dwarf_child(&function, &die); end == 0; end = dwarf_siblingof(&die, &die)) {
        Dwarf_Die declaration = declaration_of(&die);
        struct goc_field field = { goc_die_name(&declaration), goc_die_uint(&die, GOC_AT_CLOSURE_OFFSET) };
        if (field.name == NULL || field.offset == 0)
            continue;
        field.type = goc_dwarf_type_at(source, &declaration, DW_AT_type);
        if (!cf_fits(field.offset, field.type->size, UINT32_MAX))
            continue;
        size = CF_MAX(size, field.offset + field.type->size);
        CF_TRY(CF_PUSH(arena, &fields, field));
    }
    *out = (struct goc_type){
        .name = func->name,
        .kind = GOC_KIND_STRUCT,
        .source = GOC_SOURCE_DWARF,
        .size = size,
        .parts = { .fields = fields.items, .field_count = fields.len },
    };
    return CF_OK;
}
