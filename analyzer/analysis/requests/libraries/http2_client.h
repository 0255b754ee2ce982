/* The HTTP/2 client of net/http and golang.org/x/net/http2: its streams and connections. */
#pragma once

#include "analyzer/analysis/requests/libraries/http.h"

#define GOC_HTTP2_CONN GOC_HTTP2("(*", "ClientConn).")

/* For a call whose goroutine is in GOC_HTTP2_CONN: fills in its stage, connection, age and pool. */
CF_MUST enum cf_status goc_read_http2_call(struct goc_service_reader *reader, struct goc_request *request);
