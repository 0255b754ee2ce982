/* What one instruction does to the registers and frame slots. */
#include "analyzer/dataflow/flow.h"
#include "analyzer/dataflow/terms.h"
#include "analyzer/runtime/access/cpu.h"

struct goc_symbol goc_cursor_unknown(const struct goc_cursor *cursor)
{
    return symbol_of(TERM_RESULT, cursor->at, MAX_PLACES - 1);
}

/* 0 if there is no such slot. */
static size_t place_at(const struct goc_code *code, struct goc_symbol address)
{
    if (address.term != GOC_TERM_FRAME)
        return 0;
    size_t slot = slot_from(code, address.offset);
    return slot < code->slots.len && code->slots.items[slot] == address.offset ? CF_REG_COUNT + slot : 0;
}

struct goc_symbol goc_cursor_register(const struct goc_cursor *cursor, int reg)
{
    if (reg == CF_NO_REG)
        return (struct goc_symbol){ GOC_TERM_ZERO, 0 };
    if (reg == cursor->code->rt->arch->sp_reg)
        return (struct goc_symbol){ GOC_TERM_FRAME, cursor->code->sp[cursor->at] };
    return cursor->values[reg];
}

/* What is derived twice in the same way gets the same term. */
static struct goc_symbol derive(const struct goc_cursor *cursor, struct derivation how)
{
    struct goc_code *code = cursor->code;
    uint64_t key = cf_hash_mix(cf_hash_mix(0, how.base.term), (uint64_t)how.base.offset);
    key = cf_hash_mix(key, (uint64_t)how.index << 8 | how.scale);
    const uint32_t *known = cf_map_get(&code->derived_terms, key);
    uint32_t index = known != NULL ? *known : (uint32_t)code->derived.len;
    if (known == NULL) {
        known = cf_arena_copy(code->arena, &index, sizeof index);
        if (known == NULL || CF_PUSH(code->arena, &code->derived, how) != CF_OK ||
            cf_map_put(code->arena, &code->derived_terms, key, known) != CF_OK)
            return goc_cursor_unknown(cursor);
    }
    return symbol_of(how.scale != 0 ? TERM_SUM : TERM_LOAD, 0, index);
}

/* Large constants lie within the function, and floating-point ones among the read-only data. */
static bool is_constant(const struct goc_code *code, cf_addr addr)
{
    const struct cf_region *region = code->exact ? cf_mem_region(code->rt->mem, addr) : NULL;
    return (addr >= code->blocks.func.entry && addr < code->blocks.func.end) || (region != NULL && !region->writable);
}

struct goc_symbol goc_cursor_load(const struct goc_cursor *cursor, struct goc_symbol address)
{
    struct goc_code *code = cursor->code;
    size_t place = place_at(code, address);
    if (place != 0)
        return cursor->values[place];

    uint64_t literal;
    cf_addr at = (cf_addr)address.offset;
    if (address.term == GOC_TERM_ZERO && is_constant(code, at) && cf_mem_word(code->rt->mem, at, &literal) == CF_OK)
        return (struct goc_symbol){ GOC_TERM_ZERO, (int64_t)literal };
    return code->exact ? goc_cursor_unknown(cursor) : derive(cursor, (struct derivation){ address });
}

/* The result of an instruction that reaches an array's element. Arrays in the frame change, and are not followed. */
static bool follow_element(const struct goc_cursor *cursor, const struct goc_insn *insn, struct goc_symbol base,
                           struct goc_symbol *out)
{
    bool adds = insn->effect == GOC_EFFECT_ADD_LOADED;
    if (cursor->code->exact || (!adds && insn->scale == 0))
        return false;
    base = adds ? goc_cursor_load(cursor, base) : base;
    struct goc_symbol index = goc_cursor_register(cursor, adds ? insn->reg : insn->index_reg);
    uint8_t scale = adds ? 1 : insn->scale;
    if (base.term == GOC_TERM_FRAME || index.term == GOC_TERM_FRAME)
        return false;
    struct derivation sum = { { base.term }, index.term, scale };
    if (scale == 1)
        sum = (struct derivation){ { CF_MAX(base.term, index.term) }, CF_MIN(base.term, index.term), scale };
    *out = goc_symbol_plus(sum.index == GOC_TERM_ZERO ? sum.base : derive(cursor, sum),
                           (int64_t)((uint64_t)base.offset + (uint64_t)index.offset * scale));
    if (insn->effect == GOC_EFFECT_LOAD_INDEXED)
        *out = goc_cursor_load(cursor, *out);
    return true;
}

static void forget_slots(struct goc_cursor *cursor, int64_t offset, int64_t size)
{
    const struct goc_code *code = cursor->code;
    if (offset < INT32_MIN || offset > INT32_MAX)
        return;
    for (size_t slot = slot_from(code, offset - code->rt->arch->word_size + 1);
         slot < code->slots.len && code->slots.items[slot] < offset + size; slot++)
        cursor->values[CF_REG_COUNT + slot] = symbol_of(TERM_RESULT, cursor->at, CF_REG_COUNT + slot);
}

