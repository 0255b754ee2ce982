#include "analyzer/runtime/access/cpu.h"

#include <string.h>

/* Registers by DWARF number. */
static const struct goc_cpu cpus[] = {
    { .name = "amd64",
      .stack_align = 8,
      .saves_frame_pointer = true,
      .closure_reg = 1,
      .vfork_return_reg = 12,
      .argument_regs = { 0, 3, 2, 5, 4 },
      .race_sp_reg = 12 },
    { .name = "386", .stack_align = 4, .closure_reg = 2, .vfork_return_reg = 6 },
    { .name = "arm64",
      .min_frame_size = 8,
      .stack_align = 16,
      .saves_frame_pointer = true,
      .closure_reg = 26,
      .argument_regs = { 0, 1, 2, 3, 4 } },
    { .name = "arm", .min_frame_size = 4, .stack_align = 4, .sigtramp_pushes = 32, .closure_reg = 7 },
    { .name = "ppc64", .min_frame_size = 32, .stack_align = 16, .closure_reg = 11, .argument_regs = { 3, 4, 5, 6, 7 } },
    { .name = "s390x", .min_frame_size = 8, .stack_align = 8, .closure_reg = 12, .argument_regs = { 2, 3, 4, 5, 6 } },
    { .name = "riscv64",
      .min_frame_size = 8,
      .stack_align = 8,
      .closure_reg = 26,
      .argument_regs = { 10, 11, 12, 13, 14 } },
    { .name = "loong64", .min_frame_size = 8, .stack_align = 8, .closure_reg = 29, .argument_regs = { 4, 5, 6, 7, 8 } },
    { .name = "mips", .min_frame_size = 4, .stack_align = 4, .closure_reg = 22 },
    { .name = "mips64", .min_frame_size = 8, .stack_align = 8, .closure_reg = 22 },
};

const struct goc_cpu *goc_cpu_of(const struct cf_arch *arch)
{
    for (size_t i = 0; i < CF_COUNT(cpus); i++)
        if (strcmp(cpus[i].name, cf_arch_family(arch)) == 0)
            return &cpus[i];
    return NULL;
}
