/* The prompt on a terminal, with libedit's editing and history. */
#pragma once

#include "session.h"

/* Answers lines until the user leaves. */
gocore_status converse(struct session *session, gocore_error *error);