static void store(struct goc_cursor *cursor, const struct goc_insn *insn, struct goc_symbol address)
{
    int64_t word = cursor->code->rt->arch->word_size;
    if (address.term != GOC_TERM_FRAME)
        return;
    forget_slots(cursor, address.offset, insn->width * (insn->reg2 != CF_NO_REG ? 2 : 1));
    if (insn->effect != GOC_EFFECT_STORE || insn->width != word)
        return;
    size_t first = place_at(cursor->code, address);
    size_t second = insn->reg2 != CF_NO_REG ? place_at(cursor->code, goc_symbol_plus(address, word)) : 0;
    struct goc_symbol value = goc_symbol_plus(goc_cursor_register(cursor, insn->reg), insn->constant);
    /* A local is cleared before a callee, such as a channel receive, fills it in. */
    bool clears = goc_symbols_equal(value, (struct goc_symbol){ GOC_TERM_ZERO, 0 }) &&
                  address.offset >= cursor->code->sp[cursor->at] + cursor->code->outgoing;
    if (first != 0 && !clears)
        cursor->values[first] = value;
    if (second != 0)
        cursor->values[second] = goc_cursor_register(cursor, insn->reg2);
}

void goc_cursor_step(struct goc_cursor *cursor)
{
    const struct goc_code *code = cursor->code;
    const struct goc_insn *insn = &code->blocks.insns.all.items[cursor->at];
    int64_t word = code->rt->arch->word_size;
    struct goc_symbol results[2] = { goc_symbol_plus(goc_cursor_register(cursor, insn->base), insn->offset) };
    bool loads = insn->effect == GOC_EFFECT_LOAD && insn->width == word;
    if (insn->flow == GOC_FLOW_CALL || (insn->writes_memory && (insn->indexed || results[0].term != GOC_TERM_FRAME)))
        CF_EACH (part, &code->address_taken.parts)
            forget_slots(cursor, part->start, part->size);
    if (insn->writes_memory && !insn->indexed)
        store(cursor, insn, results[0]);
    if (loads && insn->reg2 != CF_NO_REG)
        results[1] = goc_cursor_load(cursor, goc_symbol_plus(results[0], word));
    if (loads)
        results[0] = goc_cursor_load(cursor, results[0]);
    bool indexes = follow_element(cursor, insn, results[0], &results[0]);

    uint64_t written = insn->written;
    if (insn->flow == GOC_FLOW_CALL && !goc_keeps_registers(code->blocks.callees[cursor->at].name)) {
        written = UINT64_MAX;
        forget_slots(cursor, code->sp[cursor->at], code->outgoing);
    }
    for (int reg = 0; insn->flow == GOC_FLOW_CALL && written != UINT64_MAX && reg < CF_REG_COUNT; reg++)
        written |= (uint64_t)(code->rt->arch->reg_names[reg] == NULL) << reg; /* only general registers are kept */
    for (written &= ((uint64_t)1 << CF_REG_COUNT) - 1; written != 0; written &= written - 1) {
        size_t reg = (size_t)__builtin_ctzll(written);
        cursor->values[reg] = symbol_of(TERM_RESULT, cursor->at, reg);
    }
    if (loads || indexes || insn->effect == GOC_EFFECT_SET)
        cursor->values[insn->reg] = results[0];
    if (loads && insn->reg2 != CF_NO_REG)
        cursor->values[insn->reg2] = code->exact && results[1].term == results[0].term
                                         ? symbol_of(TERM_RESULT, cursor->at, (size_t)insn->reg2)
                                         : results[1];
    cursor->at++;
}

struct goc_cursor *goc_code_seek(struct goc_code *code, uint32_t block, uint32_t insn)
{
    struct goc_cursor *cursor = &code->cursor;
    memcpy(cursor->values, code->starts + block * code->places, code->places * sizeof *cursor->values);
    for (cursor->at = code->blocks.all.items[block].first; cursor->at < insn;)
        goc_cursor_step(cursor);
    return cursor;
}

struct goc_symbol goc_cursor_pass(const struct goc_cursor *cursor, const struct goc_recipe *recipe)
{
    const struct goc_code *code = cursor->code;
    struct goc_symbol value = goc_cursor_register(cursor, recipe->start == GOC_FROM_REGISTER ? recipe->reg : CF_NO_REG);
    if (recipe->start == GOC_FROM_FRAME) {
        bool reuses_frame = code->blocks.insns.all.items[cursor->at].flow == GOC_FLOW_JUMP;
        value = (struct goc_symbol){ GOC_TERM_FRAME, reuses_frame ? 0 : code->sp[cursor->at] };
    }
    for (size_t i = 0; i < recipe->loads; i++)
        value = goc_cursor_load(cursor, goc_symbol_plus(value, recipe->offsets[i]));
    return goc_symbol_plus(value, recipe->offsets[recipe->loads]);
}

struct goc_symbol goc_code_argument(struct goc_code *code, const struct goc_recipe *argument)
{
    const struct goc_cursor *entry = goc_code_seek(code, 0, 0);
    return argument->start == GOC_FROM_REGISTER
               ? goc_cursor_register(entry, argument->reg)
               : goc_cursor_load(entry, (struct goc_symbol){ GOC_TERM_FRAME, argument->offsets[0] });
}
