#include "corefile/arch/arch.h"

#include <elf.h>
#include <stdio.h>
#include <strings.h>

static const struct cf_arch *const arches[] = {
    &cf_amd64,   &cf_386,     &cf_arm64, &cf_arm,  &cf_ppc64le, &cf_s390x,  &cf_riscv64,
    &cf_loong64, &cf_sparc64, &cf_ppc64, &cf_mips, &cf_mipsle,  &cf_mips64, &cf_mips64le,
};

const struct cf_arch *cf_arch_named(const char *name)
{
    for (size_t i = 0; i < CF_COUNT(arches); i++)
        if (strcmp(arches[i]->name, name) == 0)
            return arches[i];
    return NULL;
}

const struct cf_arch *cf_arch_of_elf(uint16_t machine, uint8_t word_size, bool big_endian)
{
    for (size_t i = 0; i < CF_COUNT(arches); i++)
        if (arches[i]->elf_machine == machine && arches[i]->word_size == word_size &&
            arches[i]->big_endian == big_endian)
            return arches[i];
    return NULL;
}

const char *cf_machine_name(uint16_t machine, uint8_t word_size, bool big_endian, char *buffer, size_t size)
{
    static const struct {
        uint16_t machine;
        const char *name;
    } families[] = {
        { EM_PPC, "ppc" },
        { EM_S390, "s390" },
        { EM_RISCV, "riscv" },
        { EM_SPARC, "sparc" },
        { EM_IA_64, "ia64" },
        { EM_68K, "m68k" },
        { EM_SH, "sh" },
        { EM_PARISC, "hppa" },
        { EM_ALPHA, "alpha" },
        { EM_X86_64, "x86-64" },
        { EM_ARM, "arm" },
        { EM_AARCH64, "arm64" },
        { EM_LOONGARCH, "loongarch" },
    };
    const char *family = "an unknown CPU";
    for (size_t i = 0; i < CF_COUNT(families); i++)
        if (families[i].machine == machine)
            family = families[i].name;
    snprintf(buffer, size, "%s (ELF machine %u, %d-bit, %s-endian)", family, machine, word_size * 8,
             big_endian ? "big" : "little");
    return buffer;
}

static bool is_named(const char *name, const char *word, size_t length)
{
    return name != NULL && strlen(name) == length && strncasecmp(name, word, length) == 0;
}

int cf_reg_named(const struct cf_arch *arch, const char *name, size_t length)
{
    for (int reg = 0; reg < CF_REG_COUNT; reg++)
        if (is_named(arch->reg_names[reg], name, length))
            return reg;
    return CF_NO_REG;
}

size_t cf_regs_size(const struct cf_arch *arch, const char *order)
{
    size_t count = 1;
    for (; *order != '\0'; order++)
        count += *order == ' ';
    return count * arch->word_size;
}

bool cf_regs_decode(const struct cf_arch *arch, const char *order, struct cf_bytes bytes, struct cf_regs *out)
{
    if (bytes.size < cf_regs_size(arch, order))
        return false;
    *out = (struct cf_regs){ 0 };
    for (const uint8_t *raw = bytes.data; *order != '\0'; raw += arch->word_size) {
        size_t length = strcspn(order, " ");
        uint64_t value = cf_decode_uint(raw, arch->word_size, arch->big_endian);
        if (is_named(arch->pc_name, order, length))
            out->pc = value;
        cf_regs_set(out, cf_reg_named(arch, order, length), value);
        order += length + (order[length] == ' ');
    }
    return true;
}
