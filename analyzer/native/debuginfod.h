/* Downloads from the servers in DEBUGINFOD_URLS. The client library is loaded only here, as it brings in curl. */
#pragma once

#include "corefile/base/status.h"

enum goc_download {
    GOC_DOWNLOAD_EXECUTABLE,
    GOC_DOWNLOAD_DEBUG_INFO
};

/* Why nothing can be downloaded, or NULL. */
const char *goc_debuginfod_obstacle(void);

/* The file's path in the client's cache, to be freed; NULL if no server has it. */
char *goc_debuginfod_fetch(enum goc_download kind, const char *gnu_build_id);
