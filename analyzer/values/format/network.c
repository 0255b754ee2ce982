#include "analyzer/values/format/network.h"

#include "analyzer/runtime/access/globals.h"
#include "analyzer/runtime/data/follow.h"
#include "analyzer/values/format/secrets.h"

#include <arpa/inet.h>
#include <ctype.h>

enum {
    IPV4_SIZE = 4,
    IPV6_SIZE = 16
};

static void append(struct cf_text *out, const char *before, const char *text)
{
    if (text == NULL)
        return;
    cf_text_append(out, before, strlen(before));
    cf_text_append(out, text, strlen(text));
}

/* These spell backwards from `end`, and give the start. snprintf would take most of what a connection costs. */
static char *spell_number(char *end, uint16_t number)
{
    do
        *--end = (char)('0' + number % 10);
    while ((number /= 10) != 0);
    return end;
}

static char *spell_ipv4(char *end, const uint8_t *bytes)
{
    for (size_t i = IPV4_SIZE - 1; i > 0; i--) {
        end = spell_number(end, bytes[i]);
        *--end = '.';
    }
    return spell_number(end, bytes[0]);
}

static void append_ip_bytes(struct cf_text *out, const uint8_t *bytes, size_t size)
{
    char text[INET6_ADDRSTRLEN] = "";
    if (size == IPV6_SIZE)
        append(out, "", inet_ntop(AF_INET6, bytes, text, sizeof text));
    else if (size == IPV4_SIZE)
        append(out, "", spell_ipv4(text + sizeof text - 1, bytes));
}

/* An IPv4 address in its long form gives its four bytes. */
static enum cf_status read_ip(struct goc_value ip, struct cf_bytes *out)
{
    static const uint8_t mapped[IPV6_SIZE - IPV4_SIZE] = { [10] = 0xff, [11] = 0xff };
    struct goc_elements elements;
    CF_TRY(goc_read_elements(ip, &elements));
    CF_TRY(elements.count <= IPV6_SIZE ? goc_read_bytes(elements.first, elements.count, out) : CF_INVALID);
    if (out->size == IPV6_SIZE && memcmp(out->data, mapped, sizeof mapped) == 0)
        *out = cf_bytes_slice(*out, sizeof mapped, IPV4_SIZE);
    return CF_OK;
}

enum cf_status goc_append_ip(struct goc_value ip, struct cf_text *out)
{
    struct cf_bytes bytes;
    CF_TRY(read_ip(ip, &bytes));
    if (bytes.size != IPV4_SIZE && bytes.size != IPV6_SIZE)
        return CF_INVALID;
    append_ip_bytes(out, bytes.data, bytes.size);
    return CF_OK;
}

/* `z` tells the family and the zone. Before Go 1.23 it is interned, and the two families differ only by address. */
enum cf_status goc_append_netip(struct goc_value addr, struct cf_text *out)
{
    uint64_t halves[2] = { 0 };
    CF_TRY(goc_read_uint(goc_follow(addr, "addr.hi"), &halves[0]));
    CF_TRY(goc_read_uint(goc_follow(addr, "addr.lo"), &halves[1]));
    struct goc_value detail = goc_referent(goc_follow(addr, "z.value|z"));
    CF_TRY(detail.status);
    uint8_t bytes[IPV6_SIZE];
    for (size_t i = 0; i < sizeof bytes; i++)
        bytes[i] = (uint8_t)(halves[i / 8] >> (56 - i % 8 * 8));
    bool is_v4 = halves[0] == 0 && halves[1] >> 32 == 0xffff && goc_follow_int(detail, "isV6|IsV6") == 0;
    if (is_v4 && goc_follow(detail, "cmpVal").status == CF_OK)
        is_v4 = detail.addr != goc_referent(goc_global(addr.rt, "net/netip.z6noz")).addr;
    append_ip_bytes(out, is_v4 ? bytes + IPV6_SIZE - IPV4_SIZE : bytes, is_v4 ? IPV4_SIZE : IPV6_SIZE);
    struct goc_value zone = goc_referent(goc_follow(detail, "zoneV6|ZoneV6|cmpVal"));
    struct goc_elements text;
    struct cf_bytes name;
    if (zone.type->kind == GOC_KIND_STRING && goc_read_elements(zone, &text) == CF_OK && text.count > 0 &&
        goc_read_bytes(text.first, CF_MIN(text.count, (uint64_t)UINT8_MAX), &name) == CF_OK)
        cf_text_printf(out, "%%%.*s", (int)name.size, (const char *)name.data);
    return CF_OK;
}

struct address_fields {
    struct goc_field ip;
    struct goc_field port;
};

static enum cf_status bind_address(void *type, void *result)
{
    struct address_fields *fields = result;
    CF_TRY(goc_find_field(*(const struct goc_type **)type, "IP", &fields->ip));
    return goc_find_field(*(const struct goc_type **)type, "Port", &fields->port);
}

