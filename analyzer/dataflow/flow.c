#include "analyzer/dataflow/flow.h"

#include "analyzer/dataflow/address_taken.h"
#include "analyzer/runtime/access/cpu.h"

/* A place is a register or, from CF_REG_COUNT on, a frame slot. */
enum {
    PLACE_BITS = 9,
    MAX_PLACES = 1 << PLACE_BITS,
    MAX_VALUES = 1 << 21, /* blocks times places */
    MAX_PASSES = 24,
    OPTIMISTIC_PASSES = 8, /* after these a merge is final, since nested loops may otherwise never converge */
};

/* A term's upper bits give its kind. The lower ones index `derived`, or number an instruction or block and a place. */
enum term_kind {
    TERM_FIXED,
    TERM_LOAD,
    TERM_SUM,    /* of a base and a scaled index */
    TERM_ENTRY,  /* what a place held on entry */
    TERM_RESULT, /* what an instruction left in it */
    TERM_MERGE,  /* what it holds where paths with different values meet */
    TERM_KIND_SHIFT = 28
};

/* A load from `base`, or the sum of `base` and `scale` times the term `index`. */
struct derivation {
    struct goc_symbol base;
    uint32_t index;
    uint8_t scale;
};

struct goc_code {
    struct goc_runtime *rt;
    struct cf_arena *arena;
    struct goc_blocks blocks;
    int64_t *sp;           /* before each instruction, relative to the cfa */
    CF_VEC(int64_t) slots; /* relative to the cfa, sorted */
    size_t places;
    bool exact;
    struct goc_address_taken address_taken; /* if `exact` */
    int64_t outgoing;                       /* bytes at the bottom of the frame that callees may overwrite */
    struct goc_symbol *starts;              /* `places` values per block */
    struct goc_symbol *ends;
    bool *visited;
    CF_VEC(struct derivation) derived;
    struct cf_map derived_terms;
    struct goc_cursor cursor;
};

static struct goc_symbol symbol_of(enum term_kind kind, uint32_t number, size_t place)
{
    return (struct goc_symbol){ (uint32_t)kind << TERM_KIND_SHIFT | number << PLACE_BITS | (uint32_t)place, 0 };
}

static enum term_kind kind_of(struct goc_symbol symbol)
{
    return (enum term_kind)(symbol.term >> TERM_KIND_SHIFT);
}

static uint32_t index_of(struct goc_symbol symbol)
{
    return symbol.term & ((1U << TERM_KIND_SHIFT) - 1);
}

struct goc_symbol goc_cursor_unknown(const struct goc_cursor *cursor)
{
    return symbol_of(TERM_RESULT, cursor->at, MAX_PLACES - 1);
}

static int compare_offsets(const void *a, const void *b)
{
    return CF_ORDER(*(const int64_t *)a, *(const int64_t *)b);
}

