/* What layouts are built with. Each function sets `out_of_memory` if it fails, and takes NULL for a name that did. */
#pragma once

#include "analyzer/analysis/heap/layouts.h"

struct goc_object_layout *goc_new_layout(struct goc_object_layouts *layouts, enum goc_role role,
                                         const struct goc_type *type, uint64_t size, const char *name);

/* A new layout with the pointers of `like`, which may be NULL, under another name and role. */
struct goc_object_layout *goc_copy_layout(struct goc_object_layouts *layouts, const struct goc_object_layout *like,
                                          enum goc_role role, const char *name);

/* Puts a layout in one of the maps of `layouts`, and gives it back. */
struct goc_object_layout *goc_remember_layout(struct goc_object_layouts *layouts, struct cf_map *map, uint64_t key,
                                              struct goc_object_layout *layout);

const char *goc_join_name(struct goc_object_layouts *layouts, const char *first, const char *second, const char *third);

void goc_add_pointer_slot(struct goc_object_layouts *layouts, struct goc_object_layout *layout, uint64_t offset,
                          const struct goc_type *to);

/* The slots of `count` values that lie in place. */
void goc_add_value_slots(struct goc_object_layouts *layouts, struct goc_object_layout *layout, uint64_t offset,
                         const struct goc_type *type, uint64_t count);
