#pragma once

#include "dialect/ops/OpSupport.h"

#define GET_OP_CLASSES
#include "dialect/ops/Recurrent.h.inc"
