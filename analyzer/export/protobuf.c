#include "analyzer/export/protobuf.h"

#include <inttypes.h>
#include <libdeflate.h>
#include <stdlib.h>

enum {
    GZIP_LEVEL = 3,
    INDENT = 2
};

enum cf_status goc_protobuf_write_gzip(const ProtobufCMessage *message, FILE *stream)
{
    size_t size = protobuf_c_message_get_packed_size(message);
    struct libdeflate_compressor *compressor = libdeflate_alloc_compressor(GZIP_LEVEL);
    size_t room = compressor != NULL ? libdeflate_gzip_compress_bound(compressor, size) : 0;
    uint8_t *buffer = room > 0 ? malloc(size + room) : NULL;
    enum cf_status status = buffer != NULL ? CF_OK : CF_NO_MEMORY;
    if (buffer != NULL) {
        protobuf_c_message_pack(message, buffer);
        fwrite(buffer + size, 1, libdeflate_gzip_compress(compressor, buffer, size, buffer + size, room), stream);
    }
    free(buffer);
    libdeflate_free_compressor(compressor);
    return status;
}

static void write_string(const char *text, FILE *stream)
{
    putc('"', stream);
    for (const unsigned char *at = (const unsigned char *)text; *at != '\0'; at++) {
        if (*at == '"' || *at == '\\')
            fprintf(stream, "\\%c", *at);
        else if (*at < ' ' || *at > '~')
            fprintf(stream, "\\%03o", *at);
        else
            putc(*at, stream);
    }
    putc('"', stream);
}

static void write_message(const ProtobufCMessage *message, int indent, FILE *stream);

/* Outside a list, a zero or absent value is left out. */
static void write_value(const ProtobufCFieldDescriptor *field, const void *values, size_t index, int indent,
                        FILE *stream)
{
    if (field->type == PROTOBUF_C_TYPE_MESSAGE) {
        const ProtobufCMessage *message = ((const ProtobufCMessage *const *)values)[index];
        if (message == NULL)
            return;
        fprintf(stream, "%*s%s {\n", indent, "", field->name);
        write_message(message, indent + INDENT, stream);
        fprintf(stream, "%*s}\n", indent, "");
    } else if (field->type == PROTOBUF_C_TYPE_STRING) {
        fprintf(stream, "%*s%s: ", indent, "", field->name);
        write_string(((const char *const *)values)[index], stream);
        putc('\n', stream);
    } else if (field->type == PROTOBUF_C_TYPE_BOOL) {
        if (((const protobuf_c_boolean *)values)[index])
            fprintf(stream, "%*s%s: true\n", indent, "", field->name);
    } else {
        uint64_t value = ((const uint64_t *)values)[index];
        bool negative = field->type == PROTOBUF_C_TYPE_INT64 && (int64_t)value < 0;
        if (value != 0 || field->label == PROTOBUF_C_LABEL_REPEATED)
            fprintf(stream, "%*s%s: %s%" PRIu64 "\n", indent, "", field->name, negative ? "-" : "",
                    negative ? -value : value);
    }
}

static void write_message(const ProtobufCMessage *message, int indent, FILE *stream)
{
    const char *base = (const char *)message;
    for (unsigned i = 0; i < message->descriptor->n_fields; i++) {
        const ProtobufCFieldDescriptor *field = &message->descriptor->fields[i];
        const void *values = base + field->offset;
        size_t count = 1;
        if (field->label == PROTOBUF_C_LABEL_REPEATED) {
            count = *(const size_t *)(base + field->quantifier_offset);
            values = *(const void *const *)values;
        }
        for (size_t index = 0; index < count; index++)
            write_value(field, values, index, indent, stream);
    }
}

void goc_protobuf_write_text(const ProtobufCMessage *message, FILE *stream)
{
    write_message(message, 0, stream);
}
