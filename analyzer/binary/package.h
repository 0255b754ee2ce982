/* Which package a name belongs to, and whether that is one of Go's own. */
#pragma once

#include "analyzer/binary/build_info.h"

/* An import path. It is part of a longer name, so it ends in no NUL. */
struct goc_package {
    const char *path;
    size_t length;
};

/* Of a function, global or named type: "net/http" for "net/http.(*conn).serve". */
struct goc_package goc_package_of(const char *name);

/* Unlike a test for a prefix, this tells "sync.Once" from "sync.example.com/app.Run". */
bool goc_is_in_package(const char *name, const char *path);

/* `build` may be NULL; then a package of any release counts. */
bool goc_is_standard_package(struct goc_package package, const struct goc_build_info *build);
