#include "analyzer/values/format/readable.h"

#include "analyzer/runtime/data/follow.h"
#include "analyzer/runtime/data/interface.h"
#include "analyzer/runtime/data/maps.h"
#include "analyzer/values/format/network.h"

#include <inttypes.h>

enum {
    MAX_LIMBS = 512, /* of 32 bits */
    BILLION = 1000000000,
    FLAG_INDIRECT = 1 << 7, /* of a reflect.Value */
    FLAG_METHOD = 1 << 9,
    MAX_TRIE_DEPTH = 32,
    MAX_SYNC_STEPS = 1 << 22
};

static enum cf_status append_big_int(struct goc_value value, struct cf_text *out)
{
    struct goc_elements words;
    uint32_t limbs[MAX_LIMBS];
    uint32_t groups[2 * MAX_LIMBS];
    size_t count = 0;
    size_t group_count = 0;
    int64_t negative;
    CF_TRY(goc_follow_int(value, "neg", &negative));
    CF_TRY(goc_read_elements(goc_follow(value, "abs"), &words));
    if (words.count > MAX_LIMBS / 2)
        return CF_LIMIT;
    for (uint64_t i = 0, word = 0; i < words.count; i++) {
        CF_TRY(goc_read_uint(goc_element(&words, i), &word));
        limbs[count++] = (uint32_t)word;
        if (words.first.type->size == sizeof word)
            limbs[count++] = (uint32_t)(word >> 32);
    }
    do {
        uint64_t rest = 0;
        for (size_t i = count; i-- > 0; rest %= BILLION) {
            rest = rest << 32 | limbs[i];
            limbs[i] = (uint32_t)(rest / BILLION);
        }
        groups[group_count++] = (uint32_t)rest;
        while (count > 0 && limbs[count - 1] == 0)
            count--;
    } while (count > 0);
    cf_text_printf(out, "%s%" PRIu32, negative ? "-" : "", groups[--group_count]);
    while (group_count > 0)
        cf_text_printf(out, "%09" PRIu32, groups[--group_count]);
    return CF_OK;
}

static enum cf_status append_whole_url(struct goc_value url, struct cf_text *out)
{
    return goc_append_url(url, true, out);
}

enum cf_status goc_append_readable(struct goc_value value, struct cf_text *out)
{
    static const struct {
        const char *type;
        enum cf_status (*append)(struct goc_value value, struct cf_text *out);
    } forms[] = {
        { "net/url.URL", append_whole_url },    { "net.IP", goc_append_ip },
        { "net/netip.Addr", goc_append_netip }, { "net.TCPAddr", goc_append_net_addr },
        { "net.UDPAddr", goc_append_net_addr }, { "math/big.Int", append_big_int },
    };
    for (size_t i = 0; i < CF_COUNT(forms); i++)
        if (goc_is_type(value, forms[i].type))
            return forms[i].append(value, out);
    return CF_NOT_FOUND;
}

enum cf_status goc_buffered_bytes(struct goc_value value, struct goc_elements *out)
{
    uint64_t read = 0;
    if (!goc_is_type(value, "bytes.Buffer") && !goc_is_type(value, "strings.Builder"))
        return CF_NOT_FOUND;
    CF_TRY(goc_read_elements(goc_follow(value, "buf"), out));
    CF_TRY(goc_read_optional(value, "off", &read));
    if (read > out->count)
        return CF_INVALID;
    *out = (struct goc_elements){ goc_element(out, read), out->count - read };
    return CF_OK;
}

struct goc_value goc_held_value(struct goc_value value)
{
    if (goc_is_type(value, "sync/atomic.Value"))
        return goc_dynamic_value(goc_follow(value, "v"));
    struct goc_value pointer = goc_is_type(value, "reflect.Value") ? goc_follow(value, "ptr") : value;
    uint64_t descriptor;
    uint64_t flags;
    cf_addr addr;
    if (pointer.type == value.type || goc_read_word(goc_follow(value, "typ_|typ"), 0, &descriptor) != CF_OK ||
        goc_read_uint(goc_follow(value, "flag"), &flags) != CF_OK || goc_read_word(pointer, 0, &addr) != CF_OK ||
        (flags & FLAG_METHOD) != 0)
        return goc_failed_value(value.rt, CF_NOT_FOUND);
    if (descriptor == 0)
        return goc_failed_value(value.rt, CF_NIL);
    const struct goc_type *type = goc_type_of_descriptor(value.rt->types, descriptor);
    return (flags & FLAG_INDIRECT) != 0 ? goc_value_at(value.rt, type, addr) : goc_value_part(pointer, type, 0);
}

