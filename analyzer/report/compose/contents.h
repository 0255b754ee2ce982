/* Which sections each report has. */
#pragma once

/* goc_section_bit; 0 for an unknown name. */
unsigned goc_sections_of(const char *name);
