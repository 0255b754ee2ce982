#include "analyzer/binary/func.h"

#include "corefile/base/cursor.h"

enum {
    U32 = 4
};

/* All ones if the item is outside. */
static uint32_t u32_item(const struct goc_pclntab *table, struct cf_bytes items, uint64_t index)
{
    if (index >= items.size / U32)
        return UINT32_MAX;
    return (uint32_t)cf_decode_uint(items.data + index * U32, U32, table->big_endian);
}

static cf_addr entry_address(const struct goc_module *module, size_t index)
{
    const struct goc_pclntab *table = &module->binary->pclntab;
    uint32_t offset = u32_item(table, table->funcs, index * 2);
    for (size_t i = module->text_parts.len; i-- > 0;)
        if (offset >= module->text_parts.items[i].offset)
            return module->text_parts.items[i].address + (offset - module->text_parts.items[i].offset);
    return module->text.start + offset;
}

bool goc_func_by_index(const struct goc_module *module, size_t index, struct goc_func *out)
{
    const struct goc_pclntab *table = &module->binary->pclntab;
    if (index >= table->func_count)
        return false;
    struct goc_func func = { .module = module,
                             .entry = entry_address(module, index),
                             .end = entry_address(module, index + 1) };
    struct cf_cursor cursor =
        cf_cursor_at(table->funcs, u32_item(table, table->funcs, index * 2 + 1), table->big_endian);
    cf_cursor_take(&cursor, U32); /* the entry offset again */
    func.name = cf_bytes_string(table->names, cf_cursor_uint(&cursor, U32));
    func.args_size = (int32_t)cf_cursor_int(&cursor, U32);
    func.defer_return = (uint32_t)cf_cursor_uint(&cursor, U32);
    func.sp_table = (uint32_t)cf_cursor_uint(&cursor, U32);
    func.file_table = (uint32_t)cf_cursor_uint(&cursor, U32);
    func.line_table = (uint32_t)cf_cursor_uint(&cursor, U32);
    uint64_t pcdata_count = cf_cursor_uint(&cursor, U32);
    func.unit = (uint32_t)cf_cursor_uint(&cursor, U32);
    if (table->format->has_start_line)
        func.start_line = (int32_t)cf_cursor_int(&cursor, U32);
    func.id = (uint8_t)cf_cursor_uint(&cursor, 1);
    func.flags = (uint8_t)cf_cursor_uint(&cursor, 1);
    cf_cursor_take(&cursor, 1);
    uint64_t funcdata_count = cf_cursor_uint(&cursor, 1);
    func.pcdata = cf_cursor_take(&cursor, pcdata_count * U32);
    func.funcdata = cf_cursor_take(&cursor, funcdata_count * U32);
    if (cursor.failed || func.name == NULL || func.end < func.entry)
        return false;
    *out = func;
    return true;
}

bool goc_module_func_at(const struct goc_module *module, cf_addr pc, struct goc_func *out)
{
    size_t low = 0;
    for (size_t high = module->binary->pclntab.func_count; high - low > 1;) {
        size_t middle = low + (high - low) / 2;
        *(entry_address(module, middle) <= pc ? &low : &high) = middle;
    }
    /* C objects that Go's own linker took in have a record, but no tables. */
    return goc_func_by_index(module, low, out) && pc >= out->entry && pc < out->end && out->sp_table != 0;
}

struct cf_bytes goc_func_name_start(const struct goc_module *module, size_t index)
{
    const struct goc_pclntab *table = &module->binary->pclntab;
    uint32_t record = u32_item(table, table->funcs, index * 2 + 1);
    uint32_t offset = u32_item(table, table->funcs, record / U32 + 1);
    return cf_bytes_slice(table->names, offset, table->names.size - offset);
}

/* A table is a run of pairs: a zigzag change of the value, then for how many instructions it holds. */
static int32_t value_at(const struct goc_func *func, uint32_t offset, cf_addr target)
{
    const struct goc_pclntab *table = &func->module->binary->pclntab;
    if (offset == 0 || target < func->entry)
        return -1;
    struct cf_cursor cursor = cf_cursor_at(table->pc_tables, offset, false);
    uint32_t value = UINT32_MAX;
    for (cf_addr pc = func->entry; pc < func->end;) {
        uint32_t change = (uint32_t)cf_cursor_uleb(&cursor);
        if (change == 0 && pc != func->entry)
            break;
        value += -(change & 1) ^ (change >> 1);
        uint64_t length = (uint32_t)cf_cursor_uleb(&cursor);
        if (cursor.failed || (length == 0 && change == 0))
            break;
        pc += length * table->pc_quantum;
        if (target < pc)
            return (int32_t)value;
    }
    return -1;
}

int32_t goc_func_sp_delta(const struct goc_func *func, cf_addr pc)
{
    return value_at(func, func->sp_table, pc);
}

int32_t goc_func_pcdata(const struct goc_func *func, enum goc_pcdata table, cf_addr pc)
{
    return value_at(func, u32_item(&func->module->binary->pclntab, func->pcdata, table), pc);
}

struct cf_bytes goc_func_funcdata(const struct goc_func *func, enum goc_funcdata index)
{
    const struct goc_module *module = func->module;
    uint32_t offset = u32_item(&module->binary->pclntab, func->funcdata, index);
    if (offset == UINT32_MAX)
        return (struct cf_bytes){ 0 };
    return cf_image_bytes_at(module->binary->image, module->func_data - module->bias + offset);
}

void goc_func_position(const struct goc_func *func, cf_addr pc, struct goc_location *out)
{
    const struct goc_pclntab *table = &func->module->binary->pclntab;
    int32_t file = value_at(func, func->file_table, pc);
    int32_t line = value_at(func, func->line_table, pc);
    if (file < 0 || line < 0)
        return;
    out->file = cf_bytes_string(table->files, u32_item(table, table->units, (uint64_t)func->unit + (uint32_t)file));
    out->line = line;
}

bool goc_func_inlined_call(const struct goc_func *func, cf_addr pc, struct goc_inlined_call *out)
{
    const struct goc_pclntab *table = &func->module->binary->pclntab;
    const struct goc_pclntab_format *format = table->format;
    int32_t index = goc_func_pcdata(func, GOC_PCDATA_INLINE_TREE, pc);
    if (index < 0)
        return false;
    struct cf_bytes tree = goc_func_funcdata(func, GOC_FUNCDATA_INLINE_TREE);
    struct cf_bytes entry = cf_bytes_slice(tree, (uint64_t)index * format->inline_size, format->inline_size);
    if (entry.data == NULL)
        return false;
    *out = (struct goc_inlined_call){
        .name = cf_bytes_string(table->names, u32_item(table, entry, format->inline_name / U32)),
        .parent_pc = func->entry + u32_item(table, entry, format->inline_parent_pc / U32),
        .start_line = format->has_start_line ? (int32_t)u32_item(table, entry, format->inline_start_line / U32) : 0,
        .id = entry.data[format->inline_id],
    };
    return out->name != NULL;
}
