/* A Windows executable or DLL as an image. */
#pragma once

#include "corefile/image/image.h"

extern const struct cf_image_format cf_pe_image_format;
