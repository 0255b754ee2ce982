/* The scopes and variables of DAP, and expressions. */
#pragma once

#include "dap_session.h"

dap_handler answer_scopes;
dap_handler answer_variables;
dap_handler answer_expression;
