/* Writes a proto3 message whose fields are 64-bit integers, booleans, strings and messages. */
#pragma once

#include "corefile/base/status.h"

#include <protobuf-c/protobuf-c.h>
#include <stdio.h>

CF_MUST enum cf_status goc_protobuf_write_gzip(const ProtobufCMessage *message, FILE *stream);

/* The text format, as protoc --decode prints it. */
void goc_protobuf_write_text(const ProtobufCMessage *message, FILE *stream);
