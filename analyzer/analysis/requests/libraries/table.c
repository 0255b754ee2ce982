/* The libraries whose requests are read, in this order. Row NAME stands for goc_NAME_library. */
#include "analyzer/analysis/requests/libraries/library.h"

// clang-format off
#define LIBRARIES(ROW)     \
    ROW(http1_server)      \
    ROW(http2_server)      \
    ROW(grpc_server)       \
    ROW(http_client)       \
    ROW(http_connections)  \
    ROW(http2_bodies)      \
    ROW(http2_streams)     \
    ROW(http2_connections) \
    ROW(grpc_client)       \
    ROW(sql)               \
    ROW(exec)
// clang-format on

#define DECLARE(name) extern const struct goc_library goc_##name##_library;
#define ADDRESS(name) &goc_##name##_library,

LIBRARIES(DECLARE)
const struct goc_library *const goc_libraries[] = { LIBRARIES(ADDRESS) NULL };