/* An IPv4 address with a port, as most are, in two reads. */
static bool append_ipv4_addr(struct goc_value addr, struct cf_text *out)
{
    static const struct goc_memo memo = { sizeof(struct address_fields), bind_address };
    const struct address_fields *fields = goc_memo_at(addr.rt->query, &memo, (uintptr_t)addr.type, &addr.type, NULL);
    struct cf_bytes bytes;
    struct cf_bytes ip;
    uint64_t port;
    if (fields == NULL || goc_read_bytes(addr, addr.type->size, &bytes) != CF_OK)
        return false;
    addr = goc_value_of(addr.rt, addr.type, bytes, NULL);
    if (read_ip(goc_value_part(addr, fields->ip.type, fields->ip.offset), &ip) != CF_OK || ip.size != IPV4_SIZE ||
        goc_read_bits(addr, fields->port.offset, fields->port.type->size, &port) != CF_OK)
        return false;
    char text[sizeof "255.255.255.255:65535"];
    char *start = spell_number(text + sizeof text, (uint16_t)port);
    *--start = ':';
    start = spell_ipv4(start, ip.data);
    cf_text_append(out, start, (size_t)(text + sizeof text - start));
    return true;
}

enum cf_status goc_append_net_addr(struct goc_value addr, struct cf_text *out)
{
    addr = goc_referent(addr);
    if (append_ipv4_addr(addr, out))
        return CF_OK;
    if (goc_is_type(addr, "net.UnixAddr")) {
        append(out, "", goc_follow_text(addr, "Name"));
        return CF_OK;
    }
    struct cf_bytes ip;
    CF_TRY(read_ip(goc_follow(addr, "IP"), &ip));
    uint64_t port;
    bool has_port = goc_read_uint(goc_follow(addr, "Port"), &port) == CF_OK;
    bool bracketed = has_port && ip.size == IPV6_SIZE;
    append(out, "", bracketed ? "[" : "");
    append_ip_bytes(out, ip.data, ip.size);
    append(out, "%", ip.size == IPV6_SIZE ? goc_follow_text(addr, "Zone") : NULL);
    if (has_port)
        cf_text_printf(out, "%s:%u", bracketed ? "]" : "", (unsigned)port);
    return CF_OK;
}

static void append_escaped(struct cf_text *out, const char *before, const char *text, const char *allowed)
{
    append(out, "", text != NULL ? before : NULL);
    for (const unsigned char *c = (const unsigned char *)text; c != NULL && *c != '\0'; c++) {
        if (*c < 0x80 && (isalnum(*c) || strchr(allowed, *c) != NULL))
            cf_text_append(out, c, 1);
        else
            cf_text_printf(out, "%%%02X", *c);
    }
}

static void append_user(struct cf_text *out, struct goc_value user, bool with_password)
{
    static const char allowed[] = "-_.~$&+,;=";
    if (user.status != CF_OK)
        return;
    append_escaped(out, "", goc_follow_text(user, "username"), allowed);
    if (goc_follow_int(user, "passwordSet") != 0) {
        append(out, "", ":");
        append_escaped(out, "", with_password ? goc_follow_text(user, "password") : GOC_CONCEALED, allowed);
    }
    append(out, "", "@");
}

/* A part that reads as empty because it is lost would make another URL. */
static enum cf_status check_strings(struct goc_value url)
{
    const struct goc_type_parts *parts = goc_type_parts(url.type);
    CF_TRY(goc_follow(url, "Path").status);
    for (size_t i = 0; i < parts->field_count; i++) {
        struct goc_elements text;
        struct cf_bytes bytes;
        if (parts->fields[i].type->kind != GOC_KIND_STRING)
            continue;
        CF_TRY(goc_read_elements(goc_value_part(url, parts->fields[i].type, parts->fields[i].offset), &text));
        CF_TRY(goc_read_bytes(text.first, text.count, &bytes));
    }
    return CF_OK;
}

enum cf_status goc_append_url(struct goc_value url, bool with_password, struct cf_text *out)
{
    CF_TRY(check_strings(url));
    const char *scheme = goc_follow_text(url, "Scheme");
    const char *host = goc_follow_text(url, "Host");
    const char *path = goc_follow_text(url, "Path");
    const char *raw_path = goc_follow_text(url, "RawPath|Opaque");
    const char *opaque = goc_follow_text(url, "Opaque");
    append(out, "", scheme != NULL ? scheme : "");
    append(out, "", scheme != NULL ? ":" : NULL);
    append(out, "", opaque);
    if (opaque == NULL && (host != NULL || (scheme != NULL && path != NULL && goc_follow_int(url, "OmitHost") == 0)))
        append(out, "", "//");
    append_user(out, goc_referent(goc_follow(url, "User")), with_password);
    append(out, "", host);
    append(out, "", raw_path);
    if (raw_path == NULL)
        append_escaped(out, host != NULL && path != NULL && path[0] != '/' ? "/" : "", path, "-_.~$&+,/:;=@");
    append(out, "?", goc_follow_text(url, "RawQuery"));
    append_escaped(out, "#", goc_follow_text(url, "Fragment"), "-_.~$&+,/:;=@?!()*");
    return CF_OK;
}