/* The first slot at or above `offset`. */
static size_t slot_from(const struct goc_code *code, int64_t offset)
{
    size_t low = 0;
    for (size_t high = code->slots.len; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (code->slots.items[middle] < offset)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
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

/* The words of the frame that the code loads or stores through the stack pointer. */
static enum cf_status find_slots(struct goc_code *code)
{
    const struct cf_arch *arch = code->rt->arch;
    code->sp = CF_NEW(code->arena, int64_t, code->blocks.insns.all.len + 1);
    if (code->sp == NULL)
        return CF_NO_MEMORY;
    for (size_t i = 0; i < code->blocks.insns.all.len; i++) {
        const struct goc_insn *insn = &code->blocks.insns.all.items[i];
        bool same = i > 0 && insn[-1].flow == GOC_FLOW_NEXT && (insn[-1].written >> arch->sp_reg & 1) == 0;
        int64_t pushed = arch->lr_reg == CF_NO_REG ? arch->word_size : 0;
        code->sp[i] = same ? code->sp[i - 1] : -pushed - goc_func_sp_delta(&code->blocks.func, insn->address);
        if (insn->flow == GOC_FLOW_CALL && code->blocks.callees[i].name != NULL)
            code->outgoing = CF_MAX(code->outgoing, code->blocks.callees[i].args_size);
        bool moves = insn->effect == GOC_EFFECT_LOAD || insn->effect == GOC_EFFECT_STORE;
        if (!moves || insn->base != arch->sp_reg || insn->width != arch->word_size)
            continue;
        CF_TRY(CF_PUSH(code->arena, &code->slots, code->sp[i] + insn->offset));
        if (insn->reg2 != CF_NO_REG)
            CF_TRY(CF_PUSH(code->arena, &code->slots, code->sp[i] + insn->offset + arch->word_size));
    }
    code->outgoing += code->rt->cpu->min_frame_size;

    CF_SORT(&code->slots, compare_offsets);
    size_t kept = 0;
    CF_EACH (slot, &code->slots)
        if (kept == 0 || code->slots.items[kept - 1] != *slot)
            code->slots.items[kept++] = *slot;
    code->slots.len = kept;
    code->places = CF_REG_COUNT + kept;
    return code->places < MAX_PLACES ? CF_OK : CF_LIMIT;
}

/* Gives whether the state at the block's start changed. A loop that leaves a value as it is needs no merge for it. */
static bool merge_into(struct goc_code *code, uint32_t index, bool keep_merges)
{
    const struct goc_block *block = &code->blocks.all.items[index];
    bool changed = !code->visited[index];
    for (size_t place = 0; place < code->places; place++) {
        struct goc_symbol merged = symbol_of(TERM_MERGE, index, place);
        struct goc_symbol value = index == 0 ? symbol_of(TERM_ENTRY, 0, place) : merged;
        bool found = index == 0;
        CF_EACH (from, &block->previous) {
            struct goc_symbol incoming = code->ends[*from * code->places + place];
            if (!code->visited[*from] || goc_symbols_equal(incoming, merged))
                continue;
            value = !found || goc_symbols_equal(value, incoming) ? incoming : merged;
            found = true;
        }
        struct goc_symbol *start = &code->starts[index * code->places + place];
        if (keep_merges && goc_symbols_equal(*start, merged))
            continue;
        changed |= !goc_symbols_equal(*start, value);
        *start = value;
    }
    return changed;
}

static enum cf_status find_fixed_point(struct goc_code *code)
{
    for (int pass = 0; pass < MAX_PASSES; pass++) {
        bool changed = false;
        CF_EACH (index, &code->blocks.order) {
            if (!merge_into(code, *index, pass >= OPTIMISTIC_PASSES))
                continue;
            const struct goc_cursor *cursor = goc_code_seek(code, *index, code->blocks.all.items[*index].end);
            memcpy(code->ends + *index * code->places, cursor->values, code->places * sizeof *cursor->values);
            code->visited[*index] = changed = true;
        }
        if (!changed)
            return CF_OK;
    }
    return CF_LIMIT;
}

enum cf_status goc_code_follow(struct goc_runtime *rt, struct goc_disasm *disasm, const struct goc_func *func,
                               bool exact, struct cf_arena *arena, struct goc_code **out)
{
    struct goc_code *code = CF_NEW(arena, struct goc_code, 1);
    if (code == NULL)
        return CF_NO_MEMORY;
    code->rt = rt;
    code->arena = arena;
    CF_TRY(goc_blocks_of(rt, disasm, func, arena, &code->blocks));
    CF_TRY(find_slots(code));
    code->exact = exact;
    if (exact)
        CF_TRY(goc_find_address_taken(rt, &code->blocks, code->sp, arena, &code->address_taken));
    size_t count = code->blocks.all.len * code->places;
    if (count > MAX_VALUES)
        return CF_LIMIT;
    code->starts = CF_NEW(arena, struct goc_symbol, count);
    code->ends = CF_NEW(arena, struct goc_symbol, count);
    code->visited = CF_NEW(arena, bool, code->blocks.all.len);
    code->cursor = (struct goc_cursor){ .code = code, .values = CF_NEW(arena, struct goc_symbol, code->places) };
    if (code->starts == NULL || code->ends == NULL || code->visited == NULL || code->cursor.values == NULL)
        return CF_NO_MEMORY;
    enum cf_status status = find_fixed_point(code);
    cf_arena_release(arena, code->ends, count * sizeof *code->ends);
    CF_TRY(status);
    *out = code;
    return CF_OK;
}

const struct goc_blocks *goc_code_blocks(const struct goc_code *code)
{
    return &code->blocks;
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

/* The recipe for what `place` holds, plus `offset`. */
static struct goc_recipe recipe_at(const struct goc_code *code, size_t place, int64_t offset)
{
    if (place < CF_REG_COUNT)
        return (struct goc_recipe){ .start = GOC_FROM_REGISTER, .reg = (int8_t)place, .offsets = { offset } };
    return (struct goc_recipe){ GOC_FROM_FRAME, .loads = 1,
                                .offsets = { code->slots.items[place - CF_REG_COUNT], offset } };
}

static bool find_recipe(const struct goc_code *code, const struct goc_symbol *values, size_t first,
                        struct goc_symbol symbol, unsigned loads_left, struct goc_recipe *out);

/* The index must be in a slot. Where nothing is scaled, either term can be the index. */
static bool find_sum_recipe(const struct goc_code *code, const struct goc_symbol *values, size_t first,
                            struct goc_symbol symbol, unsigned loads_left, struct goc_recipe *out)
{
    const struct derivation *sum = &code->derived.items[index_of(symbol)];
    for (size_t place = CF_MAX(first, CF_REG_COUNT); values != NULL && place < code->places; place++) {
        bool swapped = sum->scale == 1 && values[place].term == sum->base.term;
        if (!swapped && values[place].term != sum->index)
            continue;
        struct goc_symbol base = { swapped ? sum->index : sum->base.term,
                                   (int64_t)((uint64_t)symbol.offset - (uint64_t)values[place].offset * sum->scale) };
        if (!find_recipe(code, values, first, base, loads_left - 1, out) || out->index.scale != 0)
            return false;
        out->index.scale = sum->scale;
        out->index.step = out->loads;
        out->index.slot = code->slots.items[place - CF_REG_COUNT];
        return true;
    }
    return false;
}

/* `values` are those of all places, of which the ones from `first` on may be used; NULL stands for the entry. */
static bool find_recipe(const struct goc_code *code, const struct goc_symbol *values, size_t first,
                        struct goc_symbol symbol, unsigned loads_left, struct goc_recipe *out)
{
    if (kind_of(symbol) == TERM_FIXED) {
        *out = (struct goc_recipe){ symbol.term == GOC_TERM_FRAME ? GOC_FROM_FRAME : GOC_FROM_ZERO,
                                    .offsets = { symbol.offset } };
        return true;
    }
    if (loads_left == 0)
        return false;
    if (values == NULL && kind_of(symbol) == TERM_ENTRY) {
        *out = recipe_at(code, index_of(symbol), symbol.offset);
        return true;
    }
    /* Slots are tried first, as a caller may lack the registers. */
    for (size_t place = code->places; values != NULL && place-- > first;) {
        if (values[place].term == symbol.term) {
            *out = recipe_at(code, place, (int64_t)((uint64_t)symbol.offset - (uint64_t)values[place].offset));
            return true;
        }
    }
    if (kind_of(symbol) == TERM_SUM)
        return find_sum_recipe(code, values, first, symbol, loads_left, out);
    if (kind_of(symbol) != TERM_LOAD ||
        !find_recipe(code, values, first, code->derived.items[index_of(symbol)].base, loads_left - 1, out))
        return false;
    out->offsets[++out->loads] = symbol.offset;
    return true;
}

bool goc_cursor_locate(const struct goc_cursor *cursor, struct goc_symbol symbol, bool registers,
                       struct goc_recipe *out)
{
    const struct goc_code *code = cursor->code;
    size_t first = registers ? 0 : CF_REG_COUNT + slot_from(code, code->sp[cursor->at] + code->outgoing);
    return find_recipe(code, cursor->values, first, symbol, GOC_MAX_LOADS, out);
}

bool goc_code_origin(const struct goc_code *code, struct goc_symbol symbol, struct goc_recipe *out)
{
    return find_recipe(code, NULL, 0, symbol, GOC_MAX_LOADS, out);
}

bool goc_code_adjacent(const struct goc_code *code, struct goc_symbol first, struct goc_symbol second)
{
    if (kind_of(first) != TERM_RESULT || kind_of(second) != TERM_RESULT || first.offset != 0 || second.offset != 0)
        return false;
    const struct goc_insn *a = &code->blocks.insns.all.items[index_of(first) >> PLACE_BITS];
    const struct goc_insn *b = &code->blocks.insns.all.items[index_of(second) >> PLACE_BITS];
    const int8_t *regs = code->rt->cpu->argument_regs;
    for (size_t i = 1; a == b && a->flow == GOC_FLOW_CALL && i < CF_COUNT(code->rt->cpu->argument_regs); i++) {
        if ((int)(first.term % MAX_PLACES) == regs[i - 1] && (int)(second.term % MAX_PLACES) == regs[i])
            return true;
    }
    if (a->effect != GOC_EFFECT_LOAD || b->effect != GOC_EFFECT_LOAD)
        return false;
    if (a == b)
        return (int)(second.term % MAX_PLACES) == a->reg2 && first.term != second.term;
    if (a->base != b->base || b->offset - a->offset != code->rt->arch->word_size)
        return false;
    for (const struct goc_insn *insn = CF_MIN(a, b); a->base != CF_NO_REG && insn < CF_MAX(a, b); insn++) {
        if (insn->flow != GOC_FLOW_NEXT || (insn->written >> a->base & 1) != 0)
            return false;
    }
    return true;
}
