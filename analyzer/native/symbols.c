/* Symbol tables: .symtab where there is one, and .dynsym. */
#include "analyzer/native/object.h"

#include <gelf.h>

struct symbol_walk {
    Elf *image;
    Elf_Scn *section;
    GElf_Shdr header;
    Elf_Data *data;
    int index;
    GElf_Sym symbol;
};

/* Steps through the defined symbols of all tables. */
static bool next_symbol(struct symbol_walk *walk)
{
    for (;;) {
        while (walk->data != NULL && gelf_getsym(walk->data, walk->index++, &walk->symbol) != NULL)
            if (walk->symbol.st_shndx != SHN_UNDEF && walk->symbol.st_name != 0)
                return true;
        walk->section = elf_nextscn(walk->image, walk->section);
        if (walk->section == NULL || gelf_getshdr(walk->section, &walk->header) == NULL)
            return false;
        GElf_Shdr names;
        bool usable = (walk->header.sh_type == SHT_SYMTAB || walk->header.sh_type == SHT_DYNSYM) &&
                      gelf_getshdr(elf_getscn(walk->image, walk->header.sh_link), &names) != NULL &&
                      (names.sh_flags & SHF_COMPRESSED) == 0;
        walk->data = usable ? elf_getdata(walk->section, NULL) : NULL;
        walk->index = 0;
    }
}

static const char *symbol_name(const struct symbol_walk *walk)
{
    return elf_strptr(walk->image, walk->header.sh_link, walk->symbol.st_name);
}

/* Of two names for one function, people know the one with fewer underscores: raise, not __GI_raise. */
static bool is_plainer(const char *name, const char *other)
{
    size_t underscores = strspn(name, "_");
    size_t other_underscores = strspn(other, "_");
    return underscores != other_underscores ? underscores < other_underscores : strlen(name) < strlen(other);
}

/* Keeps the last function that starts at or before `pc`. One without a size has `end` 0. */
static void find_nearest(Elf *image, cf_addr pc, struct goc_native_symbol *best)
{
    GElf_Ehdr header;
    if (gelf_getehdr(image, &header) == NULL)
        return;
    cf_addr thumb_bit = header.e_machine == EM_ARM;
    for (struct symbol_walk walk = { image }; next_symbol(&walk);) {
        int type = GELF_ST_TYPE(walk.symbol.st_info);
        cf_addr start = walk.symbol.st_value & ~thumb_bit;
        bool is_code = type == STT_FUNC || type == STT_GNU_IFUNC ||
                       (type == STT_NOTYPE && GELF_ST_BIND(walk.symbol.st_info) == STB_GLOBAL);
        if (!is_code || start > pc || start < best->start)
            continue;
        const char *name = symbol_name(&walk);
        cf_addr end = walk.symbol.st_size != 0 ? start + walk.symbol.st_size : 0;
        if (name != NULL && (best->name == NULL || start > best->start || (end != 0 && best->end == 0) ||
                             (end == best->end && is_plainer(name, best->name))))
            *best = (struct goc_native_symbol){ name, start, end };
    }
}

bool goc_object_symbol_at(struct goc_native *native, struct goc_object *object, cf_addr pc,
                          struct goc_native_symbol *out)
{
    enum {
        UNSIZED_REACH = 256 /* such symbols are short assembly routines */
    };
    goc_object_find_debug_file(native, object);
    struct goc_native_symbol best = { 0 };
    find_nearest(object->image, pc - object->bias, &best);
    find_nearest(object->debug_image, pc - object->bias, &best);
    cf_addr end = best.end != 0 ? best.end : best.start + UNSIZED_REACH;
    if (best.name == NULL || pc - object->bias >= end)
        return false;
    *out = (struct goc_native_symbol){ best.name, best.start + object->bias, end + object->bias };
    return true;
}

static bool find_named(Elf *image, const char *name, cf_addr *out)
{
    for (struct symbol_walk walk = { image }; next_symbol(&walk);) {
        const char *found = GELF_ST_TYPE(walk.symbol.st_info) == STT_OBJECT ? symbol_name(&walk) : NULL;
        if (found != NULL && strcmp(found, name) == 0) {
            *out = walk.symbol.st_value;
            return true;
        }
    }
    return false;
}

bool goc_object_symbol_named(struct goc_object *object, const char *name, cf_addr *out)
{
    if (!find_named(object->image, name, out) && !find_named(object->debug_image, name, out))
        return false;
    *out += object->bias;
    return true;
}
