/* Addresses and URLs, as their String methods spell them. These append nothing on failure. */
#pragma once

#include "analyzer/runtime/access/value.h"
#include "corefile/base/text.h"

/* A net.IP. */
CF_MUST enum cf_status goc_append_ip(struct goc_value ip, struct cf_text *out);

/* A netip.Addr. */
CF_MUST enum cf_status goc_append_netip(struct goc_value addr, struct cf_text *out);

/* A TCPAddr, UDPAddr, IPAddr or UnixAddr, or an interface or pointer that leads to one. */
CF_MUST enum cf_status goc_append_net_addr(struct goc_value addr, struct cf_text *out);

struct goc_ipv4_text {
    char text[sizeof "255.255.255.255:65535"];
};

/* The same from the bytes of a net.IP, somewhere in `room`. NULL unless it is an IPv4 address. */
const char *goc_spell_ipv4_endpoint(struct cf_bytes ip, uint16_t port, struct goc_ipv4_text *room);

/* A url.URL. */
CF_MUST enum cf_status goc_append_url(struct goc_value value, bool with_password, struct cf_text *out);
