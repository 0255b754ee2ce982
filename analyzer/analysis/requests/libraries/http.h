/* What HTTP/1 and HTTP/2 share: requests, and response bodies that are left open. */
#pragma once

#include "analyzer/analysis/requests/libraries/library.h"

/* A name as each of the three copies of HTTP/2 spells it: GOC_HTTP2("(*", "ClientConn).readLoop"). */
#define GOC_HTTP2(receiver, name)                                                                                      \
    "net/http." receiver "http2" name "|net/http/internal/http2." receiver name "|golang.org/x/net/http2." receiver name
#define GOC_SERVE_HTTP2 GOC_HTTP2("(*", "serverConn).serve")

/* goc_add_request, with what the http.Request of a server tells. */
CF_MUST enum cf_status goc_add_served(struct goc_service_reader *reader, struct goc_value req,
                                      struct goc_request request);

/* Fills in what the http.Request of a client tells. Set the connection first. */
CF_MUST enum cf_status goc_read_client_request(struct goc_service_reader *reader, struct goc_value req,
                                               struct goc_request *request);

/* goc_add_request, and if it has a connection of a pool, its lease. */
CF_MUST enum cf_status goc_add_call(struct goc_service_reader *reader, struct goc_request request);

/* The body's lease has an address to which nothing but the body leads. */
CF_MUST enum cf_status goc_add_open_body(struct goc_service_reader *reader, struct goc_request request,
                                         struct goc_open_body body);

/* Once all bodies are added: finds who holds each, and gives the pools their leases. */
CF_MUST enum cf_status goc_find_body_holders(struct goc_service_reader *reader);