struct sync_walk {
    struct goc_sync_entries *entries;
    struct goc_value map;              /* up to Go 1.23 */
    const struct goc_type *entry_type; /* from Go 1.24 */
    size_t steps;
};

static enum cf_status add_entry(struct sync_walk *walk, struct goc_value key, struct goc_value value)
{
    struct goc_sync_entries *entries = walk->entries;
    if (++walk->steps > MAX_SYNC_STEPS)
        return CF_LIMIT;
    return entries->count++ < entries->most
               ? CF_PUSH(&entries->arena, &entries->first, (struct goc_sync_entry){ key, value })
               : CF_OK;
}

static enum cf_status visit_map_entry(void *context, cf_addr key, cf_addr elem)
{
    struct sync_walk *walk = context;
    struct goc_runtime *rt = walk->map.rt;
    cf_addr value = 0;
    CF_TRY(goc_read_uint(goc_follow(goc_value_at(rt, goc_type_parts(walk->map.type)->elem, elem), "p"), &value));
    return value != 0 ? add_entry(walk, goc_eface_at(rt, key), goc_eface_at(rt, value)) : CF_OK;
}

/* Each child is an entry or another node, as its first field says. */
static enum cf_status walk_trie(struct sync_walk *walk, struct goc_value node, int depth)
{
    struct goc_elements children;
    CF_TRY(depth < MAX_TRIE_DEPTH && ++walk->steps <= MAX_SYNC_STEPS ? CF_OK : CF_LIMIT);
    CF_TRY(goc_read_elements(goc_follow(node, "children"), &children));
    for (uint64_t i = 0, addr = 0; i < children.count; i++) {
        CF_TRY(goc_read_uint(goc_element(&children, i), &addr));
        struct goc_value child = goc_value_at(node.rt, node.type, addr);
        int64_t is_entry = true;
        CF_TRY(addr != 0 ? goc_follow_int(child, "isEntry", &is_entry) : CF_OK);
        if (!is_entry) {
            CF_TRY(walk_trie(walk, child, depth + 1));
            continue;
        }
        while (addr != 0) {
            struct goc_value entry = goc_value_at(node.rt, walk->entry_type, addr);
            CF_TRY(add_entry(walk, goc_follow(entry, "key"), goc_follow(entry, "value")));
            CF_TRY(goc_read_uint(goc_follow(entry, "overflow"), &addr));
        }
    }
    return CF_OK;
}

enum cf_status goc_read_sync_map(struct goc_value map, struct goc_sync_entries *out)
{
    if (!goc_is_type(map, "sync.Map"))
        return CF_NOT_FOUND;
    struct sync_walk walk = { out, goc_follow(map, "dirty") };
    cf_addr word = 0;
    if (walk.map.status == CF_NOT_FOUND) {
        struct goc_value root = goc_referent(goc_follow(map, "m.root"));
        if (root.status != CF_OK)
            return root.status == CF_NIL ? CF_OK : root.status;
        walk.entry_type = goc_runtime_type(map.rt, "internal/sync.entry[interface {},interface {}]|"
                                                   "internal/sync.entry[go.shape.interface {},go.shape.interface {}]");
        return walk_trie(&walk, root, 0);
    }
    /* While there is a dirty map, it has every entry. */
    CF_TRY(goc_read_word(walk.map, 0, &word));
    enum cf_status status = word == 0 ? goc_read_word(goc_follow(map, "read.m"), 0, &word) : CF_OK;
    if (status != CF_OK)
        return status == CF_NIL ? CF_OK : status;
    return goc_map_walk(map.rt, walk.map.type, word, &(struct goc_map_visitor){ NULL, visit_map_entry, &walk });
}
