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
static struct cf_bytes shorten(struct cf_bytes ip)
{
    static const uint8_t mapped[IPV6_SIZE - IPV4_SIZE] = { [10] = 0xff, [11] = 0xff };
    bool is_mapped = ip.size == IPV6_SIZE && memcmp(ip.data, mapped, sizeof mapped) == 0;
    return is_mapped ? cf_bytes_slice(ip, sizeof mapped, IPV4_SIZE) : ip;
}

static enum cf_status read_ip(struct goc_value ip, struct cf_bytes *out)
{
    struct goc_elements elements;
    CF_TRY(goc_read_elements(ip, &elements));
    CF_TRY(elements.count <= IPV6_SIZE ? goc_read_bytes(elements.first, elements.count, out) : CF_INVALID);
    *out = shorten(*out);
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
    int64_t is_v6;
    CF_TRY(goc_follow_optional(detail, "isV6|IsV6", &is_v6));
    uint8_t bytes[IPV6_SIZE];
    for (size_t i = 0; i < sizeof bytes; i++)
        bytes[i] = (uint8_t)(halves[i / 8] >> (56 - i % 8 * 8));
    bool is_v4 = halves[0] == 0 && halves[1] >> 32 == 0xffff && !is_v6;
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

const char *goc_spell_ipv4_endpoint(struct cf_bytes ip, uint16_t port, struct goc_ipv4_text *room)
{
    if ((ip = shorten(ip)).size != IPV4_SIZE)
        return NULL;
    char *start = room->text + sizeof room->text;
    *--start = '\0';
    start = spell_number(start, port);
    *--start = ':';
    return spell_ipv4(start, ip.data);
}

enum cf_status goc_append_net_addr(struct goc_value addr, struct cf_text *out)
{
    addr = goc_referent(addr);
    if (goc_is_type(addr, "net.UnixAddr")) {
        const char *name;
        CF_TRY(goc_require_text(addr, "Name", &name));
        append(out, "", name);
        return CF_OK;
    }
    struct cf_bytes ip;
    CF_TRY(read_ip(goc_follow(addr, "IP"), &ip));
    int64_t port;
    const char *zone;
    bool has_port = goc_follow(addr, "Port").status == CF_OK;
    CF_TRY(goc_follow_optional(addr, "Port", &port));
    CF_TRY(goc_require_text(addr, "Zone", &zone));
    bool bracketed = has_port && ip.size == IPV6_SIZE;
    append(out, "", bracketed ? "[" : "");
    append_ip_bytes(out, ip.data, ip.size);
    append(out, "%", ip.size == IPV6_SIZE ? zone : NULL);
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

/* The parts of a URL; NULL for an empty one. A part that was taken for empty because it is lost would make another URL.
 */
struct url {
    const char *scheme;
    const char *opaque;
    const char *user;
    const char *password;
    const char *host;
    const char *path;
    const char *raw_path;
    const char *query;
    const char *fragment;
    bool has_user;
    int64_t has_password;
    int64_t omits_host;
};

static enum cf_status read_url(struct goc_value url, struct url *out)
{
    CF_TRY(goc_require_text(url, "Scheme", &out->scheme));
    CF_TRY(goc_require_text(url, "Opaque", &out->opaque));
    CF_TRY(goc_require_text(url, "Host", &out->host));
    CF_TRY(goc_require_text(url, "Path", &out->path));
    CF_TRY(goc_require_text(url, "RawPath", &out->raw_path));
    CF_TRY(goc_require_text(url, "RawQuery", &out->query));
    CF_TRY(goc_require_text(url, "Fragment", &out->fragment));
    CF_TRY(goc_follow_optional(url, "OmitHost", &out->omits_host));
    struct goc_value user = goc_referent(goc_follow(url, "User"));
    out->has_user = user.status != CF_NIL;
    if (!out->has_user)
        return CF_OK;
    CF_TRY(goc_require_text(user, "username", &out->user));
    CF_TRY(goc_require_text(user, "password", &out->password));
    return goc_follow_int(user, "passwordSet", &out->has_password);
}

static void append_user(struct cf_text *out, const struct url *url, bool with_password)
{
    static const char allowed[] = "-_.~$&+,;=";
    append_escaped(out, "", url->user, allowed);
    if (url->has_password) {
        append(out, "", ":");
        append_escaped(out, "", with_password ? url->password : GOC_CONCEALED, allowed);
    }
    append(out, "", "@");
}

enum cf_status goc_append_url(struct goc_value value, bool with_password, struct cf_text *out)
{
    struct url url = { 0 };
    CF_TRY(read_url(value, &url));
    append(out, "", url.scheme);
    append(out, "", url.scheme != NULL ? ":" : NULL);
    append(out, "", url.opaque);
    if (url.opaque == NULL && (url.host != NULL || (url.scheme != NULL && url.path != NULL && !url.omits_host)))
        append(out, "", "//");
    if (url.has_user)
        append_user(out, &url, with_password);
    append(out, "", url.host);
    append(out, "", url.raw_path);
    if (url.raw_path == NULL)
        append_escaped(out, url.host != NULL && url.path != NULL && url.path[0] != '/' ? "/" : "", url.path,
                       "-_.~$&+,/:;=@");
    append(out, "?", url.query);
    append_escaped(out, "#", url.fragment, "-_.~$&+,/:;=@?!()*");
    return CF_OK;
}
